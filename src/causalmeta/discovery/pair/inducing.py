"""The GPLVM as Dhir, Power and van der Wilk (2024) fit it: Gaussian q(wₙ), learned inducing points, random restarts.

The kernel is theirs for which the bound has a closed form, a exp(−Δx²/2h² − Δw²/2ℓ²) + b(xx′ + ww′). The inducing
points form a grid, so that the sum over rows is one matrix product, and the two slopes are inducing variables too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from causalmeta.core.device import one_thread
from causalmeta.core.randomness import stream
from causalmeta.discovery.pair.sample import Sample, standardise
from causalmeta.discovery.pair.splines import Smoother

MOST_ROWS = 300
RESTARTS = 6
STEPS = (40, 200)
"""Of all restarts, and then of each term's best."""
GRIDS = {False: (1, 10), True: (8, 6)}
"""Inducing values of x and of w, in a marginal and in a conditional model."""
LEAST_NOISE = 1e-6
JITTER = 1e-6


class Parameters(NamedTuple):
    """The first axis of each is the fit."""

    mean: Tensor
    log_variance: Tensor
    """With `mean`, q(wₙ)."""
    x_grid: Tensor
    w_grid: Tensor
    log_hyperparameters: Tensor
    """Of a, h², ℓ², b and σ²."""


def bound(x: Tensor, y: Tensor, parameters: Parameters) -> Tensor:
    """Titsias and Lawrence's, with q(f) at its optimum. `x` and `y` are (fits, rows); x is zero in a marginal model."""
    a, h, scale, b, noise = parameters.log_hyperparameters.exp()[:, :, None, None].unbind(1)
    m, s, noise = parameters.mean[:, :, None], parameters.log_variance.exp()[:, :, None], noise + LEAST_NOISE
    u, v = parameters.x_grid[:, None], parameters.w_grid[:, None]
    (fits, rows), shape = y.shape, (u.shape[2], v.shape[2])
    size, x, y = shape[0] * shape[1], x[:, :, None], y[:, :, None]

    def on_grid(in_x: Tensor, in_w: Tensor) -> Tensor:
        """From (fits, x × x, w × w) to (fits, size, size)."""
        return (
            (in_x.mT @ in_w)
            .view(fits, shape[0], shape[0], shape[1], shape[1])
            .transpose(2, 3)
            .reshape(fits, size, size)
        )

    near_x = torch.exp(-((x - u) ** 2) / (2 * h))
    near_w = (1 + s / scale).rsqrt() * torch.exp(-((m - v) ** 2) / (2 * (scale + s)))
    w_gaps, middles = (v - v.mT).flatten(1)[:, None] ** 2, (v + v.mT).flatten(1)[:, None] / 2
    both_w = torch.exp((m - middles) ** 2 * (-1 / (scale + 2 * s)))
    weighted_x = near_x * (1 + 2 * s / scale).rsqrt()
    curved = on_grid((weighted_x[..., None] * near_x[:, :, None]).flatten(2), both_w)
    ones = torch.ones_like(u[..., :1].expand(-1, -1, shape[0] ** 2))
    curved = a * curved * on_grid(ones, torch.exp(-w_gaps / (4 * scale)))
    prior = on_grid(torch.exp(-((u - u.mT).flatten(1)[:, None] ** 2) / (2 * h)), torch.exp(-w_gaps / (2 * scale)))

    # Σₙ E[k(zⱼ, ·) t] for t = x, w and y, whitened.
    times = torch.stack([x.expand_as(near_w), (m * scale + v * s) / (scale + s), y.expand_as(near_w)], -1)
    crossed = a.sqrt() * (near_x.mT @ (near_w[..., None] * times).flatten(2)).view(fits, size, 3)
    root = torch.linalg.cholesky(prior + JITTER * torch.eye(size))
    curved, crossed = (torch.linalg.solve_triangular(root, part, upper=False) for part in (curved, crossed))
    curved = torch.linalg.solve_triangular(root, curved.mT, upper=False)

    lines, side = b.sqrt() * torch.cat([x, m], -1), b.sqrt() * crossed[..., :2]
    straight = lines.mT @ lines + b * s.sum(1, keepdim=True) * torch.diag(torch.tensor([0.0, 1.0]))
    gram = torch.cat([torch.cat([curved, side], 2), torch.cat([side.mT, straight], 2)], 1)
    factor = torch.linalg.cholesky_ex(torch.eye(size + 2) + gram / noise).L
    g = torch.linalg.solve_triangular(factor, torch.cat([crossed[..., 2:], lines.mT @ y], 1) / noise, upper=False)
    unexplained = (y**2).sum((1, 2)) + rows * a.flatten() - curved.diagonal(0, 1, 2).sum(1)
    divergence = (m**2 + s - s.log() - 1).sum((1, 2))
    misfit = rows * torch.log(2 * torch.pi * noise.flatten()) + unexplained / noise.flatten() - (g**2).sum((1, 2))
    return -0.5 * (misfit + divergence) - factor.diagonal(0, 1, 2).log().sum(1)


@one_thread()
def inducing_bounds(samples: Sequence[Sample], seed: int) -> np.ndarray:
    """As `evidence_bounds`, but with the ties that the authors leave in. Pairs of one length share a batch."""
    pairs = [[standardise(column[:MOST_ROWS]) for column in sample.inputs] for sample in samples]
    bounds = np.empty((len(pairs), 2, 2))
    for rows in {len(first) for first, _ in pairs}:
        batch = [number for number, (first, _) in enumerate(pairs) if len(first) == rows]
        directions = [pairs[number][::order] for number in batch for order in (1, -1)]
        bounds[batch, :, 0] = _best_bounds([(0 * x, x) for x, _ in directions], False, seed).reshape(-1, 2)
        bounds[batch, :, 1] = _best_bounds([(x, y) for x, y in directions], True, seed).reshape(-1, 2)
    return bounds


def _start(
    x: np.ndarray, y: np.ndarray, conditional: bool, regress: bool, rng: np.random.Generator
) -> list[np.ndarray]:
    """Half of a conditional's restarts take a regression's residuals for the latents, and the others y itself."""
    residual = y - Smoother(x).fit(y, np.ones(len(x)))[0] if conditional and regress else y
    spread = residual.std() + 1e-3
    x_count, w_count = GRIDS[conditional]
    hyperparameters = [1, rng.uniform(0.5, 2) ** 2, rng.uniform(1, 3) ** 2, 1, (spread / rng.uniform(2, 20)) ** 2]
    return [
        rng.uniform(0.3, 1) * residual / spread,
        np.log(rng.uniform(0.001, 0.1, len(y))),
        np.linspace(x.min(), x.max(), x_count),
        np.linspace(-2.5, 2.5, w_count) + rng.normal(0, 0.1, w_count),
        np.log(hyperparameters),
    ]


def _best_bounds(terms: list[tuple[np.ndarray, np.ndarray]], conditional: bool, seed: int) -> np.ndarray:
    starts = [
        [x, y, *_start(x, y, conditional, n % 2 == 0, stream(seed, "restart", n))]
        for x, y in terms
        for n in range(RESTARTS)
    ]
    x, y, *free = (torch.from_numpy(np.array(part)) for part in zip(*starts, strict=True))
    best = torch.full((len(terms), RESTARTS), -torch.inf, dtype=torch.float64)
    for count, steps in zip((RESTARTS, 1), STEPS, strict=True):
        width, (best, leaders) = best.shape[1], best.topk(count)
        chosen = (leaders + width * torch.arange(len(terms))[:, None]).flatten()
        x, y, free = x[chosen], y[chosen], [part.detach()[chosen].requires_grad_() for part in free]
        adam = torch.optim.Adam(free, 0.05, betas=(0.9, 0.9), fused=True)
        for step in range(steps):
            adam.param_groups[0]["lr"] = 0.08 * min(1, 3 * (1 - step / steps))
            adam.zero_grad()
            bounds = bound(x, y, Parameters(*free))
            best = torch.fmax(best, bounds.detach().view_as(best))
            (-bounds.sum()).backward()
            for part in free:  # a failed factorisation spoils only its own step
                torch.nan_to_num_(part.grad, 0, 0, 0)  # type: ignore[arg-type]
            adam.step()
    return best.amax(1).numpy()
