"""From a cohort to numbers: imputation, scaling and vocabulary, fitted on training people."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from causalmeta.data.cohort import Cohort, History, is_categorical
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold
from causalmeta.learners.base import Inputs, LearnerSettings

log = logging.getLogger(__name__)

MIN_PEOPLE = 5
"""A category, a code or blankness becomes a feature only if this many share it, so that a model singles no one out."""
CLIP_SD = 8.0
INDICATOR_SCALE = 0.5
"""The spread of a balanced 0/1 feature. Dividing a rare one by its own would inflate it."""
MAX_FEATURES = 2_000
TELLING_VALUES = 20


def _most(odd: np.ndarray) -> bool:
    """Whether odd values are the rule, which points to another coding and not to unusual people."""
    return len(odd) >= TELLING_VALUES and odd.mean() > 0.8


@dataclass(frozen=True)
class Measurement:
    name: str
    median: float
    mean: float
    scale: float
    blank_share: float | None
    """The mean of the feature that marks blanks, if there is one."""

    @classmethod
    def fit(cls, name: str, values: np.ndarray) -> Self:
        blank = np.isnan(values)
        median = 0.0 if blank.all() else float(np.median(values[~blank]))
        filled = np.where(blank, median, values)
        distinct = len(np.unique(filled))
        scale = float(filled.std() if distinct > 2 else np.ptp(filled) * INDICATOR_SCALE)
        marked = min(blank.sum(), (~blank).sum()) >= MIN_PEOPLE
        return cls(name, median, float(filled.mean()), scale, float(blank.mean()) if marked else None)

    @property
    def features(self) -> list[str]:
        return [self.name] * (self.scale > 0) + [f"{self.name} is blank"] * (self.blank_share is not None)

    def apply(self, values: np.ndarray) -> Iterator[np.ndarray]:
        if is_categorical(values):
            try:
                values = np.where(values == "", "nan", values).astype(float)
            except ValueError:
                raise InputError(f"Predictor '{self.name}' holds text, but the model was fitted on numbers.") from None
        blank = np.isnan(values)
        if self.scale > 0:
            scaled = (np.where(blank, self.median, values) - self.mean) / self.scale
            if _most(np.abs(scaled[~blank]) > CLIP_SD):
                raise InputError(
                    f"Most values of predictor '{self.name}' lie far outside those that the model was fitted on, "
                    f"whose mean was {self.mean:.3g}. Give it in the same units."
                )
            yield np.clip(scaled, -CLIP_SD, CLIP_SD)
        if self.blank_share is not None:
            yield (blank - self.blank_share) / INDICATOR_SCALE


@dataclass(frozen=True)
class Category:
    name: str
    shares: dict[str, float]
    """Each level's share of the training people; "" is blank."""

    @classmethod
    def fit(cls, name: str, values: np.ndarray) -> Self:
        levels, counts = np.unique(values.astype(str), return_counts=True)
        kept = counts >= MIN_PEOPLE
        return cls(name, dict(zip(levels[kept].tolist(), (counts[kept] / counts[kept].sum()).tolist(), strict=True)))

    @property
    def levels(self) -> list[str]:
        """Of two levels, the second says it all."""
        return list(self.shares)[len(self.shares) <= 2 :]

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" if level else f"{self.name} is blank" for level in self.levels]

    def apply(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """Someone of an unseen level counts as the average person."""
        if not is_categorical(values):
            # A few new people may hold only the levels that read as numbers, or as yes and no.
            words = {"1": ("yes", "true"), "0": ("no", "false"), "nan": ("",)}
            spelt = {number: word for number, options in words.items() for word in options if word in self.shares}
            values = np.array([spelt.get(text, text) for text in np.char.mod("%.15g", values)])
        values = values.astype(str)
        seen = np.isin(values, list(self.shares))
        if self.levels and _most(~seen[values != ""]):
            known = listing(filter(None, self.shares))
            log.warning("Most values of '%s' are none of the model's (%s), and count as average.", self.name, known)
        for level in self.levels:
            yield seen * ((values == level) - self.shares[level]) / INDICATOR_SCALE


@dataclass(frozen=True)
class Preprocessor:
    columns: tuple[Measurement | Category, ...]
    codes: tuple[str, ...]
    last_year: int
    years: int

    @classmethod
    def fit(cls, cohort: Cohort, settings: LearnerSettings) -> Self:
        columns = tuple(
            Category.fit(name, values) if is_categorical(values) else Measurement.fit(name, values)
            for name, values in cohort.predictors.items()
        )
        history = cohort.history
        people = np.bincount(history.totals(len(cohort)).indices, minlength=len(history.codes))
        by_frequency = sorted(zip(-people, history.codes, strict=True))[: settings.history_codes]
        codes = tuple(sorted(code for count, code in by_frequency if -count >= MIN_PEOPLE))
        years = min(settings.history_years, history.last_year - int(history.year.min()) + 1) if codes else 1
        fitted = cls(columns, codes, history.last_year, years)
        if not fitted.features:
            raise InputError("No predictor or event code varies among the training people. Add one that does.")
        if len(fitted.features) > MAX_FEATURES:
            raise InputError(
                f"The predictors and codes make {len(fitted.features):,} features; the limit is {MAX_FEATURES:,}."
            )
        return fitted

    @property
    def features(self) -> list[str]:
        """Names of the columns of `Inputs.flat()`."""
        return [name for column in self.columns for name in column.features] + [f"history of {c}" for c in self.codes]

    def named_by(self, axes: Sequence[str], cohort: Cohort) -> np.ndarray:
        """(axes, features): which features each embedding axis is named after."""
        codes = {fold(task.name): task.codes for task in cohort.tasks}
        features = np.array([fold(feature) for feature in self.features])
        named = np.zeros((len(axes), len(features)), bool)
        for row, axis in enumerate(axes):
            histories = [f"history of {code}" for code in codes.get(fold(axis)) or [axis]]
            named[row] = np.isin(features, [fold(name) for name in (axis, *histories)])
        return named

    def apply(self, cohort: Cohort) -> Inputs:
        given = {fold(name): values for name, values in cohort.predictors.items()}
        if missing := [column.name for column in self.columns if fold(column.name) not in given]:
            raise InputError(f"The cohort lacks predictor {listing(missing)}, which the model was fitted on. Add it.")
        tabular = np.empty((len(cohort), len(self.features) - len(self.codes)), np.float32)
        features = (feature for column in self.columns for feature in column.apply(given[fold(column.name)]))
        for place, feature in enumerate(features):
            tabular[:, place] = feature
        return Inputs(tabular, self._sequence(cohort.history, len(cohort)), self.years)

    def _sequence(self, history: History, people: int) -> sparse.csr_array:
        if self.codes and len(history) and history.year.max() > self.last_year:
            raise InputError(
                f"longitudinal_data has events in year {history.year.max()}, but the model's history ends with "
                f"{self.last_year}. Remove events from the index date on; for a later index date, shift the years back."
            )
        places = {code: place for place, code in enumerate(self.codes)}
        code = np.array([places.get(code, -1) for code in history.codes], np.int32)[history.code]
        known = code >= 0
        if self.codes and _most(~known):
            log.warning("Most events have none of the model's codes (%s), and are ignored.", listing(self.codes, 3))
        year = np.maximum(history.year[known].astype(np.int32) - (self.last_year - self.years + 1), 0)
        entries = (history.person[known], year * len(self.codes) + code[known])
        return sparse.csr_array(
            (history.count[known].astype(np.float32), entries), shape=(people, self.years * len(self.codes))
        )
