"""Scales made from ranks alone. Graphs and effects are found on them, so that no logarithm can move an answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

BENDS = np.r_[-np.inf, np.linspace(-1.8, 1.8, 7), np.inf]
"""Normal scores at which a scale may bend."""
STRAIGHT_ROWS = 10
"""The weight, in rows, with which each piece's slope is drawn towards one."""
FEWEST_LEVELS = 20
MOST_ROWS = 20_000
LONE_SHARE = 0.1
"""The share of rows that are alone at their value estimates how much of a grid went unseen (Good–Turing)."""


@dataclass(frozen=True)
class Scale:
    """A rising broken line from a variable's values to their scores, which runs straight on beyond its ends."""

    values: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, column: np.ndarray) -> Self:
        """Normal scores. Tied values share the score of their middle rank. A binary variable has no scale to remove."""
        levels, counts = np.unique(column, return_counts=True)
        return cls(levels, ndtri((counts.cumsum() - counts / 2) / len(column)) if len(levels) > 2 else np.arange(2.0))

    def to_scores(self, values: np.ndarray) -> np.ndarray:
        return _along(values, self.values, self.scores)

    def to_values(self, scores: np.ndarray) -> np.ndarray:
        return _along(scores, self.scores, self.values)


def _along(at: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Beyond an end, the slope is that of the outer twentieth: the gap between two values is too noisy."""
    step, beyond = max(1, len(known) // 20), at - at.clip(known[0], known[-1])
    low, high = ((wanted[a] - wanted[b]) / (known[a] - known[b] or 1e-12) for a, b in ((step, 0), (-1, -1 - step)))
    return np.interp(at, known, wanted) + beyond * np.where(beyond < 0, low, high)


def spread_ties(column: np.ndarray, rng: np.random.Generator) -> tuple[Scale, np.ndarray]:
    """A scale that is flat over each tie, and each row's normal score, with ties in random order."""
    order, scores = np.lexsort([rng.random(len(column)), column]), ndtri((np.arange(len(column)) + 0.5) / len(column))
    return Scale(column[order], scores), scores[np.argsort(order)]


def plain_scales(rows: np.ndarray, counts: np.ndarray) -> list[Scale]:
    """Each column's scale by itself. `rows` are distinct, so that copies of a row do not pass for rounding.

    A rounded column, such as age in years, fills a grid. Numbering its values then recovers the shape that it was
    recorded in, whatever was done to it since. Any other column gets normal scores.
    """
    scales = []
    for column in rows.T:
        levels, repeats = np.unique(column, return_counts=True)
        rounded = (repeats == 1).sum() < LONE_SHARE * len(column)
        scales.append(
            Scale(levels, np.arange(len(levels), dtype=float)) if rounded else Scale.of(column.repeat(counts))
        )
    return scales


def additive_scales(values: np.ndarray, causes: np.ndarray | None = None) -> list[Scale]:
    """For each column, the scale on which it is nearest to a sum of curves in its causes plus Gaussian noise.

    It is a broken line in the normal scores, so it too depends on the ranks alone. `causes[i, j]` says that i may
    cause j; by default all others may.
    """
    scales = [Scale.of(column) for column in values.T]
    causes = ~np.eye(len(scales), dtype=bool) if causes is None else causes
    scores = rescaled(values[:: -(-len(values) // MOST_ROWS)], scales)
    waves = np.cos(np.pi * ndtr(scores)[..., None] * np.arange(1, 5))
    curves = np.concatenate([scores[..., None], waves], axis=2)
    for variable, scale in enumerate(scales):
        if len(scale.values) >= FEWEST_LEVELS and causes[:, variable].any():
            design = np.column_stack([np.ones(len(scores)), curves[:, causes[:, variable]].reshape(len(scores), -1)])
            bent = _pieces(scale.scores) @ _likeliest_slopes(scores[:, variable], design)
            scales[variable] = Scale(scale.values, bent)
    return scales


def _pieces(scores: np.ndarray) -> np.ndarray:
    return scores[:, None].clip(BENDS[:-1], BENDS[1:])


def _likeliest_slopes(scores: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Maximises Σ nₖ log bₖ − ½ bᵀMb, where M holds the pieces' residual products, one slope at a time."""
    pieces, ridge = _pieces(scores), 1e-3 * np.eye(design.shape[1])
    left = pieces - design @ np.linalg.solve(design.T @ design + ridge, design.T @ pieces)
    products, slopes = left.T @ left, np.ones(len(BENDS) - 1)
    products = products * len(scores) / products.sum() + STRAIGHT_ROWS * np.eye(len(slopes))
    counts = np.histogram(scores, BENDS)[0] + STRAIGHT_ROWS
    for k in np.tile(np.arange(len(slopes)), 30):
        rest = products[k] @ slopes - products[k, k] * slopes[k]
        slopes[k] = (np.sqrt(rest**2 + 4 * products[k, k] * counts[k]) - rest) / (2 * products[k, k])
    return slopes


def rescaled(values: np.ndarray, scales: Iterable[Scale]) -> np.ndarray:
    return np.column_stack([scale.to_scores(column) for scale, column in zip(scales, values.T, strict=True)])
