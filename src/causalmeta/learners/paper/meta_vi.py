"""Algorithms B.1 and B.2. With no embedding axes, Equation 7 is Equation 2, and this is the global prior."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
import torchopt
from scipy.special import logit
from torch import Tensor
from torch.nn.functional import pad
from torchopt.base import GradientTransformation

from causalmeta.learners.base import Sources, Target
from causalmeta.learners.episodes import Episodes, Pool, SourcePools, stacked
from causalmeta.learners.paper.batches import Data, network_batches
from causalmeta.learners.paper.flat_network import FlatNetwork
from causalmeta.learners.paper.gaussian_logits import design_of
from causalmeta.learners.paper.network import direct_path
from causalmeta.learners.paper.outer_loop import Group, Rate, decaying, meta_train
from causalmeta.learners.paper.states import MeanField, VariationalState
from causalmeta.learners.paper.variational import Gaussian, infer, newton, per_label, unroll
from causalmeta.learners.paper.vi_prediction import encode
from causalmeta.learners.paper.vi_settings import EmbeddingSettings, VariationalSettings
from causalmeta.learners.torch_context import computing

HYPERPRIOR_SD = 3.0
"""p(θ) of Equation 1 is N(0, 3²I), wide enough for the intercept of a rare disease."""
HEAD_PAIRS = 2
ADAPTATION_SAMPLES = 32
HEAD_BATCH = 10_000
MOMENT_PEOPLE = 4_096


class MetaModel:
    """q(θ), W and, below a head, the shared encoder."""

    def __init__(
        self, sources: Sources, prevalences: np.ndarray, settings: EmbeddingSettings, rng: np.random.Generator
    ):
        self.inputs, self.settings = sources.inputs, settings
        self.head = settings.task_parameters == "head"
        self.network = FlatNetwork(sources.inputs, settings, rng)
        self.encoder = self.network.encoder.requires_grad_(self.head)
        # One σ cannot suit both effects and base rates. A constant feature of this size lets the head's intercept
        # vary as much as the sources' base rates do, and leaves Equation 7 as it is.
        self.constant = float(logit(prevalences).std() * np.sqrt(settings.inner_temperature) / settings.prior_sd)
        mean = self.network.initial[None].clone()
        if self.head:
            mean = pad(self.network.split(mean)["head"], (0, 2))
        mean[0, -1] = logit(prevalences.mean())
        log_sd = torch.full_like(mean, settings.initial_log_sd)
        self.theta = Gaussian(mean.requires_grad_(), log_sd.requires_grad_())
        self.hyperprior = Gaussian(torch.zeros(1), torch.tensor(np.log(HYPERPRIOR_SD), dtype=torch.float32))
        # W is learned in the span of the source embeddings. Adam would fill the other directions with noise.
        z = np.nan_to_num(sources.z)
        _, spreads, directions = np.linalg.svd(z, full_matrices=False)
        self.length = float(np.sqrt((z**2).sum(axis=1).mean())) or 1.0
        self.basis = directions[spreads > 1e-8 * self.length] / self.length
        self.coordinates = torch.tensor(z @ self.basis.T, dtype=torch.float32)
        self.w = torch.zeros(mean.shape[1], len(self.basis), requires_grad=True)

    def groups(self) -> list[Group]:
        shared = [*self.theta, *(self.encoder.parameters() if self.head else [])]
        return [Group(shared, self.settings.outer_learning_rate), Group([self.w], self.settings.w_learning_rate)]

    def prior(self, theta: Tensor, tasks: np.ndarray) -> Gaussian:
        """Equation 7, as `PriorMap.mean` but differentiable."""
        shift = self.coordinates[tasks] @ self.w.T
        limit = self.settings.adaptation_scale * self.theta.mean.norm()
        mean = theta + shift * limit / shift.norm(dim=1, keepdim=True).maximum(limit)
        return Gaussian(mean, torch.full_like(mean, np.log(self.settings.prior_sd)))

    def cap_w(self) -> None:
        limit = self.settings.max_w_norm * self.length
        if self.w.norm() > limit:  # the Frobenius norm is a cheap upper bound
            self.w *= (limit / torch.linalg.matrix_norm(self.w, 2)).clamp(max=1)

    def query_loss(self, episodes: Episodes, rng: np.random.Generator, training: bool) -> Tensor:
        """The first term of Equation 16, per label, after each task's inner loop."""
        settings, samples = self.settings, (episodes.support, episodes.query)
        if self.head:
            rows = np.hstack([sample.rows for sample in samples])
            with torch.set_grad_enabled(training):
                features = self.encoder(self.inputs.take(rows.ravel()))
            features = pad(features, (0, 1), value=self.constant).unflatten(0, rows.shape)
            support, query = map(
                Data.of_head, features.split([s.rows.shape[1] for s in samples], dim=1), samples, strict=True
            )
        else:
            support, query = (Data.of(self.network.on(self.inputs, sample.rows), sample) for sample in samples)
        prior = self.prior(self.theta.draw(1, rng)[:, 0] if training else self.theta.mean, episodes.tasks)
        optimizer = _optimizer(support, prior, settings, settings.inner_learning_rate)
        draw = partial(Gaussian.draw, pairs=HEAD_PAIRS if self.head else 1, rng=rng)
        q = unroll(prior, support, settings.inner_temperature, optimizer, settings.inner_steps, draw, training)
        with torch.set_grad_enabled(training):
            return query.loss(draw(q)) / len(episodes.tasks)

    def penalty(self, labels: int) -> Tensor:
        """The second term of Equation 16, per source label, and the penalty on W."""
        kl = self.settings.outer_temperature * self.theta.kl(self.hyperprior) / labels
        return kl + self.settings.w_penalty * (self.w**2).sum()


@computing()
def fit(sources: Sources, settings: EmbeddingSettings, rng: np.random.Generator) -> VariationalState:
    """Algorithm B.1."""
    pools = SourcePools(sources, settings.samples_per_task)
    model = MetaModel(sources, pools.prevalences, settings, rng)
    validation = pools.validation(rng)

    def objective() -> Tensor:
        episodes = pools.draw(settings.tasks_per_batch, rng)
        return model.query_loss(episodes, rng, training=True) + model.penalty(pools.labels)

    meta_train(
        model.groups(),
        objective,
        lambda: model.query_loss(validation, np.random.default_rng(0), training=False),
        pools,
        settings,
        model.cap_w,
    )
    theta, w = model.theta.mean[0].numpy(force=True), model.w.numpy(force=True) @ model.basis
    if not model.head:
        return VariationalState(theta, w)
    direct, places = direct_path(model.encoder.width, sources.inputs, settings.direct_scale)
    theta, w = (np.insert(head, places, 0, axis=0) for head in (theta, w))
    constant = np.array([model.constant], np.float32)
    state = VariationalState(theta, w, constant, encoder=model.encoder.weights(), direct=direct)
    people = sources.inputs.take(rng.permutation(len(sources.inputs))[:MOMENT_PEOPLE])
    design = design_of(encode(state, people, settings).tabular)
    return replace(state, second_moment=design.T @ design / len(design))


@computing()
def adapt(prior_mean: np.ndarray, target: Target, settings: VariationalSettings, rng: np.random.Generator) -> MeanField:
    """Algorithm B.2."""
    mean = torch.tensor(prior_mean[None], dtype=torch.float32)
    q = prior = Gaussian(mean, torch.full_like(mean, np.log(settings.prior_sd)))
    if pool := Pool.of_target(target):
        steps = settings.adaptation_steps
        if settings.task_parameters == "head":
            sample = stacked([pool.draw(HEAD_BATCH, rng)])
            batches = [Data.of_head(torch.as_tensor(target.inputs.tabular[sample.rows]), sample)] * steps
        else:
            batches = network_batches(FlatNetwork(target.inputs, settings, rng), target, steps, rng)
        # A whole Newton step is the natural unit. The falling rate averages out the noise of the draws.
        rate = 1.0 if settings.inner_optimizer == "newton" else settings.inner_learning_rate
        optimizer = _optimizer(batches[0], prior, settings, decaying(rate, steps))
        samples = ADAPTATION_SAMPLES if settings.task_parameters == "head" else 1
        q = infer(prior, prior, batches, settings.inner_temperature, optimizer, samples, rng)
    return q.mean_field()


def _optimizer(data: Data, prior: Gaussian, settings: VariationalSettings, rate: Rate) -> GradientTransformation:
    scaling = newton if settings.inner_optimizer == "newton" else per_label
    return torchopt.chain(scaling(data, prior, settings.inner_temperature), torchopt.sgd(rate))
