"""Fetches one NHANES file."""

from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from causalmeta.cohorts.nhanes_files import CYCLES, parse_xpt
from causalmeta.data.errors import InputError
from causalmeta.data.files import PathLike, atomic_file

MAX_BYTES = 100 * 2**20


def download(path: PathLike, url_pattern: str, timeout: float = 60) -> None:
    """Save the file that `path` names, such as MCQ_J.xpt, if it arrives whole. `timeout` is seconds of silence."""
    name = Path(path).stem.upper()
    year = CYCLES.get(name.rpartition("_")[2])
    if year is None:
        raise InputError(f"{path} is not named after a file of cycles E to J, such as MCQ_J.xpt.")
    url = url_pattern.replace("{year}", str(year)).replace("{name}", name)
    try:
        with urlopen(url, timeout=timeout) as response:
            raw = response.read(MAX_BYTES)
            whole = not response.read(1) and not response.length
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"Cannot download {url}: {error}. Try again, or save it yourself as {path}.") from None
    if not whole:
        raise InputError(f"{url} was cut short, or is over {MAX_BYTES // 2**20} MB. Check the address, and try again.")
    parse_xpt(raw, url)
    with atomic_file(path) as staged:
        staged.write_bytes(raw)
