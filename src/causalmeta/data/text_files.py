"""From a text file's bytes to its text, and to where its table starts."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from causalmeta.data.errors import InputError
from causalmeta.data.names import fold

HEADER_WITHIN_LINES = 500
SEPARATORS = ",;\t| "


def decode(raw: bytes, name: str) -> str:
    match = charset_normalizer.from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    return str(match)


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    return decode(path.read_bytes(), str(path))


@dataclass(frozen=True)
class Header:
    line: int
    """How many lines stand above it."""
    separator: str
    columns: list[str]


def header_score(cells: Sequence[object], expect: Sequence[str]) -> tuple[int, int]:
    """A header is the row that names most of the expected columns, and then the fullest such row."""
    names = {fold(str(cell)) for cell in cells if cell is not None} - {""}
    return len(names & set(map(fold, expect))), len(names)


def find_header(lines: Sequence[str], expect: Sequence[str]) -> Header:
    """The line and separator under which the expected columns appear; failing that, the first line."""
    lines = lines[:HEADER_WITHIN_LINES] or [""]
    wanted = [fold(name) for name in expect]
    numbers = [number for number, line in enumerate(lines) if any(name in fold(line) for name in wanted)]
    candidates = [
        Header(number, separator, next(csv.reader([lines[number]], delimiter=separator, skipinitialspace=True), []))
        for number in sorted({0, *numbers})
        for separator in SEPARATORS
    ]

    def rank(header: Header) -> tuple[int, bool, int, int]:
        found, width = header_score(header.columns, expect)
        # Spaces split a title into words too, so they win only by finding more columns.
        return found, header.separator != " ", -header.line if not found else 0, width

    return max(candidates, key=rank)
