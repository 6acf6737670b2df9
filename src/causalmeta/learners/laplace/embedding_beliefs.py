"""What to believe about a task's embedding, given its estimate, its error and its labels."""

from dataclasses import replace

import numpy as np

from causalmeta.core.embeddings import Placement
from causalmeta.learners.base import Sources
from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.regression import Regression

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


def fresh_shares(placement: Placement, labels: int) -> np.ndarray:
    """The share of each axis's evidence that is not in the `labels` being adapted on; none for a blank.

    A function of those labels tells nothing that they do not, so an embedding made from them alone counts for nothing.
    """
    used = np.broadcast_to(placement.labels_used, placement.mean.shape)
    return ~np.isnan(placement.mean) * np.where(used, np.maximum(1 - labels / np.maximum(used, 1), 0), 1.0)


def target_belief(placement: Placement, shares: np.ndarray, axis_variance: np.ndarray) -> Gaussian:
    if placement.estimate:
        mean, variance = denoised(placement.mean, np.diag(placement.covariance), axis_variance)
        covariance = np.diag(variance)
    else:
        mean, covariance = np.nan_to_num(placement.mean), np.nan_to_num(placement.covariance)
    reach = np.sqrt((mean @ mean + np.diag(covariance) @ (shares > 0)) / axis_variance.sum()) if len(mean) else 0.0
    scale = shares / max(reach / MAX_REACH, 1)
    return Gaussian(scale * mean, scale[:, None] * covariance * scale + np.diag((1 - shares**2) * axis_variance))


def refined(regression: Regression) -> Regression:
    """Move each source, within its error, to where its own effects point under the W of the other sources."""
    at, priors, measured = regression.positions, regression.left_out(), regression.measured
    mean, variance = at.mean.copy(), at.variance.copy()
    for task in np.flatnonzero(at.variance.any(axis=1)):
        unsure, surprise = np.flatnonzero(at.variance[task]), measured.value[:, task] - priors.value[:, task]
        sd = np.sqrt(at.variance[task, unsure])
        slopes = regression.slopes(regression.weights - regression.gains[:, task] * surprise[:, None])[:, unsure] * sd
        # The left-out variance already holds the diagonal of W cov(z) W'.
        rest = np.maximum(priors.variance[:, task] - (slopes**2).sum(axis=1), priors.variance[:, task] / 4)
        weighted = slopes.T / (rest + measured.variance[:, task])
        covariance = np.linalg.inv(np.eye(len(sd)) + weighted @ slopes)
        mean[task, unsure] += sd * (covariance @ (weighted @ surprise))
        variance[task, unsure] *= np.diag(covariance)
    return replace(regression, positions=Positions.of(mean, variance, at.named, at.parts, at.neighbourhood))
