"""What every caption must say about the run behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Self

import polars as pl

from causalmeta.core.disclosure import DIGITS
from causalmeta.core.errors import listing
from causalmeta.core.icd import title_of


@dataclass(frozen=True)
class Run:
    title: str
    simulated: bool
    seeds: int
    tasks: pl.DataFrame
    """`task`, `role`, `description` and `group`."""
    overlapping: Sequence[str] = ()
    """The embeddings made from GWAS that saw the test people."""

    @classmethod
    def of(cls, about: pl.DataFrame, seeds: int, overlapping: Sequence[str] = ()) -> Self:
        tasks = about.drop("title", "simulated").fill_null("")
        return cls(about["title"][0] or "the user's cohort", about["simulated"][0], seeds, tasks, overlapping)

    @property
    def source(self) -> str:
        data = "Simulated data" if self.simulated else "Data"
        overlap = f" The GWAS behind {listing(self.overlapping)} saw the test people: an upper bound."
        return f"{data}: {self.title}; {self.seeds} seed{'s' * (self.seeds != 1)}.{overlap * bool(self.overlapping)}"

    def title_of(self, task: str) -> str:
        """The task's name, and as much of its description as fits over a panel."""
        description = "".join(self.tasks.filter(task=task)["description"]) or title_of(task)
        same = description.lower() in ("", task.lower().replace("_", " "))
        return shorten(task if same else f"{task}: {description}", 42, placeholder="…")

    def marked(self, results: pl.DataFrame) -> pl.DataFrame:
        """With `saw_test_people`, if any embedding did and these results name embeddings."""
        if not self.overlapping or "embedding" not in results.columns:
            return results
        return results.with_columns(saw_test_people=pl.col("embedding").is_in(list(self.overlapping)))

    def published(self, numbers: pl.DataFrame) -> pl.DataFrame:
        """As every shared CSV holds them: rounded, and saying what flatters them."""
        numbers = self.marked(numbers).with_columns(pl.selectors.float().round_sig_figs(DIGITS))
        return numbers.with_columns(data=pl.lit("simulated")) if self.simulated else numbers
