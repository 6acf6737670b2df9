"""Makes a source task of every code with enough new cases."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.reports import COINCIDENT
from causalmeta.data.disclosure import MIN_CELL
from causalmeta.data.errors import listing

log = logging.getLogger(__name__)


def choose_sources(
    candidates: Sequence[str],
    cases_of: Callable[[str], np.ndarray],
    target_cases: Mapping[str, np.ndarray],
    taken: Collection[str],
    design: Design,
) -> list[str]:
    """The commonest codes that are not `taken` by a named disease, and whose cases are not mostly a target's."""
    targets = {name: np.flatnonzero(cases) for name, cases in target_cases.items()}
    counts, coincident = {}, []
    for code in (code for code in candidates if code not in taken):
        cases = cases_of(code)
        if (count := int(cases.sum())) >= design.min_cases:
            common = {name: np.count_nonzero(cases[rows]) for name, rows in targets.items()}
            like = [
                name for name, n in common.items() if n >= max(MIN_CELL, COINCIDENT * min(count, len(targets[name])))
            ]
            if like:
                coincident.append(f"{code} (with {like[0]})")
            else:
                counts[code] = count
    if coincident:
        log.warning("These codes nearly coincide with a target, and are no sources: %s.", listing(coincident))
    if not counts:
        log.warning("No other code has %d new cases, so there is no automatic source; see min_cases.", design.min_cases)
    room = max(design.max_sources - sum(role == "source" for _, role in design.diseases), 0)
    return sorted(sorted(counts, key=lambda code: -counts[code])[:room])
