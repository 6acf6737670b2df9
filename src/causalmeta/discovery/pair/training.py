"""Fitting the calibration on simulated pairs.

Each network is trained without one family of pairs, and is weighed against the GPLVM on that family alone. The
probabilities are thus calibrated for a kind of mechanism that the networks have never met, as a real one will be.
"""

import numpy as np
from scipy.optimize import minimize

from causalmeta.data.progress import progress
from causalmeta.data.randomness import stream
from causalmeta.discovery.pair import calibration as fitted
from causalmeta.discovery.pair.evidence import log_bayes_factor
from causalmeta.discovery.pair.examples import TRAINING_SEED, Examples
from causalmeta.discovery.pair.features import entropy_gap
from causalmeta.discovery.pair.metrics import auroc
from causalmeta.discovery.pair.simulate import FAMILIES

WIDTHS = (96, 48)
STEPS, BATCH, RATE, DECAY = 3_000, 256, 0.005, 0.7


def fit_calibration(training: Examples, held_out: Examples, steps: int = STEPS) -> fitted.Calibration:
    networks = train_networks(training, steps)
    unseen = unseen_log_odds(networks, held_out)
    terms = fitted.terms(log_bayes_factor(held_out.bounds), unseen, entropy_gap(held_out.features))
    weights = {method: fit_weights(values, held_out.target) for method, values in terms.items()}
    scores = {"networks": unseen, **{str(method): terms[method] @ weights[method] for method in terms}}
    record = {
        "data": "simulated",
        "training_pairs": len(training.family),
        "calibration_pairs": len(held_out.family),
        "auroc_on_unseen_families": {name: auroc(score[held_out.target == 1]) for name, score in scores.items()},
    }
    return fitted.Calibration(networks, weights, record)


def train_networks(training: Examples, steps: int) -> fitted.Networks:
    """One network for each of `FAMILIES`, which never sees that family."""
    import torch

    rng = stream(TRAINING_SEED, "networks")
    columns = fitted.with_contrasts(training.features)
    centre, scale = columns.mean(axis=(0, 1)), columns.std(axis=(0, 1))
    scale[scale < 1e-6] = 1
    inputs = torch.tensor(fitted.network_inputs(training.features, centre, scale), dtype=torch.float32)
    target = torch.tensor(training.target, dtype=torch.float32)
    allowed = [np.flatnonzero(training.family != family) for family in FAMILIES]

    shapes = [(len(centre), WIDTHS[0]), (1, WIDTHS[0]), WIDTHS, (1, WIDTHS[1]), (WIDTHS[1], 1)]
    drawn = [rng.normal(0, shape[0] ** -0.5 * (shape[0] > 1), (len(allowed), *shape)) for shape in shapes]
    weights = [torch.tensor(values, dtype=torch.float32, requires_grad=True) for values in drawn]
    optimiser = torch.optim.AdamW(weights, RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in progress(range(steps), "Training"):
        batch = torch.tensor(np.array([rng.choice(rows, BATCH) for rows in allowed]))
        log_odds = fitted.forward(inputs[batch].flatten(1, 2), *weights)
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(log_odds, target[batch]).backward()
        optimiser.step()
        schedule.step()
    return fitted.Networks(centre, scale, *(values.detach().numpy() for values in weights))


def unseen_log_odds(networks: fitted.Networks, examples: Examples) -> np.ndarray:
    """Each pair's, from the network that never saw its family; from all of them where there is no such network."""
    families = list(FAMILIES)
    every = (networks.log_odds(features) for features in examples.features)
    chosen = zip(examples.family, every, strict=True)
    return np.array([odds[families.index(family)] if family in families else odds.mean() for family, odds in chosen])


def fit_weights(terms: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Least log-loss. No weight is negative, so that more evidence never lowers a probability."""

    def loss(weights: np.ndarray) -> float:
        forward = fitted.probability(terms @ weights)
        return float(-np.mean(target * np.log(forward) + (1 - target) * np.log1p(-forward)))

    return minimize(loss, np.full(terms.shape[1], 0.3), bounds=[(0, None)] * terms.shape[1]).x
