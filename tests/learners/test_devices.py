"""Learners run on the device that is asked for, give the CPU's risks there, and store nothing about it."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from stand_in_gpu import CPU, GPU, DeviceError, stand_in_gpu
from worlds import clinic

import causalmeta as cm
from causalmeta.core.device import running_on
from causalmeta.core.plugins import plugin_names
from causalmeta.io.cohort_files import write_cohort
from causalmeta.io.embedding_files import embeddings_frame
from causalmeta.learners.base import load_learner
from causalmeta.learners.torch_context import computing

COHORT, Z = clinic(200)
QUICK = {"outer_steps": 2, "steps": 2, "adaptation_steps": 2, "hidden": 4, "history_years": 3}
WITHOUT_TORCH = ("age_sex", "boosting", "causal_laplace", "conditions", "hierarchical", "logistic")
CASES = [(name, {}) for name in plugin_names("learners")] + [("causal_vi", {"task_parameters": "network"})]


def adapted(learner, settings, device):
    fields = load_learner(learner).Settings.model_fields
    settings = settings | {name: value for name, value in QUICK.items() if name in fields}
    model = cm.fit(COHORT, embeddings_frame(Z), learner=learner, device=device, **settings)
    return model.adapt(COHORT, "T", device=device)


@pytest.mark.parametrize(("learner", "settings"), CASES)
def test_another_device_does_all_the_networks_work_and_gives_the_same_risks(learner, settings, tmp_path):
    expected = adapted(learner, settings, "cpu").predict(COHORT, device="cpu")["risk"]
    with stand_in_gpu() as products:
        predictor = adapted(learner, settings, "cuda")
        risk = predictor.predict(COHORT, device="cuda")["risk"]
    assert set(products) == (set() if learner in WITHOUT_TORCH else {GPU})
    np.testing.assert_allclose(risk, expected, atol=1e-4)
    predictor.save(tmp_path / "predictor")
    np.testing.assert_allclose(cm.predict(tmp_path / "predictor", COHORT, device="cpu")["risk"], expected, atol=1e-4)


def test_the_default_is_the_gpu_and_the_cpu_can_be_asked_for():
    predictor = adapted("dkt", {}, "cpu")
    for options, used in (({}, GPU), ({"device": "cpu"}, CPU)):
        with stand_in_gpu() as products:
            predictor.predict(COHORT, **options)
        assert set(products) == {used}


@pytest.mark.parametrize(
    "mistake",
    [lambda x: x + torch.from_numpy(np.ones(3)), lambda x: x.numpy(), np.asarray, torch.rand_like],
    ids=["left on the CPU", "not fetched", "given to NumPy", "drawn on the GPU"],
)
def test_the_stand_in_notices_a_mistake(mistake):
    with stand_in_gpu(), running_on("cuda"), computing(), pytest.raises(DeviceError):
        mistake(torch.ones(3))


def test_cuda_without_a_gpu_fails_before_any_cohort_is_read(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.chdir(tmp_path)
    model = cm.fit(COHORT, learner="logistic")
    model.save("model")
    model.adapt(COHORT, "T").save("predictor")
    for command in (["fit", "absent"], ["adapt", "model", "absent", "--task", "T"], ["predict", "predictor", "absent"]):
        assert "finds no GPU" in cli(*command, "--device", "cuda", "-o", "out", status=2).stderr


def test_a_learner_without_a_network_never_loads_torch(tmp_path):
    write_cohort(COHORT, tmp_path / "cohort")
    code = """
import sys, causalmeta as cm
cm.fit("cohort").adapt("cohort", "T").predict("cohort")
sys.exit("torch" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
