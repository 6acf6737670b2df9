"""From the files of a MEDS dataset to records."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import meds
import numpy as np
import polars as pl
from flexible_schema import SchemaValidationError, TableValidationError

from causalmeta.cohorts.study.code_lists import ICD10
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
from causalmeta.data.disclosure import in_words
from causalmeta.data.errors import InputError
from causalmeta.data.progress import progress
from causalmeta.data.tables import reading

log = logging.getLogger(__name__)

SEX = r"(?i)^(?:sex|gender)(?:[/:]+(.*)|$)"
ICD9 = r"(?i)^MEDS:(DIAGNOSIS/+)?ICD[-_/]*9([-_]?CM)?[/:]"
ENOUGH_TO_SHOW_THE_END = 1_000
SEXES = {"f": "female", "m": "male"}
SUBJECT, CODE, DAY, VALUE, TEXT = map(pl.col, ("subject_id", "code", "day", "numeric_value", "text_value"))


@dataclass(frozen=True)
class Layout:
    """What a dataset's codes mean, which MEDS leaves open."""

    icd10_prefix: str
    covariates: Mapping[str, str]
    environment: str | None
    lost_code: str | None

    @property
    def facts(self) -> list[str]:
        """The codes that describe a person, and so stay out of the history."""
        return [
            meds.birth_code,
            meds.death_code,
            *self.covariates.values(),
            *filter(None, [self.environment, self.lost_code]),
        ]

    def diagnosis(self, code: str) -> str | None:
        match = re.fullmatch(f"(?:{self.icd10_prefix})(?P<icd10>.+)", code, re.IGNORECASE)
        undotted = match["icd10"].replace(".", "").upper() if match else ""
        return undotted if re.fullmatch(ICD10, undotted) else None


def read_meds(
    folder: Path,
    shards: Sequence[Path],
    layout: Layout,
    index_date: date,
    coverage_end: date | None,
    require_history: bool,
) -> Records:
    index = day_of(index_date)
    ids = (
        pl.concat(_read(path, meds.DataSchema, ["subject_id"])["subject_id"].unique() for path in shards)
        .unique()
        .sort()
    )
    parents = _parents(folder / meds.code_metadata_filepath)
    facts, events, diagnoses, seen = [], [], [], np.zeros(len(ids), bool)
    for path in progress(shards, "Reading shards"):
        rows = _read_shard(path).with_columns(person=pl.lit(ids).search_sorted(SUBJECT).cast(pl.Int32))
        codes = rows["code"].unique().to_frame()
        is_fact = pl.any_horizontal(CODE.str.contains(SEX), *map(_under, layout.facts))
        facts.append(rows.join(codes.filter(is_fact), on="code"))
        seen[rows.filter(index > DAY, ~_under(meds.birth_code))["person"].to_numpy()] = True
        diagnosed, others = [], []
        for code in codes.filter(~is_fact)["code"]:
            own = layout.diagnosis(code)
            found = [own] if own else list(filter(None, map(layout.diagnosis, parents.get(code) or ())))
            diagnosed += [(code, each) for each in found]
            others += [] if found else [(code, f"MEDS:{code.upper()}")]
        diagnoses.append(_events(rows, diagnosed))
        events.append(_events(rows.filter(index > DAY), others))
    if not any(map(len, diagnoses)):
        raise InputError(f"{folder}: no code is an ICD-10 diagnosis such as ICD10CM//E11.9. Set icd10_prefix.")
    if any(re.match(ICD9, code) for part in events for code in part.codes):
        log.warning("ICD-9 diagnoses make nobody a case or prevalent. List their ICD-10 codes in parent_codes.")

    known = Facts(pl.concat(facts).sort("time", "code", "numeric_value"), len(ids), index, folder)
    birth = known.first_day(meds.birth_code)
    covariates = {"age": np.where(birth == NEVER, np.nan, (index - birth) / DAYS_PER_YEAR).round(2), "sex": known.sex()}
    covariates |= {name: known.last_value(code) for name, code in layout.covariates.items()}
    exclusions = {"born on or after the index date": (birth >= index) & (birth != NEVER)}
    if require_history:
        exclusions["no record before the index date"] = ~seen
    elif unseen := int((~seen).sum()):
        log.warning("People with no record before the index date (%s) are kept; see require_history.", in_words(unseen))
    end = day_of(coverage_end) if coverage_end else records_end(diagnoses, ENOUGH_TO_SHOW_THE_END)
    if end == NEVER:
        log.warning("Too few diagnoses show where the records end, so they count as complete; see coverage_end.")
    people = People(
        ids.cast(pl.String).to_numpy(),
        covariates,
        known.last_suffix(layout.environment) if layout.environment else None,
        known.first_day(meds.death_code),
        known.first_day(layout.lost_code, required=True) if layout.lost_code else np.full(len(ids), NEVER),
        np.full(len(ids), end),
        exclusions,
    )
    title = _title(folder / meds.dataset_metadata_filepath)
    return Records(people, [*diagnoses, *events], title, simulated=(folder / SIMULATED_MARK).exists())


@dataclass(frozen=True)
class Facts:
    rows: pl.DataFrame
    """In order of time, static ones first."""
    people: int
    index: int
    folder: Path

    def first_day(self, code: str, required: bool = False) -> np.ndarray:
        rows = (self._required(code) if required else self.rows.filter(_under(code))).drop_nulls("day")
        day = np.full(self.people, NEVER, np.int32)
        np.minimum.at(day, rows["person"].to_numpy(), rows["day"].to_numpy())
        return day

    def sex(self) -> np.ndarray:
        sex = pl.when(CODE.str.contains(SEX)).then(pl.coalesce(CODE.str.extract(SEX), TEXT))
        return self._last(self.rows, sex.str.to_lowercase().replace(SEXES), "")

    def last_suffix(self, code: str) -> np.ndarray:
        suffix = CODE.str.strip_prefix(code).str.strip_chars("/").replace("", None)
        return self._last(self._required(code), pl.coalesce(suffix, TEXT).str.to_lowercase(), "")

    def last_value(self, code: str) -> np.ndarray:
        rows = self._required(code)
        return (
            self._last(rows, VALUE.fill_nan(None), np.nan) if rows["numeric_value"].count() else self.last_suffix(code)
        )

    def _required(self, code: str) -> pl.DataFrame:
        if (rows := self.rows.filter(_under(code))).is_empty():
            raise InputError(
                f"{self.folder}: no event has the code '{code}', which the settings name. Check its spelling."
            )
        return rows

    def _last(self, rows: pl.DataFrame, value: pl.Expr, blank: float | str) -> np.ndarray:
        known = rows.filter(DAY.is_null() | (self.index > DAY)).select("person", value=value).drop_nulls()
        known = known.unique("person", keep="last")
        values = np.full(self.people, blank, object if isinstance(blank, str) else float)
        values[known["person"].to_numpy()] = known["value"].to_numpy()
        return values


def _under(code: str) -> pl.Expr:
    return (code == CODE) | CODE.str.starts_with(f"{code}/")


def _events(rows: pl.DataFrame, translations: Sequence[tuple[str, str]]) -> Events:
    codes = sorted({event for _, event in translations})
    place = {event: number for number, event in enumerate(codes)}
    places = pl.DataFrame(
        [(code, place[event]) for code, event in translations], {"code": pl.String, "place": pl.Int32}, orient="row"
    )
    found = rows.select("person", "day", "code").join(places, on="code")
    return Events(found["person"].to_numpy(), days(found["day"], UNDATED), found["place"].to_numpy(), tuple(codes))


def _read(path: Path, schema: Any, columns: list[str]) -> pl.DataFrame:
    """The named columns of a file that conforms to one of the `meds` package's schemas; blank for optional ones."""
    with reading(path):
        scan = pl.scan_parquet(path, glob=False)
        try:
            schema.align(scan.head(0).collect().to_arrow())
        except (SchemaValidationError, TableValidationError) as error:
            cause = " ".join(str(error.__cause__ or error).split())
            raise InputError(f"{path} does not follow MEDS {meds.__version__}: {cause}. Convert it again.") from None
        rows = scan.select(
            pl.col(c) if c in scan.collect_schema() else pl.lit(None).alias(c) for c in columns
        ).collect()
    for column in {"subject_id", "code"} & set(columns):
        if rows[column].has_nulls():
            raise InputError(
                f"{path}, column '{column}', row {rows[column].is_null().arg_max()}: blank, which MEDS forbids."
            )
    return rows


def _read_shard(path: Path) -> pl.DataFrame:
    rows = _read(path, meds.DataSchema, ["subject_id", "time", "code", "numeric_value", "text_value"])
    if not (rows["time"].dtype.is_temporal() and rows["subject_id"].dtype.is_integer()):
        raise InputError(
            f"{path} does not follow MEDS: time must be a timestamp and subject_id an integer. Convert it again."
        )
    time = pl.col("time").cast(pl.Datetime("us"))
    return rows.select(
        SUBJECT,
        time,
        CODE.cast(pl.String),
        VALUE.cast(pl.Float64),
        TEXT.cast(pl.String),
        day=time.dt.date().cast(pl.Int32),
    )


def _parents(path: Path) -> dict[str, list[str] | None]:
    return dict(_read(path, meds.CodeMetadataSchema, ["code", "parent_codes"]).rows()) if path.exists() else {}


def _title(path: Path) -> str:
    try:
        about = json.loads(path.read_bytes()) if path.exists() else {}
        meds.DatasetMetadataSchema.validate(about)
    except (ValueError, SchemaValidationError, TableValidationError):
        raise InputError(f"{path} is not MEDS dataset metadata. Write it again, or remove it.") from None
    return about.get("dataset_name") or "a MEDS dataset"
