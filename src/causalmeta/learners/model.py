"""Adapting a model and predicting, in the same way for every learner."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from causalmeta.core.cohort import Cohort
from causalmeta.core.eligibility import Restriction
from causalmeta.core.embeddings import Embeddings, Likeness, Placement, Scale
from causalmeta.core.errors import DivergedError, InputError, listing
from causalmeta.core.leakage import leakage_problems
from causalmeta.core.names import fold
from causalmeta.core.outcomes import SAME_TIME, Outcomes
from causalmeta.core.plugins import load_plugin
from causalmeta.core.randomness import stream
from causalmeta.learners import risks
from causalmeta.learners.base import Inputs, Learner, LearnerSettings, Sampling, Target, Weights
from causalmeta.learners.development import Development
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.natural_units import NaturalEquation, in_natural_units, natural_drivers
from causalmeta.learners.sampling import Sample, seen_share

log = logging.getLogger(__name__)

PREDICT_AT_ONCE = 2048
RATE_PRIOR_PEOPLE = 10
NO_PLACEMENT = Placement(np.zeros(0), np.zeros((0, 0)))
SAME_SPACE_CORRELATION = 0.5
SAME_COHORT_WITHIN = 0.02
BACKGROUND_ROUNDS = 2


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
    horizon: float | None = None
    """In years, where the sources' outcomes had times."""
    people: int = 0
    """How many it was fitted on; 0 if that was not recorded."""
    seen_share: float = 1.0
    """Of the sources' cases, the share that loss to follow-up did not hide."""

    def __repr__(self) -> str:
        return f"Model({self.learner}, {len(self.sources.tasks)} sources, {len(self.sources.axes)} axes)"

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
        return hasattr(load_learner(self.learner), "effect_space")

    def same_as(self, other: "Model") -> bool:
        """Whether the two encode people alike, as copies of one model do."""
        same_weights = (np.array_equal(values, other.weights.get(name, ())) for name, values in self.weights.items())
        return self is other or (
            self.preprocessor == other.preprocessor and self.learner == other.learner and all(same_weights)
        )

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
            return load_learner(self.learner).encode(self.weights, self.preprocessor.apply(cohort), self.settings)

    def sensitivity(self) -> np.ndarray:
        """(axes, axes): its quadratic form in a move of z, in raw units, is the mean squared change in logit."""
        learner: Any = load_learner(self.learner)
        if not hasattr(learner, "sensitivity"):
            raise InputError(f"{self.learner} cannot say how embeddings move its predictions. Use a causal learner.")
        spread = Scale.of(self.sources).spread
        return learner.sensitivity(self.weights, self.settings) / np.outer(spread, spread)

    def effect_space(self, placement: Placement | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sources' fitted effects, and the mean and covariance of those of a target so placed, before any label.

        Distance in these coordinates is the root mean square difference in log-odds between two tasks' predictions.
        """
        learner: Any = load_learner(self.learner)
        if not self.has_effects:
            raise InputError(f"{self.learner} does not keep its sources' effects. Use causal_laplace or hierarchical.")
        with one_blas_thread():
            return learner.effect_space(self.weights, self._scaled(placement))

    def _scaled(self, placement: Placement | None) -> Placement:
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

    def adapt(
        self,
        cohort: Cohort,
        task: str,
        placement: Placement | None,
        seed: int,
        likeness: Likeness | None = None,
        prevalence: float | None = None,
        encoded: Inputs | None = None,
    ) -> "Predictor":
        """Adapt to every labelled person of `task`, who may be none.

        `placement` is in raw units. `encoded` is the whole cohort, where it serves several targets.
        """

        def encode(people: Cohort) -> Inputs:
            return self.encode(people) if encoded is None else encoded.take(cohort.rows_of(people))

        def adapted_to(sample: Sample) -> Predictor:
            sampling = sample.sampling()
            predictor = self.adapt_encoded(inputs, sample.outcomes, task, placement, seed, likeness, sampling)
            if sampling is None:
                return predictor
            if population := sample.population(cohort, seed):
                return predictor.levelled(sampling.prevalence, encode(population[0]), population[1])
            level = sample.mean_risk_for(sampling.prevalence, predictor.risk(inputs))
            return predictor.levelled(level, inputs, sample.design_weights())

        task = self.target(cohort, task)
        refuse_leakage(cohort, [task])
        placement = placement or self.stored_placement(task)
        sample = Sample.of(cohort, task, prevalence, seed)
        inputs = encode(sample.people)
        predictor = adapted_to(sample)
        for _ in range(BACKGROUND_ROUNDS if sample.background else 0):
            predictor = adapted_to(sample.without_hidden_cases(predictor.risk(inputs), cohort))
        return replace(
            predictor,
            labels_used=len(sample.people) - sample.background,
            checksums={"cohort": sample.people.checksum()},
            simulated=self.simulated or cohort.simulated,
            only=cohort.task(task).only,
            development=Development.of(cohort, sample, self.preprocessor),
        )

    def adapt_encoded(
        self,
        encoded: Inputs,
        outcomes: Outcomes,
        task: str,
        placement: Placement | None,
        seed: int,
        likeness: Likeness | None = None,
        sampling: Sampling | None = None,
    ) -> "Predictor":
        labels = outcomes.labels
        if self.uses_embeddings and placement is None:
            raise InputError(
                f"Task '{task}' has no embedding, and {self.learner} needs one. Give embeddings or answers."
            )
        target = Target(encoded, outcomes, self._scaled(placement), likeness and likeness.beyond(len(labels)), sampling)
        with one_blas_thread():
            posterior = load_learner(self.learner).adapt(self.weights, target, self.settings, stream(seed, "adapt"))
        require_finite(posterior, self.learner)
        cases = float(labels.sum()) / seen_share(outcomes)
        base_rate = (cases + RATE_PRIOR_PEOPLE * self.source_risk) / (len(labels) + RATE_PRIOR_PEOPLE)
        return Predictor(
            self,
            task,
            posterior,
            len(labels),
            sampling.prevalence if sampling else base_rate,
            seed,
            {},
            self.simulated,
            horizon=outcomes.follow_up.horizon if outcomes.follow_up else None if len(labels) else self.horizon,
            level="known" if sampling or labels.any() else "bounded" if len(labels) else "unknown",
            saw_test_people=self.sources.saw_test_people or self.others.saw_test_people,
        )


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

    def __repr__(self) -> str:
        return f"Predictor({self.model.learner} for {self.task}, adapted on {self.labels_used:,} labels)"

    def levelled(self, level: float, encoded: Inputs, weights: np.ndarray, slope: float = 1.0) -> "Predictor":
        """With its logits times `slope`, and shifted so that these people's weighted mean risk is `level`."""
        if not len(encoded):
            raise InputError(f"Nobody in the cohort can get '{self.task}', so its level cannot be set. Add people.")
        shift = risks.shift_to(level, slope * np.concatenate(list(self._logits(encoded, None))), weights)
        intercept, own_slope = self.recalibration
        return replace(
            self, recalibration=(shift + slope * intercept, slope * own_slope), base_rate=level, level="known"
        )

    def predict(
        self, cohort: Cohort, horizon: float | None = None, encoded: Inputs | None = None
    ) -> dict[str, np.ndarray]:
        """The columns of risks.csv, for every person. They are blank for those who cannot get the disease."""
        encoded = self.model.encode(cohort) if encoded is None else encoded
        parts = [risks.summarise(logits, self.base_rate, self.level) for logits in self._logits(encoded, horizon)]
        able = self.only.admits(cohort.predictors) if self.only else True
        return {name: np.where(able, np.concatenate([part[name] for part in parts]), np.nan) for name in parts[0]}

    def explain(self) -> dict[str, Any]:
        model = self.model
        learner: Any = load_learner(model.learner)
        about: dict[str, Any] = {
            "task": self.task,
            "learner": model.learner,
            "labels": self.labels_used,
            "simulated": self.simulated,
        }
        about |= {"horizon_years": self.horizon, "level": self.level, "saw_test_people": self.saw_test_people}
        if self.development is not None:
            about |= {"prevalence": self.development.prevalence, "weighted": self.development.weighted}
        if not hasattr(learner, "explain"):
            return about
        about |= learner.explain(model.weights, self.posterior, model.preprocessor.features, model.sources)
        if equation := self.equation():
            drivers = [driver for driver in about["drivers"] if not self.is_own_history(driver["feature"])]
            about["drivers"] = natural_drivers(drivers, equation, model.preprocessor, self._odds_slope)
        return about

    def is_own_history(self, feature: str) -> bool:
        """The sources give the target's own code an effect, though nobody whom it is meant for has that code."""
        codes = (self.task, *(self.development.codes if self.development else ()))
        return fold(feature) in [fold(f"history of {code}") for code in codes]

    def equation(self) -> NaturalEquation | None:
        """None where the features come from a network or from trees."""
        model, preprocessor = self.model, self.model.preprocessor
        learner: Any = load_learner(model.learner)
        if not hasattr(learner, "equation") or "from_encoder" in model.weights:
            return None
        scaled = learner.equation(model.weights, self.posterior, len(preprocessor.features) - len(preprocessor.codes))
        if scaled.baseline is None:
            draws = self.recalibration[1] * scaled.draws.astype(float)
            draws[:, 0] += self.recalibration[0]
            scaled = replace(scaled, draws=draws)
        return in_natural_units(scaled, preprocessor)

    @property
    def _odds_slope(self) -> float:
        """Recalibration scales log odds ratios. It has no such effect on hazards."""
        return 1.0 if "baseline" in self.posterior else self.recalibration[1]

    def risk(self, encoded: Inputs, horizon: float | None = None) -> np.ndarray:
        """The risk alone, for people whom the model has encoded."""
        return np.concatenate([risks.probabilities(logits).mean(axis=1) for logits in self._logits(encoded, horizon)])

    def _logits(self, encoded: Inputs, horizon: float | None) -> Iterator[np.ndarray]:
        model, predict, (intercept, slope) = self.model, self._predict_at(horizon), self.recalibration
        with one_blas_thread():
            for start in range(0, max(len(encoded), 1), PREDICT_AT_ONCE):
                people = encoded.take(slice(start, start + PREDICT_AT_ONCE))
                logits = predict(model.weights, self.posterior, people, model.settings)
                require_finite({"predictions": logits}, model.learner)
                yield logits if (intercept, slope) == (0, 1) else intercept + slope * logits

    def _predict_at(self, horizon: float | None) -> Callable[..., np.ndarray]:
        learner: Any = load_learner(self.model.learner)
        if horizon is None or (self.horizon and abs(horizon - self.horizon) < SAME_TIME):
            return learner.predict
        if self.horizon is None:
            raise InputError("This predictor's labels had no times, so it knows no horizon but theirs. Leave it out.")
        if not 0 < horizon < self.horizon:
            raise InputError(f"This predictor covers {self.horizon:g} years. Choose a horizon above 0 and within that.")
        if not hasattr(learner, "predict_at"):
            raise InputError(
                f"{self.model.learner} gives risks at {self.horizon:g} years only. Other horizons need "
                "causal_laplace, hierarchical or logistic."
            )
        if "baseline" not in self.posterior:
            raise InputError(
                f"This predictor rests on a prevalence, sampling weights or labels without times, which speak of "
                f"{self.horizon:g} years alone. Leave the horizon out."
            )
        return partial(learner.predict_at, share=horizon / self.horizon)


def refuse_leakage(cohort: Cohort, tasks: Sequence[str]) -> None:
    if problems := leakage_problems(cohort, tasks):
        raise InputError(*problems)


def require_finite(arrays: Weights, learner: str) -> None:
    if wrong := [name for name, values in arrays.items() if not np.isfinite(values).all()]:
        raise DivergedError(f"{learner} diverged: {listing(wrong, 2)} is no longer finite. Lower its learning rates.")
