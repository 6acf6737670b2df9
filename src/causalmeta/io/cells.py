"""From the text of cells to identifiers and numbers."""

import polars as pl

BLANKS = ["", "na", "n/a", "nan", "null", "#n/a", "#null!", "<na>", "."]
FLAGS = {"yes": "1", "y": "1", "true": "1", "t": "1", "no": "0", "n": "0", "false": "0", "f": "0"}
EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
"""1.234 and 1,234, whose mark may be a decimal one or set off thousands."""
ROUNDED = r"^\d([.,]\d+)?E\+[1-9]\d$"
"""What a spreadsheet saves of a long number: 1.23457E+11."""
KEEP_AS_TEXT = "A spreadsheet does that to long numbers: export the table again, with that column as text."
EVIDENCE_ROWS = 10_000


def as_text(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Trimmed text, null where empty. Whole floats lose their '.0', which pandas adds to identifiers and codes."""
    if dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def text_of(cells: pl.Series) -> pl.Series:
    return cells.to_frame("cell").select(as_text(pl.col("cell"), cells.dtype)).to_series().alias(cells.name)


def one_spelling(text: pl.Series) -> pl.Series:
    """Accents and spaces that look alike become alike, as in `names.fold`."""
    if not text.str.contains(r"[^ -~]|  ").any():
        return text
    return text.str.normalize("NFC").str.replace_all(r"\s+", " ")


def identifiers_of(cells: pl.Series) -> pl.Series:
    """Text that keeps its leading zeros. Numbers that were once floats lose pandas' 7.0 and R's 1e+05."""
    text = text_of(cells).str.normalize("NFC").str.replace(r"^(\d+)\.0$", "${1}")
    whole = text.str.extract(r"^(\d(\.\d+)?e\+(0[5-9]|1[0-4]))$").cast(pl.Float64).round().cast(pl.Int64)
    return whole.cast(pl.String).fill_null(text)


def decimal_marks(frame: pl.DataFrame) -> set[str]:
    """The marks that some cell can only be using as a decimal one, as in 0,5."""
    cells = pl.concat([pl.Series(dtype=pl.String), *frame.head(EVIDENCE_ROWS).select(pl.col(pl.String))])
    clear = cells.filter(~cells.str.contains(EITHER_WAY))
    return set(clear.str.extract(r"^[+-]?\d*([.,])\d+(?:[eE][+-]?\d+)?$").drop_nulls().unique())


def parse_numbers(text: pl.Series, mark: str | None = None) -> pl.Series:
    """Floats under the one decimal mark that suits the whole column; null where a cell is no number or is ambiguous.

    `mark` is the decimal mark of the rest of the table. It settles a column that could be read either way, except that
    1.234 is never taken for thousands on another column's word: programs write decimal points into any table.
    """
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count() and mark != ",":
        return plain
    text = text.str.replace("−", "-").str.replace_all(r"[\s'’](\d{3})\b", "${1}")

    def under(decimal: str, group: str) -> pl.Series:
        shape = rf"^[+-]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d*)?([eE][+-]?\d+)?$"
        bare = text.set(~text.str.contains(shape).fill_null(True), None).str.replace_all(group, "", literal=True)
        return bare.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)

    point, comma = under(".", ","), under(",", ".")
    tied = point.null_count() == comma.null_count()
    if point.null_count() < comma.null_count() or (tied and mark == "."):
        return point
    if tied and mark is None:
        return point.set(((point != comma) & plain.is_null()).fill_null(False), None)
    points_group = text.str.contains(r"\.\d{3}[.,]").any()
    return comma if points_group else comma.set((point != comma).fill_null(False) & plain.is_not_null(), None)
