"""The source diseases as points, in the units that the expert model works in."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from causalmeta.data.embeddings import Embeddings, Placement, Scale
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold
from causalmeta.expert.answers import Answer

SOURCE_SD = 0.8
"""The sources' standard deviation in the paper's generator, which is what gives its τ and N(0, I) a meaning."""
GRID = 2.0**-12
"""Points are rounded to this, so that rounding error from a change of units cannot tip a random choice."""


class Comparison(NamedTuple):
    """An answer, as positions in a `Space` and in a list of experts."""

    closer: int
    farther: int
    expert: int = 0


@dataclass(frozen=True)
class Space:
    """The sources for one target, centred, and scaled to a sample standard deviation of `SOURCE_SD`."""

    target: str
    sources: Embeddings
    """Sorted by name, so that the order of a file's rows changes nothing."""
    scale: Scale
    unplaced: frozenset[str]
    """Folded names of the sources whose embedding is all blank."""

    @classmethod
    def of(cls, embeddings: Embeddings, target: str) -> Self:
        """Leaves out the target's own row, and every row marked as a target."""
        rows = zip(embeddings.tasks, embeddings.roles, np.isnan(embeddings.values).all(axis=1), strict=True)
        blank = {task: empty for task, role, empty in rows if role != "target" and fold(task) != fold(target)}
        names = sorted((task for task in blank if not blank[task]), key=fold)
        if len(names) < 2:
            raise InputError(
                f"Placing '{target}' takes at least two sources with an embedding, and there are {len(names)}. "
                "Add rows that are not marked as targets."
            )
        sources = embeddings.select(names)
        scale = Scale.of(sources)
        sample_sd = scale.spread * np.sqrt(len(names) / (len(names) - 1))
        unplaced = frozenset(fold(task) for task in blank if blank[task])
        return cls(target, sources, Scale(scale.centre, sample_sd / SOURCE_SD), unplaced)

    @property
    def names(self) -> tuple[str, ...]:
        return self.sources.tasks

    @property
    def pairs(self) -> int:
        return len(self.names) * (len(self.names) - 1) // 2

    @cached_property
    def known(self) -> np.ndarray:
        """Which axes some source has a value on. The others are no part of the space."""
        return ~np.isnan(self.scale.centre)

    @cached_property
    def points(self) -> np.ndarray:
        """(sources, known axes)."""
        return self.locate(self.sources.values)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {fold(name): row for row, name in enumerate(self.names)}

    def description(self, name: str) -> str:
        return self.sources.descriptions[self._rows[fold(name)]]

    def locate(self, values: np.ndarray) -> np.ndarray:
        """Raw embeddings as points. A blank takes the sources' mean."""
        return on_grid(np.nan_to_num(self.scale.apply(values)[..., self.known]))

    def placement(self, mean: np.ndarray, covariance: np.ndarray) -> Placement:
        """A belief about a point, in raw units."""
        full = Placement(np.zeros(len(self.known)), np.zeros((len(self.known),) * 2))
        full.mean[self.known] = mean
        full.covariance[np.ix_(self.known, self.known)] = covariance
        return self.scale.raw(full)

    def pair(self, answer: Answer) -> tuple[int, int] | None:
        """The rows of `first` and `second`; None if one has no embedding."""
        for name in (answer.first, answer.second):
            if fold(name) not in self._rows and fold(name) not in self.unplaced:
                raise InputError(
                    f"{answer.origin}: '{name}' is not one of the sources, which are {listing(self.names, 20)}. "
                    "Correct the name, remove the answers about it, or use embeddings and a model that have it."
                )
        first, second = self._rows.get(fold(answer.first)), self._rows.get(fold(answer.second))
        return None if first is None or second is None else (first, second)

    def comparison(self, answer: Answer, expert: int = 0) -> Comparison | None:
        """None if the answer says nothing about this space."""
        pair = self.pair(answer)
        if pair is None or answer.closer is None:
            return None
        closer, farther = pair if answer.closer == answer.first else pair[::-1]
        return Comparison(closer, farther, expert)


def on_grid(values: np.ndarray) -> np.ndarray:
    return np.round(values / GRID) * GRID + 0.0  # adding zero turns -0.0 into 0.0, which an SVD tells apart


def distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(points, others) Euclidean distances."""
    squared = points @ (-2 * others.T)
    squared += np.einsum("ij,ij->i", points, points)[:, None]
    squared += np.einsum("ij,ij->i", others, others)
    return np.sqrt(np.abs(squared, out=squared), out=squared)
