"""Simulated pairs of known direction, and every method's score on any such pairs."""

from collections.abc import Sequence

import numpy as np

from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.simulator import simulate
from causalmeta.discovery.pair.basis import LATENT, LOG_PRIOR, cosines, make_basis
from causalmeta.discovery.pair.calibration import Calibration
from causalmeta.discovery.pair.direction import gather_evidence
from causalmeta.discovery.pair.sample import standardise
from causalmeta.discovery.pair.settings import BenchmarkSettings

FAMILIES = ("linear", "additive", "process", "network")
# The GPLVM fits its hyperparameters and so has no prior on them. They are drawn log-uniformly between these limits.
KERNELS = np.log([(1.0, 0.7, 1.5, 0.01), (1.0, 4.0, 10.0, 1.0)])
NOISE_SDS = np.log([0.05, 0.5])


def simulate_pair(seed: int, number: int, rows: int = 500) -> np.ndarray:
    """(rows, 2), the cause first."""
    family, rng = FAMILIES[number % len(FAMILIES)], stream(seed, "simulated pair", number)
    return simulate(np.eye(2, k=1, dtype=bool), family, rows, rng).values


def draw_from_prior(seed: int, number: int, rows: int) -> np.ndarray:
    """(rows, 2) from the GPLVM's own prior. Its error rate on such pairs estimates the overlap of its directions."""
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


def own_set(name: str, settings: BenchmarkSettings) -> list[np.ndarray]:
    """One of `OWN_SETS`, the cause first. No method can gain from that: swapping the columns mirrors its score."""
    if name == "gplvm_prior":
        return [draw_from_prior(settings.seed, number, settings.prior_rows) for number in range(settings.prior_pairs)]
    return [simulate_pair(settings.seed, number) for number in range(settings.simulated_pairs)]


def score_pairs(pairs: Sequence[np.ndarray], direction: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """The evidence, and each method's probability less one half as `p_METHOD`, signed so that positive is right."""
    evidence = gather_evidence([pair[:, :: int(sign)] for pair, sign in zip(pairs, direction, strict=True)], seed)
    return evidence._asdict() | {f"p_{name}": p - 0.5 for name, p in Calibration.load().p_forward(evidence).items()}
