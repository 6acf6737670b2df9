"""From dated records to a cohort: who is in it, and who counts as what for each disease."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.diseases import Disease
from causalmeta.cohorts.study.history import yearly_history
from causalmeta.cohorts.study.records import NEVER, UNDATED, Events, People, Records, day_of
from causalmeta.cohorts.study.reports import coincidence_table, disease_flow_table, flow_table
from causalmeta.data.cohort import Cohort, Task
from causalmeta.data.disclosure import in_words
from causalmeta.data.errors import InputError

REPORTS = ("flow", "flow_by_disease", "near_coincident")
NOT_COVERED = "records end before the horizon"


@dataclass(frozen=True)
class Outcome:
    labels: np.ndarray
    not_counted: Mapping[str, np.ndarray]
    """Disjoint masks of the people whose label is blank."""
    died: np.ndarray
    """Controls who died of something else within the horizon."""


def build_cohort(records: Records, design: Design, reports: Mapping[str, pl.DataFrame] | None = None) -> Built:
    people = records.people
    kept, excluded = eligible(people, design)
    diseases = [disease for disease, _ in design.diseases]
    onsets = first_diagnoses(records.events, diseases, len(people))
    outcomes = [outcome(onset[kept], people.death[kept], people.lost[kept], design) for onset in onsets]
    listed = sorted({code for disease in diseases for code in disease.codes})
    cohort = Cohort(
        ids=people.ids[kept],
        predictors={name: values[kept] for name, values in people.covariates.items()},
        tasks=tuple(
            Task(d.name, role, d.describe(), d.family(), tuple(code for code in listed if code.startswith(d.codes)))
            for d, role in design.diseases
        ),
        labels=np.column_stack([each.labels for each in outcomes]),
        history=yearly_history(records.events, np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32), design),
        environment=None if people.environment is None else people.environment[kept],
        title=f"{records.title}, risk over {design.horizon_years:g} years from {design.index_date}",
        simulated=records.simulated,
    )
    flows = [({reason: int(mask.sum()) for reason, mask in o.not_counted.items()}, int(o.died.sum())) for o in outcomes]
    tables = {
        "flow": flow_table(excluded, len(cohort)),
        "flow_by_disease": disease_flow_table(cohort, flows),
        "near_coincident": coincidence_table(cohort),
    }
    return Built(cohort, {**tables, **(reports or {})})


def eligible(people: People, design: Design) -> tuple[np.ndarray, dict[str, int]]:
    """The people of the cohort, and how many others each reason was the first to exclude."""
    index = day_of(design.index_date)
    reasons = {
        **people.exclusions,
        "died before the index date": people.death < index,
        "lost to follow-up before the index date": people.lost < index,
        # Keeping the cases among them, whose outcome is known, would inflate every risk.
        NOT_COVERED: people.covered_until < day_of(design.end_date) - 1,
    }
    kept, excluded = np.ones(len(people), bool), {}
    for reason, mask in reasons.items():
        excluded[reason] = int((kept & mask).sum())
        kept &= ~mask
    if not kept.any():
        counts = "; ".join(f"{reason}: {in_words(count)}" for reason, count in excluded.items() if count)
        remedy = "Check index_date"
        if excluded[NOT_COVERED]:
            end = np.datetime64(int(people.covered_until.max()), "D")
            remedy = (
                f"The records count as complete until {end} at the latest; shorten horizon_years, or set the coverage"
            )
        raise InputError(
            f"Nobody is left to follow from {design.index_date} to {design.end_date} ({counts}). {remedy}."
        )
    return kept, excluded


def first_diagnoses(events: Sequence[Events], diseases: Sequence[Disease], people: int) -> np.ndarray:
    """(diseases, people): the day of the first record, `NEVER`, or `UNDATED` if one without a date could be first."""
    onsets = np.full((len(diseases), people), NEVER, np.int32)
    covers: dict[tuple[str, ...], np.ndarray] = {}
    for part in (part for part in events if len(part)):
        if part.codes not in covers:
            covers[part.codes] = np.array([[d.covers(c) for c in part.codes] for d in diseases])
        relevant = part.take(covers[part.codes].max(axis=0)[part.code])
        for onset, covered in zip(onsets, covers[part.codes], strict=True):
            own = relevant.take(covered[relevant.code])
            np.minimum.at(onset, own.person, own.day)
    return onsets


def outcome(onset: np.ndarray, death: np.ndarray, lost: np.ndarray, design: Design) -> Outcome:
    """1 for a first diagnosis within the horizon; 0 for none, also when death came first; blank when unknown."""
    index, last_day = day_of(design.index_date), day_of(design.end_date) - 1
    undated = onset == UNDATED
    free = onset >= index
    left = (lost < last_day) & (lost < death)
    case = free & (onset <= np.where(left, lost, last_day))
    unknown = free & ~case & left
    control = free & ~case & ~left
    labels = np.select([case, control], [1, 0], np.nan).astype(np.float32)
    not_counted = {"prevalent": ~free & ~undated, "undated diagnosis": undated, "lost to follow-up": unknown}
    return Outcome(labels, not_counted, control & (death <= last_day))
