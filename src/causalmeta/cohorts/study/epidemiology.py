"""From dated records to a cohort: who is in it, and who counts as what for each disease."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.study.auto_sources import distinct_from, without_twins
from causalmeta.cohorts.study.code_lists import RANGE
from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.diseases import Disease, family_of
from causalmeta.cohorts.study.follow_up import Window
from causalmeta.cohorts.study.history import yearly_history
from causalmeta.cohorts.study.onsets import Diagnoses
from causalmeta.cohorts.study.records import DAYS_PER_YEAR, NEVER, People, Records, day_of
from causalmeta.cohorts.study.reports import coincidence_table, disease_flow_table, flow_table
from causalmeta.core.cohort import Cohort, Role, Task
from causalmeta.core.disclosure import in_words
from causalmeta.core.errors import InputError
from causalmeta.core.one_sex import sex_of
from causalmeta.core.outcomes import FollowUp
from causalmeta.io.restrictions import restricted

log = logging.getLogger(__name__)

REPORTS = ("flow", "flow_by_disease", "near_coincident")
NOT_COVERED = "records end before the index date"
FEW_FOLLOWED = 0.05


@dataclass(frozen=True)
class Study:
    records: Records
    kept: np.ndarray
    window: Window
    diagnoses: Diagnoses

    def outcome(self, name: str, codes: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The onsets, the labels, and the people without a label by reason."""
        onset = self.diagnoses.onsets(codes)[self.kept]
        reasons = self.window.not_at_risk(onset)
        blank = np.any(list(reasons.values()), axis=0)
        if self.records.assessed:
            examined = self.records.assessed.get(name)
            reasons["not assessed"] = np.zeros_like(blank) if examined is None else ~blank & ~examined[self.kept]
            blank |= reasons["not assessed"]
        return onset, np.where(blank, np.float32("nan"), self.window.cases(onset)), reasons

    def cases(self, name: str, codes: tuple[str, ...]) -> np.ndarray:
        return self.outcome(name, codes)[1] == 1


def task_names(design: Design) -> list[str]:
    return design.task_names


def build_cohort(records: Records, design: Design, reports: Mapping[str, pl.DataFrame] | None = None) -> Built:
    people, coding = records.people, records.coding
    index = np.full(len(people), day_of(design.index_date), np.int32) if people.index is None else people.index
    if design.score_only:
        people = replace(people, lost=np.full(len(people), NEVER), covered_until=np.full(len(people), NEVER))
    kept, excluded = eligible(people, index)
    named = _as_recorded(design, records)
    listed = {code for disease, _ in named for code in disease.codes}
    window = _window(people, index, kept, design)
    diagnoses = Diagnoses(records.events, len(people), coding, listed, everything=design.automatic)
    study = Study(records, kept, window, diagnoses)
    diseases = _with_automatic_sources(named, study, design) if design.automatic else named
    labels, follow_up, flows = _outcomes([disease for disease, _ in diseases], study)
    del study, diagnoses
    if design.score_only:
        labels[:] = np.nan
    row_of = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    start = design.index_date if people.index is None else "each person's index date"
    cohort = Cohort(
        ids=people.ids[kept],
        predictors={name: values[kept] for name, values in people.covariates.items()},
        tasks=tuple(_task(disease, role, listed, records) for disease, role in diseases),
        labels=labels,
        history=yearly_history(records, row_of, design.index_date, listed),
        environment=None if people.environment is None else people.environment[kept],
        id_column=people.id_column,
        title=f"{records.title}, risk over {design.horizon_years:g} years from {start}",
        simulated=records.simulated,
        follow_up=None if design.score_only else follow_up,
        sampling_weights=None if people.weights is None else people.weights[kept],
        vocabulary=coding.vocabulary,
        units=records.units,
    )
    described = {code: records.descriptions[code] for code in cohort.history.codes if code in records.descriptions}
    cohort = restricted(replace(cohort, descriptions=described), design.only)
    for task in map(cohort.task, cohort.targets):
        if not task.only and task.name not in design.only and sex_of(task.codes, coding.vocabulary or "none"):
            log.warning("Only one sex can get %s, but no predictor is named sex, so everyone counts.", task.name)
    if design.automatic:
        cohort = without_twins(cohort, design.task_names)
    tables = {
        "flow": flow_table(excluded, len(cohort)),
        "flow_by_disease": pl.DataFrame(schema=["task"]) if design.score_only else disease_flow_table(cohort, flows),
        "near_coincident": coincidence_table(cohort),
    }
    return Built(cohort, {**tables, **(reports or {})})


def _as_recorded(design: Design, records: Records) -> list[tuple[Disease, Role]]:
    """The named diseases, with their codes as the records spell them and the recorded ranges that they cover."""
    ranges = sorted({code for part in records.events for code in part.codes if code.startswith(RANGE)})
    return [
        (d.model_copy(update={"codes": (*map(records.coding.spell, d.codes), *filter(d.covers, ranges))}), role)
        for d, role in design.diseases
    ]


def eligible(people: People, index: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """The people of the cohort, and how many others each reason was the first to exclude."""
    reasons = {
        **people.exclusions,
        "died before the index date": people.death < index,
        "lost to follow-up before the index date": people.lost < index,
        NOT_COVERED: people.covered_until < index,
    }
    kept, excluded = np.ones(len(people), bool), {}
    for reason, mask in reasons.items():
        excluded[reason] = int((kept & mask).sum())
        kept &= ~mask
    if not kept.any():
        counts = "; ".join(f"{reason}: {in_words(count)}" for reason, count in excluded.items() if count)
        covered = f" {_coverage(people)}" if excluded[NOT_COVERED] else ""
        raise InputError(f"Nobody is left to follow ({counts}). Check the index date.{covered}")
    return kept, excluded


def _coverage(people: People) -> str:
    end = np.datetime64(int(people.covered_until.max()), "D")
    return f"The records count as complete until {end} at the latest; set the coverage if they go on."


def _window(people: People, index: np.ndarray, kept: np.ndarray, design: Design) -> Window:
    seen_until = np.minimum(people.lost, people.covered_until)[kept]
    window = Window.of(design.horizon_years, index[kept], people.death[kept], seen_until, people.index is not None)
    followed = int(np.sum(~window.lost & ~window.died))
    if window.lost.any() and not followed:
        longest = np.floor(10 * (window.last - window.first + 1).max() / DAYS_PER_YEAR) / 10
        covered = f" {_coverage(people)}" if people.covered_until.max() != NEVER else ""
        raise InputError(
            f"Nobody was followed for {design.horizon_years:g} years; the longest is about {longest:g}. "
            f"Shorten horizon_years, or set score_only=true if these people are only to be scored.{covered}"
        )
    if followed < FEW_FOLLOWED * window.lost.sum():
        log.warning("Few people (%s) were followed to the horizon, so risks there are uncertain.", in_words(followed))
    return window


def _with_automatic_sources(
    named: list[tuple[Disease, Role]], study: Study, design: Design
) -> list[tuple[Disease, Role]]:
    """Adds the commonest codes that no named disease has taken, and whose cases are not mostly a target's."""
    records, diagnoses, enough = study.records, study.diagnoses, design.min_cases
    taken = {records.coding.category(code) for disease, _ in named for code in disease.codes}
    taken |= {records.coding.spell(name) for name in (*design.task_names, *records.assessed)}
    common = [code for code in diagnoses.categories if code not in taken and diagnoses.records([code]) >= enough]
    targets = {disease.name: study.cases(disease.name, disease.codes) for disease, role in named if role == "target"}
    counts = distinct_from(common, lambda code: study.cases(code, (code,)), targets, enough)
    if not counts:
        log.warning("No other code has %d new cases, so there is no automatic source; see min_cases.", enough)
    room = max(design.max_sources - sum(role == "source" for _, role in named), 0)
    codes = sorted(sorted(counts, key=lambda code: -counts[code])[:room])
    if not codes and not named:
        raise InputError(f"No code has {enough} new cases. Lower min_cases, or name the diseases.")
    found = [Disease.model_construct(name=records.names.get(code, code), codes=(code,)) for code in codes]
    return sorted([*named, *((disease, "source") for disease in found)], key=lambda entry: entry[1] == "target")


def _outcomes(diseases: list[Disease], study: Study) -> tuple[np.ndarray, FollowUp, dict[str, dict[str, int]]]:
    window, flows = study.window, {}
    shape = len(window.first), len(diseases)
    labels, years, died = (np.empty(shape, kind, order="F") for kind in (np.float32, np.float32, np.bool_))
    for place, disease in enumerate(diseases):
        onset, own, reasons = study.outcome(disease.name, disease.codes)
        labels[:, place], died[:, place] = own, window.died & (own == 0)
        years[:, place] = np.where(np.isnan(own), np.nan, window.years(onset))
        flows[disease.name] = {reason: int(mask.sum()) for reason, mask in reasons.items()}
        if recruited := flows[disease.name].get("recruited for it"):
            log.warning(
                "%s: %d diagnoses fall on the index date itself, and count as prevalent.", disease.name, recruited
            )
    return labels, FollowUp(window.horizon, years, died), flows


def _task(disease: Disease, role: Role, listed: set[str], records: Records) -> Task:
    coding = records.coding
    codes = sorted(
        {*disease.codes, *(code for code in listed if not set(disease.codes).isdisjoint(coding.above(code)))}
    )
    given = records.descriptions.get(disease.codes[0]) if len(disease.codes) == 1 else None
    description = disease.description or given or disease.describe()
    return Task(
        disease.name, role, description, disease.group or family_of(disease.codes[0], coding.vocabulary), tuple(codes)
    )
