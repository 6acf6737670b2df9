"""What a learner is given, and what it must provide."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Protocol, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from causalmeta.core.censoring import censoring_weights
from causalmeta.core.embeddings import Likeness, Placement
from causalmeta.core.outcomes import Outcomes
from causalmeta.core.plugins import load_plugin
from causalmeta.core.settings import BaseSettings

Weights = dict[str, np.ndarray]
"""Arrays by name, as a network or a store holds them."""


class LearnerSettings(BaseSettings):
    history_codes: int = Field(304, ge=0, le=2_000)
    """How many of the most common event codes the history keeps."""
    history_years: int = Field(21, ge=1, le=120)
    """Length of the yearly sequence; earlier events count in its first year."""


@dataclass(frozen=True)
class Inputs:
    """People as numbers."""

    tabular: np.ndarray
    """(people, features) float32, imputed and standardised. There may be no features."""
    history: sparse.csr_array
    """(people, years x codes) float32 event counts, oldest year first. There may be no codes."""
    years: int

    @classmethod
    def of(cls, features: np.ndarray) -> Self:
        """Features without a history, such as an encoder's output."""
        return cls(features, sparse.csr_array((len(features), 0), dtype=np.float32), 1)

    def __len__(self) -> int:
        return len(self.tabular)

    @property
    def codes(self) -> int:
        return self.history.shape[1] // self.years

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, tabular=self.tabular[rows], history=self.history[rows])

    def summaries(self) -> sparse.csr_array:
        """(people, codes): log2(1 + events over all years), so that one event counts 1."""
        summed = self.history @ sparse.vstack([sparse.eye_array(self.codes, dtype=np.float32)] * self.years, "csr")
        summed.data = np.log2(1 + summed.data)
        return summed

    def flat(self) -> np.ndarray:
        """A new (people, features + codes) array: the tabular features, then the history summaries."""
        flat = np.pad(self.tabular, ((0, 0), (0, self.codes)))
        if self.codes:
            summaries = self.summaries().tocoo()
            flat[summaries.row, summaries.col + self.tabular.shape[1]] = summaries.data
        return flat


@dataclass(frozen=True)
class Labelled:
    inputs: Inputs
    outcomes: Outcomes

    @property
    def labels(self) -> np.ndarray:
        """NaN where a person does not count. Those lost to follow-up have a 0, so use `weights` with these."""
        return self.outcomes.labels

    @cached_property
    def weights(self) -> np.ndarray:
        """Shaped like `labels`. With them, a learner of 0/1 labels estimates the risk at the horizon."""
        return censoring_weights(self.outcomes, self.inputs.tabular)


@dataclass(frozen=True)
class Sources(Labelled):
    """The source tasks, with (people, tasks) outcomes. No target task is among them."""

    validation: np.ndarray
    """Mask of the people held out for early stopping."""
    z: np.ndarray
    """(tasks, axes), centred and scaled, NaN where blank. No axes if the learner takes no embeddings."""
    z_se: np.ndarray
    named: np.ndarray
    """(axes, columns of `inputs.flat()`): true where an axis is named after that predictor or event code."""
    parts: tuple[str, ...] = ()
    """The embedding method of each axis, where there are several."""
    from_labels: tuple[bool, ...] = ()
    """Whether each axis was estimated from the tasks' own labels."""
    similarity_units: np.ndarray | None = None
    """(2, axes): the centre and spread that turn `z` back into the similarities of names; zero on other axes."""
    features: tuple[str, ...] = ()
    """The names of the columns of `inputs.flat()`."""

    def seeing(self, inputs: Inputs) -> Self:
        """The same people with other features, after which no axis is named."""
        named = np.zeros((len(self.named), inputs.tabular.shape[1] + inputs.codes), bool)
        return replace(self, inputs=inputs, named=named, features=())


@dataclass(frozen=True)
class Sampling:
    """Labelled people who were chosen by their outcome, or with unequal chances."""

    prevalence: float
    """The population's mean risk at the horizon."""
    weights: np.ndarray
    """(people,), in place of censoring weights. The cases, and the controls, sum to their effective number."""


@dataclass(frozen=True)
class Target(Labelled):
    """The labelled people, as `encode` returned them. There may be none."""

    z: Placement
    """Scaled like `Sources.z`, NaN where blank. No axes if the learner takes no embeddings."""
    likeness: Likeness | None = None
    sampling: Sampling | None = None


@dataclass(frozen=True)
class LogUniform:
    low: float
    high: float


class Learner(Protocol):
    """A module of this package. Importing it must not import torch, since configurations are checked against it.

    Its state and posterior are trees (see `trees`), which a store is read into by the return annotations of `fit` and
    `adapt`. `abilities` lists what else it may offer.
    """

    Settings: type[LearnerSettings]
    USES_EMBEDDINGS: bool
    SEARCH_SPACE: Mapping[str, LogUniform | tuple[Any, ...]]
    """The settings that tuning tries: a range, or the choices."""

    def fit(self, sources: Sources, settings: Any, rng: np.random.Generator) -> Any:
        """Meta-train. The state holds nothing about any one person."""

    def encode(self, state: Any, inputs: Inputs, settings: Any) -> Inputs:
        """All work that no target changes, so that it is done once for any number of adaptations."""

    def adapt(self, state: Any, target: Target, settings: Any, rng: np.random.Generator) -> Any:
        """The target's posterior; or a pair of it and diagnostics, which prediction does not need."""

    def predict(self, state: Any, posterior: Any, encoded: Inputs, settings: Any) -> np.ndarray:
        """(people, draws) logits, under equally likely posterior draws. Each row depends on its person alone."""


def with_diagnostics(adapted: Any) -> tuple[Any, Any]:
    """The posterior and the diagnostics in what `adapt` gave."""
    return adapted if isinstance(adapted, tuple) else (adapted, None)


@cache
def load_learner(name: str) -> Learner:
    return load_plugin("learners", name, "learner")
