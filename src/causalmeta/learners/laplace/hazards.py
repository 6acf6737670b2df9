"""Piecewise-constant baseline hazards, and the cumulative incidence of a disease that competes with death.

Time runs from 0 at the index date to 1 at the horizon. A baseline is each piece's share of the cumulative hazard.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from causalmeta.core.outcomes import Outcomes
from causalmeta.learners.base import Inputs
from causalmeta.learners.laplace.design import logits_under
from causalmeta.learners.laplace.likelihood import MAX_LOG_HAZARD

EDGES = np.array([0, 0.1, 0.25, 0.5, 0.75, 1], np.float32)
"""Finer at the start, where diagnoses often crowd."""
MIN_PRIOR_EVENTS, MAX_PRIOR_EVENTS = 3.0, 30.0


@dataclass(frozen=True)
class Baseline:
    """A belief about one baseline, or about one for each of several tasks."""

    shares: np.ndarray
    """(..., pieces)."""
    events: np.ndarray
    """How many events each share rests on: the shape of its gamma distribution."""

    @classmethod
    def constant(cls) -> Self:
        return cls(np.diff(EDGES).astype(float), np.full(len(EDGES) - 1, MIN_PRIOR_EVENTS))

    @classmethod
    def like(cls, shares: np.ndarray) -> Self:
        """Of a new task, from the sources' (tasks, pieces) shares."""
        scatter = (np.log(shares).var(axis=0).sum() + 1 / len(shares)) / (len(EDGES) - 1)
        return cls(
            shares.mean(axis=0), np.full(len(EDGES) - 1, np.clip(1 / scatter, MIN_PRIOR_EVENTS, MAX_PRIOR_EVENTS))
        )

    def stretched(self, ratio: float) -> tuple[Self, float]:
        """Over a horizon `ratio` times as long, with the log of the factor by which the cumulative hazard grows."""
        beyond = np.maximum(EDGES * ratio - 1, 0) * self.shares[-1] / (1 - EDGES[-2])
        cumulative = np.interp(EDGES * ratio, EDGES, np.r_[0, np.cumsum(self.shares)]) + beyond
        return type(self)(np.diff(cumulative) / cumulative[-1], self.events), float(np.log(cumulative[-1]))

    def given(self, times: np.ndarray, events: np.ndarray, relative: np.ndarray | float = 1.0) -> Self:
        """After (people, tasks) times and events, among people with these relative hazards."""
        pieces = range(len(EDGES) - 1)
        at_risk = np.stack([(relative * _through(times, piece)).sum(axis=0, dtype=float) for piece in pieces], axis=1)
        people, tasks = np.nonzero(events)
        counts = np.zeros_like(at_risk)
        np.add.at(counts, (tasks, np.searchsorted(EDGES[1:-1], times[people, tasks])), 1)
        # Scaled to the events seen, so that they inform the shape alone; the head has the level.
        at_risk *= (counts.sum(axis=1) / np.maximum(at_risk @ self.shares, 1e-12))[:, None]
        rates = (counts + self.events) / (at_risk + self.events / self.shares)
        return type(self)(rates / rates.sum(axis=1, keepdims=True), counts + self.events)

    def exposure(self, times: np.ndarray) -> np.ndarray:
        """(people, tasks): the cumulative baseline hazard at each time."""
        shares = self.shares.astype(np.float32)
        return reduce(np.add, (shares[..., piece] * _through(times, piece) for piece in range(len(EDGES) - 1)))

    def draw(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """(draws, pieces) of one task. They keep its expected events, so a thinly followed piece is the least sure."""
        noise = rng.normal(size=(draws // 2, len(EDGES) - 1))
        factors = np.exp(np.r_[noise, -noise] / np.sqrt(self.events) - 0.5 / self.events)
        overall = np.average(factors, axis=1, weights=self.events.ravel())
        return rng.permutation(self.shares * factors / overall[:, None]).astype(np.float32)


def times_of(outcomes: Outcomes) -> np.ndarray:
    """As shares of the horizon; zero for those who do not count."""
    assert outcomes.follow_up is not None
    return np.where(outcomes.counted, outcomes.follow_up.years / np.float32(outcomes.follow_up.horizon), 0)


def relative_hazards(coefficients: np.ndarray, encoded: Inputs) -> np.ndarray:
    return np.exp(np.minimum(logits_under(coefficients.astype(np.float32), encoded), MAX_LOG_HAZARD))


def incidence_logits(
    disease: np.ndarray, baseline: np.ndarray, death: np.ndarray, death_baseline: np.ndarray, time: float
) -> np.ndarray:
    """(people, draws) logits of falling ill by `time`, from log hazards and each draw's baselines."""
    disease, death = (np.exp(np.clip(logs, -MAX_LOG_HAZARD, MAX_LOG_HAZARD)) for logs in (disease, death))
    incidence, free = np.zeros_like(disease), np.ones_like(disease)
    for piece in range(int(np.searchsorted(EDGES[:-1], time))):
        through = np.float32(_through(np.array(time), piece))
        own = disease * (baseline[:, piece] * through)
        both = own + death * (death_baseline[:, piece] * through)
        leaving = free * -np.expm1(-both)
        incidence += leaving * (own / both)
        free -= leaving
    incidence = np.clip(incidence, 1e-12, 1 - 1e-7)
    return np.log(incidence / (1 - incidence))


def _through(times: np.ndarray, piece: int) -> np.ndarray:
    """How much of the piece lies before each time."""
    return np.clip((times - EDGES[piece]) / (EDGES[piece + 1] - EDGES[piece]), 0, 1)
