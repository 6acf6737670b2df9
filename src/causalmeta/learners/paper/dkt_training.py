"""DKT's meta-training: the encoder, mean and kernel maximise the source tasks' marginal likelihood."""

from dataclasses import replace

import gpytorch
import numpy as np
import torch
from linear_operator.utils.errors import NanError, NotPSDError
from torch import Tensor
from torch.nn.functional import pad

from causalmeta.core.errors import DivergedError
from causalmeta.learners.base import Sources
from causalmeta.learners.episodes import Episodes, SourcePools
from causalmeta.learners.paper.gaussian_logits import design_of
from causalmeta.learners.paper.gp_posterior import MIN_NOISE, balanced_regression
from causalmeta.learners.paper.network import Encoder, direct_path
from causalmeta.learners.paper.network_settings import DktSettings
from causalmeta.learners.paper.outer_loop import Group, meta_train, require_finite
from causalmeta.learners.paper.states import DktState
from causalmeta.learners.recalibration import base_rate_prior, recalibrate
from causalmeta.learners.torch_context import computing

FIRST_CALIBRATION = np.array([3.0, 0.0]), np.array([3.0, 1.0])
"""A vague prior for the slope and intercept from scores on the scale of ±1 to log-odds."""


class DeepKernelGP(gpytorch.models.ExactGP):
    """On the encoder's features and a constant. The mean is learned too, so that no labels still give a ranking."""

    def __init__(self, width: int) -> None:
        noise = gpytorch.constraints.GreaterThan(MIN_NOISE)
        super().__init__(None, None, gpytorch.likelihoods.GaussianLikelihood(noise_constraint=noise))
        self.mean_weights = torch.nn.Parameter(torch.zeros(width + 1))
        self.kernel = gpytorch.kernels.LinearKernel()
        self.initialize(**{"kernel.variance": 0.05, "likelihood.noise": 0.4})

    def forward(self, features: Tensor) -> gpytorch.distributions.MultivariateNormal:
        design = pad(features, (0, 1), value=1.0)
        return gpytorch.distributions.MultivariateNormal(design @ self.mean_weights, self.kernel(design))

    def state(self, base_rate: np.ndarray) -> DktState:
        """Not yet calibrated."""
        parts = self.mean_weights, self.kernel.variance, self.likelihood.noise
        mean, scale, noise = (part.flatten().double().numpy(force=True) for part in parts)
        return DktState(mean, scale, noise, base_rate, FIRST_CALIBRATION[0])


@computing()
def fit(sources: Sources, settings: DktSettings, rng: np.random.Generator) -> DktState:
    pools = SourcePools(sources, settings.samples_per_task)
    encoder = Encoder(sources.inputs, settings.hidden, settings.layers, rng)
    gp = DeepKernelGP(encoder.width)
    evidence = gpytorch.mlls.ExactMarginalLogLikelihood(gp.likelihood, gp)
    validation = pools.validation(rng)
    base_rate = base_rate_prior(pools.prevalences)

    def objective() -> Tensor:
        sample = pools.balanced(settings.tasks_per_batch, rng)
        features = encoder(sources.inputs.take(sample.rows.ravel())).unflatten(0, sample.rows.shape)
        require_finite(features, "the encoding")
        try:
            with gpytorch.settings.fast_computations(False, False, False):
                return -evidence(gp.forward(features), torch.as_tensor(2 * sample.labels - 1)).mean()
        except (NanError, NotPSDError) as error:
            raise DivergedError("The fit diverged: the kernel is singular. Lower the learning rate.") from error

    def validate() -> tuple[np.ndarray, float]:
        return _calibrate(gp.state(base_rate), encoder, sources, validation)

    group = Group([*encoder.parameters(), *gp.parameters()], settings.outer_learning_rate)
    meta_train([group], objective, lambda: torch.tensor(validate()[1]), pools, settings)
    state = replace(gp.state(base_rate), calibration=validate()[0], encoder=encoder.weights())
    direct, places = direct_path(encoder.width, sources.inputs, settings.direct_scale)
    return replace(state, mean=np.insert(state.mean, places, 0), direct=direct)


def _calibrate(state: DktState, encoder: Encoder, sources: Sources, episodes: Episodes) -> tuple[np.ndarray, float]:
    """The map from scores to a balanced sample's log-odds on held-out people, and its loss there."""
    support, query = episodes.support, episodes.query
    known, asked = (
        encoder.encode(sources.inputs.take(s.rows.ravel())).reshape(*s.rows.shape, -1) for s in episodes[1:]
    )
    scores = np.empty(query.rows.shape)
    for task in range(len(scores)):
        regression, _ = balanced_regression(state, known[task], support.labels[task], support.weights[task])
        scores[task] = design_of(asked[task]) @ regression.posterior()[0]
    used = query.weights > 0
    # Balancing each task makes its base rate drop out of the intercept.
    cases = (query.labels * used).sum(axis=1, keepdims=True)
    controls = used.sum(axis=1, keepdims=True) - cases
    importance = (np.minimum(cases, controls) / np.where(query.labels == 1, cases, controls).clip(1))[used]
    slope, intercept = calibration = recalibrate(scores[used], query.labels[used], *FIRST_CALIBRATION, importance)
    losses = np.logaddexp(0, (1 - 2 * query.labels[used]) * (slope * scores[used] + intercept))
    return calibration, float(importance @ losses)
