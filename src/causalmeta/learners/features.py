"""From a cohort to numbers: imputation, scaling and vocabulary, fitted on training people."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.core.names import fold
from causalmeta.core.wild_values import ENOUGH_VALUES
from causalmeta.learners.base import Inputs, LearnerSettings
from causalmeta.learners.history_features import (
    IMPOSSIBLE,
    code_places,
    commonest_codes,
    refuse_other_codes,
    unreadable_events,
    years_back,
)
from causalmeta.learners.predictor_features import Category, Measurement, rough_share

MAX_FEATURES = 2_000
CHANCE_BLANK = 0.05
"""The least chance of a blank that new people are allowed, where the training people had fewer."""


@dataclass(frozen=True)
class Preprocessor:
    """It holds nothing that fewer than `MIN_CELL` people share, and no order of rows or columns changes it."""

    columns: tuple[Measurement | Category, ...]
    codes: tuple[str, ...]
    last_year: int
    years: int
    vocabulary: str = ""
    other_share: float = 0.5
    """Of the training events, with none of `codes`."""
    recent_share: float = 0.0
    """Of the training people, with an event in `last_year`."""
    inapplicable: tuple[str, ...] = ()
    """Predictors that a whole group lacks, as men do an age at menopause. Any other must not be blank throughout."""

    @classmethod
    def fit(cls, cohort: Cohort, settings: LearnerSettings) -> Self:
        units = _units(cohort)
        columns = tuple(
            Category.fit(name, values) if is_categorical(values) else Measurement.fit(name, values, units[fold(name)])
            for name, values in sorted(cohort.predictors.items(), key=lambda item: fold(item[0]))
        )
        history, codes = cohort.history, commonest_codes(cohort, settings.history_codes)
        years = min(settings.history_years, history.last_year - int(history.year.min()) + 1) if codes else 1
        others = int((code_places(history.codes, codes, cohort.vocabulary) < 0)[history.code].sum())
        recent = len(np.unique(history.person[history.year == history.last_year]))
        fitted = cls(
            columns,
            codes,
            int(history.last_year),
            int(years),
            cohort.vocabulary,
            other_share=rough_share(others, len(history)),
            recent_share=rough_share(recent, len(cohort)) / 2,
            inapplicable=_inapplicable(cohort),
        )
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

    @property
    def tabular(self) -> int:
        """How many of the features are not history codes."""
        return sum(len(column.features) for column in self.columns)

    def named_by(self, axes: Sequence[str], cohort: Cohort) -> np.ndarray:
        """(axes, features): which features each embedding axis is named after."""
        codes = {fold(task.name): task.codes for task in cohort.tasks}
        places = {fold(feature): place for place, feature in enumerate(self.features)}
        named = np.zeros((len(axes), len(self.features)), bool)
        for row, axis in enumerate(axes):
            names = [axis, *(f"history of {code}" for code in codes.get(fold(axis)) or [axis])]
            named[row, [places[name] for name in map(fold, names) if name in places]] = True
        return named

    def apply(self, cohort: Cohort) -> Inputs:
        """The error names every predictor that is not given as it was in training."""
        given, units = {fold(name): values for name, values in cohort.predictors.items()}, _units(cohort)
        if missing := [column.name for column in self.columns if fold(column.name) not in given]:
            raise InputError(f"The cohort lacks predictor {listing(missing)}, which the model was fitted on. Add it.")
        problems, place = Problems(), 0
        tabular = np.empty((len(cohort), self.tabular), np.float32)
        for column in self.columns:
            values = given[fold(column.name)]
            with problems.gather():
                self._refuse_all_blank(column, values)
                for feature in column.apply(values, units[fold(column.name)]):
                    tabular[:, place] = feature
                    place += 1
        with problems.gather():
            sequence = self._sequence(cohort)
        problems.raise_any()
        return Inputs(tabular, sequence, self.years)

    def unreadable(self, cohort: Cohort) -> dict[str, np.ndarray]:
        """By predictor, a mask of the people whose value `apply` passes over, where they are too few to refuse all."""
        given, units = {fold(name): values for name, values in cohort.predictors.items()}, _units(cohort)
        found = {
            column.name: column.unreadable(given[fold(column.name)], units[fold(column.name)])
            for column in self.columns
            if column.features
        }
        if self.codes and len(history := cohort.history):
            odd = unreadable_events(history, code_places(history.codes, self.codes, self.vocabulary), self.codes)
            found["event codes"] = np.bincount(history.person[odd], minlength=len(cohort)) > 0
        return {name: people for name, people in found.items() if people.any()}

    def _refuse_all_blank(self, column: Measurement | Category, values: np.ndarray) -> None:
        chance = max(column.expected_blanks, CHANCE_BLANK) ** len(values)
        if column.features and column.name not in self.inapplicable and chance < IMPOSSIBLE and _blank(values).all():
            raise InputError(
                f"Predictor '{column.name}' is blank for everyone, which it was not where the model was fitted. "
                "Fill it in, or fit a model without it."
            )

    def _sequence(self, cohort: Cohort) -> sparse.csr_array:
        history, shape = cohort.history, (len(cohort), self.years * len(self.codes))
        if not history.codes and self.codes and (1 - self.recent_share) ** len(cohort) < IMPOSSIBLE:
            raise InputError("The model uses earlier events, and none of these people has any. Give their history.")
        if not self.codes or not len(history):
            return sparse.csr_array(shape, dtype=np.float32)
        if self.vocabulary and cohort.vocabulary not in ("", self.vocabulary):
            raise InputError(
                f"The events are coded in {cohort.vocabulary}, the model's in {self.vocabulary}. Map them."
            )
        places = code_places(history.codes, self.codes, self.vocabulary)
        refuse_other_codes(history, places, self.codes, self.other_share)
        year = np.maximum(self.years - 1 - years_back(history, len(cohort), self.last_year, self.recent_share), 0)
        code = places[history.code]
        known = code >= 0
        entries = (history.person[known], (year * len(self.codes) + code)[known])
        return sparse.csr_array((history.count[known].astype(np.float32), entries), shape=shape)


def _units(cohort: Cohort) -> dict[str, str]:
    return defaultdict(str, {fold(name): unit for name, unit in cohort.units.items()})


def _blank(values: np.ndarray) -> np.ndarray:
    return values == "" if is_categorical(values) else np.isnan(values)


def _inapplicable(cohort: Cohort) -> tuple[str, ...]:
    blanks = {name: blank for name, values in cohort.predictors.items() if (blank := _blank(values)).any()}
    found = set()
    for values in cohort.predictors.values() if blanks else ():
        known = ~_blank(values)
        if not is_categorical(values) and len(np.unique(values[known][:1_000])) > 2:
            continue
        _, group, sizes = np.unique(values[known].astype(str), return_inverse=True, return_counts=True)
        for name, blank in blanks.items():
            whole = np.bincount(group, blank[known], len(sizes)) == sizes
            if (whole & (sizes >= ENOUGH_VALUES) & (blank.mean() ** sizes < IMPOSSIBLE)).any():
                found.add(name)
    return tuple(sorted(found))
