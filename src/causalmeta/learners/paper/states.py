"""What the paper's learners keep of the sources and of a target. It loads without torch."""

from dataclasses import dataclass

import numpy as np

from causalmeta.learners.base import Weights


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """Everything below a task's head."""

    encoder: Weights | None = None
    """The network's parameters; None where a task adapts all of them."""
    direct: np.ndarray | None = None
    """(1,): the scale at which the head also sees the inputs themselves."""


@dataclass(frozen=True)
class VariationalState(Encoding):
    theta: np.ndarray
    w: np.ndarray
    constant: np.ndarray | None = None
    """(1,): the feature that lets a head's intercept vary."""
    second_moment: np.ndarray | None = None
    """Of a head's features, among the sources' people."""


@dataclass(frozen=True)
class MeanField:
    """Independent normals over one task's parameters."""

    mean: np.ndarray
    log_sd: np.ndarray


@dataclass(frozen=True)
class MamlState:
    theta: np.ndarray
    base_rate: np.ndarray
    """The mean and spread of the sources' log-odds."""


@dataclass(frozen=True)
class PointEstimate:
    phi: np.ndarray


@dataclass(frozen=True)
class DktState(Encoding):
    """The Gaussian process of `gp_posterior.Regression`."""

    mean: np.ndarray
    scale: np.ndarray
    noise: np.ndarray
    base_rate: np.ndarray
    """The mean and spread of the sources' log-odds."""
    calibration: np.ndarray
    """The slope and intercept from scores to a balanced sample's log-odds."""


@dataclass(frozen=True)
class FullGaussian:
    """Over the weights of the logit."""

    mean: np.ndarray
    root: np.ndarray
    """Of the covariance."""
