"""What to believe about a task's embedding, given its estimate, its error and its labels."""

from dataclasses import replace

import numpy as np

from causalmeta.data.embeddings import Placement
from causalmeta.learners.base import Sources
from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.regression import Positions, Regression

MIN_RELIABLE_SHARE = 0.2
MIN_AXIS_VARIANCE = 0.05
MAX_REACH = 10.0
"""In units of the sources' own radius. A linear trend says nothing more from farther out."""


def axis_variances(sources: Sources) -> np.ndarray:
    """How much true embeddings vary on each axis: the spread of the estimates, less their error."""
    z = np.ma.masked_invalid(sources.z)
    spread = (z**2).mean(axis=0).filled(0)
    error = np.median(sources.z_se**2, axis=0)
    return np.maximum(np.maximum(spread - error, MIN_RELIABLE_SHARE * spread), MIN_AXIS_VARIANCE)


def denoised(z: np.ndarray, error_variance: np.ndarray, axis_variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and variance of each entry. A weak estimate shrinks to the centre, and a blank lies there."""
    reliability = np.where(np.isnan(z), 0, axis_variance / (axis_variance + np.nan_to_num(error_variance)))
    return reliability * np.nan_to_num(z), (1 - reliability) * axis_variance


def fresh_share(placement: Placement, labels: int) -> float:
    """The share of an embedding's evidence that is not in the `labels` being adapted on.

    A function of those labels tells nothing that they do not, so an embedding made from them alone counts for nothing.
    """
    if np.isnan(placement.mean).all():
        return 0.0
    used = np.max(placement.labels_used)
    return max(1 - labels / used, 0.0) if used else 1.0


def target_belief(placement: Placement, share: float, axis_variance: np.ndarray) -> Gaussian:
    known = ~np.isnan(placement.mean)
    if placement.estimate:
        mean, variance = denoised(placement.mean, np.diag(placement.covariance), axis_variance)
        covariance = np.diag(variance)
    else:
        mean = np.nan_to_num(placement.mean)
        covariance = np.where(np.outer(known, known), placement.covariance, np.diag(axis_variance * ~known))
    reach = np.sqrt((mean @ mean + np.trace(covariance)) / axis_variance.sum()) if len(mean) else 0.0
    scale = share / max(reach / MAX_REACH, 1)
    return Gaussian(scale * mean, scale**2 * covariance + (1 - share**2) * np.diag(axis_variance))


def refined(regression: Regression) -> Regression:
    """Move each source, within its error, to where its own effects point under the W of the other sources."""
    at, priors, measured = regression.positions, regression.left_out(), regression.measured
    mean, variance = at.mean.copy(), at.variance.copy()
    for task in np.flatnonzero(at.variance.any(axis=1)):
        column = regression.precision[:, :, task]
        slopes = regression.slopes(regression.dual - column * (regression.dual[:, task] / column[:, task])[:, None])
        spread = slopes * at.variance[task]
        # The left-out variance already holds the diagonal of W cov(z) W'.
        rest = np.maximum(priors.variance[:, task] - (spread * slopes).sum(axis=1), priors.variance[:, task] / 4)
        gain = np.linalg.solve(spread @ slopes.T + np.diag(rest + measured.variance[:, task]), spread).T
        mean[task] += gain @ (measured.value[:, task] - priors.value[:, task])
        variance[task] -= np.einsum("aj,ja->a", gain, spread)
    return replace(regression, positions=Positions(mean, variance, at.named))
