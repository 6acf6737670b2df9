"""Which sources are plausible neighbours of a target, before any answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

NAME_EFFECT_SD = 1.3
"""The spread of closeness that the target's name explains, where what it leaves has spread 1."""
SHARED = 0.9
"""The share of the rest that similar sources have in common."""
DIRECTIONS = 64


@dataclass(frozen=True)
class View:
    """The sources as points, such as their fitted effects or their names, and where the target is expected."""

    sources: np.ndarray
    target: np.ndarray | None = None


@dataclass(frozen=True)
class Neighbourhood:
    """A Gaussian prior on how close the expert finds each source.

    It rests on directions from the sources' centre. By distance, sources with weak effects would be near everything.
    """

    mean: np.ndarray
    """(sources,)."""
    covariance: np.ndarray
    """(sources, sources)."""
    points: np.ndarray
    """(sources, directions), from the first view: the differences that questions should settle."""

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        centred = [view.sources - view.sources.mean(axis=0) for view in views]
        units = [points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12) for points in centred]
        mean = np.zeros(len(units[0]))
        for view, unit in zip(views, units, strict=True):
            if view.target is not None:
                mean += _standardised(unit @ (view.target - view.sources.mean(axis=0)))
        covariance = SHARED * np.mean([unit @ unit.T for unit in units], axis=0)
        np.fill_diagonal(covariance, 1)
        left, singular, _ = np.linalg.svd(centred[0], full_matrices=False)
        return cls(NAME_EFFECT_SD * _standardised(mean), covariance, (left * singular)[:, :DIRECTIONS])


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), 1e-12)
