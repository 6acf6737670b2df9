"""What surrounds every learner's arithmetic."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from causalmeta.core.errors import DivergedError, listing
from causalmeta.learners.trees import flatten


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # the controller sees only the libraries that are loaded

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """So that one seed gives one result, however many cores there are."""
    return _thread_pools().limit(limits=1)


def require_finite(tree: Any, learner: str) -> None:
    if wrong := [name for name, values in flatten(tree).items() if not np.isfinite(values).all()]:
        raise DivergedError(f"{learner} diverged: {listing(wrong, 2)} is no longer finite. Lower its learning rates.")
