"""What every caption must say about the run behind it."""

from dataclasses import dataclass
from typing import Self

import polars as pl


@dataclass(frozen=True)
class Run:
    title: str
    simulated: bool
    seeds: int
    tasks: pl.DataFrame
    """`task`, `role`, `description` and `group`."""

    @classmethod
    def of(cls, about: pl.DataFrame, seeds: int) -> Self:
        tasks = about.drop("title", "simulated").fill_null("")
        return cls(about["title"][0] or "the user's cohort", about["simulated"][0], seeds, tasks)

    @property
    def source(self) -> str:
        data = "Simulated data" if self.simulated else "Data"
        return f"{data}: {self.title}; {self.seeds} seed{'s' * (self.seeds != 1)}."

    def stamped(self, numbers: pl.DataFrame) -> pl.DataFrame:
        return numbers.with_columns(data=pl.lit("simulated")) if self.simulated else numbers
