"""What an embedding method provides, and what the methods share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import enough, stand_apart
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.core.plugins import load_plugin
from causalmeta.core.settings import BaseSettings

TWIN = "too like another task's cases to share"


class Method(Protocol):
    """A module of this package. It may also define, as `mr` does:

    - `input_files`, if it reads any;
    - `evidence` and `from_evidence`, if its entries come from a table worth showing;
    - `prepare`, if that table is costly and needs no cohort, so that all seeds and folds can share it.
    """

    Settings: type[BaseSettings]
    USES_LABELS: bool
    """Whether a task's row comes from its own labels. If not, a new target's row costs nothing."""

    def embed(self, cohort: Cohort, settings: Any, seed: int, tasks: Sequence[str]) -> Embeddings:
        """A row for each of `tasks`, from all its labelled people. The axes do not depend on `tasks`."""


def load_method(name: str) -> Method:
    return load_plugin("embeddings", name, "embedding method")


def input_files(method: Any, settings: BaseSettings, diseases: Sequence[str]) -> list[Path]:
    return method.input_files(settings, diseases) if hasattr(method, "input_files") else []


def estimate(
    method: Any,
    cohort: Cohort,
    settings: BaseSettings,
    seed: int,
    tasks: Sequence[str],
    prepared: pl.DataFrame | None = None,
) -> tuple[Embeddings, pl.DataFrame | None]:
    """The embeddings and their evidence, if the method has any. `prepared` is the evidence from its `prepare`."""
    if not hasattr(method, "evidence"):
        return method.embed(cohort, settings, seed, tasks), None
    evidence = method.evidence(cohort, settings, seed, tasks) if prepared is None else prepared
    return method.from_evidence(cohort, settings, tasks, evidence), evidence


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


def of_tasks(
    cohort: Cohort, tasks: Sequence[str], axes: Sequence[str], values: np.ndarray, **details: Any
) -> Embeddings:
    """Embeddings with the tasks' names, roles and descriptions as the cohort has them."""
    described = [cohort.task(name) for name in tasks]
    details |= {"roles": tuple(t.role for t in described), "descriptions": tuple(t.description for t in described)}
    return Embeddings.of([task.name for task in described], axes, values, simulated=cohort.simulated, **details)


def assemble(
    cohort: Cohort,
    tasks: Sequence[str],
    axes: Sequence[str],
    values: np.ndarray,
    se: np.ndarray,
    notes: Sequence[str] = (),
    from_labels: bool = True,
) -> Embeddings:
    """Estimates as embeddings of the cohort's tasks, with each disease's own axis left blank."""
    own = np.array([[fold(task) == fold(axis) for axis in axes] for task in tasks]).reshape(values.shape)
    twins = _twins(cohort) if from_labels else set()
    hidden = np.array([cohort.task(name).name in twins for name in tasks], bool)
    notes = notes or [_too_few(cohort, name) for name in tasks]
    notes = tuple(TWIN if twin else note for twin, note in zip(hidden, notes, strict=True))
    values = np.where(own | hidden[:, None] | ~np.isfinite(values), np.nan, values)
    used = np.array([np.count_nonzero(~np.isnan(cohort.labels_of(name))) * from_labels for name in tasks], int)
    return of_tasks(cohort, tasks, axes, values, se=np.where(np.isnan(values), 0.0, se), labels_used=used, notes=notes)


def _twins(cohort: Cohort) -> set[str]:
    """Tasks whose cases are another's but for a few, whom subtracting the two rows would describe. Sources go first."""
    names = [*sorted(cohort.sources), *sorted(cohort.targets)]
    cases = (cohort.labels == 1)[:, [cohort.task_names.index(name) for name in names]]
    shown = np.flatnonzero(enough(cases.sum(axis=0)))
    return {names[column] for column in shown[~stand_apart(cases[:, shown])]}


def _too_few(cohort: Cohort, task: str) -> str:
    outcomes = cohort.outcomes_of(task)
    cases, controls = (np.count_nonzero((outcomes.labels == label) & ~outcomes.lost) for label in (1, 0))
    return "" if enough(cases, controls) else "too few cases or controls to share"
