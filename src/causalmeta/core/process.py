"""Settings of the interpreter that suit a short numerical process. No result depends on them."""

import atexit
import ctypes
import gc
import platform
import sys
from functools import cache

OBJECTS_BETWEEN_COLLECTIONS = 50_000
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4
MB = 2**20


def tune_process() -> None:
    """For a process of our own. Searching PyTorch's objects for cycles would nearly double its import and exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)
    # Large arrays too come from the heap, since a virtual machine can take seconds to fault in a fresh gigabyte.
    _tune_malloc({M_MMAP_MAX: 0, M_TRIM_THRESHOLD: 1024 * MB})


@cache
def keep_freed_memory() -> None:
    """glibc would hand an LSTM's workspace back to the system after every step, which costs a quarter of training."""
    _tune_malloc({M_MMAP_THRESHOLD: 32 * MB, M_TRIM_THRESHOLD: 1024 * MB})


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which comes with CUDA builds, and would print its uncollected objects as leaks
        gc.freeze()


def _tune_malloc(options: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for option, value in options.items():
            ctypes.CDLL(None).mallopt(option, value)
