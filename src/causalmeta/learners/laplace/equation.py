"""An adapted head as a formula."""

from dataclasses import dataclass

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.terms import Term, Terms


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


def equation(weights: Weights, posterior: Weights, tabular: int) -> Equation:
    """`tabular` is the number of features that are not history codes."""
    if "from_encoder" in weights:
        raise InputError("This predictor's features come from a network, so it has no equation. Fit the model again.")
    terms, death = Terms.restore(weights), posterior.get("death_draws")
    return Equation(
        terms.terms,
        terms.expand(posterior["draws"], tabular),
        posterior.get("baseline"),
        None if death is None else terms.expand(death, tabular),
        posterior.get("death_baseline"),
    )
