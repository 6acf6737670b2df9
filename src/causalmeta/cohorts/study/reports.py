"""Shareable tables about an extraction."""

import logging
from collections.abc import Mapping

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import HIDDEN, cell, hide_parts

log = logging.getLogger(__name__)

COINCIDENT = 0.75
BANDS = {COINCIDENT: "75% or more", 0.5: "50-75%", 0.25: "25-50%", 0: "under 25%"}
"""Bands, because an exact share would give away the few cases outside the overlap."""
OVERLAP_NEEDS = 20


def flow_table(excluded: Mapping[str, int], remaining: int) -> pl.DataFrame:
    """It has no running totals, whose differences would reveal hidden steps."""
    counts = list(excluded.values())
    rows = [("in the records", cell(remaining + sum(counts), sum(counts), remaining))]
    rows += [(f"excluded: {reason}", cell(n)) for reason, n in zip(excluded, hide_parts(counts), strict=True)]
    return pl.DataFrame([*rows, ("in the cohort", cell(remaining))], ["step", "people"], orient="row")


def disease_flow_table(cohort: Cohort, flows: Mapping[str, Mapping[str, int]]) -> pl.DataFrame:
    """`flows` holds, for each task, the people who do not count by reason, but for those who cannot get it."""
    rows = []
    for place, task in enumerate(cohort.tasks):
        outcomes, flow = cohort.outcomes[:, place], flows[task.name]
        counted, controls, lost = (int(np.sum(m)) for m in (outcomes.counted, outcomes.labels == 0, outcomes.lost))
        died = int(outcomes.follow_up.died.sum()) if outcomes.follow_up else 0
        not_counted = {**flow, "cannot get it": len(cohort) - counted - sum(flow.values())}
        counts = list(not_counted.values())
        parts = [None] * len(counts) if cell(counted) == HIDDEN else hide_parts(counts)
        ends = hide_parts([died, lost, controls - died - lost])[:2]
        rows.append(
            {"task": task.name}
            | dict(zip(not_counted, map(cell, parts), strict=True))
            | {"counted": cell(counted, sum(counts))}
            | dict(zip(("of whom died of another cause", "of whom lost to follow-up"), map(cell, ends), strict=True))
        )
    return pl.DataFrame(rows)


def coincidence_table(cohort: Cohort) -> pl.DataFrame:
    """Each target's closest source, and every source that nearly coincides with it.

    The overlap is the larger of the shares of one disease's cases that are also cases of the other.
    """
    cases = {name: labels == 1 for name, labels in zip(cohort.task_names, cohort.labels.T, strict=True)}
    codes = {task.name: set(task.codes) for task in cohort.tasks}
    totals = {name: np.count_nonzero(mask) for name, mask in cases.items()}
    rows = []
    for target in cohort.targets:
        overlaps = {}
        for source in cohort.sources:
            fewer = min(totals[source], totals[target])
            overlaps[source] = np.count_nonzero(cases[source] & cases[target]) / fewer if fewer >= OVERLAP_NEEDS else -1
        closest = max(overlaps, key=overlaps.__getitem__, default=None)
        for source, overlap in overlaps.items():
            shared = bool(codes[source] & codes[target])
            flagged = shared or overlap >= COINCIDENT
            if flagged:
                log.warning("Source %s and target %s nearly coincide, which flatters transfer.", source, target)
            if flagged or source == closest:
                band = next((words for floor, words in BANDS.items() if overlap >= floor), "too few cases")
                rows.append((target, source, band, "yes" if shared else "no", "yes" if flagged else "no"))
    columns = ("target", "source", "cases in common", "codes in common", "nearly coincide")
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
