"""The paper's network (D.3): an MLP for covariates beside an LSTM for histories. Either may be absent."""

from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding_bag

from causalmeta.learners.base import Inputs, Weights
from causalmeta.learners.paper.network_settings import NetworkSettings
from causalmeta.learners.paper.states import Encoding
from causalmeta.learners.torch_context import CPU, computing, seeded

ENCODE_AT_ONCE = 2048
FORGET_BIAS = 3.0
"""Forget gates start open, or an old diagnosis fades before training can find a use for it."""


class Encoder(nn.Module):
    """Everything below the task head."""

    def __init__(self, like: Inputs, hidden: int, layers: int, rng: np.random.Generator) -> None:
        super().__init__()
        features = like.tabular.shape[1]
        self.width = hidden * ((features > 0) + (like.codes > 0))
        self.mlp = self.lstm = None
        with seeded(rng), CPU:
            if features:
                sizes = [features] + [hidden] * (layers - 1)
                self.mlp = nn.Sequential(*(part for size in sizes for part in (nn.Linear(size, hidden), nn.ReLU())))
            if like.codes:
                self.code_vectors = nn.Parameter(torch.randn(like.codes, hidden) * 0.5)
                self.lstm = nn.LSTM(hidden, hidden, layers)
                with torch.no_grad():
                    for layer in range(layers):
                        getattr(self.lstm, f"bias_ih_l{layer}")[hidden : 2 * hidden] += FORGET_BIAS
        self.to(torch.get_default_device())

    def forward(self, inputs: Inputs) -> torch.Tensor:
        """(people, width)."""
        parts = [] if self.mlp is None else [self.mlp(torch.as_tensor(inputs.tabular))]
        if self.lstm is not None:
            # Everyone without events has the same encoding, so one of them stands in for all.
            has_events = np.diff(inputs.history.indptr) > 0
            states, _ = self.lstm(self.yearly_vectors(inputs, has_events))
            parts.append(states[-1][torch.as_tensor(np.cumsum(has_events) * has_events)])
        return torch.cat(parts, dim=1)

    def yearly_vectors(self, inputs: Inputs, has_events: np.ndarray) -> torch.Tensor:
        """(years, 1 + people with events, hidden): each year's code vectors, summed by log count, from sparse rows."""
        events = inputs.history[has_events].tocoo()
        people = events.shape[0] + 1
        year, code = np.divmod(events.col.astype(np.int64), inputs.codes)
        slot = year * people + events.row + 1
        order = np.argsort(slot, kind="stable")
        summed = embedding_bag(
            torch.as_tensor(code[order]),
            self.code_vectors,
            torch.as_tensor(np.searchsorted(slot[order], np.arange(inputs.years * people))),
            mode="sum",
            per_sample_weights=torch.as_tensor(np.log2(1 + events.data[order])),
        )
        return summed.view(inputs.years, people, -1)

    def weights(self) -> Weights:
        """A copy of the parameters."""
        return {name: value.numpy(force=True).copy() for name, value in self.state_dict().items()}

    @classmethod
    def restore(cls, weights: Weights, like: Inputs, hidden: int, layers: int) -> Self:
        encoder = cls(like, hidden, layers, np.random.default_rng(0))
        encoder.load_state_dict({name: torch.tensor(weights[name]) for name in encoder.state_dict()})
        return encoder

    @torch.no_grad()
    def encode(self, inputs: Inputs) -> np.ndarray:
        """`forward` for any number of people, in bounded memory."""
        encoded = np.empty((len(inputs), self.width), np.float32)
        for start in range(0, len(inputs), ENCODE_AT_ONCE):
            rows = slice(start, start + ENCODE_AT_ONCE)
            encoded[rows] = self(inputs.take(rows)).numpy(force=True)
        return encoded


@computing()
def encode_people(state: Encoding, inputs: Inputs, settings: NetworkSettings) -> Inputs:
    """A stored encoder's features, then those of its direct path."""
    assert state.encoder is not None
    features = Encoder.restore(state.encoder, inputs, settings.hidden, settings.layers).encode(inputs)
    return Inputs.of(features if state.direct is None else np.hstack([features, state.direct * inputs.flat()]))


def direct_path(width: int, inputs: Inputs, scale: float) -> tuple[np.ndarray | None, np.ndarray]:
    """Lets a target's head see the inputs themselves, where there is a history: its scale, and where a head gets zeros.

    The encoder squeezes hundreds of codes into what the sources need, and would lose a target's own signs for good.
    """
    if not (scale and inputs.codes):
        return None, np.zeros(0, int)
    return np.array([scale], np.float32), np.full(inputs.tabular.shape[1] + inputs.codes, width)
