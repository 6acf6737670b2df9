"""`embed`, `fit`, `adapt` and `predict`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from causalmeta.api.cohorts import CohortLike, as_cohort
from causalmeta.api.people import PeopleLike, read_people, with_unreadable
from causalmeta.api.placing import place_target
from causalmeta.core.device import Device, running_on
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.progress import progress
from causalmeta.embeddings import by_name, several
from causalmeta.io.embedding_files import embeddings_frame, read_embeddings
from causalmeta.io.files import PathLike
from causalmeta.io.store import stores_in
from causalmeta.io.tables import TableLike
from causalmeta.learners import model_files
from causalmeta.learners.adapting import adapt_cohort, refuse_leakage
from causalmeta.learners.explaining import equation_of, explain
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns
from causalmeta.learners.representative import require_representative
from causalmeta.report.equation import equation_table


def embed(
    cohort: CohortLike, method: str | Sequence[str] = several.DEFAULT_METHOD, *, seed: int = 0, **settings: Any
) -> pl.DataFrame:
    """z.csv as a frame: every task's embedding by one method or several, as in "names,icp"."""
    parsed = several.settings_by_method(method, settings)
    cohort = as_cohort(cohort)
    refuse_leakage(cohort, cohort.task_names)
    return embeddings_frame(several.embed_all(cohort, parsed, seed, cohort.task_names))


@dataclass(frozen=True)
class Predictor:
    """A model adapted to one task."""

    fitted: TargetFit

    def __repr__(self) -> str:
        fitted = self.fitted
        return f"Predictor({fitted.model.learner} for {fitted.task}, adapted on {fitted.labels_used:,} labels)"

    def predict(self, people: PeopleLike, history: TableLike | None = None, **options: Any) -> pl.DataFrame:
        """risks.csv as a frame. See `causalmeta.predict`."""
        return predict(self, people, history, **options)

    def explain(self) -> dict[str, Any]:
        """What the predictor leaned on, as far as its learner can tell."""
        return explain(self.fitted)

    def equation(self) -> pl.DataFrame:
        """equation.csv as a frame."""
        if (equation := equation_of(self.fitted)) is None:
            raise InputError(f"This {self.fitted.model.learner} predictor has no equation. Fit the default learner.")
        return equation_table(self.fitted, equation)

    def save(self, folder: PathLike) -> None:
        """With its card and its equation."""
        from causalmeta.report.study_files import save_predictor

        save_predictor(self.fitted, folder)


@dataclass(frozen=True)
class Model:
    """What meta-training learned from the source tasks."""

    fitted: SourceFit

    def __repr__(self) -> str:
        sources = self.fitted.sources
        return f"Model({self.fitted.learner}, {len(sources.tasks)} sources, {len(sources.axes)} axes)"

    def adapt(self, cohort: CohortLike, task: str, **options: Any) -> Predictor:
        """Adapt on every labelled person of `task`, who may be none. The options are those of `adapt_many`."""
        return next(iter(self.adapt_many(cohort, [task], **options).values()))

    def adapt_many(
        self,
        cohort: CohortLike,
        tasks: Sequence[str] | None = None,
        *,
        embeddings: TableLike | None = None,
        answers: TableLike | None = None,
        like: Sequence[str] | None = None,
        prevalence: float | Mapping[str, float] | None = None,
        representative: bool = False,
        seed: int = 0,
        device: Device = "auto",
    ) -> dict[str, Predictor]:
        """A predictor for each of `tasks`, by default all the cohort's targets.

        `embeddings`, an expert's `answers`, or the sources that it is `like` place a target; without them, its name or
        its row in the embeddings given to `fit` does. Where cases were labelled on purpose, give the population's
        `prevalence`. `representative` states that the labelled people are a random sample, however they look.
        """
        with running_on(device):  # a missing GPU is found before a large cohort is read
            model, cohort = self.fitted, as_cohort(cohort)
        tasks = [model.target(cohort, task) for task in (cohort.targets if tasks is None else tasks)]
        if not tasks:
            raise InputError("There is no target to adapt to. Give a column the type target_task.")
        if len(tasks) > 1 and (like or not isinstance(prevalence, Mapping | None)):
            raise InputError("A prevalence, or the sources that a target is like, speak of one target. Name just one.")
        given = prevalence if isinstance(prevalence, Mapping) else {tasks[0]: prevalence}
        prevalences = {tasks[position(name, tasks, "target")]: value for name, value in given.items()}
        predictors = {}
        with running_on(device):
            encoded = model.encode(cohort) if len(tasks) > 1 else None
            for task in progress(tasks, "Adapting"):
                placed = place_target(model, cohort, task, embeddings, answers, like, seed)
                level = prevalences.get(task)
                if level is None and not representative:
                    require_representative(model, cohort, task, placed.placement)
                adapted = adapt_cohort(model, cohort, task, placed.placement, seed, placed.likeness, level, encoded)
                predictors[task] = Predictor(placed.recorded_in(adapted))
        return predictors

    def save(self, folder: PathLike) -> None:
        model_files.write_model(self.fitted, folder)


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
    with running_on(device):
        z = None if embeddings is None else read_embeddings(embeddings)
        cohort = as_cohort(cohort)
        z, learner = by_name.embeddings_and_learner(cohort, z, learner, settings)
        return Model(fit_model(cohort, z, learner, settings, seed))


def load_model(folder: PathLike) -> Model:
    return Model(model_files.read_model(folder))


def load_predictor(folder: PathLike) -> Predictor:
    """From its own folder, or from one that `assess` wrote."""
    inner = stores_in(folder)
    return Predictor(model_files.read_predictor(inner[0] if [path.name for path in inner] == ["predictor"] else folder))


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def as_predictor(predictor: Predictor | PathLike) -> Predictor:
    return predictor if isinstance(predictor, Predictor) else load_predictor(predictor)


def adapt(model: Model | PathLike, cohort: CohortLike, task: str, **options: Any) -> Predictor:
    """`Model.adapt`, for a model or its folder."""
    return as_model(model).adapt(cohort, task, **options)


def predict(
    predictor: Predictor | PathLike | Mapping[str, Predictor] | Sequence[Predictor | PathLike],
    people: PeopleLike,
    history: TableLike | None = None,
    *,
    horizon_years: float | None = None,
    device: Device = "auto",
) -> pl.DataFrame:
    """risks.csv as a frame, for a cohort, a plain table with its `history`, or one patient as a dict.

    Several predictors, or a folder of them, give a row for each person and `task`.
    """
    given = list(predictor.values()) if isinstance(predictor, Mapping) else predictor
    if isinstance(given, PathLike):
        given = stores if len(stores := stores_in(given)) > 1 else given
    many = not isinstance(given, Predictor | PathLike)
    fitted = [as_predictor(each).fitted for each in ([given] if isinstance(given, Predictor | PathLike) else given)]
    if not fitted:
        raise InputError("Give at least one predictor.")
    with running_on(device):
        cohort, identifiers = read_people(people, history, fitted)
        model, encoded, frames = fitted[0].model, fitted[0].model.encode(cohort), []
        unreadable = model.preprocessor.unreadable(cohort)
        for each in progress(fitted, "Scoring"):
            if not each.model.same_as(model):
                model, encoded = each.model, each.model.encode(cohort)
                unreadable = model.preprocessor.unreadable(cohort)
            columns = {"task": each.task} if many else {}
            risks = pl.DataFrame(risk_columns(each, cohort, horizon_years, encoded))
            risks = with_unreadable(risks, unreadable, cohort)
            risks = risks.with_columns(saw_test_people=True) if each.saw_test_people else risks
            frames.append(pl.DataFrame({identifiers.name: identifiers, **columns}).hstack(risks))
    risks = pl.concat(frames, how="diagonal").fill_nan(None)
    simulated = cohort.simulated or any(each.simulated for each in fitted)
    return risks.with_columns(data=pl.lit("simulated")) if simulated else risks
