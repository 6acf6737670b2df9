"""Fetches one public file."""

from collections.abc import Callable
from http.client import HTTPException
from urllib.request import urlopen

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike
from causalmeta.io.files import atomic_file

MAX_BYTES = 100 * 2**20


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
