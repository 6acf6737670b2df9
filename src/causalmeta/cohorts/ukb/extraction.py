"""From an export's folder to records."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import SIMULATED_MARK, SIMULATED_TITLE, UNDATED, Records, day_of, records_end
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.baseline import read_baseline
from causalmeta.cohorts.ukb.codes import CodeMaps
from causalmeta.cohorts.ukb.design import ExportDesign
from causalmeta.cohorts.ukb.folder import Export, survey
from causalmeta.cohorts.ukb.hospital import read_deaths, read_hospital
from causalmeta.cohorts.ukb.ledger import STRANGER, UNMAPPED, Ledger
from causalmeta.cohorts.ukb.people import hospital_coverage, make_people
from causalmeta.cohorts.ukb.preflight import Plan, plan
from causalmeta.cohorts.ukb.primary_care import GP_EVENTS, PRESCRIPTIONS, deregistered, gp_coverage, read_gp_table
from causalmeta.cohorts.ukb.registers import CANCER_SOURCES, OUTCOMES, read_cancers, read_outcomes
from causalmeta.cohorts.ukb.self_reports import SELF_REPORTS, read_self_reports
from causalmeta.cohorts.ukb.summaries import SUMMARY_SOURCES, people_in, read_first_occurrences, read_summary
from causalmeta.cohorts.ukb.withdrawals import read_withdrawals
from causalmeta.core.disclosure import in_words
from causalmeta.core.errors import InputError, Problems

log = logging.getLogger(__name__)

PREFLIGHT_ROWS = 20_000
FEW_ROWS = 20
RECORDS_OF_A_RELEASE = 100_000
"""Fewer are an excerpt, whose last date says little about where the release ends."""
HOSPITAL = "hospital ICD-10"
FOLLOWING = [HOSPITAL, *SUMMARY_SOURCES.values(), "first occurrences", *CANCER_SOURCES.values(), OUTCOMES]
"""The sources, besides GP events, that follow everyone through the years."""


def preflight(design: ExportDesign) -> pl.DataFrame:
    """What each file is read as. The error lists every problem that shows in the headers and first rows."""
    problems = Problems()
    export, study = _survey(design, problems, PREFLIGHT_ROWS)
    _read(export, study, design, problems)
    problems.raise_any()
    return pl.DataFrame([(str(path), role) for path, role in export.roles()], ["file", "read as"], orient="row")


def extract(design: ExportDesign) -> tuple[Records, pl.DataFrame]:
    """The records, and the table of mapping loss."""
    problems = Problems()
    export, study = _survey(design, problems)
    problems.raise_any()
    ledger = _read(export, study, design, problems, stop_early=True)
    problems.raise_any()
    assert ledger is not None
    _judge_tallies(export, ledger)

    if study.gp_only:
        covered_until = gp_coverage(ledger.linked[GP_EVENTS], design.coverage)
    else:
        covered_until = hospital_coverage(ledger.baseline, design.coverage)
    if study.cancer_only:
        covered_until = np.minimum(covered_until, day_of(design.coverage.cancer))
    # An older release ends before the default dates. A date that the user states stands, for those whom it covers.
    followed = [GP_EVENTS] if study.gp_only else FOLLOWING
    seen_until = records_end([part for source in followed for part in ledger.events[source]], RECORDS_OF_A_RELEASE)
    stated = [day_of(end) for end in design.coverage.model_dump(exclude_unset=True).values()]
    covered_until = np.where(np.isin(covered_until, stated), covered_until, np.minimum(covered_until, seen_until))
    people = make_people(ledger.baseline, design, ledger.death, ledger.withdrawn, covered_until)

    exclusions = dict(people.exclusions)
    exclusions["date of death or loss unknown"] = (people.death == UNDATED) | (people.lost == UNDATED)
    exclusions["missing from a file of diagnoses"] = _without_diagnosis_rows(export, study, ledger)
    if study.gp_only or design.require_gp:
        tables = [ledger.linked[GP_EVENTS]] if study.gp_only else list(ledger.linked.values())
        exclusions["no GP records"] = ~np.any(tables, axis=(0, 2))
    if study.gp_only and export.tables["gp_registrations"]:
        left = deregistered(export.tables["gp_registrations"], day_of(design.index_date), ledger)
        people = replace(people, lost=np.minimum(people.lost, left))
    simulated = (export.folder / SIMULATED_MARK).exists()
    events = [part for parts in ledger.events.values() for part in parts]
    title = SIMULATED_TITLE if simulated else "UK Biobank"
    return Records(replace(people, exclusions=exclusions), events, title, simulated), ledger.mapping_loss()


def _survey(design: ExportDesign, problems: Problems, head: int | None = None) -> tuple[Export, Plan]:
    export = survey(design.folder, [design.workbook] if design.workbook else [], problems, head)
    export.withdrawals.extend(design.withdrawals)
    return export, plan(export, design, problems)


def _read(
    export: Export, study: Plan, design: ExportDesign, problems: Problems, stop_early: bool = False
) -> Ledger | None:
    """`stop_early` spares the large tables where the participant files already have a problem."""
    withdrawn: list[int] = []
    for path in export.withdrawals:
        with problems.gather():
            withdrawn += read_withdrawals(path)
    baseline = read_baseline(export, design.wanted_covariates, problems)
    if baseline.is_empty() and not problems.found:
        problems.add(f"{export.participants[0].path} has no rows. Export it again.")
    if baseline.is_empty() or (stop_early and problems.found):
        return None
    ledger, index_day = Ledger(baseline, withdrawn), day_of(design.index_date)
    maps = CodeMaps(export.sheets, [disease for disease, _ in design.diseases])
    if export.dates_deaths:
        with problems.gather():
            read_deaths(export, ledger, with_causes="deaths" in study.sources)
    for codes in study.summaries:
        with problems.gather():
            read_summary(export, codes, maps, ledger)
    readers = {
        "first_occurrences": lambda: read_first_occurrences(study.first_occurrences, ledger),
        "cancer": lambda: read_cancers(export, maps, ledger),
        "self_reports": lambda: read_self_reports(export, index_day, ledger),
        "outcomes": lambda: read_outcomes(export, index_day, ledger),
        "hospital": lambda: read_hospital(export, maps, ledger),
        "gp": lambda: read_gp_table(export, "gp", maps, ledger),
        "prescriptions": lambda: read_gp_table(export, "prescriptions", maps, ledger),
    }
    for read in (read for source, read in readers.items() if source in study.sources):
        with problems.gather():
            read()
    return ledger


def _judge_tallies(export: Export, ledger: Ledger) -> None:
    """Refuse tables that are readable, but would leave everyone looking healthy."""
    diagnoses = [
        tally for source, tally in ledger.tallies.items() if not source.startswith((PRESCRIPTIONS, SELF_REPORTS))
    ]
    if not any(tally.any() for tally in diagnoses):
        raise InputError(f"{export.folder}: its tables and fields of diagnoses are all empty. Export them again.")
    for source, table in {HOSPITAL: "hesin_diag", GP_EVENTS: "gp_clinical"}.items():
        if source not in ledger.tallies:
            continue
        path, fates = export.tables[table][0].path, ledger.tallies[source].sum(axis=0)
        seen = ledger.linked[source].max(axis=1) if source in ledger.linked else np.zeros(len(ledger.eids), bool)
        for part in ledger.events[source]:
            seen[part.person] = True
        # A subset of the participants leaves many strangers too, but then most participants have records.
        if fates[STRANGER] > max(fates.sum() / 2, FEW_ROWS) and seen.mean() < 0.25:
            raise InputError(
                f"{path}: most identifiers are not in the participant file. Export both from one application."
            )
        if fates[UNMAPPED] > FEW_ROWS and not fates[UNMAPPED + 1 :].any():
            raise InputError(
                f"{path}: none of its codes could be read or mapped. Export it with the coding option RAW."
            )
    lost = sum(int(tally[:, UNMAPPED].sum()) for source, tally in ledger.tallies.items() if "ICD-9" in source)
    if lost and "icd9_icd10" not in export.sheets:
        log.warning("ICD-9 diagnoses (%s) are left out. Add the code-mapping workbook to use them.", in_words(lost))


def _without_diagnosis_rows(export: Export, study: Plan, ledger: Ledger) -> np.ndarray:
    """People whom the files of a field of diagnoses leave out would pass for healthy."""
    summaries = [n for codes in study.summaries for n in (codes, fields.SUMMARIES[codes])]
    others = {"cancer": [fields.CANCER_DATE], "self_reports": fields.SELF_REPORTS, "outcomes": fields.OUTCOMES}
    numbers = summaries + [n for source, own in others.items() if source in study.sources for n in own]
    holders = {frozenset(export.files_with([n])) for n in numbers if n in export.columns}
    if "first_occurrences" in study.sources:
        holders.add(frozenset(file for file, _, _ in study.first_occurrences))
    missing = np.zeros(len(ledger.eids), bool)
    for files in holders:
        missing |= ~ledger.baseline["eid"].is_in(people_in(files)).to_numpy()
    return missing
