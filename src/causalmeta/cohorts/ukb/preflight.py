"""What a study needs of an export, and what an export lacks."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.design import ExportDesign, RecordSource
from causalmeta.cohorts.ukb.files import File
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.people import AGE_FIELDS
from causalmeta.cohorts.ukb.primary_care import READ_SHEETS
from causalmeta.cohorts.ukb.summaries import first_occurrence_columns
from causalmeta.cohorts.ukb.withdrawals import WITHDRAWAL_NAME
from causalmeta.core.errors import Problems, listing

log = logging.getLogger(__name__)

WORKBOOK = "the code-mapping workbook (UK Biobank's Resource 592, all_lkps_maps_v4.xlsx)"


@dataclass(frozen=True)
class Plan:
    """Which of an export's records a study reads."""

    sources: set[RecordSource]
    summaries: list[int]
    """The fields of hospital codes that come with their dates."""
    first_occurrences: list[tuple[File, str, str]]
    gp_only: bool
    """Whether follow-up rests on GP records."""
    cancer_only: bool
    """Whether it rests on the cancer register."""


def plan(export: Export, design: ExportDesign, problems: Problems) -> Plan:
    """Warns of what is missing, though the study can do without."""
    for path in export.unused:
        log.warning("%s is not used: its columns are not those of a UK Biobank table.", path)
    if not export.participants:
        problems.add(
            f"{export.folder} has no participant file, with columns such as eid and p31 or 31-0.0. Export one."
        )
    else:
        _check_fields(export, design, problems)
    first_occurrences = first_occurrence_columns(export, design.first_occurrences)
    found: dict[RecordSource, object] = {
        "hospital": export.tables["hesin"] or export.tables["hesin_diag"],
        "summary": any({codes, dates} & set(export.columns) for codes, dates in fields.SUMMARIES.items()),
        "first_occurrences": first_occurrences,
        "cancer": {fields.CANCER_DATE, fields.CANCER_ICD10, fields.CANCER_ICD9} & set(export.columns),
        "self_reports": set(fields.SELF_REPORTS) & set(export.columns),
        "outcomes": set(fields.OUTCOMES) & set(export.columns),
        "deaths": export.dates_deaths or export.tables["death_cause"],
        "gp": export.tables["gp_clinical"],
        "prescriptions": export.tables["gp_scripts"],
    }
    problems.add(
        *(f"{export.folder} has no '{s}' records, which `records` names." for s in design.records or () if not found[s])
    )
    sources = {source for source in design.records or found if found[source]}
    problems.add(*_broken_sources(export, sources))
    summaries = _pair_summaries(export, sources, problems) if "summary" in sources else []

    reported = {code for _, _, code in first_occurrences if "first_occurrences" in sources}
    if "first_occurrences" in sources or (design.records is None and not first_occurrences):
        problems.add(*_unnamed_first_occurrences(export, design, reported))
    if "outcomes" in sources:
        reported |= {outcome.code for n, outcome in fields.OUTCOMES.items() if n in export.columns and outcome.code}
    unreported = [disease.name for disease, _ in design.diseases if not set(disease.codes) <= reported]
    # ICD-9 was out of use long before any index date, so it follows nobody.
    followed = "hospital" in sources or bool(set(summaries) - set(fields.IN_ICD9)) or not unreported
    registered = all(code in reported or "C" <= code < "D49" for d, _ in design.diseases for code in d.codes)
    cancer_only = not followed and "cancer" in sources and registered
    followed |= cancer_only
    if "hospital" not in sources and (design.records is None or "summary" in sources):
        problems.add(*_undated_summaries(export, summaries))
    has_causes = export.tables["death_cause"] or {fields.UNDERLYING_CAUSE, fields.OTHER_CAUSES} & set(export.columns)
    if not followed and "gp" not in sources:
        if reported:
            problems.add(
                f"{export.folder}: no first-occurrence field covers {listing(unreported)}. Export hospital records, or "
                "the field, and give its number in the setting first_occurrences."
            )
        elif "deaths" in sources and has_causes:
            log.warning("Causes of death are the only diagnoses, so a risk is that of dying with the disease.")
        else:
            problems.add(f"{export.folder} has no diagnoses. Export hesin and hesin_diag, or fields 41270 and 41280.")
    if design.require_gp and not sources & {"gp", "prescriptions"}:
        problems.add(f"{export.folder} has no GP records, which require_gp asks for. Export gp_clinical.")
    for note in _missing_records(export, design, sources, bool(has_causes)):
        log.warning("%s", note)
    return Plan(sources, summaries, first_occurrences, not followed and "gp" in sources, cancer_only)


def _check_fields(export: Export, design: ExportDesign, problems: Problems) -> None:
    present = {number for number, columns in export.columns.items() if any(p.instance == 0 for _, _, p in columns)}
    has_age = bool(present & set(AGE_FIELDS))
    absent = [c for c in design.wanted_covariates if c.field not in present and not (c.name == "age" and has_age)]
    needed = [each.field for each in absent if design.covariates is not None or each.name in ("age", "sex")]
    if design.index_date.year <= fields.RECRUITMENT_ENDS and fields.ASSESSED not in present:
        needed.append(fields.ASSESSED)
    problems.add(*(f"{export.folder}: {fields.named(n)} is missing at the baseline visit. Export it." for n in needed))
    if has_age and not present & {fields.BIRTH_YEAR, fields.ASSESSED}:
        log.warning("The export lacks fields 34 and 53, so age is that at recruitment, not at the index date.")
    if optional := [fields.named(each.field) for each in absent if each.field not in needed]:
        log.warning("These covariates of Table 3 are missing, and left out: %s.", ", ".join(optional))
    if fields.CENTRE not in present:
        log.warning("The export lacks %s, so the cohort has no environments.", fields.named(fields.CENTRE))
    if fields.LOST not in present:
        log.warning("The export lacks %s, so nobody counts as lost to follow-up.", fields.named(fields.LOST))


def _pair_summaries(export: Export, sources: set[RecordSource], problems: Problems) -> list[int]:
    """The fields of codes that have their dates. Half a pair is a problem unless the study can do without it."""
    absent = {codes: {codes, dates} - set(export.columns) for codes, dates in fields.SUMMARIES.items()}
    paired = [codes for codes in absent if not absent[codes]]
    for codes in (codes for codes in absent if len(absent[codes]) == 1):
        missing, pair = fields.named(*absent[codes]), f"fields {codes} and {fields.SUMMARIES[codes]}"
        if "hospital" in sources or fields.ICD10 in paired:
            log.warning("The export lacks %s, so %s are not read.", missing, pair)
        else:
            problems.add(
                f"{export.folder}: {missing} is missing. Export {pair} together, or leave 'summary' out of the "
                "setting records."
            )
    return paired


def _undated_summaries(export: Export, summaries: list[int]) -> Iterator[str]:
    for number, dated in fields.UNDATED_SUMMARIES.items():
        if number in export.columns and dated not in summaries:
            yield (
                f"{export.folder}: {fields.named(number)} holds diagnoses without dates. Export fields {dated} and "
                f"{fields.SUMMARIES[dated]}, or hesin and hesin_diag, which date them."
            )


def _unnamed_first_occurrences(export: Export, design: ExportDesign, reported: set[str]) -> Iterator[str]:
    """The fields are numbered in the order of their codes, which shows whether an unknown one may be a disease's."""
    known = fields.FIRST_OCCURRENCES | design.first_occurrences
    unknown = [n for n in export.columns if n in fields.FIRST_OCCURRENCE_FIELDS and n not in known.values()]
    categories = {category for disease, _ in design.diseases for category in disease.categories}
    for category in sorted(categories - reported - set(known)):
        low = max((number for code, number in known.items() if code < category), default=0)
        high = min((number for code, number in known.items() if code > category), default=10**6)
        if (category < "C" or "D50" <= category < "R") and (near := [n for n in unknown if low < n < high]):
            yield (
                f"{export.folder}: no first-occurrence field covers {category}, unless it is among {listing(near)}. "
                f"Give its number, as in first_occurrences: {{{category}: {near[0]}}}, or set records without them."
            )


def _broken_sources(export: Export, sources: set[RecordSource]) -> Iterator[str]:
    if "hospital" in sources:
        for table in (table for table in ("hesin", "hesin_diag") if not export.tables[table]):
            yield f"{export.folder}: table {table} is missing. Export hesin_diag for diagnoses and hesin for dates."
    if "deaths" in sources and not export.dates_deaths:
        yield f"{export.folder}: causes of death have no dates. Export the table death, or field {fields.DEATH}."
    for file in export.tables["gp_clinical"] if "gp" in sources else ():
        if not any(sheet in export.sheets for column, sheet in READ_SHEETS["gp"].items() if file.header(column)):
            yield f"{file.path} needs {WORKBOOK}. Put it in the folder, or leave 'gp' out of the setting records."


def _missing_records(export: Export, design: ExportDesign, sources: set[RecordSource], causes: bool) -> Iterator[str]:
    if not export.dates_deaths:
        yield "No deaths are read, so people who died before the index date stay in the cohort."
    elif not (causes and "deaths" in sources):
        yield "No causes of death are read, so a disease that is first seen at death is missed."
    if not export.withdrawals:
        yield "The export has no withdrawal list. Add the latest, if UK Biobank has sent one."
    for path in export.withdrawals:
        if path not in design.withdrawals and not WITHDRAWAL_NAME.search(path.name):
            yield f"{path} is read as a withdrawal list, so its people are left out. If it is none, move it away."
    for sheet in (sheet for source, own in READ_SHEETS.items() if source in sources for sheet in own.values()):
        if sheet not in export.sheets:
            yield f"Without sheet {sheet} of {WORKBOOK}, some GP records stay unmapped."
    if "self_reports" not in sources:
        yield "No self-reported illness is read, so people who had a disease before records began count as free of it."
    if "cancer" not in sources and any(code[0] == "C" for disease, _ in design.diseases for code in disease.codes):
        yield "The cancer register is not read, so cancers that led to no admission are missed."
    if later := [n for n in fields.LATER_QUESTIONNAIRES if n in export.columns]:
        yield f"Diagnoses in the online questionnaires (fields {listing(later)}) are not read."
    known = {*fields.FIRST_OCCURRENCES.values(), *design.first_occurrences.values()}
    if others := [n for n in export.columns if n in fields.FIRST_OCCURRENCE_FIELDS and n not in known]:
        yield f"First-occurrence fields {listing(others)} are not read. Give their codes under first_occurrences."
