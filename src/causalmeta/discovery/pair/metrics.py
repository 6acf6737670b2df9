"""Scores of a method on pairs whose direction is known."""

import numpy as np


def auroc(towards_truth: np.ndarray) -> float:
    """The talk's unweighted AUROC, from scores signed so that positive is right.

    It is the mean over all i and j of [dᵢ + dⱼ > 0], ties counting half: the AUROC of the pairs together with their
    mirror images.
    """
    return float(_placements(towards_truth).mean())


def auroc_error(towards_truth: np.ndarray) -> float:
    """Its standard error. Each pair enters both as i and as j, hence the factor of two."""
    return float(2 * _placements(towards_truth).std() / np.sqrt(len(towards_truth)))


def accuracy(towards_truth: np.ndarray) -> float:
    """A score of zero is half right."""
    return float(np.mean(np.sign(towards_truth) + 1) / 2)


def _placements(towards_truth: np.ndarray) -> np.ndarray:
    mirrored = np.sort(-towards_truth)
    below = np.searchsorted(mirrored, towards_truth, "left") + np.searchsorted(mirrored, towards_truth, "right")
    return below / (2 * len(mirrored))
