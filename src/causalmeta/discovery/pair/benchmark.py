"""Every method's score on pairs of known direction."""

from collections.abc import Sequence

import numpy as np

from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.simulator import simulate
from causalmeta.discovery.pair.calibration import Calibration
from causalmeta.discovery.pair.direction import gather_evidence
from causalmeta.discovery.pair.prior import draw_from_prior
from causalmeta.discovery.pair.settings import BenchmarkSettings

FAMILIES = ("linear", "additive", "process", "network")


def simulate_pair(seed: int, number: int, rows: int = 500) -> np.ndarray:
    """(rows, 2), the cause first."""
    family, rng = FAMILIES[number % len(FAMILIES)], stream(seed, "simulated pair", number)
    return simulate(np.eye(2, k=1, dtype=bool), family, rows, rng).values


def own_set(name: str, settings: BenchmarkSettings) -> list[np.ndarray]:
    """One of `OWN_SETS`, the cause first. No method can gain from that: swapping the columns mirrors its score."""
    if name == "gplvm_prior":
        return [draw_from_prior(settings.seed, number, settings.prior_rows) for number in range(settings.prior_pairs)]
    return [simulate_pair(settings.seed, number) for number in range(settings.simulated_pairs)]


def score_pairs(pairs: Sequence[np.ndarray], direction: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """The evidence, and each method's probability less one half as `p_METHOD`, signed so that positive is right."""
    evidence = gather_evidence([pair[:, :: int(sign)] for pair, sign in zip(pairs, direction, strict=True)], seed)
    return evidence._asdict() | {f"p_{name}": p - 0.5 for name, p in Calibration.load().p_forward(evidence).items()}
