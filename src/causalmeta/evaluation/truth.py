"""What risks are scored against: each person's outcome at the horizon, and how many people they stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from causalmeta.core.censoring import censoring_weights
from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.disclosure import common_categories
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import Outcomes

MOST_CATEGORIES = 30


@dataclass(frozen=True)
class Truth:
    """Every array but `counted` covers only the people who count. Those who died are controls."""

    counted: np.ndarray
    outcomes: Outcomes
    people: np.ndarray
    """Sampling weights, which sum to 1."""
    weights: np.ndarray
    """Those times the censoring weights, so 0 for the lost. They sum to 1."""
    covariates: np.ndarray | None

    @classmethod
    def of(cls, outcomes: Any, weights: Any = None, covariates: np.ndarray | None = None) -> Self:
        """From one task's `Outcomes` or plain labels, sampling `weights`, and standardised `covariates` of loss."""
        if isinstance(outcomes, cls):
            return outcomes
        if not isinstance(outcomes, Outcomes):
            outcomes = Outcomes(np.asarray(outcomes, float))
        counted = outcomes.counted
        if counted.ndim != 1 or not np.isin(outcomes.labels[counted], (0, 1)).all():
            raise InputError("Scoring needs one label for each person: 0, 1, or NaN for those who do not count.")
        people = np.ones(len(counted)) if weights is None else np.asarray(weights, float)
        if people.shape != counted.shape or not (np.isfinite(people) & (people >= 0))[counted].all():
            raise InputError("Scoring needs a sampling weight of 0 or more for each labelled person.")
        counted = counted & (people > 0)
        outcomes, people = outcomes[counted], people[counted] / people[counted].sum()
        covariates = None if covariates is None else np.asarray(covariates)[counted]
        known = people * censoring_weights(outcomes, covariates, people)
        return cls(counted, outcomes, people, known / (known.sum() or 1), covariates)

    @classmethod
    def of_task(cls, cohort: Cohort, task: str) -> Self:
        """With the cohort's sampling weights, and its predictors as covariates of loss."""
        outcomes = cohort.outcomes_of(task)
        return cls.of(outcomes, cohort.sampling_weights, loss_covariates(cohort) if outcomes.lost.any() else None)

    def __len__(self) -> int:
        return len(self.people)

    @property
    def labels(self) -> np.ndarray:
        return self.outcomes.labels

    @cached_property
    def cases(self) -> np.ndarray:
        return self.labels == 1

    @cached_property
    def controls(self) -> np.ndarray:
        """Those known to be free of the disease at the horizon."""
        return (self.labels == 0) & (self.weights > 0)

    @property
    def scorable(self) -> bool:
        return bool(self.cases.any() and self.controls.any())

    @cached_property
    def rate(self) -> float:
        """The cumulative incidence. Without covariates, these weights give exactly Aalen and Johansen's."""
        return float(self.weights @ self.labels) if self.weights.any() else np.nan

    def align(self, values: Any) -> np.ndarray:
        """From a value for everyone, or for each person who counts, to the latter."""
        values = np.asarray(values)
        if values.ndim != 1 or len(values) not in (len(self), len(self.counted)):
            raise InputError(f"There are {len(self.counted):,} people to score, and values of shape {values.shape}.")
        return values if len(values) == len(self) else values[self.counted]

    def scores(self, risk: Any) -> np.ndarray:
        risk = self.align(risk).astype(float, copy=False)
        if not np.isfinite(risk).all():
            raise InputError("Some labelled people have no risk. Give them one, or blank their labels.")
        return risk

    def risks(self, risk: Any) -> np.ndarray:
        risk = self.scores(risk)
        if ((risk < 0) | (risk > 1)).any():
            raise InputError("Risks must lie between 0 and 1. Divide percentages by 100.")
        return risk

    def within(self, members: np.ndarray, adjusted: bool = True) -> Self:
        """Of a subgroup of those who count, with its own chances of loss: Kaplan-Meier's unless `adjusted`."""
        labels = np.where(self.align(members), self.labels, np.nan)
        return self.of(Outcomes(labels, self.outcomes.follow_up), self.people, self.covariates if adjusted else None)


def loss_covariates(cohort: Cohort) -> np.ndarray:
    """The predictors and the environment as standardised columns, with blanks at the mean and extremes drawn in."""
    columns = [np.zeros(len(cohort))]
    for values in [*cohort.predictors.values(), *([] if cohort.environment is None else [cohort.environment])]:
        if is_categorical(values):
            columns += [(values == name).astype(float) for name in common_categories(values)[:MOST_CATEGORIES]]
        elif np.isfinite(values).any():
            columns.append(np.clip(values, *np.nanquantile(values, [0.005, 0.995])))
    table = np.column_stack(columns)
    table = table[:, np.nanstd(table, axis=0) > 0]
    return np.nan_to_num((table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0)).astype(np.float32)
