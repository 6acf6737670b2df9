"""Every problem of a cohort at once, from its files to its labels."""

from causalmeta.core.checks import one_class_problems, source_problems
from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import Problems
from causalmeta.core.leakage import leakage_problems
from causalmeta.core.paths import PathLike
from causalmeta.io.cohort_files import salvage_cohort


def checked_cohort(source: Cohort | PathLike) -> Cohort:
    """The cohort, if it is fit to learn from. Otherwise the error lists every problem that can be judged."""
    problems = Problems()
    cohort = source if isinstance(source, Cohort) else salvage_cohort(source, problems)
    # In a cohort that was read only in part, sources and predictors may merely seem to be absent.
    problems.add(*(one_class_problems(cohort) if problems.found else source_problems(cohort)))
    problems.add(*leakage_problems(cohort, cohort.task_names))
    problems.raise_any()
    return cohort
