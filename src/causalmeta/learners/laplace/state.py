"""What the Laplace learners keep of the sources and of a target."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.neighbours import Neighbourhood
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.prior import TaskPrior
from causalmeta.learners.laplace.regression import Measurements, Regression
from causalmeta.learners.laplace.terms import Terms

EMBEDDING, GLOBAL, NO_TRANSFER, EXPERT, LABEL_FREE = KINDS = (
    "embedding",
    "global",
    "no transfer",
    "expert",
    "label-free embedding",
)


@dataclass(frozen=True)
class PriorState:
    """The arrays of a `TaskPrior`."""

    variances: np.ndarray
    shared_slopes: np.ndarray
    z: np.ndarray
    z_variance: np.ndarray
    named: np.ndarray
    parts: np.ndarray
    basis: np.ndarray
    similarity_units: np.ndarray
    association: np.ndarray
    effects: np.ndarray
    effect_variances: np.ndarray
    correlation: np.ndarray
    axes: np.ndarray | None = None
    """A mask of the embedding's axes that it uses; None for all that there are."""
    base_slopes: np.ndarray | None = None
    """Of the sources' base logits on z; None without an embedding."""
    base_rest: float | None = None
    """The share of their variance that those slopes leave."""

    @classmethod
    def of(cls, prior: TaskPrior, **rest: Any) -> Self:
        fit, at, measured = prior.regression, prior.regression.positions, prior.regression.measured
        near = at.neighbourhood
        places = at.mean, at.variance, at.named, at.parts, at.basis, near.units, near.association
        arrays = fit.variances, fit.shared_slopes, *places, measured.value, measured.variance, prior.correlation
        return cls(*map(np.ascontiguousarray, arrays), **rest)

    @cached_property
    def solved(self) -> TaskPrior:
        """Kept, so that the regression is solved once for any number of targets."""
        near = Neighbourhood(self.similarity_units, self.association)
        positions = Positions(self.z, self.z_variance, self.named, self.parts, self.basis, near)
        measured = Measurements(self.effects, self.effect_variances)
        return TaskPrior(Regression(self.variances, self.shared_slopes, positions, measured), self.correlation)

    def own(self, values: np.ndarray) -> np.ndarray:
        """Of a value for each of the embedding's axes, those that this prior uses."""
        return values if self.axes is None else values[self.axes]


@dataclass(frozen=True)
class DeathState(Gaussian):
    """Over the hazard's (r, β), among the sources' people."""

    baseline: np.ndarray
    """(2, pieces): the shares and events of a `Baseline`."""


@dataclass(frozen=True)
class Features:
    """The head's features, and their moments in the population."""

    terms: np.ndarray
    """(terms, 4): a `Term` in each row."""
    term_mix: np.ndarray
    centre: np.ndarray
    feature_covariance: np.ndarray

    @property
    def extra(self) -> Terms:
        return Terms.of_table(self.terms, self.term_mix)

    @property
    def population(self) -> Gaussian:
        return Gaussian(self.centre, self.feature_covariance)

    @cached_property
    def covariance_root(self) -> np.ndarray:
        """Effects times this lie as far apart as their logits do, in root mean square."""
        variances, directions = np.linalg.eigh(self.feature_covariance)
        return directions * np.sqrt(np.maximum(variances, 0))


@dataclass(frozen=True)
class State(Features):
    learned: np.ndarray
    """A mask of the features that the sources' labels chose."""
    base_rates: np.ndarray
    """The sources', as logits."""
    axis_variance: np.ndarray
    global_prior: PriorState = field(metadata={"stored_as": GLOBAL})
    embedding: PriorState | None = None
    label_free: PriorState | None = field(default=None, metadata={"stored_as": LABEL_FREE})
    # Where the sources' outcomes had times:
    baselines: np.ndarray | None = None
    horizon: float | None = None
    death: DeathState | None = None
    # Where the learned features come from a network, which `format_1` runs:
    encoder: Weights | None = None
    from_encoder: np.ndarray | None = None
    from_linear: np.ndarray | None = None
    feature_error: np.ndarray | None = None

    @property
    def priors(self) -> dict[str, PriorState]:
        """By kind."""
        kinds = {GLOBAL: self.global_prior, EMBEDDING: self.embedding, LABEL_FREE: self.label_free}
        return {kind: prior for kind, prior in kinds.items() if prior}


@dataclass(frozen=True)
class Draws:
    """A target's posterior. Only labels with times give the baselines, and only deaths give theirs."""

    draws: np.ndarray
    """(draws, 1 + features)."""
    baseline: np.ndarray | None = None
    death_draws: np.ndarray | None = None
    death_baseline: np.ndarray | None = None


@dataclass(frozen=True)
class Diagnostics:
    """What an adaptation leaned on. Prediction needs none of it."""

    prior_weights: np.ndarray
    """The share of each of `KINDS` after the evidence."""
    likeness: np.ndarray | None = None
    """The expert's weight on each source."""
    z_refined: np.ndarray | None = None
    """The posterior mean of the target's embedding. Without one, this and the rest are None."""
    axes_counted: np.ndarray | None = None
    embedding_blank: bool | None = None
