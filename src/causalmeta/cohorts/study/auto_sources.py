"""Makes a source task of every code with enough new cases."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.reports import COINCIDENT
from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import MIN_CELL
from causalmeta.core.errors import listing
from causalmeta.core.leakage import twin_sources

log = logging.getLogger(__name__)


def choose_sources(
    candidates: Sequence[str],
    cases_of: Callable[[str], np.ndarray],
    target_cases: Mapping[str, np.ndarray],
    taken: Collection[str],
    design: Design,
) -> list[str]:
    """The commonest codes that are not `taken` by a named disease, and whose cases are not mostly a target's."""
    counts = distinct_from([code for code in candidates if code not in taken], cases_of, target_cases, design.min_cases)
    if not counts:
        log.warning("No other code has %d new cases, so there is no automatic source; see min_cases.", design.min_cases)
    room = max(design.max_sources - sum(role == "source" for _, role in design.diseases), 0)
    return sorted(sorted(counts, key=lambda code: -counts[code])[:room])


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
