"""`cohort` and `check`."""

from typing import Any

import numpy as np
import polars as pl

from causalmeta.cohorts.base import load_source
from causalmeta.data.checks import leakage_problems, source_problems
from causalmeta.data.cohort import Cohort
from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.errors import InputError
from causalmeta.data.files import PathLike
from causalmeta.data.settings import parse_settings

CohortLike = Cohort | PathLike


def as_cohort(source: CohortLike) -> Cohort:
    if isinstance(source, Cohort):
        return source
    if not isinstance(source, PathLike):
        raise InputError("Expected a cohort or its folder. Make one from frames with cohort_from_tables.")
    return read_cohort(source)


def cohort(kind: str, *, seed: int = 0, **settings: Any) -> Cohort:
    """Build a cohort, as in `cohort("nhanes", folder="resources/nhanes")`."""
    source = load_source(kind)
    return source.build(parse_settings(source.Settings, settings, f"Settings of the {kind} cohort"), seed).cohort


def check(cohort: CohortLike) -> pl.DataFrame:
    """Each task's people and cases. Raises an `InputError` that lists every problem, if there is any."""
    cohort = as_cohort(cohort)
    if problems := source_problems(cohort) + leakage_problems(cohort, cohort.task_names):
        raise InputError(*problems)
    return pl.DataFrame(
        {
            "task": cohort.task_names,
            "role": [task.role for task in cohort.tasks],
            "labelled": (~np.isnan(cohort.labels)).sum(axis=0),
            "cases": (cohort.labels == 1).sum(axis=0),
        }
    )
