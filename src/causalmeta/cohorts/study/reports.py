"""Shareable tables about an extraction."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from causalmeta.data.cohort import Cohort
from causalmeta.data.disclosure import HIDDEN, cell, hide_parts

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


def disease_flow_table(cohort: Cohort, flows: Sequence[tuple[Mapping[str, int], int]]) -> pl.DataFrame:
    """`flows` holds, for each task, the people who do not count by reason, and the controls who died."""
    rows = []
    for task, labels, (not_counted, died) in zip(cohort.tasks, cohort.labels.T, flows, strict=True):
        counts = list(not_counted.values())
        counted, controls = len(cohort) - sum(counts), int((labels == 0).sum())
        parts = [None] * len(counts) if cell(counted) == HIDDEN else hide_parts(counts)
        rows.append(
            {"task": task.name}
            | dict(zip(not_counted, map(cell, parts), strict=True))
            | {"counted": cell(counted, sum(counts)), "of whom died of another cause": cell(died, controls - died)}
        )
    return pl.DataFrame(rows)


def coincidence_table(cohort: Cohort) -> pl.DataFrame:
    """Each target's closest source, and every source that nearly coincides with it.

    The overlap is the larger of the shares of one disease's cases that are also cases of the other.
    """
    cases = {name: cohort.labels_of(name) == 1 for name in cohort.task_names}
    totals = {name: np.count_nonzero(mask) for name, mask in cases.items()}
    rows = []
    for target in cohort.targets:
        overlaps = {}
        for source in cohort.sources:
            fewer = min(totals[source], totals[target])
            overlaps[source] = np.count_nonzero(cases[source] & cases[target]) / fewer if fewer >= OVERLAP_NEEDS else -1
        closest = max(overlaps, key=overlaps.__getitem__, default=None)
        for source, overlap in overlaps.items():
            shared = bool(set(cohort.task(source).codes) & set(cohort.task(target).codes))
            flagged = shared or overlap >= COINCIDENT
            if flagged:
                log.warning("Source %s and target %s nearly coincide, which flatters transfer.", source, target)
            if flagged or source == closest:
                band = next((words for floor, words in BANDS.items() if overlap >= floor), "too few cases")
                rows.append((target, source, band, "yes" if shared else "no", "yes" if flagged else "no"))
    columns = ("target", "source", "cases in common", "codes in common", "nearly coincide")
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
