"""Gathers the events of all record sources, and accounts for every row that gave none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import NEVER, UNDATED, Events
from causalmeta.cohorts.ukb.codes import Translator
from causalmeta.cohorts.ukb.dates import AT_BIRTH, EARLIEST, UNREADABLE
from causalmeta.cohorts.ukb.fields import PROVIDERS
from causalmeta.cohorts.ukb.people import birth_days
from causalmeta.core.disclosure import HIDDEN, cell, hide_parts

FATES = ("withdrawn or unknown person", "unmapped", "unreadable date", "undated", "used")
STRANGER, UNMAPPED, UNREADABLE_DATE, NO_DATE, USED = range(len(FATES))


class Ledger:
    def __init__(self, baseline: pl.DataFrame, withdrawn: Sequence[int]) -> None:
        self.baseline, self.eids = baseline, baseline["eid"].to_numpy()
        self.withdrawn, self.birth = np.isin(self.eids, withdrawn), birth_days(baseline)
        self.death = np.full(len(baseline), NEVER, np.int32)
        """`UNDATED` for a death without a date."""
        self.events: dict[str, list[Events]] = defaultdict(list)
        self.tallies: dict[str, np.ndarray] = {}
        """For each source, its rows by provider (0 for none) and fate."""
        self.linked: dict[str, np.ndarray] = {}
        """For each GP table, (people, providers + 1): who has any row from an unknown provider, or from each."""

    def persons(self, eids: pl.Series) -> np.ndarray:
        """Rows of the participants; -1 for anyone else, and for those who withdrew."""
        rows = np.where(self.withdrawn, -1, np.arange(len(self.eids))).astype(np.int32)
        return eids.replace_strict(self.eids, rows, default=-1, return_dtype=pl.Int32).to_numpy()

    def add(
        self,
        source: str,
        person: np.ndarray,
        day: np.ndarray,
        coded: Mapping[Translator, pl.Series],
        provider: np.ndarray | int = 0,
    ) -> None:
        """A row takes its codes from the first column of `coded` that gives any."""
        day = np.where(day == AT_BIRTH, np.where(self.birth == NEVER, UNDATED, self.birth)[person], day)
        fate = np.where(person < 0, STRANGER, UNMAPPED).astype(np.int8)
        for translate, cells in coded.items():
            translations = translate(cells.drop_nulls().unique())
            codes = translations["code"].unique().sort()
            translations = translations.with_columns(pl.col("code").rank("dense").cast(pl.Int32) - 1)
            found = cells.to_frame("raw").with_row_index().filter(fate == UNMAPPED).join(translations, on="raw")
            rows = found["index"].to_numpy()
            when = day[rows]
            fate[rows] = np.select([when == UNREADABLE, when < EARLIEST], [UNREADABLE_DATE, NO_DATE], USED)
            when = np.where(when < EARLIEST, UNDATED, when).astype(np.int32)
            self.events[source].append(Events(person[rows], when, found["code"].to_numpy(), tuple(codes)))
        shape = (len(PROVIDERS) + 1, len(FATES))
        counts = np.bincount(provider * len(FATES) + fate, minlength=np.prod(shape)).reshape(shape)
        self.tallies[source] = self.tallies.get(source, 0) + counts

    def mapping_loss(self) -> pl.DataFrame:
        """What became of each source's rows, by provider."""
        rows = []
        for source, tally in self.tallies.items():
            for provider in np.flatnonzero(tally.sum(axis=1)):
                total, parts = int(tally[provider].sum()), hide_parts(tally[provider].tolist())
                unmapped = parts[UNMAPPED]
                share = HIDDEN if unmapped is None or cell(total) == HIDDEN else f"{100 * unmapped / total:.1f}"
                rows.append((source, PROVIDERS.get(int(provider), "all"), cell(total), *map(cell, parts), share))
        columns = ("source", "provider", "rows", *FATES, "unmapped (%)")
        return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
