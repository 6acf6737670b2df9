"""What every table of a records folder needs: whose each row is, when it was, and which rows are left out."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from causalmeta.cohorts.study.date_columns import DateOrder, date_order, holds_days, read_dates, read_day_counts
from causalmeta.cohorts.study.records import UNDATED
from causalmeta.core.disclosure import cell
from causalmeta.core.errors import InputError, listing
from causalmeta.io.cells import KEEP_AS_TEXT, ROUNDED, identifiers_of
from causalmeta.io.columns import Table
from causalmeta.io.history_tables import loosely

log = logging.getLogger(__name__)

ROWS_NAMED = 5


@dataclass
class Roster:
    ids: np.ndarray
    index: np.ndarray
    """Each person's index date, which is made up unless `dated`."""
    dated: bool
    order: DateOrder | None
    orders_seen: dict[str, DateOrder] = field(default_factory=dict)
    noted: dict[tuple[str, str], list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))

    def persons(self, table: Table, column: str) -> np.ndarray:
        """Rows of the people table; -1 for strangers, who are noted."""
        cells = table.column(column)
        distinct = cells.drop_nulls().unique()
        owners, ids = identifiers_of(distinct), pl.Series(self.ids, dtype=pl.String)
        rows = owners.replace_strict(ids, np.arange(len(ids)), default=-1, return_dtype=pl.Int32)
        strangers = owners.filter(rows < 0).drop_nulls()
        person = cells.replace_strict(distinct, rows, default=-1, return_dtype=pl.Int32).to_numpy()
        table.refuse(cells.is_null(), column, "the identifier is blank. Fill it in, or remove the row.")
        if strangers.str.contains(ROUNDED).any():
            table.refuse(person < 0, column, f"the identifier is rounded. {KEEP_AS_TEXT}")
        if len(strangers) and loosely(strangers) & loosely(ids):
            remedy = "Spell identifiers alike in both, with the same letter case and leading zeros."
            table.refuse(person < 0, column, f"not among the people. {remedy}")
        self.note(table, person < 0, "not among the people, and left out")
        return person

    def days(self, table: Table, column: str, person: np.ndarray) -> np.ndarray:
        """`UNDATED` where blank."""
        if holds_days(table, column):
            counts = read_day_counts(table, column)
            return np.where(counts == UNDATED, UNDATED, counts + self.index[person])
        if found := self.orders_seen.get(table.name) or date_order(table, [column]):
            self.orders_seen[table.name] = found
        day = read_dates(table, column, self.order or found)
        if not self.dated and (day != UNDATED).any():
            raise InputError(
                f"{table.name}, column '{column}' holds dates, and there is no index date. "
                "Give --index-date, or a column index_date among the people."
            )
        return day

    def note(self, table: Table, rows: np.ndarray, fate: str) -> None:
        if rows.any():
            self.noted[table.name, fate].append(table.rows[rows])

    def report(self) -> pl.DataFrame:
        """Logs the noted rows, and returns their counts."""
        counts = []
        for (name, fate), parts in self.noted.items():
            rows = np.concatenate(parts)
            more = f" and {len(rows) - ROWS_NAMED:,} more" * (len(rows) > ROWS_NAMED)
            log.warning("%s, row%s %s%s: %s.", name, "s" * (len(rows) > 1), listing(rows[:ROWS_NAMED]), more, fate)
            counts.append((name.rpartition("/")[2], fate, cell(len(rows))))
        return pl.DataFrame(counts, dict.fromkeys(("table", "what", "rows"), pl.String), orient="row")
