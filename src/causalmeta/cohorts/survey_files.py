"""The SAS transport files in which the US surveys are published: finding, reading and fetching them."""

import io
import warnings
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike
from causalmeta.io.files import atomic_file

CARD_BYTES = 80
MAX_BYTES = 100 * 2**20


def find_file(folder: Path, name: str, endings: tuple[str, ...]) -> Path:
    """The file that exists, in any letter case and format, else where it belongs."""
    present = {path.name.lower(): path for path in sorted(folder.glob("*"))}
    return next(filter(None, (present.get(name.lower() + end) for end in endings)), folder / (name + endings[0]))


def parse_transport(raw: bytes, name: str) -> Any:
    """A pandas frame, in which a zero stands as 5e-79."""
    import pandas as pd

    if raw.lstrip().startswith(b"<"):
        raise InputError(f"{name} is a web page, not an XPT file. Check the address, and download the file again.")
    damaged = InputError(f"{name} is damaged, cut short or not a SAS transport file. Download it again.")
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = pd.read_sas(io.BytesIO(raw), format="xport", encoding="latin-1", iterator=True)
            frame = reader.read()
    except Exception:  # pandas fails in half a dozen ways on a damaged header
        raise damaged from None
    # pandas drops a partial last record without a word. Only blanks may follow the last whole one.
    if len(raw) % CARD_BYTES or raw[reader.record_start + reader.nobs * reader.record_length :].strip():
        raise damaged
    return frame


def fetch(url: str, path: PathLike, parse: Callable[[bytes, str], object], timeout: float) -> None:
    """Save the file if it arrives whole and `parse` accepts it. `timeout` is seconds of silence."""
    try:
        with urlopen(url, timeout=timeout) as response:
            raw = response.read(MAX_BYTES)
            whole = not response.read(1) and not response.length
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"Cannot download {url}: {error}. Try again, or save it yourself as {path}.") from None
    if not whole:
        raise InputError(f"{url} was cut short, or is over {MAX_BYTES // 2**20} MB. Check the address, and try again.")
    parse(raw, url)
    with atomic_file(path) as staged:
        staged.write_bytes(raw)
