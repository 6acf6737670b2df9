"""Fitting, adapting and predicting, in the same way for every learner."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from causalmeta.data.checks import leakage_problems, source_problems
from causalmeta.data.cohort import Cohort
from causalmeta.data.embeddings import Embeddings, Likeness, Placement, Scale, split_axis
from causalmeta.data.errors import DivergedError, InputError, listing
from causalmeta.data.outcomes import Outcomes
from causalmeta.data.randomness import lottery, stream
from causalmeta.data.settings import load_plugin, parse_settings
from causalmeta.learners import risks
from causalmeta.learners.base import Inputs, Learner, LearnerSettings, Sources, Target, Weights
from causalmeta.learners.features import Preprocessor

log = logging.getLogger(__name__)

VALIDATION_FRACTION = 0.2
PREDICT_AT_ONCE = 8192
MAX_SOURCES = 500
RATE_PRIOR_PEOPLE = 10
NO_PLACEMENT = Placement(np.zeros(0), np.zeros((0, 0)))
SAME_SPACE_CORRELATION = 0.5


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # the controller sees only the libraries that are loaded

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """So that one seed gives one result, however many cores there are."""
    return _thread_pools().limit(limits=1)


@cache
def load_learner(name: str) -> Learner:
    return load_plugin("learners", name, "learner")


@dataclass(frozen=True, repr=False)
class Model:
    """What meta-training learned from the source tasks."""

    learner: str
    settings: LearnerSettings
    preprocessor: Preprocessor
    weights: Weights
    sources: Embeddings
    """The source tasks, with raw embeddings; no axes if the learner takes none."""
    others: Embeddings
    """The embeddings' other rows, kept only to place a target that `adapt` is told nothing about."""
    source_rate: float
    """The share of cases among the sources' labels."""
    id_column: str
    seed: int
    checksums: Mapping[str, str]
    simulated: bool

    def __repr__(self) -> str:
        return f"Model({self.learner}, {len(self.sources.tasks)} sources, {len(self.sources.axes)} axes)"

    @property
    def uses_embeddings(self) -> bool:
        return bool(self.sources.axes)

    def encode(self, cohort: Cohort) -> Inputs:
        if self.preprocessor.codes and not cohort.history.codes and len(cohort):
            log.warning("The model uses histories and these people have none, so they count as free of earlier events.")
        with one_blas_thread():
            return load_learner(self.learner).encode(self.weights, self.preprocessor.apply(cohort), self.settings)

    def sensitivity(self) -> np.ndarray:
        """(axes, axes): its quadratic form in a move of z, in raw units, is the mean squared change in logit."""
        learner: Any = load_learner(self.learner)
        if not hasattr(learner, "sensitivity"):
            raise InputError(f"{self.learner} cannot say how embeddings move its predictions. Use a causal learner.")
        spread = Scale.of(self.sources).spread
        return learner.sensitivity(self.weights, self.settings) / np.outer(spread, spread)

    def locate(self, embeddings: Embeddings, task: str) -> Placement:
        """The task's row in the units of the model's sources. A file that holds the sources too may have its own."""
        embeddings = embeddings.with_axes(self.sources.axes)
        placement = embeddings.placement(task)
        shared = [source for source in self.sources.tasks if source in embeddings]
        if len(shared) < 2:
            return placement
        theirs, ours = embeddings.select(shared), self.sources.select(shared)
        given, own = Scale.of(theirs), Scale.of(ours)
        agreement = np.ma.masked_invalid(given.apply(theirs.values) * own.apply(ours.values)).mean()
        if np.isfinite(own.spread).any() and not agreement >= SAME_SPACE_CORRELATION:
            raise InputError(
                "The source rows of these embeddings do not resemble those that the model was fitted on. "
                "Use the same embedding method for fit and adapt."
            )
        return own.raw(given.scaled(placement))

    def adapt(
        self, cohort: Cohort, task: str, placement: Placement | None, seed: int, likeness: Likeness | None = None
    ) -> "Predictor":
        """Adapt to every labelled person of `task`, who may be none. `placement` is in raw units."""
        try:
            task = cohort.task(task).name
        except InputError as error:
            raise InputError(
                f"{error} A disease with no labels yet needs a blank column of type target_task."
            ) from None
        if task in self.sources:
            raise InputError(
                f"'{task}' is a source of this model, so its labels would count twice. Refit it as a target."
            )
        refuse_leakage(cohort, [task])
        if placement is None and task in self.others:
            placement = self.others.placement(task)
        labelled = cohort.take(~np.isnan(cohort.labels_of(task)))
        predictor = self.adapt_encoded(
            self.encode(labelled), labelled.outcomes_of(task), task, placement, seed, likeness
        )
        return replace(
            predictor, checksums={"cohort": labelled.checksum()}, simulated=self.simulated or cohort.simulated
        )

    def adapt_encoded(
        self,
        encoded: Inputs,
        outcomes: Outcomes,
        task: str,
        placement: Placement | None,
        seed: int,
        likeness: Likeness | None = None,
    ) -> "Predictor":
        labels = outcomes.labels
        if not self.uses_embeddings:
            placement = None
        elif placement is None:
            raise InputError(
                f"Task '{task}' has no embedding, and {self.learner} needs one. Give embeddings or answers."
            )
        target = Target(
            encoded, outcomes, Scale.of(self.sources).scaled(placement) if placement else NO_PLACEMENT, likeness
        )
        with one_blas_thread():
            posterior = load_learner(self.learner).adapt(self.weights, target, self.settings, stream(seed, "adapt"))
        _require_finite(posterior, self.learner)
        base_rate = float(labels.sum() + RATE_PRIOR_PEOPLE * self.source_rate) / (len(labels) + RATE_PRIOR_PEOPLE)
        return Predictor(self, task, posterior, len(labels), base_rate, seed, {}, self.simulated)


@dataclass(frozen=True, repr=False)
class Predictor:
    """A model adapted to one target task."""

    model: Model
    task: str
    posterior: Weights
    labels_used: int
    base_rate: float
    """A rough one, which only sets how fine the intervals are."""
    seed: int
    checksums: Mapping[str, str]
    simulated: bool

    def __repr__(self) -> str:
        return f"Predictor({self.model.learner} for {self.task}, adapted on {self.labels_used:,} labels)"

    def predict(self, cohort: Cohort) -> dict[str, np.ndarray]:
        """The columns of risks.csv, for every person."""
        parts = [risks.summarise(logits, self.base_rate) for logits in self._logits(self.model.encode(cohort))]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def explain(self) -> dict[str, Any]:
        model = self.model
        learner: Any = load_learner(model.learner)
        about = {"task": self.task, "learner": model.learner, "labels": self.labels_used, "simulated": self.simulated}
        if not hasattr(learner, "explain"):
            return about
        return about | learner.explain(model.weights, self.posterior, model.preprocessor.features, model.sources)

    def risk(self, encoded: Inputs) -> np.ndarray:
        """The risk alone, for people whom the model has encoded."""
        return np.concatenate([risks.probabilities(logits).mean(axis=1) for logits in self._logits(encoded)])

    def _logits(self, encoded: Inputs) -> Iterator[np.ndarray]:
        model, learner = self.model, load_learner(self.model.learner)
        with one_blas_thread():
            for start in range(0, max(len(encoded), 1), PREDICT_AT_ONCE):
                people = encoded.take(slice(start, start + PREDICT_AT_ONCE))
                logits = learner.predict(model.weights, self.posterior, people, model.settings)
                _require_finite({"predictions": logits}, model.learner)
                yield logits


def fit_model(
    cohort: Cohort, embeddings: Embeddings | None, learner: str, settings: Mapping[str, Any] | None, seed: int
) -> Model:
    """Meta-train on every labelled person of the source tasks. Target tasks and unlabelled people play no part."""
    module = load_learner(learner)
    parsed = parse_settings(module.Settings, settings, f"Settings of {learner}")
    if len(cohort.sources) > MAX_SOURCES:
        raise InputError(f"The cohort has {len(cohort.sources):,} source tasks, and the limit is {MAX_SOURCES}.")
    if problems := source_problems(cohort) + leakage_problems(cohort, cohort.sources):
        raise InputError(*problems)
    cohort = cohort.with_roles(cohort.sources, [])
    cohort = cohort.take(~np.isnan(cohort.labels).all(axis=1))
    z = _source_embeddings(cohort, embeddings, learner, module.USES_EMBEDDINGS)
    scale = Scale.of(z) if z.axes else Scale(np.zeros(0), np.zeros(0))
    preprocessor = Preprocessor.fit(cohort, parsed)
    sources = Sources(
        inputs=preprocessor.apply(cohort),
        outcomes=cohort.outcomes,
        validation=_validation_people(cohort, seed),
        z=scale.apply(z.values),
        z_se=z.se / scale.spread,
        named=preprocessor.named_by([split_axis(axis)[0] for axis in z.axes], cohort),
        parts=z.parts,
        features=tuple(preprocessor.features),
    )
    checksums = {"cohort": cohort.checksum(), "embeddings": z.checksum()}
    simulated = cohort.simulated or z.simulated
    id_column, rate = cohort.id_column, float(np.nanmean(cohort.labels))
    del cohort
    with one_blas_thread():
        weights = module.fit(sources, parsed, stream(seed, "fit"))
    _require_finite(weights, learner)
    given = embeddings if embeddings and z.axes else z
    others = given.select([task for task in given.tasks if task not in z])
    return Model(
        learner.strip().lower(), parsed, preprocessor, weights, z, others, rate, id_column, seed, checksums, simulated
    )


def refuse_leakage(cohort: Cohort, tasks: Sequence[str]) -> None:
    if problems := leakage_problems(cohort, tasks):
        raise InputError(*problems)


def _source_embeddings(cohort: Cohort, embeddings: Embeddings | None, learner: str, needed: bool) -> Embeddings:
    if not needed:
        return Embeddings.of(cohort.sources, [], np.zeros((len(cohort.sources), 0)))
    if embeddings is None:
        raise InputError(f"{learner} needs embeddings. Make them with `embed`, or choose a learner that needs none.")
    sources = embeddings.select(cohort.sources)
    blank = [task for task, row in zip(sources.tasks, sources.values, strict=True) if np.isnan(row).all()]
    if blank and len(sources.tasks) - len(blank) < 2:
        raise InputError(f"The embedding of source {listing(blank)} is all blank. At least two sources need one.")
    return replace(sources, roles=("source",) * len(sources.tasks))


def _validation_people(cohort: Cohort, seed: int) -> np.ndarray:
    """A share of the people, leaving every source task a case and a control to train on."""
    tickets = lottery(cohort.ids, seed, "validation")
    validation = tickets <= np.quantile(tickets, VALIDATION_FRACTION)
    for labels in cohort.labels.T:
        for label in (0, 1):
            validation[np.where(labels == label, tickets, -1).argmax()] = False
    return validation


def _require_finite(arrays: Weights, learner: str) -> None:
    if wrong := [name for name, values in arrays.items() if not np.isfinite(values).all()]:
        raise DivergedError(f"{learner} diverged: {listing(wrong, 2)} is no longer finite. Lower its learning rates.")
