"""Several embedding methods at once. Each is a part, whose axes end in its name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import PART_MARK, Embeddings, split_axis
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import column_key, fold, position, repeated
from causalmeta.core.settings import BaseSettings, parse_settings
from causalmeta.embeddings.base import load_method

DEFAULT_METHOD = "names"


def method_names(methods: str | Sequence[str]) -> list[str]:
    """From a list, or from text such as "names,icp"."""
    names = [fold(name) for name in (methods.split(",") if isinstance(methods, str) else methods) if name.strip()]
    if not names or repeated(names):
        raise InputError(f"Embedding methods '{listing(names)}': name each once, as in names,icp.")
    return names


def settings_by_method(methods: str | Sequence[str], given: Mapping[str, Any]) -> dict[str, BaseSettings]:
    """A key such as `icp.alpha` goes to that method, and a plain one to every method that knows it."""
    kinds = {name: load_method(name).Settings for name in method_names(methods)}
    shared: dict[str, dict[str, Any]] = {name: {} for name in kinds}
    own: dict[str, dict[str, Any]] = {name: {} for name in kinds}
    for key, value in given.items():
        method, dot, setting = key.partition(".")
        if dot:
            own[list(kinds)[position(method, list(kinds), "embedding method")]][column_key(setting)] = value
        else:
            for name in [name for name, kind in kinds.items() if column_key(key) in kind.model_fields] or kinds:
                shared[name][column_key(key)] = value
    return {name: parse_settings(kind, shared[name] | own[name], f"Settings of {name}") for name, kind in kinds.items()}


def embed_all(cohort: Cohort, settings: Mapping[str, BaseSettings], seed: int, tasks: Sequence[str]) -> Embeddings:
    return combine({name: load_method(name).embed(cohort, own, seed, tasks) for name, own in settings.items()})


def combine(parts: Mapping[str, Embeddings]) -> Embeddings:
    """Side by side, for the first one's tasks. One alone stays as it is, and so does an axis that is marked already."""
    first = next(iter(parts.values()))
    if len(parts) == 1:
        return first
    parts = {name: part.select(first.tasks) for name, part in parts.items()}
    axes = [
        axis if split_axis(axis)[1] in (fold(name), DEFAULT_METHOD) else f"{axis}{PART_MARK}{name}"
        for name, part in parts.items()
        for axis in part.axes
    ]
    if twice := repeated(axes):
        raise InputError(f"Two of the embeddings have the axis {twice[0]}. Leave one of them out.")
    notes = [[note and f"{name}: {note}" for note in part.notes] for name, part in parts.items()]
    return replace(
        first,
        axes=tuple(axes),
        values=np.hstack([part.values for part in parts.values()]),
        se=np.hstack([part.se for part in parts.values()]),
        labels_used=np.hstack([part.labels_used for part in parts.values()]),
        notes=tuple(". ".join(filter(None, row)) for row in zip(*notes, strict=True)),
        simulated=any(part.simulated for part in parts.values()),
        meanings=tuple(meaning for part in parts.values() for meaning in part.meanings or ("",) * len(part.axes)),
    )
