"""What a predictor records of the data behind it, for its card. All of it may be shared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.disclosure import (
    ENOUGH_FOR_QUANTILES,
    coarse,
    common_categories,
    enough,
    in_words,
    is_small,
    quantile,
)
from causalmeta.core.names import fold
from causalmeta.core.wild_values import measured
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.sampling import Sample

RANGE = (0.01, 0.99)
MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Variable:
    """A predictor, among all the cohort's people."""

    name: str
    description: str
    unit: str
    values: str
    blank_share: float | None
    """None where too few people are blank, or too few are not."""


@dataclass(frozen=True)
class Development:
    outcome: str
    codes: tuple[str, ...]
    data: str
    people: int
    cases: str
    """In words, since a small count is hidden."""
    controls: str
    prevalence: float | None
    weighted: bool
    background: int
    variables: tuple[Variable, ...]
    descriptions: dict[str, str]
    """Of the sources and the history codes, where the cohort has them."""
    vocabulary: str

    @property
    def describes_few(self) -> bool:
        """Whether the cases or the controls are so few that the predictor, less its prior, gives their values."""
        return in_words(1) in (self.cases, self.controls)

    @classmethod
    def of(cls, cohort: Cohort, sample: Sample, preprocessor: Preprocessor) -> Self:
        task, used = cohort.task(sample.task), {fold(column.name) for column in preprocessor.columns}
        descriptions = {code: cohort.descriptions.get(code, "") for code in preprocessor.codes}
        descriptions |= {other.name: other.description for other in cohort.tasks if other.description}
        cases, controls = int(sample.ill.sum()), int((~sample.ill).sum()) - sample.background
        return cls(
            outcome=task.description,
            codes=task.codes,
            data=cohort.title,
            people=len(cohort),
            cases=_count(cases, controls),
            controls=_count(controls, cases),
            prevalence=sample.prevalence,
            weighted=sample.people.sampling_weights is not None,
            background=sample.background,
            variables=tuple(_variable(cohort, name) for name in cohort.predictors if fold(name) in used),
            descriptions={name: text for name, text in descriptions.items() if text},
            vocabulary=cohort.vocabulary,
        )


def _count(count: int, others: int) -> str:
    """Rough where the others are few, whose number would follow from the total."""
    return f"about {coarse(count, 1):,.0f}" if is_small(others) and enough(count) else in_words(count)


def _variable(cohort: Cohort, name: str) -> Variable:
    values = cohort.predictors[name]
    values = values if is_categorical(values) else measured(values)
    blank = values == "" if is_categorical(values) else np.isnan(values)
    known = values[~blank]
    if not enough(len(known)):
        text = ""
    elif is_categorical(values):
        text = ", ".join(common_categories(known)[:MOST_CATEGORIES])
    elif np.isin(known, (0, 1)).all():
        text = "0 (no) or 1 (yes)"
    elif len(known) < ENOUGH_FOR_QUANTILES:
        text = ""
    else:
        low, middle, high = (coarse(quantile(known, share), 3) for share in (RANGE[0], 0.5, RANGE[1]))
        text = f"{middle:g} ({low:g} to {high:g})"
    shown = not blank.any() or enough(blank.sum(), len(known))
    share = float(coarse(blank.sum() / max(len(blank), 1), 2)) if shown else None
    return Variable(name, cohort.descriptions.get(name, ""), cohort.units.get(name, ""), text, share)
