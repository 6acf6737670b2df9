"""The labelled people of a target, and how they stand to the population that its risks are for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from causalmeta.core.censoring import censoring_weights
from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import Outcomes
from causalmeta.core.randomness import permanent_random_numbers
from causalmeta.learners.base import Sampling

BACKGROUND_PER_CASE = 20
MIN_BACKGROUND = 1_000
MAX_POPULATION = 20_000
ENOUGH_FOR_LOSS = 10_000
CLEAR_GAP = 2.0
"""In standard errors."""
BALANCING_ROUNDS = 4
"""The weights of the cases and the estimated chance of loss depend on each other, weakly."""


@dataclass(frozen=True)
class Sample:
    """The people whom a target is adapted to, or scored on."""

    people: Cohort
    task: str
    prevalence: float | None = None
    """The population's mean risk, where the user gave it."""
    background: int = 0
    """How many unlabelled people stand in as controls, where only cases are labelled."""

    @classmethod
    def of(cls, cohort: Cohort, task: str, prevalence: float | None = None, seed: int = 0) -> Self:
        if prevalence is not None and not 0 < prevalence < 1:
            raise InputError(f"The prevalence is a share between 0 and 1, such as 0.02 for 2%, not {prevalence:g}.")
        labels, weights = cohort.labels_of(task), cohort.sampling_weights
        counted, background = ~np.isnan(labels), np.zeros(len(cohort), bool)
        if weights is not None:
            if np.isnan(weights[counted]).any():
                raise InputError(f"Some people with a label for '{task}' have no sampling weight. Give each one.")
            counted &= weights > 0
            # Equal weights are those of a random sample, whose times can then be used.
            weights = weights if len(np.unique(weights[counted])) > 1 else None
        cases = int((labels[counted] == 1).sum())
        if prevalence is not None and not cases:
            counted[:] = False  # controls alone speak of the level, which is given, and of nothing else
        elif prevalence is not None and cases == counted.sum():
            background = at_most(
                max(BACKGROUND_PER_CASE * cases, MIN_BACKGROUND), unlabelled(cohort, task), cohort, seed
            )
            if background.sum() < cases:
                raise InputError(
                    f"Only cases of '{task}' are labelled, and there are too few other people to compare them with. "
                    "Add the cohort's other people with blank labels, or label some controls."
                )
        rows = counted | background
        people = cohort.take(rows).with_labels(task, np.nan_to_num(labels[rows]))
        people = replace(people, sampling_weights=None if weights is None else np.where(background, 1.0, weights)[rows])
        return cls(people, cohort.task(task).name, prevalence, int(background.sum()))

    @property
    def outcomes(self) -> Outcomes:
        return self.people.outcomes_of(self.task)

    @property
    def ill(self) -> np.ndarray:
        return self.people.labels_of(self.task) == 1

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, people=self.people.take(rows))

    def design_weights(self) -> np.ndarray:
        """How many people each stands for, up to a factor, before any allowance for loss to follow-up."""
        given, ill = self.people.sampling_weights, self.ill
        weights = np.ones(len(ill)) if given is None else given.astype(float)
        for _ in range(BALANCING_ROUNDS):
            known = self._known(weights)
            if self.prevalence is not None and known[ill].any() and known[~ill].any():
                weights[ill] *= self.prevalence / (1 - self.prevalence) * known[~ill].sum() / known[ill].sum()
        return weights

    def sampling(self) -> Sampling | None:
        """As a learner takes it. None for a random sample."""
        if self.prevalence is None and self.people.sampling_weights is None:
            return None
        weights, ill = self._known(self.design_weights()), self.ill
        if not (weights[ill].any() and weights[~ill].any()):
            return None if self.prevalence is None else Sampling(self.prevalence, np.zeros(len(weights)))
        prevalence = self.prevalence or float(weights[ill].sum() / weights.sum())
        for group in (ill, ~ill):
            weights[group] *= effective_number(weights[group]) / weights[group].sum()
        return Sampling(prevalence, weights)

    def without_hidden_cases(self, risk: np.ndarray, cohort: Cohort) -> Self:
        """Each of the background weighted by their chance of being a control: a step of Ward and others' (2009) EM."""
        expected = (self.prevalence or 0) * (unlabelled(cohort, self.task).sum() + self.ill.sum())
        missed = max(1 - self.ill.sum() / expected, 0)
        given = 1.0 if self.people.sampling_weights is None else self.people.sampling_weights
        weights = np.where(self.ill, given, (1 - risk) / (1 - risk + missed * risk))
        return replace(self, people=replace(self.people, sampling_weights=weights))

    def population(self, cohort: Cohort, seed: int) -> tuple[Cohort, np.ndarray] | None:
        """People, with weights, whose mean risk should be the prevalence. None unless most of them are unlabelled."""
        labels, others = cohort.labels_of(self.task), unlabelled(cohort, self.task)
        everyone = others | ~np.isnan(labels)
        if self.prevalence is None or (others.sum() <= len(self.people) and self.ill.any() and not self.background):
            return None
        chosen = at_most(MAX_POPULATION, everyone, cohort, seed)
        # More cases than the cohort can be expected to hold were brought in from elsewhere.
        from_here = min(1.0, self.prevalence * everyone.sum() / max(self.ill.sum(), 1))
        return cohort.take(chosen), np.where(labels[chosen] == 1, from_here, 1.0)

    def mean_risk_for(self, prevalence: float, risk: np.ndarray) -> float:
        """What these people's weighted mean `risk` should be, where they are all that is known of the population.

        A few controls give it roughly, so the learner's own level stands, except as far as they clearly contradict it.
        """
        weights = self.design_weights()
        mean = np.average(risk, weights=weights)
        spread = sum(
            ((weights[group] * (risk[group] - np.average(risk[group], weights=weights[group]))) ** 2).sum()
            for group in (self.ill, ~self.ill)
        )
        noise, gap = CLEAR_GAP * np.sqrt(spread) / (weights.sum() * mean), np.log(prevalence / mean)
        return float(mean * np.exp(gap * (1 - (noise / gap) ** 2))) if abs(gap) > noise else float(mean)

    def _known(self, weights: np.ndarray) -> np.ndarray:
        return weights * censoring_weights(self.outcomes, None, weights)


def seen_share(outcomes: Outcomes) -> float:
    """The share of all cases that were seen. The others fell ill after they were lost, and have a label of 0."""
    outcomes = outcomes[:: 1 + len(outcomes) // ENOUGH_FOR_LOSS]
    ill = outcomes.labels == 1
    return float(1 / censoring_weights(outcomes)[ill].mean()) if ill.any() else 1.0


def effective_number(weights: np.ndarray) -> float:
    """Kish's: how many equally weighted people would be as informative."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def unlabelled(cohort: Cohort, task: str) -> np.ndarray:
    """Who lacks a label and could have had one: they can get the disease, and have no record of it yet."""
    free = np.isnan(cohort.labels_of(task)) & (cohort.event_counts([task]).toarray()[:, 0] == 0)
    only = cohort.task(task).only
    return free if only is None else free & only.admits(cohort.predictors)


def at_most(count: int, among: np.ndarray, cohort: Cohort, seed: int) -> np.ndarray:
    """A mask of up to `count` of the people `among`, whatever the order of the rows."""
    if among.sum() <= count:
        return among
    rows, chosen = np.flatnonzero(among), np.zeros(len(among), bool)
    chosen[rows[np.argsort(permanent_random_numbers(cohort.ids[rows], seed, "population"))[:count]]] = True
    return chosen
