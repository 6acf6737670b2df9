"""Task embeddings, and beliefs about where one task lies among them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold, position

PART_MARK = "@"
"""Where several methods share a file, each axis ends in its method's name, as E11@icp does."""
NAMES = "names"
"""The part whose entries are similarities of names: 1 for the same, and about 0 for unrelated ones."""
SAW_TEST_PEOPLE = "the GWAS saw the test people"
"""The note on a row that rests on GWAS of the cohort's own people."""


@dataclass(frozen=True)
class Placement:
    """A Gaussian belief about one task's embedding."""

    mean: np.ndarray
    """(axes,), NaN where nothing is known."""
    covariance: np.ndarray
    """(axes, axes); zero for an exact embedding."""
    labels_used: np.ndarray | int = 0
    """How many of the task's own labels each axis, or all, were estimated from."""
    estimate: bool = False
    """Whether `covariance` is the error of a plain estimate, which no prior has shrunk yet, or a posterior's."""

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))


@dataclass(frozen=True)
class Likeness:
    """An expert's view of a target, in terms of the sources' fitted effects, so that it serves any embedding.

    The target's expected effects become `weights` @ the sources', plus 1 - sum(`weights`) of those expected before.
    """

    weights: np.ndarray
    """(sources,), in the model's order."""
    trust: float = 0.9
    """The chance that this view is right, before any label."""
    labels_used: int = 0
    """How many of the target's own labels a simulated expert's view rests on."""

    def beyond(self, labels: int) -> Likeness | None:
        """What the view adds to adapting on so many labels: nothing, if it came from those alone."""
        fresh = 1 - labels / self.labels_used if self.labels_used else 1.0
        return replace(self, weights=fresh * self.weights, labels_used=0) if fresh > 0 else None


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
    """(tasks, axes) how many of a task's own labels went into each entry. One number a task serves for all axes."""
    roles: tuple[str, ...]
    """"source", "target", or "" where the file does not say."""
    descriptions: tuple[str, ...]
    notes: tuple[str, ...]
    """Caveats on a row, such as "not invariant"."""
    simulated: bool = False
    meanings: tuple[str, ...] = ()
    """What each axis of `names` stands for, so that a new task can be placed on it. Empty if z.csv was the source."""

    def __post_init__(self) -> None:
        if self.labels_used.ndim == 1:
            object.__setattr__(self, "labels_used", np.repeat(self.labels_used[:, None], len(self.axes), axis=1))

    @property
    def parts(self) -> tuple[str, ...]:
        """The method that each axis is marked with; "" if none."""
        return tuple(split_axis(axis)[1] for axis in self.axes)

    @property
    def of_names(self) -> np.ndarray:
        """Which axes belong to the part `NAMES`."""
        return np.array(self.parts, str) == NAMES

    @property
    def saw_test_people(self) -> bool:
        return any(SAW_TEST_PEOPLE in note for note in self.notes)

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
        values, se, labels_used = (entries[:, columns] for entries in (self.values, self.se, self.labels_used))
        meanings = tuple(self.meanings[column] for column in columns) if self.meanings else ()
        return replace(self, axes=tuple(axes), values=values, se=se, labels_used=labels_used, meanings=meanings)

    def placement(self, task: str) -> Placement:
        row = self.select([task])
        return Placement(row.values[0], np.diag(row.se[0] ** 2), row.labels_used[0], estimate=True)

    def checksum(self) -> str:
        return hashlib.sha256(
            repr((self.tasks, self.axes)).encode() + self.values.tobytes() + self.se.tobytes()
        ).hexdigest()


def split_axis(axis: str) -> tuple[str, str]:
    """What an axis is named after, and its part."""
    subject, mark, part = axis.rpartition(PART_MARK)
    return (subject, fold(part)) if mark else (axis, "")


@dataclass(frozen=True)
class Scale:
    """Centres embeddings on the sources and divides each part by one spread, which keeps distances in proportion."""

    centre: np.ndarray
    """(axes,), NaN for an axis that is blank in every source."""
    spread: np.ndarray
    """(axes,)."""

    @classmethod
    def of(cls, sources: Embeddings) -> Self:
        values = np.ma.masked_invalid(sources.values)
        centre = values.mean(axis=0)
        # Sources that all lie at one point say nothing about units; an infinite spread puts every task at that point.
        spread, parts = np.full(len(sources.axes), np.inf), np.array(sources.parts)
        for part in np.unique(parts):
            own = parts == part
            found = float(np.sqrt(np.ma.filled(((values - centre)[:, own] ** 2).mean(), 0.0)))
            if found > 1e-12 * float(np.ma.filled(abs(values[:, own]).max(), 0.0)):
                spread[own] = found
        return cls(centre.filled(np.nan), spread)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Blanks stay blank."""
        return (values - self.centre) / self.spread

    def scaled(self, placement: Placement) -> Placement:
        covariance = placement.covariance / np.outer(self.spread, self.spread)
        return replace(placement, mean=self.apply(placement.mean), covariance=covariance)

    def raw(self, placement: Placement) -> Placement:
        spread = np.nan_to_num(self.spread, posinf=0.0)
        covariance = placement.covariance * np.outer(spread, spread)
        return replace(placement, mean=placement.mean * spread + self.centre, covariance=covariance)
