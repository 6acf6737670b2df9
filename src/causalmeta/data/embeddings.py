"""Task embeddings, and beliefs about where one task lies among them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold, position


@dataclass(frozen=True)
class Placement:
    """A Gaussian belief about one task's embedding."""

    mean: np.ndarray
    """(axes,), NaN where nothing is known."""
    covariance: np.ndarray
    """(axes, axes); zero for an exact embedding."""
    labels_used: int = 0
    """How many of the task's own labels it was estimated from."""
    estimate: bool = False
    """Whether `covariance` is the error of a plain estimate, which no prior has shrunk yet, or a posterior's."""

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))


@dataclass(frozen=True)
class Embeddings:
    """One row per task, in raw units."""

    tasks: tuple[str, ...]
    axes: tuple[str, ...]
    """Names without their `z_`."""
    values: np.ndarray
    """(tasks, axes), NaN where an entry could not be estimated."""
    se: np.ndarray
    """(tasks, axes) estimation error; zero where none is known."""
    labels_used: np.ndarray
    """(tasks,) how many of its own labels went into each row."""
    roles: tuple[str, ...]
    """"source", "target", or "" where the file does not say."""
    descriptions: tuple[str, ...]
    notes: tuple[str, ...]
    """Caveats on a row, such as "not invariant"."""
    simulated: bool = False

    @classmethod
    def of(cls, tasks: Sequence[str], axes: Sequence[str], values: np.ndarray, **details: object) -> Self:
        """Embeddings with neutral values for whichever other fields `details` leaves out."""
        blank = ("",) * len(tasks)
        values = np.asarray(values, float)
        plain = cls(
            tuple(tasks), tuple(axes), values, np.zeros_like(values), np.zeros(len(tasks), int), blank, blank, blank
        )
        return replace(plain, **details)  # type: ignore[arg-type]

    def __contains__(self, task: str) -> bool:
        return fold(task) in map(fold, self.tasks)

    def select(self, tasks: Sequence[str]) -> Self:
        known = {fold(task): row for row, task in enumerate(self.tasks)}
        if missing := [task for task in tasks if fold(task) not in known]:
            raise InputError(
                f"No embedding for task {listing(missing)}. Add a row; there are rows for {listing(self.tasks)}."
            )
        rows = [known[fold(task)] for task in tasks]
        return replace(
            self,
            tasks=tuple(tasks),
            values=self.values[rows],
            se=self.se[rows],
            labels_used=self.labels_used[rows],
            roles=tuple(self.roles[row] for row in rows),
            descriptions=tuple(self.descriptions[row] for row in rows),
            notes=tuple(self.notes[row] for row in rows),
        )

    def with_axes(self, axes: Sequence[str]) -> Self:
        columns = [position(axis, self.axes, "embedding axis") for axis in axes]
        return replace(self, axes=tuple(axes), values=self.values[:, columns], se=self.se[:, columns])

    def placement(self, task: str) -> Placement:
        row = self.select([task])
        return Placement(row.values[0], np.diag(row.se[0] ** 2), int(row.labels_used[0]), estimate=True)

    def checksum(self) -> str:
        return hashlib.sha256(
            repr((self.tasks, self.axes)).encode() + self.values.tobytes() + self.se.tobytes()
        ).hexdigest()


@dataclass(frozen=True)
class Scale:
    """Centres embeddings on the sources and divides by one overall spread, which keeps distances in proportion."""

    centre: np.ndarray
    """(axes,), NaN for an axis that is blank in every source."""
    spread: float

    @classmethod
    def of(cls, sources: Embeddings) -> Self:
        values = np.ma.masked_invalid(sources.values)
        centre = values.mean(axis=0)
        spread = float(np.sqrt(np.ma.filled(((values - centre) ** 2).mean(), 0.0)))
        informative = spread > 1e-12 * float(np.ma.filled(abs(values).max(), 0.0))
        # Sources that all lie at one point say nothing about units; an infinite spread puts every task at that point.
        return cls(centre.filled(np.nan), spread if informative else np.inf)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Blanks stay blank."""
        return (values - self.centre) / self.spread

    def scaled(self, placement: Placement) -> Placement:
        return replace(placement, mean=self.apply(placement.mean), covariance=placement.covariance / self.spread**2)

    def raw(self, placement: Placement) -> Placement:
        spread = self.spread if np.isfinite(self.spread) else 0.0
        return replace(
            placement, mean=placement.mean * spread + self.centre, covariance=placement.covariance * spread**2
        )
