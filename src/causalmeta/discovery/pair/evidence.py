"""The four evidence bounds of Dhir, Power and van der Wilk (2024), batched over pairs, directions and restarts."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

import numpy as np

from causalmeta.discovery.pair.basis import make_basis
from causalmeta.discovery.pair.gplvm import Fits, Start, improve
from causalmeta.discovery.pair.sample import Sample, normal_scores, standardise
from causalmeta.discovery.pair.splines import fit_location_scale

MOST_ROWS = 1_000
PADDING = 50
"""Rows are padded to a multiple of this, not to the batch's longest pair, so that other pairs cannot move a result."""
BATCH_ROWS = 1_000
"""Of all pairs in a batch together. Larger batches outgrow the processor's cache and are slower."""
ROUNDS = ((5, 10), (2, 20), (1, 30))
"""How many of each term's restarts go on, and for how many steps."""


def evidence_bounds(samples: Sequence[Sample]) -> np.ndarray:
    """(pairs, 2, 2): for each variable as the cause, the bounds L(cause) and L(effect | cause), in nats."""
    pairs = [np.array([standardise(column[:MOST_ROWS]) for column in (*s.values, *s.inputs)]) for s in samples]
    by_length = defaultdict(list)
    for number, pair in enumerate(pairs):
        by_length[ceil(pair.shape[1] / PADDING) * PADDING].append(number)
    bounds = np.empty((len(pairs), 2, 2))
    for length, numbers in by_length.items():
        for batch in np.array_split(numbers, ceil(len(numbers) / max(1, BATCH_ROWS // length))):
            directions = [pairs[number][order] for number in batch for order in ([0, 2, 1], [1, 3, 0])]
            marginal = _best_bounds([_marginal_starts(cause) for cause, _, _ in directions], False, length)
            conditional = _best_bounds([_conditional_starts(x, y) for _, x, y in directions], True, length)
            bounds[batch] = np.column_stack([marginal, conditional]).reshape(-1, 2, 2)
    return bounds


def log_bayes_factor(bounds: np.ndarray) -> np.ndarray:
    """L(x) + L(y|x) - L(y) - L(x|y); positive if the first variable is the likelier cause."""
    joint = bounds.sum(axis=-1)
    # A conditional may ignore its input. Without this, the luck of the fits would orient unrelated variables.
    joint = np.maximum(joint, bounds[..., 0].sum(axis=-1, keepdims=True))
    return joint[..., 0] - joint[..., 1]


def _marginal_starts(y: np.ndarray) -> list[Start]:
    """σ² moves slowly once it is small, so the restarts span its range. The last one is a plain Gaussian."""
    scores = normal_scores(y)
    return [Start(y, y, scores, doubt, doubt) for doubt in (0.003, 0.015, 0.06, 0.2, 1)]


def _conditional_starts(x: np.ndarray, y: np.ndarray) -> list[Start]:
    """From a location-scale fit's noise, the last of these being plain regression; and from y itself."""
    fit = fit_location_scale(x, y)
    scores, variance = normal_scores(fit.noise), fit.residual.var()
    from_noise = [Start(x, y, scores, doubt, doubt * variance) for doubt in (0.015, 0.06, 0.25, 1)]
    return [*from_noise, Start(x, y, normal_scores(y), 0.05, 0.05)]


def _best_bounds(terms: Sequence[Sequence[Start]], conditional: bool, padded_rows: int) -> np.ndarray:
    """The best restart of each term. Terms are not compared while restarts are dropped."""
    basis = make_basis(conditional)
    fits = Fits.begin([start for starts in terms for start in starts], basis, padded_rows)
    for kept, steps in ROUNDS:
        best = fits.best.reshape(len(terms), -1)
        leaders = np.argsort(-best, axis=1, kind="stable")[:, :kept]
        fits = fits.keep((leaders + best.shape[1] * np.arange(len(terms))[:, None]).ravel())
        improve(fits, basis, steps)
    return fits.best.reshape(len(terms), -1).max(axis=1)
