"""The paper's posterior (Algorithm B.3 and D.2): prior N(0, I), τ = 1, and a diagonal Gaussian fitted by Pyro's SVI."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.infer import SVI, Trace_ELBO
from pyro.optim import PyroOptim

from causalmeta.core.device import one_thread
from causalmeta.core.embeddings import Placement
from causalmeta.core.randomness import stream
from causalmeta.expert.belief import Draws
from causalmeta.expert.space import Comparison, Space, distances

STEPS = 150
LEARNING_RATE = 0.01
BALD_DRAWS = 200


@dataclass(frozen=True)
class Variational:
    space: Space
    seed: int
    mean: np.ndarray
    log_sd: np.ndarray
    comparisons: tuple[Comparison, ...] = ()

    @classmethod
    def start(cls, space: Space, seed: int) -> Self:
        return cls(space, seed, np.zeros(space.points.shape[1]), np.zeros(space.points.shape[1]))

    def updated(self, comparison: Comparison) -> Variational:
        return update_together([self], [comparison])[0]

    def draws(self, expert: int) -> Draws:
        points = self.mean + np.exp(self.log_sd) * self.noise("draws", BALD_DRAWS)
        ones = np.ones(BALD_DRAWS)
        return Draws(
            ones / BALD_DRAWS, points, np.eye(len(self.mean)), distances(self.space.points, points), ones, ones
        )

    def placement(self) -> Placement:
        return self.space.placement(self.mean, np.diag(np.exp(2 * self.log_sd)))

    def noise(self, purpose: str, count: int) -> np.ndarray:
        return stream(self.seed, "paper", purpose, len(self.comparisons)).standard_normal((count, len(self.mean)))


class _Reparameterised(dist.Normal):
    """A Normal whose noise is passed in, so that an interview's result does not depend on its place in the batch."""

    def __init__(self, mean: torch.Tensor, sd: torch.Tensor, noise: torch.Tensor) -> None:
        super().__init__(mean, sd)
        self.noise = noise

    def expand(self, batch_shape: object, _instance: object = None) -> Self:  # type: ignore[override]
        return self  # it is built in the shape of the plate

    def rsample(self, sample_shape: object = ()) -> torch.Tensor:
        return self.loc + self.scale * self.noise


def update_together(beliefs: Sequence[Variational], comparisons: Sequence[Comparison]) -> list[Variational]:
    """Give each interview its next answer, in one SVI run. All must have as many axes, and as many answers so far.

    The ELBO is a sum over interviews and Adam treats every number alone, so the interviews do not affect each other.
    """
    beliefs = [replace(b, comparisons=(*b.comparisons, new)) for b, new in zip(beliefs, comparisons, strict=True)]
    compared = torch.tensor(np.array([b.space.points[np.array(b.comparisons)[:, :2]] for b in beliefs]))
    start = torch.tensor(np.array([[b.mean for b in beliefs], [b.log_sd for b in beliefs]]))
    noise = torch.tensor(np.stack([b.noise("steps", STEPS) for b in beliefs], axis=1))
    with one_thread(), pyro.validation_enabled(False), pyro.get_param_store().scope():
        prior = dist.Normal(torch.zeros_like(start[0]), 1.0).to_event(1)
        interviews = pyro.plate("interviews", len(beliefs))

        def model(_: torch.Tensor) -> None:
            with interviews:
                z = pyro.sample("z", prior)
                near, far = torch.linalg.vector_norm(z[:, None, None] - compared, dim=-1).unbind(-1)
                pyro.factor("answers", torch.special.log_ndtr(far - near).sum(-1))

        def guide(step_noise: torch.Tensor) -> None:
            mean, log_sd = pyro.param("q", start)
            with interviews:
                pyro.sample("z", _Reparameterised(mean, log_sd.exp(), step_noise).to_event(1))

        svi = SVI(model, guide, PyroOptim(torch.optim.Adam, {"lr": LEARNING_RATE}), Trace_ELBO())
        for step_noise in noise:
            svi.step(step_noise)
        means, log_sds = pyro.param("q").detach().numpy()
    return [replace(b, mean=mean, log_sd=log_sd) for b, mean, log_sd in zip(beliefs, means, log_sds, strict=True)]
