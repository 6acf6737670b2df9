"""Task posteriors by diagonal variational inference (Equation 15).

One convention holds throughout: L1 = -E_q[sum of log-likelihoods] + T KL(q || prior). A sample's weights make the sum
stand for all the labels. T = 1 is Bayes' rule, and any other T counts each label 1/T times.
"""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
import torchopt
from torch import Tensor
from torchopt.base import GradientTransformation

from causalmeta.learners.base import Inputs
from causalmeta.learners.paper.batches import Data
from causalmeta.learners.paper.flat_network import FlatNetwork
from causalmeta.learners.paper.network_settings import NetworkSettings
from causalmeta.learners.paper.outer_loop import require_finite, stateless
from causalmeta.learners.paper.states import MeanField
from causalmeta.learners.torch_context import CPU, computing, seeded

MAX_LOGIT_STEP = 2.0
"""The root mean square by which one Newton step may move the logits. Longer steps can oscillate."""
NETWORK_DRAWS = 32


class Gaussian(NamedTuple):
    """Independent normals over (tasks, parameters)."""

    mean: Tensor
    log_sd: Tensor

    def draw(self, pairs: int, rng: np.random.Generator) -> Tensor:
        """(tasks, 2 x pairs, parameters), in mirrored pairs, whose first-order noise cancels."""
        noise = torch.as_tensor(rng.standard_normal((len(self.mean), pairs, self.mean.shape[1]), np.float32))
        return self.mean[:, None] + self.log_sd.exp()[:, None] * torch.cat([noise, -noise], dim=1)

    def kl(self, prior: Gaussian) -> Tensor:
        log_ratio = 2 * (self.log_sd - prior.log_sd)
        distance = (self.mean - prior.mean) ** 2 * (-2 * prior.log_sd).exp()
        return (log_ratio.expm1() - log_ratio + distance).sum() / 2

    def mean_field(self) -> MeanField:
        """Those of a single task, as its predictor stores them."""
        return MeanField(*(part[0].numpy(force=True) for part in self))


def inner_loss(q: Gaussian, prior: Gaussian, data: Data, temperature: float, draws: Tensor) -> Tensor:
    """Equation 15, summed over tasks."""
    return data.loss(draws) + temperature * q.kl(prior)


def newton(data: Data, prior: Gaussian, temperature: float) -> GradientTransformation:
    """Scales L1's gradient by its inverse curvature, so that a step of 1 suits any features and number of labels."""
    design = data.design
    assert design is not None, "Newton steps need logits that are linear in the parameters"
    squares = design**2
    prior_precision = temperature * (-2 * prior.log_sd).exp()

    def directions(gradients: Gaussian, q: Gaussian) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            variance = squares.bmm((2 * q.log_sd).exp()[..., None])
            curvature = data.weights[..., None] * data.likelihood.curvature(design.bmm(q.mean[..., None]), variance)
            hessian = (design * curvature).mT.bmm(design).double()
            # The ridge is the size of the rounding error in the products above.
            hessian += torch.diag_embed(prior_precision + 1e-6 * hessian.diagonal(dim1=1, dim2=2))
            factor = torch.linalg.cholesky_ex(hessian).L
        step = torch.cholesky_solve(gradients.mean[..., None].double(), factor).float()
        with torch.no_grad():
            moves = (data.weights * design.bmm(step)[..., 0] ** 2).sum(1) / data.weights.sum(1).clamp(min=1)
        best_log_sd = -((curvature.mT.bmm(squares)[:, 0] + prior_precision) / temperature).log() / 2
        return step[..., 0] / (moves.sqrt() / MAX_LOGIT_STEP).clamp(min=1)[:, None], q.log_sd - best_log_sd

    return stateless(lambda gradients, q: directions(Gaussian(*gradients), Gaussian(*q)))


def per_label(data: Data, prior: Gaussian, temperature: float) -> GradientTransformation:
    """The plain gradient, per label. The prior's curvature counts as labels too, or a step on one would overshoot."""
    labels = data.weights.sum(1, keepdim=True) + temperature * (-2 * prior.log_sd).exp()
    return stateless(lambda gradients, _: tuple(part / labels for part in gradients))


def unroll(
    prior: Gaussian,
    support: Data,
    temperature: float,
    optimizer: GradientTransformation,
    steps: int,
    draw: Callable[[Gaussian], Tensor],
    differentiable: bool,
) -> Gaussian:
    """Algorithm B.1, lines 7 to 10, for a batch of tasks."""
    psi = tuple(part.clone().requires_grad_() for part in prior)
    state = optimizer.init(psi)
    for _ in range(steps):
        q = Gaussian(*psi)
        loss = inner_loss(q, prior, support, temperature, draw(q))
        gradients = torch.autograd.grad(loss, psi, create_graph=differentiable)
        updates, state = optimizer.update(gradients, state, params=psi, inplace=False)
        psi = torchopt.apply_updates(psi, updates, inplace=False)
    return Gaussian(*psi)


def infer(
    start: Gaussian,
    prior: Gaussian,
    batches: Iterable[Data],
    temperature: float,
    optimizer: GradientTransformation,
    samples: int,
    rng: np.random.Generator,
) -> Gaussian:
    """Algorithm B.2, lines 4 to 8: one step on L1 for each batch."""
    with seeded(rng):
        return deque(inference_path(start, prior, batches, temperature, optimizer, samples), maxlen=1)[0]


def inference_path(
    start: Gaussian,
    prior: Gaussian,
    batches: Iterable[Data],
    temperature: float,
    optimizer: GradientTransformation,
    samples: int,
) -> Iterator[Gaussian]:
    """The start, and q after each step. Its draws come from PyTorch's generator, so it runs within `seeded`."""
    with warnings.catch_warnings(action="ignore"), CPU:
        from posteriors.vi import diag  # a second's import, which meta-training does not need

    prior_sd = prior.log_sd.exp()

    def log_posterior(phi: Tensor, data: Data) -> tuple[Tensor, Tensor]:
        # posteriors tempers only the entropy, so the prior is tempered here: together they make T x KL.
        log_prior = -(((phi - prior.mean) / prior_sd) ** 2).sum() / 2
        return temperature * log_prior - data.loss(phi[:, None]), torch.zeros(0)

    state = diag.init(start.mean, optimizer, start.log_sd)
    yield start
    for data in batches:
        # Sticking the landing assumes that q can match the posterior. With correlated weights it adds noise.
        state, _ = diag.update(state, data, log_posterior, optimizer, temperature, samples, stl=False)
        require_finite(state.nelbo, "the adaptation loss")
        yield Gaussian(state.params, state.log_sd_diag)


@computing()
def predict_network(posterior: MeanField, inputs: Inputs, settings: NetworkSettings) -> np.ndarray:
    rng = np.random.default_rng(0)  # every person meets the same draws
    q = Gaussian(torch.tensor(posterior.mean[None]), torch.tensor(posterior.log_sd[None]))
    return FlatNetwork(inputs, settings, rng).predict(q.draw(NETWORK_DRAWS // 2, rng)[0], inputs)
