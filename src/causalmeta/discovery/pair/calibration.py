"""From a pair's evidence to a probability. Swapping the variables negates every term, so it gives one minus that."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike
from causalmeta.discovery.pair.settings import SHIPPED, Method
from causalmeta.io.store import read_store, write_store

KIND = "pair calibration"
CEILING = 0.99
"""No probability passes this: a few hundred labelled pairs cannot vouch for more."""
MISFIT_GAP = 0.1
"""Nats a row by which real pairs favour either direction by mere misfit. A gap beyond it counts in full."""


class Evidence(NamedTuple):
    """An entry for each pair. All but `trust` are positive where the first variable seems the cause."""

    log_bayes_factor: np.ndarray
    inducing: np.ndarray
    """The same from the authors' estimator; NaN where that was not run."""
    spline: np.ndarray
    warped_spline: np.ndarray
    """Each direction may take its effect's normal scores, which allows for a monotone distortion after the noise."""
    reci: np.ndarray
    trust: np.ndarray
    """From 0 to 1: how far such a pair can show its direction at all."""

    def terms(self) -> dict[Method, np.ndarray]:
        """Each method's (pairs, terms). Evidence grows much faster than its reliability, so it is squashed."""
        units = ((self.log_bayes_factor, 4), (self.inducing, 4), (self.spline, 0.05), (self.reci, 0.01))
        gplvm, inducing, spline, reci = (self.trust * np.arcsinh(values / unit) for values, unit in units)
        warped = self.trust * (self.warped_spline - self.warped_spline.clip(-MISFIT_GAP, MISFIT_GAP)) / 0.05
        return {
            "combined": np.column_stack([gplvm, spline, warped, reci]),
            "gplvm": gplvm[:, None],
            "inducing": inducing[:, None],
            "spline": spline[:, None],
        }


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + (CEILING - 0.5) * np.tanh(log_odds / 2)


def fit_weights(terms: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """Logistic regression with a N(0, 1) prior. No weight is negative, so more evidence never lowers a probability."""

    def loss(weights: np.ndarray) -> float:
        return importance @ np.logaddexp(0, -terms @ weights) + weights @ weights / 2

    return minimize(loss, np.zeros(terms.shape[1]), bounds=[(0, None)] * terms.shape[1]).x


@dataclass(frozen=True)
class Calibration:
    weights: dict[Method, np.ndarray]
    """Of each method's terms."""
    record: dict[str, Any]
    """What it was fitted on."""

    @classmethod
    def fit(cls, evidence: Evidence, importance: np.ndarray, record: dict[str, Any]) -> Self:
        """The true cause comes first in each pair."""
        weights = {}
        for method, terms in evidence.terms().items():
            if (known := np.isfinite(terms[:, 0])).any():
                weights[method] = fit_weights(terms[known], importance[known])
        return cls(weights, record)

    def p_forward(self, evidence: Evidence) -> dict[Method, np.ndarray]:
        terms = evidence.terms()
        return {method: probability((terms[method] * each).sum(axis=1)) for method, each in self.weights.items()}

    def save(self, folder: PathLike) -> None:
        write_store(folder, KIND, {"record": self.record}, {str(name): each for name, each in self.weights.items()})

    @classmethod
    def load(cls, folder: PathLike | None = None) -> Self:
        manifest, arrays = read_store(folder or SHIPPED, KIND)
        if "combined" not in arrays:
            raise InputError(f"{folder} weighs other evidence than today's. Refit it with `pair_calibration`.")
        return cls(arrays, manifest["record"])  # type: ignore[arg-type]
