"""The names under which the Table Exporter and dx know the columns that a study needs."""

from pathlib import Path

from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.design import BiobankDesign
from causalmeta.cohorts.ukb.headers import place_of
from causalmeta.core.errors import InputError
from causalmeta.io.tables import read_table

TABLES_TO_EXPORT = {
    "hesin": "eid ins_index epistart admidate epiend disdate",
    "hesin_diag": "eid ins_index diag_icd9 diag_icd10",
    "death": "eid date_of_death",
    "death_cause": "eid cause_icd10",
    "gp_clinical": "eid data_provider event_dt read_2 read_3",
    "gp_scripts": "eid data_provider issue_date read_2 bnf_code",
    "gp_registrations": "eid reg_date deduct_date",
}
# A name has _i only if its field has instances, and _a only if it has arrays. The first match counts.
SUFFIXES = {
    "": "33 189 22000-22006 22019-22021 22027 22189 26200-26290 26410-26434",
    "_a1": "22009",
    "_i0_a0": "84 87 92-95 102 398-400 404 3062-3064 4079 4080 20001-20004 20006-20011",
    "_i0": "46-51 74 78 134-137 670-2986 3148 3456 3581 4041 4056 4194 4526 6138-6183 20015 20016 20022 20023 "
    "20107 20110 20111 20115-20127 20150-20162 20255-20258 21000-21003 21021 22032-22040 22190-22192 23098-23130 "
    "23400-23648 30000-30300 30500-30535 30600-30897",
}
CANCER_INSTANCES = {fields.CANCER_DATE: 22, fields.CANCER_ICD10: 22, fields.CANCER_ICD9: 15}
REPORT_ARRAYS = {20002: 34, 20008: 34, 20001: 6, 20006: 6}


def fields_to_export(design: BiobankDesign, dictionary: Path | None = None) -> dict[str, list[str]]:
    """By table; `participant_diagnoses` is a second file from the participant table."""
    needed = [fields.BIRTH_YEAR, fields.BIRTH_MONTH, fields.ASSESSED, fields.CENTRE, fields.LOST]
    numbers = dict.fromkeys(needed + [covariate.field for covariate in design.wanted_covariates])
    listed = _baseline_names(dictionary) if dictionary else {}
    diagnoses = [f"p{number}_i{i}" for number, count in CANCER_INSTANCES.items() for i in range(count)]
    diagnoses += [f"p{number}_i0_a{a}" for number, count in REPORT_ARRAYS.items() for a in range(count)]
    diagnoses += [f"p{number}_i0" for number, years in fields.SELF_REPORTS.items() if not years]
    return {
        "participant": ["eid", *(listed.get(number) or _name(number) for number in numbers)],
        "participant_diagnoses": ["eid", *diagnoses],
        **{table: columns.split() for table, columns in TABLES_TO_EXPORT.items()},
    }


def _name(number: int) -> str:
    for suffix, spans in SUFFIXES.items():
        if any(int(ends[0]) <= number <= int(ends[-1]) for ends in (span.split("-") for span in spans.split())):
            return f"p{number}{suffix}"
    if number in fields.FIELDS:
        return f"p{number}_i0" if fields.FIELDS[number].instanced else f"p{number}"
    raise InputError(
        f"The name of field {number} depends on its instances and arrays, which are not known here. Give your "
        "project's data dictionary, from `dx extract_dataset DATASET -ddd`, with --dictionary."
    )


def _baseline_names(dictionary: Path) -> dict[int, str]:
    """Each field's first column at the baseline visit."""
    places = {name: place_of(name) for name in read_table(dictionary, expect=["name"]).text("name").drop_nulls()}
    first = sorted((place, name) for name, place in places.items() if place and not place.instance)
    return {place.field: name for place, name in reversed(first)}
