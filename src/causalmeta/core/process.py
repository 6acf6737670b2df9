"""Settings of the interpreter that suit a short numerical process. No result depends on them."""

import atexit
import ctypes
import gc
import platform
from functools import cache

OBJECTS_BETWEEN_COLLECTIONS = 50_000
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """For a process of our own. Searching PyTorch's objects for cycles would nearly double its import and exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    keep_freed_memory()


@cache
def keep_freed_memory() -> None:
    """glibc would hand a step's workspace back to the system each time, which costs a quarter of training an LSTM."""
    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in ((M_TRIM_THRESHOLD, 256), (M_MMAP_THRESHOLD, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes * 2**20)
