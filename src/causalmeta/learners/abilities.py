"""What a learner may offer beyond `base.Learner`. Its module has an ability if it defines these functions."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from causalmeta.core.embeddings import Embeddings, Placement
from causalmeta.learners.base import Weights
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.laplace.terms import Term


@dataclass(frozen=True)
class Equation:
    """A person's risk is the mean, over the draws, of the risk that each row of coefficients gives."""

    terms: tuple[Term, ...]
    draws: np.ndarray
    """(draws, 1 + columns of `Inputs.flat()` + terms). Log-odds, or with `baseline` the log cumulative hazard."""
    baseline: np.ndarray | None
    """(draws, pieces): what multiplies that hazard in each piece between `hazards.EDGES`."""
    death_draws: np.ndarray | None
    death_baseline: np.ndarray | None


@runtime_checkable
class HasEffects(Protocol):
    def effect_space(self, state: Any, placement: Placement) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `SourceFit.effect_space`, for a scaled placement."""


@runtime_checkable
class HasSensitivity(Protocol):
    def sensitivity(self, state: Any, settings: Any) -> np.ndarray:
        """As `SourceFit.sensitivity`, for scaled z."""


@runtime_checkable
class HasHorizons(Protocol):
    def has_times(self, posterior: Any) -> bool:
        """Whether this posterior speaks of shorter horizons too. If so, `predict` takes their `share` of its own."""


@runtime_checkable
class HasEquation(Protocol):
    def equation(self, state: Any, posterior: Any, tabular: int) -> Equation | None:
        """`tabular` is `Preprocessor.tabular`."""


@runtime_checkable
class HasExplanation(Protocol):
    def explain(
        self, state: Any, posterior: Any, diagnostics: Any, preprocessor: Preprocessor, sources: Embeddings
    ) -> dict[str, Any]:
        """Its part of what `causalmeta explain --json` prints."""


@runtime_checkable
class HasMigration(Protocol):
    def from_format_1(self, weights: Weights, posterior: Weights, codes: int) -> tuple[Weights, Weights]:
        """The stored arrays, brought up to date."""
