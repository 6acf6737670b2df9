import json

import numpy as np
import pytest
import torch

from causalmeta.data.errors import InputError
from causalmeta.data.files import checksum
from causalmeta.discovery import training
from causalmeta.discovery.graph.course import ExactCheck, GraphCourse
from causalmeta.discovery.graph.exact import three_variable_datasets
from causalmeta.discovery.graph.examples import examples_of
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.network_settings import GraphStage, NetworkSettings
from causalmeta.discovery.weights import SHIPPED

SETTINGS = NetworkSettings(device="cpu", bfloat16=False)


class Stopped(Exception):
    pass


@pytest.fixture(scope="module")
def course():
    rng = np.random.default_rng(0)
    examples = examples_of(three_variable_datasets(30, rng))
    return GraphCourse([examples], examples, ExactCheck(3, rng))


def run(course, checkpoint, steps, stop_after=None, source=""):
    """The trained weights, and how many steps this call took."""
    network, calls = training.seeded(lambda: GraphNetwork(8, 1), 0), []

    def count(*_):
        if torch.is_grad_enabled():
            if len(calls) == stop_after:
                raise Stopped
            calls.append(1)

    network.register_forward_pre_hook(count)
    training.train(network, course, GraphStage(steps=steps, width=8, layers=1), SETTINGS, checkpoint, source)
    return torch.nn.utils.parameters_to_vector(network.parameters()), len(calls)


def test_a_stopped_and_lengthened_run_ends_where_an_unbroken_one_does(course, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY", 3)
    unbroken, _ = run(course, tmp_path / "whole", 10)
    with pytest.raises(Stopped):
        run(course, tmp_path / "broken", 8, stop_after=4)
    resumed, taken = run(course, tmp_path / "broken", 10)
    assert taken == 7
    assert torch.equal(resumed, unbroken)
    assert run(course, tmp_path / "broken", 10, source="other datasets")[1] == 10


def test_cuda_without_a_gpu_fails_at_once(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert training.choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no GPU"):
        training.choose_device("cuda")


@pytest.mark.parametrize("name", ["graph", "effect"])
def test_shipped_weights_are_small_and_their_record_holds_the_default_settings(name):
    record, weights = json.loads((SHIPPED / f"{name}.json").read_text()), SHIPPED / f"{name}.safetensors"
    assert record["sha256"] == checksum(weights)
    assert getattr(NetworkSettings(), name).model_dump().items() <= record["settings"].items()
    assert weights.stat().st_size < 1e6
