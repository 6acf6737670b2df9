"""What an embedding method provides, and what the methods share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from causalmeta.data.cohort import Cohort
from causalmeta.data.embeddings import Embeddings
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold
from causalmeta.data.settings import BaseSettings, load_plugin


class Method(Protocol):
    """A module of this package."""

    Settings: type[BaseSettings]

    def embed(self, cohort: Cohort, settings: Any, seed: int, tasks: Sequence[str]) -> Embeddings:
        """A row for each of `tasks`, from all its labelled people. The axes do not depend on `tasks`."""


def load_method(name: str) -> Method:
    return load_plugin("embeddings", name, "embedding method")


class EndpointSettings(BaseSettings):
    """For methods with one axis per disease."""

    endpoints: tuple[str, ...] = ()
    """Tasks or event codes that get an axis beside the source diseases."""


def axes_of(cohort: Cohort, settings: EndpointSettings) -> list[str]:
    names = {fold(name): name for name in reversed([*cohort.task_names, *settings.endpoints])}
    return list(dict.fromkeys(names[fold(name)] for name in (*cohort.sources, *settings.endpoints)))


def require_events(cohort: Cohort, axes: Sequence[str], method: str) -> None:
    if not cohort.event_counts(axes).nnz:
        raise InputError(
            f"{method} needs earlier events of the source diseases ({listing(axes, 3)}), and the history has none. "
            "Use the method correlation, which needs no history."
        )


def assemble(
    cohort: Cohort, tasks: Sequence[str], axes: Sequence[str], values: np.ndarray, se: np.ndarray
) -> Embeddings:
    """Estimates as embeddings of the cohort's tasks, with each disease's own axis left blank."""
    described = [cohort.task(name) for name in tasks]
    own = np.array([[fold(task) == fold(axis) for axis in axes] for task in tasks]).reshape(values.shape)
    values = np.where(own | ~np.isfinite(values), np.nan, values)
    return replace(
        Embeddings.of([task.name for task in described], axes, values),
        se=np.where(np.isnan(values), 0.0, se),
        labels_used=np.array([np.count_nonzero(~np.isnan(cohort.labels_of(name))) for name in tasks], int),
        roles=tuple(task.role for task in described),
        descriptions=tuple(task.description for task in described),
        simulated=cohort.simulated,
    )
