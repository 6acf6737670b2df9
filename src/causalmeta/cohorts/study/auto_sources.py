"""Keeps codes that are a target by another name from becoming automatic sources."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from causalmeta.cohorts.study.reports import COINCIDENT
from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import MIN_CELL
from causalmeta.core.errors import listing
from causalmeta.core.leakage import twin_sources

log = logging.getLogger(__name__)


def distinct_from(
    codes: Sequence[str], cases_of: Callable[[str], np.ndarray], target_cases: Mapping[str, np.ndarray], min_cases: int
) -> dict[str, int]:
    """The number of cases of each code that has enough, and does not nearly coincide with a target."""
    targets = {name: np.flatnonzero(cases) for name, cases in target_cases.items()}
    counts, coincident = {}, {}
    for code in codes:
        cases = cases_of(code)
        if (count := int(cases.sum())) >= min_cases:
            for name, rows in targets.items():
                if np.count_nonzero(cases[rows]) >= max(MIN_CELL, COINCIDENT * min(count, len(rows))):
                    coincident[code] = name
                    break
            else:
                counts[code] = count
    _report(coincident)
    return counts


def without_twins(cohort: Cohort, named: Collection[str]) -> Cohort:
    """A target with a handful of cases can still show an automatic source to be its copy, which `adapt` refuses."""
    twins = {
        source: target
        for target in cohort.targets
        for source in twin_sources(cohort, cohort.task(target))
        if source not in named
    }
    _report(twins)
    return (
        cohort.with_roles([name for name in cohort.sources if name not in twins], cohort.targets) if twins else cohort
    )


def _report(coincident: Mapping[str, str]) -> None:
    if coincident:
        pairs = [f"{code} (with {target})" for code, target in coincident.items()]
        log.warning("These codes nearly coincide with a target, and are no sources: %s.", listing(pairs))
