"""The default posterior: sequential Monte Carlo over the target's place and each expert's reliability."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from causalmeta.core.embeddings import Placement
from causalmeta.core.randomness import stream
from causalmeta.expert.belief import PAIRS_AT_ONCE, Draws, chance
from causalmeta.expert.prior import Prior, draw_reliability
from causalmeta.expert.space import Comparison, Space

PARTICLES = 4_000
RESAMPLE_BELOW = 0.5
"""The effective sample size, as a share of the particles."""
MOVES = 6
WANTED_ACCEPTANCE = 0.35


@dataclass(frozen=True)
class Particles:
    space: Space
    prior: Prior
    seed: int
    latent: np.ndarray
    """(particles, directions + 1); see `Prior`."""
    tau: np.ndarray
    """(experts, particles)."""
    care: np.ndarray
    """(experts, particles)."""
    weights: np.ndarray
    """(particles,), summing to one."""
    comparisons: tuple[Comparison, ...] = ()
    stride: float = 1.0
    """How far a move goes, from 0 (nowhere) to 1 (a fresh draw)."""

    @classmethod
    def start(cls, space: Space, experts: int, seed: int) -> Self:
        prior, rng = Prior.of(space.points), stream(seed, "particles")
        half = rng.standard_normal((PARTICLES // 2, len(prior.sd) + 1), np.float32)
        # Mirrored pairs put the prior mean exactly at the centre of the sources.
        latent = np.vstack([half, np.column_stack([-half[:, :-1], half[:, -1]])])
        tau, care = draw_reliability(rng, (experts, PARTICLES))
        return cls(space, prior, seed, latent, tau, care, np.full(PARTICLES, 1 / PARTICLES))

    def updated(self, comparison: Comparison) -> Self:
        closer, farther, expert = comparison
        near, far = self.prior.distances(self.latent, np.array([closer, farther]))
        weights = self.weights * chance(self.tau[expert] * (far - near), self.care[expert])
        new = replace(self, weights=weights / weights.sum(), comparisons=(*self.comparisons, comparison))
        return new._rejuvenated() if 1 / (new.weights @ new.weights) < RESAMPLE_BELOW * len(weights) else new

    def draws(self, expert: int) -> Draws:
        points, distances = self.prior.points(self.latent), self.prior.distances(self.latent)
        weights = self.weights.astype(np.float32)
        return Draws(weights, points, self.prior.basis, distances, self.tau[expert], self.care[expert])

    def placement(self) -> Placement:
        basis = self.prior.basis
        mean, covariance = _moments(self.prior.points(self.latent), self.weights)
        rest = self.prior.rest_variance * (self.weights @ self.prior.reach(self.latent) ** 2)
        within = basis.T @ (covariance - rest * np.eye(len(basis))) @ basis
        return self.space.placement(mean @ basis, within + rest * np.eye(len(within)))

    def _rejuvenated(self) -> Self:
        """Resample, then spread the copies out again with Metropolis moves that leave the posterior as it is.

        Places move by Crank-Nicolson steps about a Gaussian fitted to the particles. Unlike a random walk, these stay
        long in many dimensions. Each expert's reliability is offered a fresh draw from its prior.
        """
        rng, count = stream(self.seed, "rejuvenate", len(self.comparisons)), len(self.weights)
        mean, covariance = _moments(self.latent, self.weights)
        root = np.linalg.cholesky(covariance + 1e-6 * np.eye(len(mean)))
        kept = np.searchsorted(np.cumsum(self.weights)[:-1], (np.arange(count) + rng.random()) / count)
        latent, tau, care = self.latent[kept], self.tau[:, kept], self.care[:, kept]
        white = ((latent - mean) @ np.linalg.inv(root).T).astype(np.float32)
        mean, root = mean.astype(np.float32), root.astype(np.float32)
        evidence = _Evidence(self.comparisons)
        distances = self.prior.distances(latent, evidence.rows)
        fit = evidence.log_likelihood(distances, tau, care)
        stride = self.stride
        for _ in range(MOVES):
            new_white = (1 - stride**2) ** 0.5 * white + stride * rng.standard_normal(white.shape, np.float32)
            new_latent = mean + new_white @ root.T
            new_distances = self.prior.distances(new_latent, evidence.rows)
            new_fit = evidence.log_likelihood(new_distances, tau, care)
            log_ratio = (new_fit - fit).sum(axis=0) + _log_excess(new_latent, new_white) - _log_excess(latent, white)
            moved = log_ratio > -rng.standard_exponential(count)
            latent[moved], white[moved] = new_latent[moved], new_white[moved]
            distances, fit = np.where(moved, new_distances, distances), np.where(moved, new_fit, fit)
            stride = min(1.0, stride * float(np.exp(2 * (moved.mean() - WANTED_ACCEPTANCE))))

            new_tau, new_care = draw_reliability(rng, tau.shape)
            new_fit = evidence.log_likelihood(distances, new_tau, new_care)
            moved = new_fit - fit > -rng.standard_exponential(tau.shape)
            tau, care, fit = np.where(moved, [new_tau, new_care, new_fit], [tau, care, fit])
        return replace(self, latent=latent, tau=tau, care=care, weights=np.full(count, 1 / count), stride=stride)


class _Evidence:
    """The answers so far, laid out for scoring all particles at once."""

    def __init__(self, comparisons: tuple[Comparison, ...]) -> None:
        table = np.array(comparisons)
        self.rows, positions = np.unique(table[:, :2], return_inverse=True)
        """The sources that some answer names."""
        self.blocks = [
            (expert, *block.T)
            for expert in np.unique(table[:, 2])
            for theirs in [positions[table[:, 2] == expert]]
            for block in np.split(theirs, range(PAIRS_AT_ONCE, len(theirs), PAIRS_AT_ONCE))
        ]

    def log_likelihood(self, distances: np.ndarray, tau: np.ndarray, care: np.ndarray) -> np.ndarray:
        """(experts, particles), from (`rows`, particles) distances."""
        total = np.zeros_like(tau)
        for expert, closer, farther in self.blocks:
            margin = tau[expert] * (distances[farther] - distances[closer])
            total[expert] += np.log(chance(margin, care[expert])).sum(axis=0)
        return total


def _log_excess(latent: np.ndarray, white: np.ndarray) -> np.ndarray:
    """The log of the prior's density over the fitted Gaussian's, up to a constant."""
    return (np.einsum("ij,ij->i", white, white) - np.einsum("ij,ij->i", latent, latent)) / 2


def _moments(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = weights @ points
    centred = points - mean
    return mean, (centred.T * weights) @ centred
