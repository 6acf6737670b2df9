"""The network that weighs the hypotheses and corrects each one's response, giving p(y | do(x), data)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn.functional import logsigmoid

from causalmeta.discovery.effect.adjustment import SLICE_EDGES
from causalmeta.discovery.effect.hypotheses import DOSE_FEATURES, SET_FEATURES

TOKEN_CHANNELS = 8
CLEAR_ERRORS = 3


class EffectBelief(NamedTuple):
    """For each hypothesis and dose, a Gaussian mixture; or, for a binary outcome, the risk sigmoid(centre)."""

    log_weights: Tensor
    """(batch, hypotheses)"""
    centre: Tensor
    """(batch, hypotheses, doses)"""
    log_shares: Tensor
    """(batch, hypotheses, doses, components), as are the next two."""
    means: Tensor
    sds: Tensor

    def log_density(self, outcomes: Tensor, binary: Tensor) -> Tensor:
        """(batch, doses), of one outcome at each dose."""
        outcomes = outcomes[:, None]
        components = Normal(self.means, self.sds, validate_args=False).log_prob(outcomes[..., None])
        event = logsigmoid(self.centre * (2 * outcomes - 1))
        each = torch.where(binary[:, None, None] > 0, event, (self.log_shares + components).logsumexp(-1))
        return (self.log_weights[..., None] + each).logsumexp(1)


def _block(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width))


class EffectNetwork(nn.Module):
    """Hypotheses read each other. Doses do not, so the answer at one never depends on which others are asked for."""

    def __init__(self, width: int, layers: int, encoder_width: int) -> None:
        super().__init__()
        self.read_encoder = nn.Linear(2 * encoder_width, TOKEN_CHANNELS)
        self.embed_sets = _block(SET_FEATURES + TOKEN_CHANNELS, width)
        self.compare = nn.ModuleList(_block(2 * width, width) for _ in range(layers))
        self.embed_doses = nn.Linear(DOSE_FEATURES, width)
        self.refine = _block(width, width)
        self.weight_head, self.shape_head = nn.Linear(width, 1), nn.Linear(width, 7)
        # Training starts from plain averaging over the sampled graphs.
        for head in (self.weight_head, self.shape_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def forward(self, batch: dict[str, Tensor]) -> EffectBelief:
        tokens = self.read_encoder(batch["tokens"] / 4)[:, None].expand(-1, batch["of_sets"].shape[1], -1)
        sets = self.embed_sets(torch.cat([batch["of_sets"], tokens], -1))
        for layer in self.compare:
            sets = sets + layer(torch.cat([sets, sets[:, 1:].mean(1, keepdim=True).expand_as(sets)], -1))
        log_weights = (batch["log_prior"] + self.weight_head(sets)[..., 0].float()).log_softmax(-1)
        doses = sets[:, :, None] + self.embed_doses(batch["of_doses"])
        shape = 6 * (self.shape_head(doses + self.refine(doses)).float() / 6).tanh()
        trust, stretch, bandwidth, floor, doubt, tail_share, tail_sd = shape[..., None].unbind(-2)

        centre, error, quantiles = batch["centre"][..., None], batch["error"][..., None], batch["quantiles"]
        # The network may shrink a doubtful effect. A clear one stands, or a large table would keep a bias.
        shift = centre - centre[:, :1]
        centre = centre + (1.2 * (trust + 1.6).sigmoid() - 1) * shift / (1 + (shift / error / CLEAR_ERRORS) ** 2)
        # A slice's mass lies nearer its inner edge, most of all in the two outermost slices.
        inner = torch.tensor([0.7, *[0.5] * (len(SLICE_EDGES) - 3), 0.3]).to(quantiles)
        offsets, spans = torch.lerp(quantiles[..., :-1], quantiles[..., 1:], inner), quantiles.diff()
        shares = torch.from_numpy(np.diff(SLICE_EDGES)).to(centre)
        offsets = offsets - (offsets * shares).sum(-1, keepdim=True)
        spread = (offsets**2 * shares).sum(-1, keepdim=True).sqrt() + 0.01
        variances = (0.6 * bandwidth.exp() * spans) ** 2 + (0.1 * floor.exp() * spread) ** 2
        variances = variances + (doubt.exp() * error) ** 2 + 1e-5
        return EffectBelief(
            log_weights,
            centre[..., 0],
            torch.cat([logsigmoid(3 - tail_share) + shares.log(), logsigmoid(tail_share - 3)], -1),
            torch.cat([centre + (stretch / 3).exp() * offsets, centre], -1),
            torch.cat([variances.sqrt(), (tail_sd / 2).exp() * (spread + 0.3)], -1),
        )
