"""Paths as people type them."""

import os
from pathlib import Path
from typing import Any

PathLike = str | Path


def as_path(given: PathLike, *below: str) -> Path:
    """A leading ~ is the home folder, also where no shell has expanded it."""
    return Path(os.path.expanduser(given), *below)  # noqa: PTH111 - pathlib's fails on a name such as ~draft.csv


def expanded(value: Any) -> Any:
    """With `as_path` applied to every path in it."""
    if type(value) in (list, tuple):
        return type(value)(map(expanded, value))
    if isinstance(value, dict):
        return {key: expanded(item) for key, item in value.items()}
    return as_path(value) if isinstance(value, Path) else value
