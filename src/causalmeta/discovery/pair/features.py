"""Quick measures of how simply one variable explains the other."""

import numpy as np

from causalmeta.discovery.pair.sample import Sample, normal_scores, standardise, uniform_scores
from causalmeta.discovery.pair.splines import entropy, fit_location_scale

NORMAL_ENTROPY = 0.5 * np.log(2 * np.pi * np.e)
ORDERS = 4
"""Of the cosines of ranks by which dependence is measured."""
LOCATION_SCALE_ENTROPY = 11
"""Its place among the features."""


def describe(sample: Sample) -> np.ndarray:
    """(2, features): a row for each variable as the cause."""
    scores = np.array([standardise(normal_scores(column)) for column in sample.values])
    rows = []
    for cause, effect in ((0, 1), (1, 0)):
        x, y = sample.values[[cause, effect]]
        distinct, commonest = sample.ties[cause]
        size = [np.log(len(x)), np.log(distinct / len(x)), 1 / distinct, commonest]
        # Normal scores show what is left of the asymmetry when neither variable's scale is trusted.
        rows.append([*size, *_shape(x), *_regression(x, y), *_regression(scores[cause], scores[effect])])
    return np.array(rows)


def entropy_gap(features: np.ndarray) -> np.ndarray:
    """Under the location-scale fit, the summed entropies of cause and noise are lower in the causal direction."""
    return features[..., 1, LOCATION_SCALE_ENTROPY] - features[..., 0, LOCATION_SCALE_ENTROPY]


def _shape(values: np.ndarray) -> list[float]:
    """Distances from a normal and from a uniform distribution."""
    values = standardise(values)
    spread = entropy(values)
    return [
        np.arcsinh(10 * (NORMAL_ENTROPY - spread)),
        np.log(np.ptp(values)) - spread,
        np.log(np.ptp(values)),
        np.log1p(abs(np.mean(values**3))),
        np.log(np.mean(values**4)),
    ]


def _regression(x: np.ndarray, y: np.ndarray) -> list[float]:
    """The fit of linear, additive and location-scale models, and what each leaves unexplained."""
    fit = fit_location_scale(x, y)
    linear = y - x * np.mean(x * y)
    cause, log_scale = entropy(x), fit.log_scale.mean()
    noises = (linear, fit.residual, fit.noise)
    joint = cause + np.array([entropy(noise) for noise in noises]) + [0, 0, log_scale]
    steps = np.diff(fit.location[np.argsort(x)])
    spreads = np.log([linear.std() + 1e-3, fit.residual.std() + 1e-3])
    return [
        *joint,
        *spreads,
        log_scale,
        np.log(max(spreads[0] - spreads[1], 0) + 0.01),
        np.log(fit.freedom),
        abs(steps.sum()) / (np.abs(steps).sum() + 1e-9),
        np.log(fit.log_scale.std() + 0.05),
        *(_dependence(x, noise) for noise in noises),
        *(_shape(fit.noise) if fit.noise.std() > 0 else [0] * 5),
    ]


def _dependence(x: np.ndarray, noise: np.ndarray) -> float:
    """The logarithm of a smooth test of independence on ranks, near 0 when there is none."""
    waves = [np.cos(np.pi * np.arange(1, ORDERS + 1)[:, None] * uniform_scores(values)) for values in (x, noise)]
    return float(np.log(len(x) * np.mean((2 * waves[0] @ waves[1].T / len(x)) ** 2) + 0.2))
