"""From a text file's bytes to its text, its header and its cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched, dropwhile, islice, zip_longest
from pathlib import Path
from typing import IO

import charset_normalizer
import numpy as np
import polars as pl
from xopen import xopen

from causalmeta.core.errors import InputError
from causalmeta.core.names import column_key

HEAD_BYTES = 4 * 2**20
HEADER_WITHIN_LINES = 500
SEPARATORS = ",;\t| "
BATCH_CELLS = 100_000
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Decompressed if need be. xopen is not told the name, as browsers unpack a .gz file and leave its suffix."""
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        # Each block of a BGZF file is a whole gzip file, so only its closing block shows that none is missing.
        if (start := file.peek(len(BGZF_END)))[:4] == BGZF_END[:4] and start[12:14] == BGZF_END[12:14]:
            file.seek(max(0, path.stat().st_size - len(BGZF_END)))
            if file.read() != BGZF_END:
                raise InputError(f"{path} is cut short: its closing block is missing. Download it again.")
            file.seek(0)
        with xopen(file, "rb", threads=0) as content:
            yield content


def read_bytes(path: Path, most: int) -> bytes:
    """All of the file, or a little over `most` bytes of it."""
    with open_bytes(path) as file:
        return b"".join(islice(iter(lambda: file.read(2**20), b""), most // 2**20 + 1))


def decode(raw: bytes, name: str) -> str:
    matches = charset_normalizer.from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    )
    # Valid UTF-8 is UTF-8, however much more like a language it looks in Windows-1252.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or "\0" in str(match)[:100]:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    return unicodedata.normalize("NFC", str(match))


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    return decode(path.read_bytes(), str(path))


def lines_of(text: str) -> Iterable[str]:
    """Whatever the line ends. `io.StringIO` would take four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")


@dataclass(frozen=True)
class Header:
    line: int
    """How many lines stand above it."""
    separator: str
    columns: list[str]


def header_score(cells: Sequence[object], expect: Sequence[str]) -> tuple[int, int]:
    """A header is the row that names most of the expected columns, and then the fullest such row."""
    names = {column_key(str(cell)) for cell in cells if cell is not None} - {""}
    return len(names & set(map(column_key, expect))), len(names)


def find_header(text: Iterable[str], expect: Sequence[str]) -> Header:
    """The line and separator under which the expected columns appear; failing that, the first line of any substance.

    Sniffers go by the rows' shape, and are silently wrong on users' files. `csv.Sniffer`, even given the header alone,
    splits `id;dose (mg, daily)` at the comma and a lone `Participant ID` at the space. DuckDB's `sniff_csv` misses
    that semicolon too, as well as a title padded with commas, notes at the end, short rows and aligned columns.
    """
    rest = dropwhile(lambda numbered: numbered[1].startswith("##"), enumerate(text))  # a VCF may have thousands
    numbered = dict(islice(rest, HEADER_WITHIN_LINES))
    lines, skipped = list(numbered.values()), min(numbered, default=0)
    wanted = [column_key(name) for name in expect]
    first = next((number for number, line in enumerate(lines) if line.strip(SEPARATORS + "\r\n")), 0)
    first = first if expect else _below_titles(lines, first)
    named = [number for number, line in enumerate(map(column_key, lines)) if any(name in line for name in wanted)]

    def under(number: int, separator: str) -> Header:
        try:
            columns = next(csv.reader(lines[number:], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:  # under the wrong separator, a very wide header is one overlong cell
            columns = []
        return Header(skipped + number, separator, columns)

    def rank(header: Header) -> tuple[int, bool, int, int]:
        found, width = header_score(header.columns, expect)
        # Spaces split a title into words too, so they win only by finding more columns.
        return found, header.separator != " ", -header.line if not found else 0, width

    return max((under(number, separator) for number in sorted({first, *named}) for separator in SEPARATORS), key=rank)


def _below_titles(lines: Sequence[str], first: int) -> int:
    """With no name to look for: the first line of several cells, if they are words and not yet data."""
    for number, line in enumerate(lines):
        cells = [cell for cell in re.split(r"[,;\t|]", line) if cell.strip('"\r\n ')]
        if len(cells) > 1 and not line.startswith("# "):
            return number if all(re.match(r"\W*[^\W\d]", cell) for cell in cells) else first
    return first


def read_cells(lines: Iterable[str], header: Header, name: str) -> tuple[pl.DataFrame, np.ndarray]:
    """The rows below the header, and how many cells each has. Polars would pad a short row without saying so."""
    rows = csv.reader(islice(lines, header.line, None), delimiter=header.separator, skipinitialspace=True, strict=True)
    width, batch_rows = len(header.columns), BATCH_CELLS // len(header.columns) + 1
    frames: list[pl.DataFrame] = []
    widths: list[int] = []
    try:
        for batch in batched(rows, batch_rows, strict=False):
            for row, cells in enumerate(batch, header.line + len(widths) + 1):
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise InputError(
                        f"{name}, row {row}: more cells than the header's {width}. Put quotes round any cell that "
                        f"holds {header.separator!r}, and remove titles and notes."
                    )
            widths += map(len, batch)
            columns = islice(zip_longest(header.columns, *batch), width)
            frames.append(pl.DataFrame([pl.Series(str(i), cells[1:], pl.String) for i, cells in enumerate(columns)]))
    except csv.Error:
        raise InputError(
            f"{name}, at or above line {header.line + rows.line_num}: a quotation mark is not closed, or has text "
            "straight after it. Mend the cell, or export the file again."
        ) from None
    return pl.concat(frames)[1:], np.array(widths[1:], int)
