"""Pairs from the GPLVM's own prior. Its error rate on them estimates the overlap of its two directions' priors."""

import numpy as np

from causalmeta.core.randomness import stream
from causalmeta.discovery.pair.basis import LATENT, LOG_PRIOR, cosines, make_basis
from causalmeta.discovery.pair.sample import standardise

# The model fits its hyperparameters and so has no prior on them. They are drawn log-uniformly between these limits.
KERNELS = np.log([(1.0, 0.7, 1.5, 0.01), (1.0, 4.0, 10.0, 1.0)])
NOISE_SDS = np.log([0.05, 0.5])


def draw_from_prior(seed: int, number: int, rows: int) -> np.ndarray:
    """(rows, 2), the cause first."""
    rng = stream(seed, "pair from the prior", number)
    cause = _draw(np.linspace(0, 1, rows), False, rng)
    return np.column_stack([cause, _draw(cause, True, rng)])


def _draw(x: np.ndarray, conditional: bool, rng: np.random.Generator) -> np.ndarray:
    basis = make_basis(conditional)
    log_variances, _ = basis.log_variances(np.array([rng.uniform(*KERNELS)]), np.array([[np.ptp(x), np.ptp(LATENT)]]))
    drawn = rng.normal(0, np.exp(log_variances[0] / 2))
    weights = drawn[:-2] + basis.lines @ drawn[-2:]
    nodes, (i, j) = rng.choice(len(LATENT), len(x), p=np.exp(LOG_PRIOR)), basis.orders
    f = weights @ (cosines(x, basis.x_orders)[i] * basis.latent[nodes].T[j])
    return standardise(f + rng.normal(0, np.exp(rng.uniform(*NOISE_SDS)), len(x)))
