"""A table once it is read: its columns as text, numbers or flags, with errors that name the row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import column_key, fold
from causalmeta.io.cells import BLANKS, EITHER_WAY, FLAGS, decimal_marks, one_spelling, parse_numbers, text_of


@dataclass(frozen=True)
class Table:
    """A user's table. Columns are found whatever their letter case."""

    frame: pl.DataFrame
    name: str
    rows: np.ndarray
    """Each row's number as the user's spreadsheet shows it."""
    separator: str = ""
    """That of a text file."""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {key(column): column for key in (column_key, fold) for column in self.columns}

    @cached_property
    def _decimal_mark(self) -> str | None:
        """Where no cell tells, semicolons hint at a decimal comma."""
        marks = decimal_marks(self.frame) or ({","} if self.separator == ";" else set())
        return marks.pop() if len(marks) == 1 else None

    def find(self, *spellings: str) -> str | None:
        """The table's own spelling of a column, or None."""
        keys = (key(name) for name in spellings for key in (fold, column_key))
        return next((self._spellings[key] for key in keys if key in self._spellings), None)

    def column(self, *spellings: str) -> pl.Series:
        found = spellings[0] if spellings[0] in self.frame else self.find(*spellings)
        if found is None:
            raise InputError(f"{self.name}: column '{spellings[0]}' is missing. It has {listing(self.columns, 12)}.")
        if self.frame[found].dtype.is_nested() or self.frame[found].dtype in (pl.Object, pl.Duration):
            raise InputError(f"{self.name}: column '{found}' holds neither numbers nor text. Convert it.")
        return self.frame[found]

    def refuse(self, wrong: Any, column: str, problem: str, values: pl.Series | None = None) -> None:
        """Raise if any row is `wrong`. Pass `values` to quote the first; never pass identifiers."""
        places = np.flatnonzero(pl.Series(wrong).fill_null(False).to_numpy())
        if len(places):
            quoted = f" ('{str(values[int(places[0])])[:40]}')" if values is not None else ""
            rows = f"row{'s' * (len(places) > 1)} {listing(self.rows[places], 3)}"
            raise InputError(f"{self.name}, column '{column}', {rows}{quoted}: {problem}")

    def text(self, *spellings: str) -> pl.Series:
        """Null where the cell is empty."""
        return text_of(self.column(*spellings))

    def optional_text(self, column: str) -> list[str]:
        """Empty where the cell is, and throughout if the table lacks the column."""
        return self.text(column).fill_null("").to_list() if self.find(column) else [""] * len(self)

    def keywords(self, *spellings: str) -> pl.Series:
        """Names and codes that many rows repeat, without the odd full stop, wide letter or double space."""
        cells = self.column(*spellings)
        distinct = cells.drop_nulls().unique()
        tidy = one_spelling(text_of(distinct).str.normalize("NFKC")).str.strip_chars_end(".").replace("", None)
        return cells.replace_strict(distinct, tidy, default=None, return_dtype=pl.String)

    def values(self, *spellings: str) -> pl.Series:
        """Lower-case text in one spelling, null also where the cell spells a blank, as NA does."""
        values = one_spelling(self.text(*spellings)).str.to_lowercase()
        return values.set(values.is_in(BLANKS).fill_null(False), None)

    def numbers(self, *spellings: str) -> np.ndarray:
        """Finite floats, NaN where blank."""
        raw = self.column(*spellings)
        if not (raw.dtype.is_numeric() or raw.dtype == pl.Boolean):
            text = self.values(*spellings)
            numbers = parse_numbers(text, self._decimal_mark if text.str.contains(EITHER_WAY).any() else None)
            remedy = "not a number, or an ambiguous one. Write numbers as 1234.5, and leave unknown ones blank."
            self.refuse(numbers.is_null() & text.is_not_null(), raw.name, remedy, raw)
            raw = numbers.alias(raw.name)
        numbers = raw.cast(pl.Float64)
        self.refuse(numbers.is_infinite(), raw.name, "infinite. Give a finite number, or leave it blank.")
        return numbers.to_numpy(writable=True)

    def flags(self, *spellings: str) -> np.ndarray:
        """0 or 1, from numbers, yes/no or true/false; NaN where blank."""
        raw = self.column(*spellings)
        if raw.dtype.is_numeric():
            flags = raw.cast(pl.Float64).fill_nan(None)
            given = flags.is_not_null()
        else:
            text = self.values(*spellings)
            flags, given = parse_numbers(text.replace(FLAGS)), text.is_not_null()
        wrong = given & ~flags.is_in([0.0, 1.0]).fill_null(False)
        self.refuse(wrong, raw.name, "not binary. Use 0 or 1 (or no or yes), or leave it blank.", raw)
        return flags.to_numpy(writable=True)
