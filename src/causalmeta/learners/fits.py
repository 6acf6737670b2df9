"""What was fitted to the sources, and what to one target. `adapting` and `predicting` act on them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.eligibility import Restriction
from causalmeta.core.embeddings import Embeddings, Placement, Scale
from causalmeta.core.errors import InputError
from causalmeta.core.threads import one_blas_thread
from causalmeta.learners import risks
from causalmeta.learners.abilities import HasEffects, HasSensitivity
from causalmeta.learners.base import Inputs, LearnerSettings, load_learner
from causalmeta.learners.development import Development
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.trees import flatten

log = logging.getLogger(__name__)

NO_PLACEMENT = Placement(np.zeros(0), np.zeros((0, 0)))
SAME_SPACE_CORRELATION = 0.5
SAME_COHORT_WITHIN = 0.02


@dataclass(frozen=True, repr=False)
class SourceFit:
    """What meta-training learned from the source tasks."""

    learner: str
    settings: LearnerSettings
    preprocessor: Preprocessor
    state: Any
    """The learner's own."""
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
    horizon: float | None = None
    """In years, where the sources' outcomes had times."""
    people: int = 0
    """How many it was fitted on; 0 if that was not recorded."""
    seen_share: float = 1.0
    """Of the sources' cases, the share that loss to follow-up did not hide."""

    @property
    def source_risk(self) -> float:
        """The sources' mean risk, allowing for loss."""
        return self.source_rate / self.seen_share

    @property
    def uses_embeddings(self) -> bool:
        return bool(self.sources.axes)

    @property
    def has_effects(self) -> bool:
        """Whether it keeps each source's effects, as `effect_space` and a `Likeness` need."""
        return isinstance(load_learner(self.learner), HasEffects)

    def same_as(self, other: SourceFit) -> bool:
        """Whether the two encode people alike, as copies of one model do."""
        if self is other or (self.preprocessor, self.learner) != (other.preprocessor, other.learner):
            return self is other
        theirs = flatten(other.state)
        return all(np.array_equal(values, theirs.get(name, ())) for name, values in flatten(self.state).items())

    def fitted_on(self, cohort: Cohort) -> bool:
        """Whether these are the people behind it, or very nearly: a model keeps no identifiers to tell by."""
        if not set(self.sources.tasks) <= set(cohort.task_names):
            return False
        labels = cohort.labels[:, [cohort.task_names.index(task) for task in self.sources.tasks]]
        counted = ~np.isnan(labels).all(axis=1)
        if not (self.people and counted.any()):
            return cohort.with_roles(self.sources.tasks, []).take(counted).checksum() == self.checksums["cohort"]
        return np.allclose([counted.sum(), np.nanmean(labels)], [self.people, self.source_rate], SAME_COHORT_WITHIN, 0)

    def encode(self, cohort: Cohort) -> Inputs:
        if self.preprocessor.codes and not cohort.history.codes and len(cohort):
            log.warning("The model uses histories and these people have none, so they count as free of earlier events.")
        with one_blas_thread():
            return load_learner(self.learner).encode(self.state, self.preprocessor.apply(cohort), self.settings)

    def sensitivity(self) -> np.ndarray:
        """(axes, axes): its quadratic form in a move of z, in raw units, is the mean squared change in logit."""
        if not isinstance(learner := load_learner(self.learner), HasSensitivity):
            raise InputError(f"{self.learner} cannot say how embeddings move its predictions. Use a causal learner.")
        spread = Scale.of(self.sources).spread
        return learner.sensitivity(self.state, self.settings) / np.outer(spread, spread)

    def effect_space(self, placement: Placement | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sources' fitted effects, and the mean and covariance of those of a target so placed, before any label.

        Distance in these coordinates is the root mean square difference in log-odds between two tasks' predictions.
        """
        if not isinstance(learner := load_learner(self.learner), HasEffects):
            raise InputError(f"{self.learner} does not keep its sources' effects. Use causal_laplace or hierarchical.")
        with one_blas_thread():
            return learner.effect_space(self.state, self.scaled(placement))

    def scaled(self, placement: Placement | None) -> Placement:
        return Scale.of(self.sources).scaled(placement) if placement and self.uses_embeddings else NO_PLACEMENT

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

    def target(self, cohort: Cohort, task: str) -> str:
        """The cohort's spelling of a task that this model may be adapted to."""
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
        return task

    def stored_placement(self, task: str) -> Placement | None:
        return self.others.placement(task) if task in self.others else None


@dataclass(frozen=True, repr=False)
class TargetFit:
    """What adaptation learned about one target task, with the fit that it started from."""

    model: SourceFit
    task: str
    posterior: Any
    diagnostics: Any
    """The learner's own, like its posterior; None if it has none."""
    labels_used: int
    base_rate: float
    """A rough one, which only sets how fine the intervals are."""
    seed: int
    checksums: Mapping[str, str]
    simulated: bool
    horizon: float | None = None
    """The years that its risks cover, where that is known."""
    level: risks.Level = "known"
    only: Restriction | None = None
    recalibration: tuple[float, float] = (0.0, 1.0)
    """The intercept and the slope that take the learner's logits to this predictor's."""
    development: Development | None = None
    performance: tuple[Mapping[str, Any], ...] = ()
    """What `assess` and `validate` found, as `evaluation.performance` stores it."""
    saw_test_people: bool = False
    """Whether its embeddings rest on GWAS of the cohort's own people."""
    model_labelled: bool = False
    """Whether a language model gave any of the answers that placed it."""
