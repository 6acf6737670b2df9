"""The whole network as a function of one vector, so that tasks and posterior draws can each have their own weights."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from causalmeta.learners.base import Inputs
from causalmeta.learners.paper.network import FORGET_BIAS, Encoder
from causalmeta.learners.paper.network_settings import NetworkSettings

Logits = Callable[[Tensor], Tensor]
"""From (tasks, draws, parameters) to (tasks, draws, people)."""

HISTORY_DRAWS = 4
"""Prediction reuses this many draws of the LSTM, whose cost dwarfs the rest. Each column is still an exact draw."""


class FlatNetwork:
    """`Encoder`'s parameters in their order, then the head's weights, then its intercept."""

    def __init__(self, like: Inputs, settings: NetworkSettings, rng: np.random.Generator) -> None:
        self.encoder = Encoder(like, settings.hidden, settings.layers, rng).requires_grad_(False)
        self.hidden, self.layers = settings.hidden, settings.layers
        width = self.encoder.width
        head = torch.tensor(rng.uniform(-1, 1, width) / np.sqrt(width), dtype=torch.float32)
        parts = self.encoder.state_dict() | {"head": head, "intercept": torch.zeros(1)}
        self.shapes = {name: part.shape for name, part in parts.items()}
        self.initial = torch.cat([part.flatten() for part in parts.values()])

    def centre(self) -> Tensor:
        """The weights that know nothing: zero, but for the LSTM's open forget gates."""
        centre = torch.zeros_like(self.initial)
        for name, part in self.split(centre).items():
            if name.startswith("lstm.bias_ih"):
                part[self.hidden : 2 * self.hidden] = FORGET_BIAS
        return centre

    def split(self, phi: Tensor) -> dict[str, Tensor]:
        """Views of the parameters by name, with phi's leading dimensions."""
        pieces = phi.split([shape.numel() for shape in self.shapes.values()], dim=-1)
        return {name: p.unflatten(-1, shape) for (name, shape), p in zip(self.shapes.items(), pieces, strict=True)}

    def on(self, inputs: Inputs, rows: np.ndarray) -> Logits:
        """The logits of the (tasks, people) `rows`, twice differentiable in the weights."""
        tabular = torch.as_tensor(inputs.tabular[rows])[:, None]
        histories = _Histories(inputs, rows) if inputs.codes else None

        def logits(phi: Tensor) -> Tensor:
            parts = self.split(phi)
            features = [self._mlp(parts, tabular)] if tabular.shape[-1] else []
            if histories:
                features.append(histories.by_person(self._lstm(parts, histories.yearly_vectors(parts["code_vectors"]))))
            return (torch.cat(features, dim=-1) * parts["head"][..., None, :]).sum(-1) + parts["intercept"]

        return logits

    @torch.no_grad()
    def predict(self, draws: Tensor, inputs: Inputs) -> np.ndarray:
        """(people, draws) logits for (draws, parameters)."""
        parts = self.split(draws)
        logits = parts["intercept"].T.repeat(len(inputs), 1)
        if self.encoder.mlp is not None:
            tabular = torch.as_tensor(inputs.tabular)
            for number, draw in enumerate(draws):
                own = self.split(draw)
                logits[:, number] += self._mlp(own, tabular) @ own["head"][: self.hidden]
        if self.encoder.lstm is not None:
            for first in range(min(HISTORY_DRAWS, len(draws))):
                self.encoder.load_state_dict({name: parts[name][first] for name in self.encoder.state_dict()})
                features = torch.as_tensor(self.encoder.encode(inputs))[:, -self.hidden :]
                logits[:, first::HISTORY_DRAWS] += features @ parts["head"][first::HISTORY_DRAWS, -self.hidden :].T
        return logits.numpy(force=True)

    def _mlp(self, parts: dict[str, Tensor], x: Tensor) -> Tensor:
        for layer in range(0, 2 * self.layers, 2):
            x = (x @ parts[f"mlp.{layer}.weight"].mT + parts[f"mlp.{layer}.bias"][..., None, :]).relu()
        return x

    def _lstm(self, parts: dict[str, Tensor], sequence: Tensor) -> Tensor:
        """`nn.LSTM`'s equations, which it cannot run with a batch of weights. Years come first."""
        states = list(sequence.unbind())
        for layer in range(self.layers):
            weight = torch.cat([parts[f"lstm.weight_ih_l{layer}"], parts[f"lstm.weight_hh_l{layer}"]], dim=-1).mT
            bias = (parts[f"lstm.bias_ih_l{layer}"] + parts[f"lstm.bias_hh_l{layer}"])[..., None, :]
            state = cell = sequence.new_zeros(states[0].shape)
            for year, x in enumerate(states):
                admit, keep, new, emit = (torch.cat([x, state], dim=-1) @ weight + bias).chunk(4, dim=-1)
                cell = keep.sigmoid() * cell + admit.sigmoid() * new.contiguous().tanh()
                states[year] = state = emit.sigmoid() * cell.tanh()
        return states[-1]


class _Histories:
    """The sparse events of (tasks, people) rows. In each task, sequence 0 stands for everyone without events."""

    def __init__(self, inputs: Inputs, rows: np.ndarray) -> None:
        history = inputs.history[rows.ravel()]
        has_events = (np.diff(history.indptr) > 0).reshape(rows.shape)
        sequence = has_events.cumsum(axis=1) * has_events
        self.shape = (inputs.years, len(rows), int(sequence.max(initial=0)) + 1)
        self.sequence = torch.as_tensor(sequence)[:, None, :, None]
        events = history.tocoo()
        task = events.row // rows.shape[1]
        year, code = np.divmod(events.col.astype(np.int64), inputs.codes)
        self.vector = torch.as_tensor(task * inputs.codes + code)
        self.slot = torch.as_tensor(np.ravel_multi_index((year, task, sequence.ravel()[events.row]), self.shape))
        self.amount = torch.as_tensor(np.log2(1 + events.data))[:, None, None]

    def yearly_vectors(self, code_vectors: Tensor) -> Tensor:
        """From (tasks, draws, codes, hidden) to (years, tasks, draws, sequences, hidden)."""
        terms = code_vectors.transpose(1, 2).flatten(0, 1).index_select(0, self.vector) * self.amount
        summed = terms.new_zeros(math.prod(self.shape), *terms.shape[1:]).index_add(0, self.slot, terms)
        return summed.unflatten(0, self.shape).transpose(2, 3)

    def by_person(self, states: Tensor) -> Tensor:
        return states.take_along_dim(self.sequence, dim=2)
