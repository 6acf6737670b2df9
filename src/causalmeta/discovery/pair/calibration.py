"""From a pair's evidence to a probability. Swapping the variables negates every term, so it gives one minus that."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from causalmeta.data.files import PathLike
from causalmeta.data.store import read_store, write_store
from causalmeta.discovery.pair.settings import SHIPPED, Method

KIND = "pair calibration"
CEILING = 0.99
"""No probability passes this: a simulator cannot vouch for more about real data."""
FARTHEST_FEATURE = 5.0
"""Standard deviations of the training pairs, beyond which a network would be extrapolating."""


@dataclass(frozen=True)
class Networks:
    """Small networks on `features.describe`. The first axis of the weights is the network."""

    centre: np.ndarray
    scale: np.ndarray
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """(networks,), from one pair's (2, features)."""
        weights = (self.first, self.first_bias, self.second, self.second_bias, self.last)
        return forward(network_inputs(features, self.centre, self.scale), *weights)[:, 0]


def network_inputs(features: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Each direction's features beside their difference from the other's. Takes and keeps the axes (..., 2, :)."""
    inputs = (with_contrasts(features) - centre) / scale
    return inputs.clip(-FARTHEST_FEATURE, FARTHEST_FEATURE)


def with_contrasts(features: np.ndarray) -> np.ndarray:
    return np.concatenate([features, features - features[..., ::-1, :]], axis=-1)


def forward(inputs: Any, first: Any, first_bias: Any, second: Any, second_bias: Any, last: Any) -> Any:
    """How much more plausible the first direction of each consecutive two rows is. For NumPy and torch alike."""
    hidden = (inputs @ first + first_bias).clip(min=0)
    plausibility = ((hidden @ second + second_bias).clip(min=0) @ last)[..., 0]
    return plausibility[..., ::2] - plausibility[..., 1::2]


def terms(
    log_bayes_factor: np.ndarray, network_log_odds: np.ndarray, entropy_gap: np.ndarray
) -> dict[Method, np.ndarray]:
    """Each method's (pairs, terms). Bounds grow with the rows much faster than their reliability, so are squashed."""
    squashed = [np.arcsinh(log_bayes_factor / nats) for nats in (4, 40)]
    return {
        "combined": np.column_stack([*squashed, network_log_odds]),
        "gplvm": np.column_stack(squashed),
        "spline": np.arcsinh(entropy_gap / 0.03)[:, None],
    }


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + (CEILING - 0.5) * np.tanh(log_odds / 2)


@dataclass(frozen=True)
class Calibration:
    networks: Networks
    weights: dict[Method, np.ndarray]
    """Of each method's `terms`."""
    record: dict[str, Any]
    """What it was fitted on, and how it did on families that the networks had not seen."""

    def save(self, folder: PathLike) -> None:
        weights = {method: values.tolist() for method, values in self.weights.items()}
        write_store(folder, KIND, {"weights": weights, "record": self.record}, asdict(self.networks))

    @classmethod
    def load(cls, folder: PathLike | None = None) -> Self:
        manifest, arrays = read_store(folder or SHIPPED, KIND)
        weights = {method: np.array(values) for method, values in manifest["weights"].items()}
        return cls(Networks(**arrays), weights, manifest["record"])
