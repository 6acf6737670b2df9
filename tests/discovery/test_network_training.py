import json
from functools import partial

import numpy as np
import pytest
import torch
from stand_in_gpu import GPU, stand_in_gpu

from causalmeta.discovery import training
from causalmeta.discovery.effect.course import EffectCourse, effect_examples
from causalmeta.discovery.effect.network import EffectNetwork
from causalmeta.discovery.graph.course import ExactCheck, GraphCourse
from causalmeta.discovery.graph.exact import three_variable_datasets
from causalmeta.discovery.graph.examples import examples_of
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.graph.posterior import load_graph_network
from causalmeta.discovery.network_settings import GraphStage, NetworkSettings
from causalmeta.discovery.weights import SHIPPED
from causalmeta.io.files import checksum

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


@pytest.mark.parametrize("name", ["graph", "effect"])
def test_another_device_trains_the_same_network(name, course, tmp_path, monkeypatch):
    build = partial(GraphNetwork, 8, 1)
    if name == "effect":
        examples = effect_examples(load_graph_network(), 3, np.random.default_rng(0))
        course, build = EffectCourse([examples], examples), partial(EffectNetwork, 8, 1, 64)

    def last_figures(checkpoint, steps):
        stage = GraphStage(steps=steps, learning_rate=0.5)
        return training.train(training.seeded(build, 0), course, stage, SETTINGS, tmp_path / checkpoint, "").curve[-1]

    expected = last_figures("cpu", 3)
    monkeypatch.setattr(training, "choose_device", lambda name: GPU)
    with stand_in_gpu() as products:
        found = last_figures("gpu", 3)
    assert set(products) == {GPU}
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["graph", "effect"])
def test_shipped_weights_are_small_and_their_record_holds_the_default_settings(name):
    record, weights = json.loads((SHIPPED / f"{name}.json").read_text()), SHIPPED / f"{name}.safetensors"
    assert record["sha256"] == checksum(weights)
    assert getattr(NetworkSettings(), name).model_dump().items() <= record["settings"].items()
    assert weights.stat().st_size < 1e6
