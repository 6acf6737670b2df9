"""Where PyTorch computes. Importing this module does not import PyTorch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal, get_args

from causalmeta.core.errors import InputError

if TYPE_CHECKING:
    import torch

Device = Literal["auto", "cpu", "cuda"]

HELD_GPUS = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
GPU_BUILD = "Install a build of PyTorch that suits the driver (TORCH_BUILD in docs/cluster.md)"

_wanted: ContextVar[Device] = ContextVar("device", default="cpu")


def choose_device(device: Device) -> torch.device:
    """`auto` is the GPU where one works, and the CPU otherwise. `cuda`, or a job that holds a GPU, must get one."""
    import torch

    _require_known(device)
    if device == "cpu":
        return torch.device("cpu")
    problem = _gpu_problem()
    if problem and device == "cuda":
        raise InputError(f"The device is cuda, but {problem}. {GPU_BUILD}, or use the device cpu.")
    if problem and any(os.environ.get(name) for name in HELD_GPUS):
        raise InputError(f"This job holds a GPU, but {problem}. {GPU_BUILD}, or ask for no GPU.")
    return torch.device("cpu" if problem else "cuda")


def device_of_job(wanted: Device, gpus: int) -> Device:
    """A job that was given a GPU uses it or fails."""
    if gpus and wanted == "cpu":
        raise InputError("This job holds a GPU, but the device is cpu. Set gpu to 0 in the cluster's profile.")
    return "cuda" if gpus else wanted


@contextmanager
def running_on(device: Device) -> Iterator[None]:
    """Learners use `device` within this block, and the CPU outside. Only `cuda` imports PyTorch, to fail at once."""
    _require_known(device)
    if device == "cuda":
        choose_device(device)
    token = _wanted.set(device)
    try:
        yield
    finally:
        _wanted.reset(token)


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small gain little from more threads, and their sums would depend on how many there are."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def current_device() -> torch.device:
    """That of the innermost `running_on`."""
    return choose_device(_wanted.get())


def _require_known(device: Device) -> None:
    if device not in get_args(Device):
        raise InputError(f"The device must be auto, cpu or cuda, not {device!r}.")


def _gpu_problem() -> str | None:
    import torch

    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} finds no GPU here"
    try:
        # A GPU can be listed and yet be taken, or be too old for this build of PyTorch.
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        return f"the GPU cannot be used ({str(error).splitlines()[0]})"
    return None
