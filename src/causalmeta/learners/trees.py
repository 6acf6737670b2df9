"""A learner's typed state as the named arrays of a store, and back.

A tree is an array, a number, None, or a dataclass or dict of trees. An array's name is its path, joined by dots. The
members of a tuple lie side by side, under their own names.
"""

from collections.abc import Mapping
from dataclasses import Field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from causalmeta.core.errors import DivergedError, listing
from causalmeta.learners.base import Weights


def flatten(tree: Any, path: str = "") -> Weights:
    if isinstance(tree, tuple):
        if not all(member is None or is_dataclass(member) or isinstance(member, Mapping) for member in tree):
            raise TypeError("The arrays of a tuple have no names to be stored under. Give a dataclass or a dict.")
        return {name: array for member in tree for name, array in flatten(member, path).items()}
    if is_dataclass(tree):
        tree = {_name(field): getattr(tree, field.name) for field in fields(tree)}
    if not isinstance(tree, Mapping):
        return {} if tree is None else {path: np.asarray(tree)}
    branches = (flatten(branch, f"{path}.{name}" if path else name) for name, branch in tree.items())
    return {name: array for branch in branches for name, array in branch.items()}


def unflatten(kind: Any, arrays: Weights) -> Any:
    """The tree of that type. A field with no arrays keeps its default."""
    if get_origin(kind) is tuple:
        return tuple(unflatten(member, arrays) for member in get_args(kind))
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return None if kind is NoneType else arrays
    hints, found = get_type_hints(kind), {}
    for field in fields(kind):
        name, hint = _name(field), hints[field.name]
        hint = get_args(hint)[0] if isinstance(hint, UnionType) else hint
        if name in arrays:
            found[field.name] = hint(arrays[name]) if hint in (bool, int, float) else arrays[name]
        elif branch := under(f"{name}.", arrays):
            found[field.name] = unflatten(hint, branch)
    return kind(**found)


def require_finite(tree: Any, learner: str) -> None:
    if wrong := [name for name, values in flatten(tree).items() if not np.isfinite(values).all()]:
        raise DivergedError(f"{learner} diverged: {listing(wrong, 2)} is no longer finite. Lower its learning rates.")


def under(prefix: str, arrays: Weights) -> Weights:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _name(field: Field[Any]) -> str:
    return field.metadata.get("stored_as", field.name)
