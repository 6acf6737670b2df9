"""Progress of long work, on standard error."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress[T](items: Iterable[T], what: str) -> Iterable[T]:
    """Silent for the first seconds, and sparing when it writes to a log."""
    if sys.stderr.isatty():
        return tqdm(items, desc=what, delay=2, leave=False)
    return tqdm(items, desc=what, delay=10, mininterval=10)
