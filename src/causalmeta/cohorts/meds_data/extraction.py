"""From a MEDS dataset to records."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.cohorts.meds_data.design import MedsDesign
from causalmeta.cohorts.meds_data.facts import DAY, Facts, basic_fact, is_fact, under
from causalmeta.cohorts.meds_data.files import collect, read_parents, read_title, scan_shard
from causalmeta.cohorts.study.date_columns import date_order, read_dates
from causalmeta.cohorts.study.records import (
    DAYS_PER_YEAR,
    NEVER,
    SIMULATED_MARK,
    UNDATED,
    Events,
    People,
    Records,
    day_of,
    days,
    records_end,
)
from causalmeta.core.disclosure import in_words
from causalmeta.core.errors import InputError, Problems
from causalmeta.core.progress import progress
from causalmeta.io.tables import read_table

log = logging.getLogger(__name__)

ICD9 = r"(?i)^MEDS:(DIAGNOSIS/+)?ICD[-_/]*9([-_]?CM)?[/:]"
LIKE_DEATH = r"(?i)^(?!.*(cause|family|history|fetal|mother|father)).*(?<![a-z])(death|died|deceased)(?![a-z])"
ENOUGH_TO_SHOW_THE_END = 1_000
OLDEST, SHIFTED_SHARE = 115, 0.1


@dataclass(frozen=True)
class Read:
    facts: Facts
    diagnoses: list[Events]
    others: list[Events]
    codes: set[str]
    """All but those of facts."""
    has_history: np.ndarray
    last_record: np.ndarray


def read_meds(design: MedsDesign, shards: Sequence[Path]) -> Records:
    ids = pl.concat(collect(scan_shard(path).select("subject_id"), path).to_series().unique() for path in shards)
    ids = ids.unique().sort()
    index = _own_dates(design, shards, ids) if design.own_dates else np.full(len(ids), day_of(design.index_date))
    read = _read_shards(design, shards, ids, index)
    if not any(map(len, read.diagnoses)):
        raise InputError(f"{design.folder}: no code is an ICD-10 diagnosis such as ICD10CM//E11.9. Set icd10_prefix.")
    if any(re.match(ICD9, code) for part in read.others for code in part.codes):
        log.warning("ICD-9 diagnoses make nobody a case or prevalent. List their ICD-10 codes in parent_codes.")
    facts, death = read.facts, _deaths(read)
    covariates, units = _covariates(facts, index)
    age = covariates.get("age", np.full(len(ids), np.nan))
    if not design.own_dates:
        _refuse_shifted_dates(read, (age > OLDEST) & (death >= index))
    exclusions = {"no index date": index == UNDATED} if design.own_dates else {}
    exclusions["born on or after the index date"] = age <= 0
    exclusions[f"over {OLDEST} years old at the index date"] = (age > OLDEST) & (death >= index)
    if design.require_history:
        exclusions["no record before the index date"] = ~read.has_history
    elif unseen := int((~read.has_history & (index != UNDATED)).sum()):
        log.warning("People with no record before the index date (%s) are kept; see require_history.", in_words(unseen))
    people = People(
        ids.cast(pl.String).to_numpy(),
        covariates,
        facts.category("environment", design.environment) if design.environment else None,
        death,
        *_ends(read, design),
        exclusions,
        index=np.where(index == UNDATED, 0, index).astype(np.int32) if design.own_dates else None,
    )
    simulated = (design.folder / SIMULATED_MARK).exists()
    return Records(people, [*read.diagnoses, *read.others], read_title(design.folder), simulated, units=units)


def _own_dates(design: MedsDesign, shards: Sequence[Path], ids: pl.Series) -> np.ndarray:
    """`UNDATED` for those who have none."""
    if design.index_dates:
        owners, times = ["subject_id", "patient_id", "id"], ["prediction_time", "index_date"]
        table = read_table(design.index_dates, owners + times)
        column = table.column(*times).name
        day = read_dates(table, column, date_order(table, [column]))
        given = pl.DataFrame({"subject_id": table.text(*owners), "day": day}).filter(DAY != UNDATED)
    else:
        rows = (scan_shard(path).filter(under(design.index_code or "")).select("subject_id", "day") for path in shards)
        given = pl.concat(map(collect, rows, shards, strict=True)).drop_nulls().cast({"subject_id": pl.String})
    first = given.group_by("subject_id").agg(DAY.min() + design.index_offset_days)
    index = ids.cast(pl.String).replace_strict(first["subject_id"], first["day"], default=None, return_dtype=pl.Int32)
    if not index.count():
        raise InputError(f"{design.index_dates or design.index_code} gives nobody in {design.folder} an index date.")
    return days(index, UNDATED)


def _read_shards(design: MedsDesign, shards: Sequence[Path], ids: pl.Series, index: np.ndarray) -> Read:
    parents = read_parents(design.folder)
    facts, diagnoses, others, all_codes = [], [], [], set()
    has_history, last_record = np.zeros(len(ids), bool), np.full(len(ids), UNDATED, np.int32)
    for path in progress(shards, "Reading shards"):
        rows = collect(scan_shard(path), path)
        person = ids.search_sorted(rows["subject_id"]).cast(pl.Int32)
        rows = rows.with_columns(person=person, known=DAY.is_null() | (pl.Series(index[person.to_numpy()]) > DAY))
        np.maximum.at(last_record, person.to_numpy(), days(rows["day"], UNDATED))
        codes = rows["code"].unique().to_frame()
        facts.append(rows.join(codes.filter(is_fact(design)), on="code"))
        earlier = rows.filter("known", DAY.is_not_null())
        timeless = codes.filter(basic_fact("birth", design) | basic_fact("sex", design))
        has_history[earlier.join(timeless, on="code", how="anti")["person"].to_numpy()] = True
        events = codes.filter(~is_fact(design))["code"].to_list()
        all_codes.update(events)
        diagnosed, rest = _translated(events, parents, design)
        diagnoses.append(_events(rows, diagnosed))
        others.append(_events(earlier, rest))
    known = Facts(pl.concat(facts).sort("time", "code", "numeric_value", "text_value"), len(ids), design)
    return Read(known, diagnoses, others, all_codes, has_history, last_record)


def _translated(
    codes: Sequence[str], parents: Mapping[str, list[str]], design: MedsDesign
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Each code with its ICD-10 diagnoses; and each other code with its name in a history."""
    diagnosed, rest = [], []
    for code in codes:
        own = design.diagnosis(code)
        found = [own] if own else list(filter(None, map(design.diagnosis, parents.get(code, ()))))
        diagnosed += [(code, each) for each in found]
        rest += [] if found else [(code, f"MEDS:{code.upper()}")]
    return diagnosed, rest


def _events(rows: pl.DataFrame, translations: Sequence[tuple[str, str]]) -> Events:
    table = pl.DataFrame(translations, {"code": pl.String, "event": pl.String}, orient="row")
    places = table.select("code", place=pl.col("event").rank("dense").cast(pl.Int32) - 1)
    found, codes = rows.select("person", "day", "code").join(places, on="code"), table["event"].unique().sort()
    return Events(found["person"].to_numpy(), days(found["day"], UNDATED), found["place"].to_numpy(), tuple(codes))


def _covariates(facts: Facts, index: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """With their units. The settings' own `age` or `sex` replaces the usual one."""
    problems, covariates, units, named = Problems(), {}, {}, facts.design.covariates
    with problems.gather():
        if "age" not in named and (births := facts.basic("birth")) is not None:
            birth = facts.first_day(births)
            covariates["age"] = np.where(birth == NEVER, np.nan, (index - birth.astype(float)) / DAYS_PER_YEAR).round(2)
    with problems.gather():
        if "sex" not in named and (sexes := facts.basic("sex")) is not None:
            covariates["sex"] = facts.sex(sexes)
    for name, code in named.items():
        with problems.gather():
            covariates[name], units[name] = facts.covariate(name, code)
    problems.raise_any()
    return covariates, {name: unit for name, unit in units.items() if unit}


def _deaths(read: Read) -> np.ndarray:
    rows = read.facts.basic("death", required=False)
    if rows is not None and rows.is_empty():
        if alike := sorted(code for code in read.codes if re.match(LIKE_DEATH, code)):
            raise InputError(f"{read.facts.missing('death')} It may be '{alike[0]}'.")
        log.warning("Nobody in %s dies. If deaths have a code, name it as death_code.", read.facts.design.folder)
    return read.facts.first_day(rows)


def _refuse_shifted_dates(read: Read, too_old: np.ndarray) -> None:
    future = read.last_record > day_of(date.today()) + DAYS_PER_YEAR
    for people, sign in ((future, "have records in the future"), (too_old, f"would be over {OLDEST} years old")):
        if people.mean() > SHIFTED_SHARE:
            raise InputError(
                f"{read.facts.design.folder}: many people {sign}, so their dates seem to be shifted and one calendar "
                "index date means nothing. Give each their own, with index_code or index_dates."
            )


def _ends(read: Read, design: MedsDesign) -> tuple[np.ndarray, np.ndarray]:
    """Each person's last day of follow-up, and that for which the records are complete."""
    facts = read.facts
    lost = facts.first_day(facts.named(design.lost_code) if design.lost_code else None)
    end = day_of(design.coverage_end) if design.coverage_end else NEVER
    if design.until_last_record:
        lost = np.minimum(lost, read.last_record)
    elif not design.coverage_end and (end := records_end(read.diagnoses, ENOUGH_TO_SHOW_THE_END)) == NEVER:
        log.warning("Too few diagnoses show where the records end, so they count as complete; see coverage_end.")
    return lost, np.full(facts.people, end, np.int32)
