"""The threads of NumPy and SciPy. PyTorch's own are limited by `device.one_thread`."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[Any]:
    """So that one seed gives one result, however many cores there are."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # the controller sees only the libraries that are loaded

    return ThreadpoolController()
