"""Samples of cases and controls, weighted so that sums over them are unbiased for the people they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from causalmeta.learners.base import Sources

FEWEST_LABELS = 2
VALIDATION_EPISODES = 20
VALIDATION_QUERY = 200


class Sample(NamedTuple):
    """Arrays of one shape: (people,), or (tasks, people). Unused places weigh nothing."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class Episodes(NamedTuple):
    tasks: np.ndarray
    support: Sample
    """Each task's weights sum to the number of labels that the episode imitates."""
    query: Sample
    """Each task's weights sum to 1."""


@dataclass(frozen=True)
class Pool:
    """The rows of one task's cases and controls."""

    cases: np.ndarray
    controls: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, among: np.ndarray | bool = True) -> Self:
        return cls(np.flatnonzero((labels == 1) & among), np.flatnonzero((labels == 0) & among))

    def __len__(self) -> int:
        return len(self.cases) + len(self.controls)

    @property
    def prevalence(self) -> float:
        return len(self.cases) / max(len(self), 1)

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """At most `size` people, as balanced as they can be, who stand for the whole pool."""
        cases, controls = _balanced(len(self.cases), len(self.controls), size)
        drawn = _choose(self.cases, cases, rng), _choose(self.controls, controls, rng)
        return _weighted(*drawn, len(self.cases), len(self.controls), cases + controls)

    def episode(self, size: int, rng: np.random.Generator) -> tuple[Sample, Sample]:
        """Disjoint support and query samples of `size` places each.

        The support set imitates a target with a log-uniform number of labels. It holds as many of the rarer class as
        that target would, so it is as noisy, and a weighted subsample of the commoner class.
        """
        most = size / 2 / min(self.prevalence, 1 - self.prevalence)
        labels = round(np.exp(rng.uniform(np.log(FEWEST_LABELS), np.log(most))))
        ill = int(rng.binomial(labels, self.prevalence))
        cases, controls = _balanced(min(ill, len(self.cases) // 2), min(labels - ill, len(self.controls) // 2), size)
        asked = _balanced(len(self.cases) - cases, len(self.controls) - controls, size)
        sick, well = _choose(self.cases, cases + asked[0], rng), _choose(self.controls, controls + asked[1], rng)
        support = _weighted(sick[:cases], well[:controls], ill, labels - ill, size)
        return support, _weighted(sick[cases:], well[controls:], self.prevalence, 1 - self.prevalence, size)


class SourcePools:
    """Draws episodes from the source tasks. Validation people are only ever queried, and only by `validation`."""

    def __init__(self, sources: Sources, samples_per_task: int) -> None:
        self.training = [Pool.of(labels, ~sources.validation) for labels in sources.labels.T]
        self.held_out = [Pool.of(labels, sources.validation) for labels in sources.labels.T]
        self.size = samples_per_task // 2
        self.labels = sum(map(len, self.training))
        self.prevalences = np.array([pool.prevalence for pool in self.training])

    def draw(self, count: int, rng: np.random.Generator) -> Episodes:
        tasks = self._tasks(count, rng)
        support, query = zip(*(self.training[task].episode(self.size, rng) for task in tasks), strict=True)
        return Episodes(tasks, stacked(support), stacked(query))

    def balanced(self, count: int, rng: np.random.Generator) -> Sample:
        """As many cases as controls from each of `count` tasks, unweighted. Too small a class repeats its people."""
        pools = [self.training[task] for task in self._tasks(count, rng)]
        rows = [
            [np.resize(_choose(c, min(len(c), self.size), rng), self.size) for c in (p.cases, p.controls)]
            for p in pools
        ]
        return stacked([_weighted(cases, controls, self.size, self.size, 2 * self.size) for cases, controls in rows])

    def validation(self, rng: np.random.Generator) -> Episodes:
        """Supports of training people with queries of held-out people."""
        episodes = self.draw(VALIDATION_EPISODES, rng)
        size = max(1, min(VALIDATION_QUERY, max(map(len, self.held_out))))
        queries = []
        for task in episodes.tasks:
            pool = self.held_out[task]
            drawn = pool.draw(size, rng)
            cases = drawn.labels == 1
            shares = len(pool.cases) / max(len(pool), 1), len(pool.controls) / max(len(pool), 1)
            queries.append(_weighted(drawn.rows[cases], drawn.rows[~cases], *shares, size))
        return episodes._replace(query=stacked(queries))

    def _tasks(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.resize(rng.permutation(len(self.training)), count)


def stacked(samples: Sequence[Sample]) -> Sample:
    return Sample(*map(np.stack, zip(*samples, strict=True)))


def _balanced(cases: int, controls: int, size: int) -> tuple[int, int]:
    cases = min(cases, max(size // 2, size - controls))
    return cases, min(controls, size - cases)


def _choose(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rows[rng.choice(len(rows), count, replace=False)]


def _weighted(cases: np.ndarray, controls: np.ndarray, case_total: float, control_total: float, size: int) -> Sample:
    counts = [len(cases), len(controls), size - len(cases) - len(controls)]
    weights = [case_total / max(len(cases), 1), control_total / max(len(controls), 1), 0]
    return Sample(
        np.concatenate([cases, controls, np.full(counts[2], (cases if len(cases) else controls)[:1].sum())]),
        np.repeat(np.array([1, 0, 0], np.float32), counts),
        np.repeat(np.array(weights, np.float32), counts),
    )
