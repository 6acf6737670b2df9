"""Fetches one NHANES file."""

from pathlib import Path

from causalmeta.cohorts.fetching import fetch
from causalmeta.cohorts.nhanes_files import CYCLES, parse_xpt
from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike


def download(path: PathLike, url_pattern: str, timeout: float = 60) -> None:
    """Save the file that `path` names, such as MCQ_J.xpt."""
    name = Path(path).stem.upper()
    year = CYCLES.get(name.rpartition("_")[2])
    if year is None:
        raise InputError(f"{path} is not named after a file of cycles E to J, such as MCQ_J.xpt.")
    fetch(url_pattern.replace("{year}", str(year)).replace("{name}", name), path, parse_xpt, timeout)
