"""The default prior: where a target may lie, given the sources, and how reliable an expert may be."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from causalmeta.expert.space import SOURCE_SD, distances, on_grid

MAX_DIRECTIONS = 64
LEAST_SHRINKAGE = 0.2
"""A target may differ from the sources in ways that they do not differ from each other."""
REACH_CENTRE, REACH_SD, REACH_KNEE = 1.2, 0.65, 0.35
TAU_MEDIAN, TAU_LOG_SD = 3.0, 0.8
GUESSERS = 0.04
"""The share of experts who answer at random."""
MEAN_LAPSE = 0.03
"""The share of answers that any other expert gives without thought, on average."""


@dataclass(frozen=True)
class Prior:
    """z = reach · N(0, Σ), where Σ is the sources' shrunk covariance and the unknown reach gives heavy tails.

    A draw is a standard normal `latent` vector: one entry per principal direction of the sources, and one for the
    reach. Answers say next to nothing about the remaining directions, which keep their prior and only add to distances.
    """

    basis: np.ndarray
    """(directions, axes)."""
    sd: np.ndarray
    """(directions,)."""
    rest_variance: float
    """Along each remaining direction."""
    sources: np.ndarray
    """(sources, directions + 2): coordinates, the length of the remainder, and a zero facing the target's remainder."""

    @classmethod
    def of(cls, points: np.ndarray) -> Self:
        count, axes = points.shape
        left, singular, basis = np.linalg.svd(points, full_matrices=False)
        kept = min(count - 1, axes, MAX_DIRECTIONS)
        signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(len(singular))])
        scores = left * singular * signs
        variances = singular**2 / (count - 1)
        shrinkage = _shrinkage(variances, count, axes)

        def shrunk(variance: np.ndarray) -> np.ndarray:
            return (1 - shrinkage) * variance + shrinkage * SOURCE_SD**2

        sources = np.column_stack([scores[:, :kept], np.linalg.norm(scores[:, kept:], axis=1), np.zeros(count)])
        return cls(
            basis=(basis * signs[:, None])[:kept],
            sd=np.sqrt(shrunk(variances[:kept])).astype(np.float32),
            rest_variance=float(shrunk(variances[kept:].sum() / max(axes - kept, 1))),
            sources=on_grid(sources).astype(np.float32),
        )

    def reach(self, latent: np.ndarray) -> np.ndarray:
        """A Gaussian bent to stay positive. Answers hardly bound a far target, so a log-normal would overshoot."""
        return REACH_KNEE * np.log1p(np.exp((REACH_CENTRE + REACH_SD * latent[:, -1]) / REACH_KNEE))

    def points(self, latent: np.ndarray) -> np.ndarray:
        """(draws, directions)."""
        return latent[:, :-1] * self.sd * self.reach(latent)[:, None]

    def distances(self, latent: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(sources in `rows`, draws)."""
        directions, axes = self.basis.shape
        targets = np.zeros((len(latent), directions + 2), np.float32)
        targets[:, :-2] = self.points(latent)
        targets[:, -1] = self.reach(latent) * ((axes - directions) * self.rest_variance) ** 0.5
        return distances(self.sources[rows], targets)


def draw_reliability(rng: np.random.Generator, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """τ and care (see `chance`)."""
    tau = TAU_MEDIAN * np.exp(TAU_LOG_SD * rng.standard_normal(shape, np.float32))
    lapse = np.clip(MEAN_LAPSE * rng.standard_exponential(shape, np.float32), 1e-3, 1)
    return tau, (1 - lapse) * (rng.random(shape, np.float32) >= GUESSERS)


def _shrinkage(variances: np.ndarray, count: int, axes: int) -> float:
    """The weight on equal variances, by oracle approximating shrinkage (Chen and others, 2010)."""
    total, squares = variances.sum(), (variances**2).sum()
    unevenness = (count - 2 / axes) * (squares - total**2 / axes)
    weight = ((1 - 2 / axes) * squares + total**2) / unevenness if unevenness > 1e-9 else 1.0
    return float(np.clip(weight, LEAST_SHRINKAGE, 1))
