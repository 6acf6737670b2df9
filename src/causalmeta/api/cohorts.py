"""`cohort` and `check`."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from causalmeta.cohorts.base import Built, load_source
from causalmeta.core.checks import wild_value_notes
from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike, as_path
from causalmeta.core.settings import parse_settings
from causalmeta.io.audit import checked_cohort
from causalmeta.io.cohort_files import files_like, read_cohort

log = logging.getLogger(__name__)

CohortLike = Cohort | PathLike


def as_cohort(source: CohortLike) -> Cohort:
    return source if isinstance(source, Cohort) else read_cohort(_folder(source))


def _folder(source: object) -> Path:
    if not isinstance(source, PathLike):
        raise InputError("Expected a cohort or its folder. Make one from frames with cohort_from_tables.")
    return as_path(source)


def build(kind: str, *, seed: int = 0, **settings: Any) -> Built:
    """As `cohort`, together with the source's reports and a simulator's truth."""
    source = load_source(kind)
    return source.build(parse_settings(source.Settings, settings, f"Settings of the {kind} cohort"), seed)


def cohort(kind: str, *, seed: int = 0, **settings: Any) -> Cohort:
    """Build a cohort, as in `cohort("nhanes", folder="resources/nhanes")`."""
    return build(kind, seed=seed, **settings).cohort


def check(source: CohortLike, **settings: Any) -> pl.DataFrame:
    """Raises an `InputError` that lists every problem, if there is any.

    Of a cohort, returns each task's people and cases. Of a UK Biobank export, returns what each file is read as;
    `settings` are then those of `cohort("ukbb")`.
    """
    if is_export(source):
        from causalmeta.cohorts.ukb.extraction import preflight
        from causalmeta.cohorts.ukbb import Settings

        return preflight(parse_settings(Settings, settings | {"folder": source}, "Settings of the ukbb cohort"))
    if settings:
        raise InputError(f"{', '.join(settings)}: settings apply to a UK Biobank export, and this is a cohort.")
    checked = checked_cohort(source)
    for note in wild_value_notes(checked):
        log.warning(note)
    return task_counts(checked)


def is_export(source: CohortLike) -> bool:
    if isinstance(source, Cohort) or not (folder := _folder(source)).is_dir():
        return False
    if files_like(folder, "tabular_data") or files_like(folder, "col_metadata"):
        return False
    from causalmeta.cohorts.ukb.folder import holds_export

    return holds_export(folder)


def task_counts(cohort: Cohort) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "task": cohort.task_names,
            "role": [task.role for task in cohort.tasks],
            "labelled": (~np.isnan(cohort.labels)).sum(axis=0),
            "cases": (cohort.labels == 1).sum(axis=0),
        }
    )
