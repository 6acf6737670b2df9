"""Plain dated tables of people, events and measurements, from any clinic, registry or study."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.plain.events import read_events, recorded_codes, refuse_early_end, vocabulary_of
from causalmeta.cohorts.plain.layout import RecordsDesign
from causalmeta.cohorts.plain.measurements import read_measurements
from causalmeta.cohorts.plain.named import read_assessed, refuse_buried_codes, unrecorded_targets, with_ranges_listed
from causalmeta.cohorts.plain.people import read_people
from causalmeta.cohorts.study import epidemiology
from causalmeta.cohorts.study.coding import Coding
from causalmeta.cohorts.study.records import SIMULATED_MARK, Records
from causalmeta.core.errors import InputError
from causalmeta.core.names import repeated
from causalmeta.io.cohort_tables import read_descriptions
from causalmeta.io.tables import read_table

SEEDED = False
REPORTS = (*epidemiology.REPORTS, "noted_rows")
task_names = epidemiology.task_names


class Settings(RecordsDesign):
    pass


def input_files(settings: Settings) -> list[Path]:
    return [path for path in settings.paths().values() if path]


def build(settings: RecordsDesign, seed: int) -> Built:
    paths = settings.paths()
    assert paths["people"] and paths["events"]
    people, roster = read_people(paths["people"], settings)
    events = read_events(paths["events"], settings.events, people, roster, expected=not settings.score_only)
    described, typed = _descriptions(paths["codes"], settings), recorded_codes(events)
    named = [code.upper() for disease, _ in settings.diseases for code in disease.codes]
    vocabulary = settings.vocabulary or vocabulary_of(typed, named, described, paths["events"])
    coding = Coding("" if vocabulary == "none" else vocabulary, plain=True)
    spelt = {code: coding.spell(code) for code in {code for part in events for code in part.codes}}
    known = {each for code in typed for each in coding.above(spelt[code])}
    settings, assessed = with_ranges_listed(settings, coding, known), {}
    refuse_buried_codes(settings, coding, known)
    if not settings.score_only:
        refuse_early_end(paths["events"], events, people, roster, settings.horizon_years)
        assessed = read_assessed(paths["assessed"], settings, roster, coding, known)
        for name in unrecorded_targets(settings, coding, known, described, assessed):
            assessed[name] = np.zeros(len(people), bool)
    path, first_day = paths["measurements"], roster.index + settings.index_day_is_history
    measured, units = read_measurements(path, settings.measurements, roster, first_day) if path else ({}, {})
    if twice := repeated([*people.covariates, *measured]):
        raise InputError(f"'{twice[0]}' is both a column of the people and a measurement. Rename one, or ignore it.")
    records = Records(
        replace(people, covariates={**people.covariates, **measured}),
        [replace(part, codes=tuple(spelt[code] for code in part.codes)) for part in events],
        settings.title,
        simulated=(settings.folder / SIMULATED_MARK).exists(),
        coding=coding,
        assessed=assessed,
        names={spelt[code]: code for code in typed if not (coding.vocabulary and code[1:2].isdigit())},
        descriptions={coding.spell(code): words for code, words in described.items()},
        units=units,
    )
    if settings.index_day_is_history and settings.index_date:
        settings = settings.model_copy(update={"index_date": settings.index_date + timedelta(days=1)})
    return epidemiology.build_cohort(records, settings, {"noted_rows": roster.report()})


def _descriptions(path: Path | None, settings: RecordsDesign) -> dict[str, str]:
    if path is None:
        return {}
    table = read_table(path, settings.codes.expected)
    return read_descriptions(table, *(settings.codes.column(table, role) for role in ("code", "description")))
