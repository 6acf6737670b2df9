"""How the learners run PyTorch: on one thread, on the current device, with random numbers from the CPU.

Within `computing`, every new tensor is made on the device. So arrays come in through `torch.as_tensor` and leave
through `.numpy(force=True)`, and nothing else needs to know where it runs.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from causalmeta.core.device import current_device, one_thread
from causalmeta.core.process import keep_freed_memory

CPU = torch.device("cpu")


@contextmanager
def computing() -> Iterator[None]:
    """Surrounds, or decorates, all of a learner's work with tensors."""
    keep_freed_memory()
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        if (device := current_device()) != CPU:
            stack.enter_context(device)
            stack.enter_context(_NormalsFromCpu())
            # By default cuDNN's LSTM multiplies in TF32, which keeps three digits of the CPU's seven.
            stack.enter_context(torch.backends.cudnn.flags(enabled=False))
        yield


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """For libraries that draw from PyTorch's global generator, which is restored afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


class _NormalsFromCpu(TorchFunctionMode):
    """posteriors draws its noise where the parameters are, and a GPU's generator gives other numbers for a seed."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.randn and "device" in kwargs:
            return func(*args, **kwargs | {"device": CPU}).to(kwargs["device"])
        return func(*args, **kwargs)
