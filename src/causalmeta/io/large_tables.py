"""Tables too large to hold: a lazy scan, or a block of rows at a time. Headers are found as by `read_table`."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike, as_path
from causalmeta.core.progress import progress
from causalmeta.io.cells import as_text
from causalmeta.io.columns import Table
from causalmeta.io.tables import column_names, read_table, reading
from causalmeta.io.text_files import HEAD_BYTES, Header, find_header, open_bytes, read_bytes
from causalmeta.io.workbooks import WORKBOOKS

BLOCK_BYTES = 16 * 2**20
BLOCK_ROWS = 1_000_000
WHOLE_BYTES = 8 * 2**20
ROW = "#row"


def streaming_header(path: Path, expect: Sequence[str], *, however_small: bool = False) -> Header | None:
    """The header of a large text file that polars can stream. None for any other table, which `read_table` takes."""
    if path.suffix.lower() in (".parquet", *WORKBOOKS) or not path.is_file():
        return None
    with reading(path):
        head = read_bytes(path, HEAD_BYTES)
    streamable = b"\n" in head and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not streamable or (len(head) <= HEAD_BYTES and not however_small):
        return None
    return find_header(head.decode("utf-8-sig", errors="replace").split("\n"), expect)


def scan_table(path: PathLike, expect: Sequence[str] = (), *, quoted: bool = True) -> pl.LazyFrame:
    """A table, lazily; collect it inside `reading`. Text files give text columns, which may need trimming.

    `quoted=False` is for files whose free text holds stray quotation marks.
    """
    path = as_path(path)
    with reading(path):
        if path.suffix.lower() == ".parquet":
            return pl.scan_parquet(path, glob=False)
        header = streaming_header(path, expect, however_small=not quoted)
        if header is None:
            return read_table(path, expect).frame.lazy()
        scan = pl.scan_csv(
            path,
            separator=header.separator,
            skip_lines=header.line,
            infer_schema=False,
            quote_char='"' if quoted else None,
            encoding="utf8-lossy",
            glob=False,
        )
        return scan.select(pl.nth(i).alias(name) for i, name in column_names(header.columns, str(path)).items())


def read_blocks(path: Path, header: Header, columns: Collection[str]) -> Iterator[pl.DataFrame]:
    """`columns` as trimmed text, with the rows' numbers in `ROW`. A scan would decompress the whole file in memory."""
    names = column_names(header.columns, str(path))
    wanted = {place: name for place, name in names.items() if name in columns}
    separator, row = header.separator, header.line + 2
    heading = separator.join(map(str, range(len(header.columns)))).encode() + b"\n"
    with reading(path), open_bytes(path) as file:
        for _ in range(header.line + 1):
            file.readline()
        while block := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES):
            if separator == " " and (block.startswith(b" ") or b"  " in block or b"\n " in block):
                block = b"\n".join(b" ".join(line.split()) for line in block.split(b"\n"))
            last_line = block[block.rfind(b"\n") + 1 :]
            if last_line.strip() and last_line.count(separator.encode()) < max(names):
                raise InputError(f"{path} is cut short: its last row is incomplete. Copy or download it again.")
            cells = pl.read_csv(
                heading + block, separator=separator, columns=list(wanted), infer_schema=False, encoding="utf8-lossy"
            )
            cells.columns = list(wanted.values())
            if separator != " " and b" " in block:
                cells = cells.select(as_text(pl.all(), pl.String()))
            yield cells.with_row_index(ROW, row)
            row += len(cells)


def table_blocks(path: Path, expect: Sequence[str]) -> Iterator[Table]:
    """A table of any size, in pieces without empty rows. One that is small comes whole from `read_table`."""
    large = path.is_file() and path.stat().st_size > WHOLE_BYTES
    if large and path.suffix.lower() == ".parquet":
        with reading(path):
            batches = scan_table(path).with_row_index(ROW, 1).collect_batches(chunk_size=BLOCK_ROWS)
            yield from (_block(batch, path) for batch in batches)
    elif large and (header := streaming_header(path, expect)):
        blocks = read_blocks(path, header, column_names(header.columns, str(path)).values())
        yield from (_block(block, path, header.separator) for block in progress(blocks, f"Reading {path.name}"))
    else:
        yield read_table(path, expect)


def block_table(cells: pl.DataFrame, path: Path, separator: str = "") -> Table:
    """Of a block with `ROW`, without its empty rows."""
    cells = cells.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    return Table(cells.drop(ROW), str(path), cells[ROW].to_numpy(), separator)


def _block(cells: pl.DataFrame, path: Path, separator: str = "") -> Table:
    if any(column.str.contains("\ufffd", literal=True).any() for column in cells.select(pl.col(pl.String))):
        raise InputError(f"{path} is large, and not in UTF-8. Save it again as UTF-8, or as Parquet.")
    return block_table(cells, path, separator)
