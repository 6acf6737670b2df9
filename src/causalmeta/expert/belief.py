"""The answer model, and what a posterior has to offer."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from causalmeta.core.embeddings import Placement
from causalmeta.expert.space import Comparison

PAIRS_AT_ONCE = 16
"""How many pairs `chance` should get at a time, so that its arrays stay in the processor's cache."""


def chance(margin: np.ndarray, care: np.ndarray | float = 1.0) -> np.ndarray:
    """Equation 8 with slips: Φ(margin) with probability `care`, and a coin toss otherwise. `margin` is τΔ.

    Φ is taken in its tanh form, which is within 0.0002 of it and many times faster.
    """
    return 0.5 + (0.5 * care) * np.tanh(margin * (0.7978846 + 0.0356774 * margin * margin))


@dataclass(frozen=True)
class Draws:
    """Weighted draws of the target's place, and of the reliability of the expert who is being asked."""

    weights: np.ndarray
    """(draws,), summing to one."""
    points: np.ndarray
    """(draws, directions)."""
    basis: np.ndarray | None
    """(directions, known axes), with orthonormal rows; None if the points do not lie in the embedding."""
    distances: np.ndarray
    """(sources, draws)."""
    tau: np.ndarray
    """(draws,)."""
    care: np.ndarray
    """(draws,)."""
    plausible: np.ndarray | None = None
    """(sources,): those to ask about first; None for all."""


class Belief(Protocol):
    """A posterior over the target's place. It depends only on the sources, the seed and the answers in their order."""

    def updated(self, comparison: Comparison) -> Self: ...

    def draws(self, expert: int) -> Draws: ...

    def placement(self) -> Placement: ...
