"""A second device that computes on the CPU, but is as strict as CUDA about where tensors are.

It refuses to mix its tensors with the CPU's, to hand them to NumPy unasked, and to draw random numbers, which on a GPU
would be other numbers. It shows nothing about CUDA's own kernels.
"""

from collections import Counter
from contextlib import contextmanager

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from causalmeta.core import device

aten = torch.ops.aten
CPU, GPU = torch.device("cpu"), torch.device("cpu", 1)
ACROSS_DEVICES = (aten.copy_.default, aten._to_copy.default)
INDEXING = (aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default)
"""CUDA takes their indices from the CPU too."""


class DeviceError(AssertionError):
    """Not CUDA's RuntimeError, which the code under test might catch."""


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        wrapper = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=GPU
        )
        wrapper.held = held
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})

    def numpy(self, *, force=False):
        if not force:
            raise DeviceError("A tensor on the GPU was given to NumPy.")
        return self.detach().to(CPU).numpy()

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        return torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy


def _run(func, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_gpu = any(isinstance(tensor, OnGpu) for tensor in tensors)
    if on_gpu and func not in ACROSS_DEVICES:
        checked = [args[0], *args[2:3]] if func in INDEXING else tensors
        strays = [tensor for tensor in checked if not isinstance(tensor, OnGpu)]
        # CUDA takes a single number from the CPU, but never writes to one.
        if any(stray.dim() or (func._schema.is_mutable and stray is args[0]) for stray in strays):
            raise DeviceError(f"{func} met tensors on two devices.")
    plain, named = tree_map_only(OnGpu, lambda tensor: tensor.held, (args, kwargs))
    if kwargs.get("device") is not None:
        on_gpu, named["device"] = kwargs["device"] == GPU, CPU
    if on_gpu and torch.Tag.nondeterministic_seeded in func.tags:
        raise DeviceError(f"{func} drew random numbers on the GPU.")
    result = func(*plain, **named)
    if func is aten.copy_.default:
        return args[0]
    if not on_gpu:
        return result
    return return_and_correct_aliasing(func, args, kwargs, tree_map_only(torch.Tensor, OnGpu, result))


class _Watcher(TorchDispatchMode):
    """Sees the operations that make a tensor from nothing, and counts the products of matrices on each device."""

    def __init__(self):
        super().__init__()
        self.products = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func in (aten.mm.default, aten.bmm.default, aten.addmm.default, aten.mv.default):
            self.products[args[0].device] += 1
        return _run(func, args, kwargs or {})


def _from_data(make):
    """`torch.tensor` and `torch.as_tensor` pass the dispatcher by."""

    def made(data, dtype=None, device=None, **options):
        if isinstance(data, torch.Tensor) or (device or torch.empty(0).device) != GPU:
            return make(data, dtype=dtype, device=device, **options)
        return make(data, dtype=dtype, device=CPU).to(GPU).requires_grad_(options.get("requires_grad", False))

    return made


@contextmanager
def stand_in_gpu():
    """Within it, the devices auto and cuda are the stand-in. Yields the count of matrix products by device."""
    with pytest.MonkeyPatch.context() as patch, _Watcher() as watcher:
        patch.setattr(device, "choose_device", lambda name: CPU if name == "cpu" else GPU)
        # Its LSTM is for the CPU alone.
        patch.setattr(torch.backends.mkldnn, "enabled", False)
        # Or `Module.to` would put the stand-in's data into the CPU's parameters.
        patch.setattr(torch.__future__, "_overwrite_module_params_on_conversion", True)
        for name in ("tensor", "as_tensor"):
            patch.setattr(torch, name, _from_data(getattr(torch, name)))
        yield watcher.products
