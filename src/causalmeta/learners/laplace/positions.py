"""Beliefs about where tasks lie, as the regression over tasks sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from causalmeta.learners.laplace.neighbours import Neighbourhood

COMPONENTS = 32
"""Of each part. The rest of a task's position counts as noise, which keeps the cost linear in the sources."""
KNOTS = (0.0, 1.5, 3.0)


@dataclass(frozen=True)
class Positions:
    mean: np.ndarray
    """(tasks, axes)."""
    variance: np.ndarray
    named: np.ndarray
    """(axes, effects) weights that turn z into q."""
    parts: np.ndarray
    """(axes,): the number of the embedding method behind each."""
    basis: np.ndarray
    """(axes, components): each part's leading principal components, over the root of its number of axes."""
    neighbourhood: Neighbourhood

    @classmethod
    def of(
        cls,
        mean: np.ndarray,
        variance: np.ndarray,
        named: np.ndarray,
        parts: np.ndarray,
        neighbourhood: Neighbourhood | None = None,
    ) -> Self:
        blocks = [np.zeros((len(parts), 0))]
        for part in np.unique(parts):
            own = parts == part
            directions = np.linalg.svd(mean[:, own], full_matrices=False).Vh[:COMPONENTS]
            blocks.append(np.zeros((len(parts), len(directions))))
            blocks[-1][own] = directions.T / np.sqrt(own.sum())
        return cls(mean, variance, named, parts, np.hstack(blocks), neighbourhood or Neighbourhood.none())

    @classmethod
    def nowhere(cls, tasks: int, effects: int) -> Self:
        return cls.of(np.zeros((tasks, 0)), np.zeros((tasks, 0)), np.zeros((0, effects)), np.zeros(0, int))

    def of_others(self, z: np.ndarray) -> Self:
        return replace(self, mean=z, variance=np.zeros_like(z))

    @property
    def part_count(self) -> int:
        return int(self.parts.max(initial=-1)) + 1

    @cached_property
    def members(self) -> np.ndarray:
        """(axes, parts), 0 or 1."""
        return np.eye(self.part_count)[self.parts]

    @cached_property
    def component_parts(self) -> np.ndarray:
        return self.parts[np.abs(self.basis).argmax(axis=0)] if len(self.parts) else self.parts

    @cached_property
    def q(self) -> np.ndarray:
        """(parts, effects, tasks)."""
        return self.named.T @ (self.members.T[..., None] * self.mean.T)

    @cached_property
    def q_variance(self) -> np.ndarray:
        return self.named.T**2 @ (self.members.T[..., None] * self.variance.T)

    @cached_property
    def shared(self) -> np.ndarray:
        """(lines, effects, tasks), with one slope for all effects: each part's q, its bends, and the neighbours."""
        neighbours = self.neighbourhood.around(self.mean, self.named)[None]
        return np.vstack([self.q, *(np.maximum(self.q - knot, 0) for knot in KNOTS), neighbours, neighbours.clip(0)])

    @cached_property
    def design(self) -> np.ndarray:
        """(effects, tasks, columns): a constant, the components, and each part's q."""
        common = np.c_[np.ones(len(self.mean)), self.mean @ self.basis]
        return np.dstack([np.broadcast_to(common, (self.named.shape[1], *common.shape)), self.q.transpose(1, 2, 0)])

    @cached_property
    def outside(self) -> np.ndarray:
        """(tasks, parts): the mean square of what the components do not hold of a position, its error included."""
        whole = (self.mean**2 + self.variance) @ self.members / self.members.sum(axis=0)
        return np.maximum(whole - (self.mean @ self.basis) ** 2 @ np.eye(self.part_count)[self.component_parts], 0)
