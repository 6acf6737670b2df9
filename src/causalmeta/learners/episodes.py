"""Samples of cases and controls, weighted so that sums over them are unbiased for the people they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.learners.base import Sources, Target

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
    """The rows of one task's cases and controls. Those who were lost are in neither."""

    cases: np.ndarray
    controls: np.ndarray
    weights: np.ndarray
    """(people,): how many each stands for."""

    @classmethod
    def of(cls, labels: np.ndarray, among: np.ndarray | bool = True, weights: np.ndarray | None = None) -> Self:
        weights = np.ones(len(labels), np.float32) if weights is None else weights
        among = among & (weights > 0)
        return cls(np.flatnonzero((labels == 1) & among), np.flatnonzero((labels == 0) & among), weights)

    @classmethod
    def of_target(cls, target: Target) -> Self:
        """Where people were chosen by their outcome, the controls stand for as many as the prevalence implies."""
        if (sampling := target.sampling) is None:
            return cls.of(target.labels, weights=target.weights)
        cases, controls = cls.of(target.labels, weights=sampling.weights).totals
        if not cases or not controls:
            raise InputError("This learner can use a prevalence only with both cases and controls. Use the default.")
        stretch = cases / controls * (1 - sampling.prevalence) / sampling.prevalence
        return cls.of(target.labels, weights=sampling.weights * np.where(target.labels == 1, 1, stretch))

    @classmethod
    def of_sources(cls, sources: Sources, among: np.ndarray | bool = True) -> list[Self]:
        return [cls.of(labels, among, own) for labels, own in zip(sources.labels.T, sources.weights.T, strict=True)]

    def __len__(self) -> int:
        return len(self.cases) + len(self.controls)

    @cached_property
    def totals(self) -> tuple[float, float]:
        """How many people the cases stand for, and the controls."""
        return self.weights[self.cases].sum(dtype=float), self.weights[self.controls].sum(dtype=float)

    @property
    def prevalence(self) -> float:
        return self.totals[0] / (sum(self.totals) or 1)

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """At most `size` people, as balanced as they can be, who stand for the whole pool."""
        return self.padded(min(size, len(self)), rng)

    def padded(self, size: int, rng: np.random.Generator) -> Sample:
        """As `draw`, but of `size` places however few the people."""
        cases, controls = _balanced(len(self.cases), len(self.controls), size)
        return self.sample(_choose(self.cases, cases, rng), _choose(self.controls, controls, rng), *self.totals, size)

    def among(self, people: np.ndarray) -> Self:
        return replace(self, cases=self.cases[people[self.cases]], controls=self.controls[people[self.controls]])

    def sample(
        self, cases: np.ndarray, controls: np.ndarray, case_total: float, control_total: float, size: int
    ) -> Sample:
        """Of these rows, padded to `size`, with each class's weights scaled to its total."""
        unused = size - len(cases) - len(controls)
        own = [(self.weights[cases], case_total), (self.weights[controls], control_total)]
        weights = [part * (total / (part.sum(dtype=float) or 1)) for part, total in own]
        return Sample(
            np.concatenate([cases, controls, np.full(unused, (cases if len(cases) else controls)[:1].sum())]),
            np.repeat(np.array([1, 0], np.float32), [len(cases), size - len(cases)]),
            np.concatenate([*weights, np.zeros(unused)]).astype(np.float32),
        )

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
        support = self.sample(sick[:cases], well[:controls], ill, labels - ill, size)
        return support, self.sample(sick[cases:], well[controls:], self.prevalence, 1 - self.prevalence, size)


class SourcePools:
    """Draws episodes from the source tasks. Validation people are only ever queried, and only by `validation`."""

    def __init__(self, sources: Sources, samples_per_task: int) -> None:
        self.training = Pool.of_sources(sources, ~sources.validation)
        self.held_out = Pool.of_sources(sources, sources.validation)
        self.size = samples_per_task // 2
        self.labels = sum(map(len, self.training))
        self.prevalences = np.array([pool.prevalence for pool in self.training])

    def draw(self, count: int, rng: np.random.Generator) -> Episodes:
        tasks = self._tasks(count, rng)
        support, query = zip(*(self.training[task].episode(self.size, rng) for task in tasks), strict=True)
        return Episodes(tasks, stacked(support), stacked(query))

    def balanced(self, count: int, rng: np.random.Generator) -> Sample:
        """As many cases as controls from each of `count` tasks. Too small a class repeats its people."""
        samples = []
        for pool in (self.training[task] for task in self._tasks(count, rng)):
            rows = [np.resize(_choose(c, min(len(c), self.size), rng), self.size) for c in (pool.cases, pool.controls)]
            samples.append(pool.sample(rows[0], rows[1], self.size, self.size, 2 * self.size))
        return stacked(samples)

    def validation(self, rng: np.random.Generator) -> Episodes:
        """Supports of training people with queries of held-out people."""
        episodes = self.draw(VALIDATION_EPISODES, rng)
        size = max(1, min(VALIDATION_QUERY, max(map(len, self.held_out))))
        queries = []
        for task in episodes.tasks:
            pool = self.held_out[task]
            drawn = pool.draw(size, rng)
            cases = drawn.labels == 1
            shares = pool.prevalence, 1 - pool.prevalence
            queries.append(pool.sample(drawn.rows[cases], drawn.rows[~cases], *shares, size))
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
