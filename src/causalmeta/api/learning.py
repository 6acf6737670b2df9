"""`embed`, `fit`, `adapt` and `predict`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from causalmeta.api.cohorts import CohortLike, as_cohort
from causalmeta.data.cohort import Cohort
from causalmeta.data.cohort_files import cohort_from_tables
from causalmeta.data.device import Device, running_on
from causalmeta.data.embedding_files import embeddings_frame, read_embeddings
from causalmeta.data.embeddings import Embeddings, Placement
from causalmeta.data.errors import InputError
from causalmeta.data.files import PathLike
from causalmeta.data.tables import TableLike
from causalmeta.embeddings import by_name, several
from causalmeta.expert.answers import Answers, read_answers
from causalmeta.expert.place import place
from causalmeta.learners import model as core
from causalmeta.learners import model_files

log = logging.getLogger(__name__)


def embed(
    cohort: CohortLike, method: str | Sequence[str] = several.DEFAULT_METHOD, *, seed: int = 0, **settings: Any
) -> pl.DataFrame:
    """z.csv as a frame: every task's embedding by one method or several, as in "names,icp"."""
    parsed = several.settings_by_method(method, settings)
    cohort = as_cohort(cohort)
    core.refuse_leakage(cohort, cohort.task_names)
    return embeddings_frame(several.embed_all(cohort, parsed, seed, cohort.task_names))


@dataclass(frozen=True)
class Predictor:
    """A model adapted to one task."""

    fitted: core.Predictor

    def __repr__(self) -> str:
        return repr(self.fitted)

    def predict(
        self, people: CohortLike | TableLike, history: TableLike | None = None, *, device: Device = "auto"
    ) -> pl.DataFrame:
        """risks.csv as a frame. `people` is a cohort, or a frame of identifiers and predictors with its `history`."""
        with running_on(device):
            cohort = self._cohort_of(people, history)
            columns = self.fitted.predict(cohort)
        risks = pl.DataFrame({cohort.id_column: pl.Series(cohort.ids, dtype=pl.String), **columns})
        return risks.with_columns(data=pl.lit("simulated")) if self.fitted.simulated or cohort.simulated else risks

    def explain(self) -> dict[str, Any]:
        """What the predictor leaned on, as far as its learner can tell."""
        return self.fitted.explain()

    def save(self, folder: PathLike) -> None:
        model_files.write_predictor(self.fitted, folder)

    def _cohort_of(self, people: CohortLike | TableLike, history: TableLike | None) -> Cohort:
        if isinstance(people, Cohort | str | Path):
            if history is not None:
                raise InputError("A cohort holds its own history. Give `history` only with a frame of people.")
            return as_cohort(people)
        model = self.fitted.model
        columns = {model.id_column: "patient_id"} | {column.name: "predictor" for column in model.preprocessor.columns}
        metadata = pl.DataFrame({"column_name": list(columns), "column_type": list(columns.values())})
        return cohort_from_tables(people, metadata, history)


@dataclass(frozen=True)
class Model:
    """What meta-training learned from the source tasks."""

    fitted: core.Model

    def __repr__(self) -> str:
        return repr(self.fitted)

    def adapt(
        self,
        cohort: CohortLike,
        task: str,
        *,
        embeddings: TableLike | None = None,
        answers: TableLike | None = None,
        seed: int = 0,
        device: Device = "auto",
    ) -> Predictor:
        """Adapt on every labelled person of `task`, who may be none, placed by `embeddings` or an expert's `answers`.

        With neither, the task's row in the embeddings that were given to `fit` places it, or else its name.
        """
        if embeddings is not None and answers is not None:
            raise InputError("Give either embeddings or answers, not both.")
        with running_on(device):
            cohort = as_cohort(cohort)
            placement, evidence = self._placed(task, embeddings, answers, seed)
            predictor = self.fitted.adapt(
                cohort, task, placement or by_name.place_by_name(self.fitted, cohort, task), seed
            )
        if evidence is None:
            return Predictor(predictor)
        checksums = {**predictor.checksums, "embeddings" if answers is None else "answers": evidence.checksum()}
        return Predictor(replace(predictor, checksums=checksums, simulated=predictor.simulated or evidence.simulated))

    def save(self, folder: PathLike) -> None:
        model_files.write_model(self.fitted, folder)

    def _placed(
        self, task: str, embeddings: TableLike | None, answers: TableLike | None, seed: int
    ) -> tuple[Placement | None, Answers | Embeddings | None]:
        """Where the task lies, and what says so."""
        if self.fitted.uses_embeddings and answers is not None:
            given = read_answers(answers)
            return place(self.fitted.sources, given, task, seed=seed), given.about(task)
        if self.fitted.uses_embeddings and embeddings is not None:
            rows = read_embeddings(embeddings)
            return self.fitted.locate(rows, task), rows
        if embeddings is not None or answers is not None:
            log.warning("%s takes no embeddings or answers; they play no part.", self.fitted.learner)
        return None, None


def fit(
    cohort: CohortLike,
    embeddings: TableLike | None = None,
    *,
    learner: str | None = None,
    seed: int = 0,
    device: Device = "auto",
    **settings: Any,
) -> Model:
    """Meta-train on the source tasks: by default `causal_laplace` on their names, or without any `hierarchical`."""
    z = None if embeddings is None else read_embeddings(embeddings)
    cohort = as_cohort(cohort)
    z, learner = by_name.embeddings_and_learner(cohort, z, learner, settings)
    with running_on(device):
        return Model(core.fit_model(cohort, z, learner, settings, seed))


def load_model(folder: PathLike) -> Model:
    return Model(model_files.read_model(folder))


def load_predictor(folder: PathLike) -> Predictor:
    return Predictor(model_files.read_predictor(folder))


def adapt(model: Model | PathLike, cohort: CohortLike, task: str, **options: Any) -> Predictor:
    """`Model.adapt`, for a model or its folder."""
    return (model if isinstance(model, Model) else load_model(model)).adapt(cohort, task, **options)


def predict(predictor: Predictor | PathLike, people: CohortLike | TableLike, **options: Any) -> pl.DataFrame:
    """`Predictor.predict`, for a predictor or its folder."""
    return (predictor if isinstance(predictor, Predictor) else load_predictor(predictor)).predict(people, **options)
