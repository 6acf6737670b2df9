"""The source diseases as points, in the units that the expert model works in."""

from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from causalmeta.core.embeddings import Embeddings, Placement, Scale
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.expert.answers import Answer, Answers
from causalmeta.expert.neighbourhood import Neighbourhood, View
from causalmeta.expert.titles import Disease, diseases

SOURCE_SD = 0.8
"""The sources' standard deviation in the paper's generator, which is what gives its τ and N(0, I) a meaning."""
GRID = 2.0**-12
"""Points are rounded to this, so that rounding error from a change of units cannot tip a random choice."""
MOST_OTHERS = -1
"""Stands for the farther source where one was named as closest."""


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
    by_name: np.ndarray
    """(axes,): where the target's name puts it, in raw units; NaN on the axes of other methods."""
    neighbourhood: Neighbourhood | None
    """Where there is one, answers tell which sources are neighbours. Otherwise they locate a point."""

    @classmethod
    def of(cls, embeddings: Embeddings, target: str) -> Self:
        """Leaves out every row marked as a target. Of the target's own row, only what its name gives is used."""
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
        space = cls(
            target, sources, Scale(scale.centre, sample_sd / SOURCE_SD), unplaced, by_name(embeddings, target), None
        )
        return space.seeing(space.views) if sources.of_names.any() else space

    @property
    def views(self) -> list[View]:
        """What the names say of the sources and the target, if there are any."""
        axes = self.sources.of_names[self.known]
        target = None if np.isnan(self.by_name).all() else self.locate(self.by_name)[axes]
        return [View(self.points[:, axes], target)] if axes.any() else []

    def seeing(self, views: list[View]) -> Self:
        return replace(self, neighbourhood=Neighbourhood.of(views))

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
    def diseases(self) -> dict[str, Disease]:
        return {disease.name: disease for disease in diseases(self.names, self.sources.descriptions)}

    @cached_property
    def _rows(self) -> dict[str, int]:
        """By name, and by title where only one source has it."""
        titles = Counter(fold(disease.title) for disease in self.diseases.values())
        rows = {}
        for row, disease in enumerate(self.diseases.values()):
            rows[fold(disease.label)] = row
            if titles[fold(disease.title)] == 1:
                rows[fold(disease.title)] = row
            rows[disease.name.lstrip("0")] = row  # spreadsheets drop the zeros of 008
        return rows | {fold(name): row for row, name in enumerate(self.names)}

    def disease(self, name: str) -> Disease:
        row = self._rows.get(fold(name))
        return Disease(name) if row is None else self.diseases[self.names[row]]

    def spelt(self, answers: Answers) -> Answers:
        """With each named source under its own name, however it was given."""
        return Answers(tuple(a if a.pairwise else replace(a, closer=self.disease(a.sources[0]).name) for a in answers))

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
        """The rows of `first` and `second`, or of a named source and `MOST_OTHERS`; None if one has no embedding."""
        for name in answer.sources:
            if fold(name) == fold(self.target):
                raise InputError(f"{answer.origin}: '{name}' is the target itself. Name the sources closest to it.")
            if fold(name) not in self._rows and fold(name) not in self.unplaced:
                raise InputError(
                    f"{answer.origin}: '{name}' is not one of the sources. {self._hint(name)} "
                    "Correct the name, remove it, or use embeddings and a model that have it."
                )
        first, second = [*(self._rows.get(fold(name)) for name in answer.sources), MOST_OTHERS][:2]
        return None if first is None or second is None else (first, second)

    def comparison(self, answer: Answer, expert: int = 0) -> Comparison | None:
        """None if the answer says nothing about this space."""
        pair = self.pair(answer)
        if pair is None or answer.closer is None:
            return None
        closer, farther = pair[::-1] if answer.closer == answer.second else pair
        return Comparison(closer, farther, expert)

    def _hint(self, name: str) -> str:
        close = [disease.label for disease in self.diseases.values() if disease.matches(name)]
        close = close or [self.disease(key).label for key in get_close_matches(fold(name), self._rows, n=1)]
        return f"Did you mean {listing(close, 4)}?" if close else f"They are {listing(self.names, 20)}."


def by_name(embeddings: Embeddings, target: str) -> np.ndarray:
    """The part of a target's row that took neither labels nor anything that an expert stands in for."""
    row = embeddings.select([target]).values[0] if target in embeddings else np.nan
    return np.where(embeddings.of_names, row, np.nan)


def on_grid(values: np.ndarray) -> np.ndarray:
    return np.round(values / GRID) * GRID + 0.0  # adding zero turns -0.0 into 0.0, which an SVD tells apart


def distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(points, others) Euclidean distances."""
    squared = points @ (-2 * others.T)
    squared += np.einsum("ij,ij->i", points, points)[:, None]
    squared += np.einsum("ij,ij->i", others, others)
    return np.sqrt(np.abs(squared, out=squared), out=squared)
