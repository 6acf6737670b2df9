"""`assess` and `validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from causalmeta.api.cohorts import CohortLike, as_cohort
from causalmeta.api.learning import Model, Predictor, as_model, as_predictor
from causalmeta.api.people import ID_COLUMNS
from causalmeta.api.placing import place_target
from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.device import Device, running_on
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold, position
from causalmeta.core.paths import as_path
from causalmeta.evaluation import assessment, validation
from causalmeta.evaluation.performance import Performance
from causalmeta.evaluation.subgroups import Subgroups
from causalmeta.io.cohort_files import files_like
from causalmeta.io.cohort_tables import read_ids
from causalmeta.io.files import PathLike
from causalmeta.io.tables import TableLike, read_table
from causalmeta.learners.representative import require_representative
from causalmeta.report import study_files
from causalmeta.report.performance import describe


@dataclass(frozen=True, repr=False)
class _Findings:
    predictor: Predictor
    """With these findings on its card."""
    performance: Performance

    def __repr__(self) -> str:
        return describe(self.performance)

    @property
    def scores(self) -> pl.DataFrame:
        """A row for the predictor, and one for each rival."""
        return self.performance.table("scores")

    @property
    def comparisons(self) -> pl.DataFrame:
        return self.performance.table("comparisons")

    @property
    def subgroups(self) -> pl.DataFrame:
        return self.performance.table("subgroups")

    @property
    def verdict(self) -> str:
        return "\n".join(self.performance.verdict)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"task": self.predictor.fitted.task} | self.performance.summary()


class Assessment(_Findings):
    """Cross-validated scores, and the predictor that is adapted on all the labels."""

    def save(self, folder: PathLike) -> None:
        study_files.write_assessment(self.predictor.fitted, self.performance, folder)


@dataclass(frozen=True, repr=False)
class Validation(_Findings):
    """Scores on other people."""

    _found: validation.Validated

    def recalibrated(self) -> Predictor:
        """A new predictor, with its level and slope fitted to these people."""
        return Predictor(self._found.recalibrated())

    def save(self, folder: PathLike) -> None:
        study_files.write_validation(self.predictor.fitted, self.performance, folder)


def assess(
    model: Model | PathLike,
    cohort: CohortLike,
    task: str,
    *,
    embeddings: TableLike | None = None,
    answers: TableLike | None = None,
    like: Sequence[str] | None = None,
    prevalence: float | None = None,
    representative: bool = False,
    by_site: bool = False,
    repeats: int | None = None,
    refit: bool = True,
    threshold: float | None = None,
    subgroups: Subgroups = None,
    seed: int = 0,
    device: Device = "auto",
) -> Assessment:
    """Cross-validate on the target's labels, beside `logistic`, `hierarchical`, and age and sex alone.

    `by_site` leaves out one environment at a time. `refit` fits the sources again without the held-out people.
    The options that it shares with `adapt` mean the same.
    """
    _check_threshold(threshold)
    fitted, cohort = as_model(model).fitted, as_cohort(cohort)
    task = fitted.target(cohort, task)
    with running_on(device):
        placed = place_target(fitted, cohort, task, embeddings, answers, like, seed)
        if prevalence is None and not representative:
            require_representative(fitted, cohort, task, placed.placement)
        target = cohort, task, placed.placement, seed, placed.likeness, prevalence
        found = assessment.assess(fitted, *target, by_site, repeats, refit, threshold, subgroups, placed.simulated)
    return Assessment(Predictor(placed.recorded_in(found.predictor)), found.performance)


def validate(
    predictor: Predictor | PathLike,
    cohort: CohortLike,
    *,
    task: str | None = None,
    against: str | None = None,
    scores: TableLike | None = None,
    prevalence: float | None = None,
    representative: bool = False,
    horizon_years: float | None = None,
    threshold: float | None = None,
    subgroups: Subgroups = None,
    device: Device = "auto",
) -> Validation:
    """Score a predictor on the labelled people of another cohort or period.

    `task` is the label's name there, if it differs. `against` names an existing score: a column of the cohort, or of
    `scores`, a table with identifiers.
    """
    _check_threshold(threshold)
    if scores is not None and against is None:
        raise InputError("Say which column of the scores to compare with, by --against.")
    fitted, people = as_predictor(predictor).fitted, as_cohort(cohort)
    task = people.task(task or fitted.task).name
    existing = {against: _existing_score(against, people, scores, cohort)} if against else {}
    with running_on(device):
        found = validation.validate(
            fitted, people, task, existing, prevalence, representative, horizon_years, threshold, subgroups
        )
    return Validation(Predictor(found.predictor), found.performance, found)


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(f"The threshold is a risk between 0 and 1, such as 0.1 for 10%, not {threshold:g}.")


def _existing_score(column: str, cohort: Cohort, table: TableLike | None, source: CohortLike) -> np.ndarray:
    """A value for each person, NaN for none. A cohort's file may hold the column without listing it as a predictor."""
    if table is None and not isinstance(source, Cohort) and fold(column) not in map(fold, cohort.predictors):
        table = files_like(as_path(source), "tabular_data")[0]
    if table is None:
        values = list(cohort.predictors.values())[position(column, list(cohort.predictors), "column")]
        if is_categorical(values):
            raise InputError(f"Column '{column}' holds text. An existing score is a number, higher for more risk.")
        return values
    read = read_table(table, [column, cohort.id_column, *ID_COLUMNS])
    ids = read_ids(read, read.column(cohort.id_column, *ID_COLUMNS).name)
    by_person = dict(zip(ids.tolist(), read.numbers(column).tolist(), strict=True))
    values = np.array([by_person.get(person, np.nan) for person in cohort.ids.tolist()])
    if np.isnan(values).all():
        raise InputError(f"{read.name} has no '{column}' for any of the cohort's people. Check its identifiers.")
    return values
