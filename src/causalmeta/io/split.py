"""One split of people, which serves every task."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.randomness import permanent_random_numbers
from causalmeta.io.cohort_tables import read_ids
from causalmeta.io.tables import TableLike, read_table

PARTS = ("train", "support", "query", "test")


@dataclass(frozen=True)
class Split:
    """Masks over a cohort's people."""

    test: np.ndarray
    adaptable: np.ndarray
    """The training people whose target labels may be used for adaptation."""

    @property
    def train(self) -> np.ndarray:
        return ~self.test

    @classmethod
    def draw(cls, cohort: Cohort, test_fraction: float, seed: int) -> Self:
        """By identifier alone: no label, row order or other person moves anyone across."""
        test = permanent_random_numbers(cohort.ids, seed, "test") < test_fraction
        return cls(test, ~test)

    @classmethod
    def by_site(cls, cohort: Cohort, site: str) -> Self:
        """The people of one environment are the test."""
        if cohort.environment is None:
            raise InputError("Leaving a site out needs an `environment` column that gives each person's site.")
        sites, number = np.unique(cohort.environment.astype(str), return_inverse=True)
        test = number == position(str(site), sites.tolist(), "site")
        return cls(test, ~test)

    @classmethod
    def read(cls, source: TableLike, cohort: Cohort) -> Self:
        """From a table of identifier and `split`. Sources train on all but `test`; targets leave out `query` too."""
        table = read_table(source, [cohort.id_column, "split"])
        parts = table.values("split").fill_null("")
        table.refuse(~parts.is_in(PARTS), "split", f"unknown part. Use {', '.join(PARTS)}.", parts)
        part_of = dict(zip(read_ids(table, cohort.id_column), parts, strict=True))
        part = np.array([part_of.get(identifier, "") for identifier in cohort.ids])
        if (part == "").any():
            raise InputError(
                f"{table.name} leaves out some of the cohort's people. Give everyone a row, with the identifier "
                "spelt as in tabular_data, leading zeros included."
            )
        return cls(part == "test", np.isin(part, ["train", "support"]))
