import pytest
import torch

from causalmeta.core.device import choose_device
from causalmeta.core.errors import InputError


def busy(*args, **kwargs):
    raise RuntimeError("CUDA error: all CUDA-capable devices are busy\nmore detail")


@pytest.mark.parametrize(("listed", "message"), [(False, "finds no GPU"), (True, r"are busy\)")])
def test_without_a_working_gpu_auto_takes_the_cpu_and_cuda_fails(monkeypatch, listed, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: listed)
    monkeypatch.setattr(torch, "ones", busy)
    assert choose_device("auto").type == choose_device("cpu").type == "cpu"
    with pytest.raises(InputError, match=message):
        choose_device("cuda")


def test_a_working_gpu_is_taken_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *args, **kwargs: torch.zeros(1))
    assert [choose_device(name).type for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="auto, cpu or cuda"):
        choose_device("gpu")
