import numpy as np
import pytest
import torch
from scipy import sparse

from causalmeta.learners.base import Inputs
from causalmeta.learners.paper.flat_network import HISTORY_DRAWS, FlatNetwork
from causalmeta.learners.paper.network import Encoder
from causalmeta.learners.paper.network_settings import NetworkSettings

SETTINGS = NetworkSettings(hidden=5)
YEARS = 4


def people(features, codes):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.4, (12, YEARS * codes)) * (np.arange(12) % 3 > 0)[:, None]
    return Inputs(rng.normal(size=(12, features)).astype(np.float32), sparse.csr_array(counts, dtype=np.float32), YEARS)


def by_torch_layers(network, phi, inputs):
    """The logits from `nn.Linear` and `nn.LSTM` on dense histories, one person at a time."""
    parts = network.split(phi)
    encoder = Encoder.restore({name: part.numpy() for name, part in parts.items()}, inputs, 5, 2)
    logits = []
    for tabular, history in zip(torch.tensor(inputs.tabular), torch.tensor(inputs.history.toarray()), strict=True):
        features = [encoder.mlp(tabular)] if len(tabular) else []
        if inputs.codes:
            features.append(encoder.lstm(torch.log2(1 + history.view(YEARS, -1)) @ encoder.code_vectors)[0][-1])
        logits.append(torch.cat(features) @ parts["head"] + parts["intercept"][0])
    return torch.stack(logits).detach()


@pytest.mark.parametrize(("features", "codes"), [(3, 2), (3, 0), (0, 2)])
def test_each_task_and_draw_gets_the_logits_of_its_own_weights(features, codes):
    inputs = people(features, codes)
    network = FlatNetwork(inputs, SETTINGS, np.random.default_rng(0))
    noise = np.random.default_rng(1).normal(0, 0.3, (2, HISTORY_DRAWS, len(network.initial)))
    phi = network.initial + torch.tensor(noise, dtype=torch.float32)
    rows = np.array([[0, 1, 2, 3, 6], [11, 4, 4, 9, 8]])
    logits = network.on(inputs, rows)(phi)
    for task in range(2):
        expected = torch.stack([by_torch_layers(network, draw, inputs) for draw in phi[task]])
        torch.testing.assert_close(logits[task], expected[:, rows[task]])
        np.testing.assert_allclose(network.predict(phi[task], inputs), expected.T, atol=1e-5)
