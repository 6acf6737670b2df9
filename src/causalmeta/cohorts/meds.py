"""Any biobank or hospital in the Medical Event Data Standard (MEDS)."""

import re
from pathlib import Path

from pydantic import Field, field_validator

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.study import epidemiology
from causalmeta.cohorts.study.days import Day
from causalmeta.cohorts.study.design import Design
from causalmeta.data.errors import InputError

SEEDED = False
REPORTS = epidemiology.REPORTS


class Settings(Design):
    folder: Path
    """The dataset's root, which holds `data` and `metadata`."""
    icd10_prefix: str = r"(DIAGNOSIS/+)?ICD[-_/]*10([-_]?CM)?[/:]+"
    """A regular expression for what stands before an ICD-10 code, in the data or among a code's parent_codes."""
    covariates: dict[str, str] = Field(default_factory=dict)
    """Names with their codes. Each takes the last numeric value before the index date, or else the last suffix, as
    `SMOKING` does from `SMOKING//current`, or text value."""
    environment: str | None = None
    """The code whose suffix names a person's site, as `CENTRE` does in `CENTRE//Leeds`."""
    lost_code: str | None = None
    """The code that marks the end of a person's follow-up."""
    coverage_end: Day | None = None
    """The last day for which diagnoses are complete. By default, where the records end."""
    require_history: bool = False
    """Leave out people with no record before the index date. Set it where people enter the data by falling ill."""

    @field_validator("icd10_prefix")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(f"(?:{pattern})")
        except re.error as error:
            raise ValueError(f"not a regular expression ({error}).") from None
        return pattern


def task_names(settings: Settings) -> list[str]:
    return settings.task_names


def input_files(settings: Settings) -> list[Path]:
    shards = sorted((settings.folder / "data").rglob("*.parquet"))
    if not shards:
        raise InputError(f"{settings.folder} has no data/*.parquet. Name the root of a MEDS dataset.")
    metadata = (settings.folder / "metadata" / name for name in ("codes.parquet", "dataset.json"))
    return [*shards, *filter(Path.exists, metadata)]


def build(settings: Settings, seed: int) -> Built:
    from causalmeta.cohorts.meds_files import Layout, read_meds

    layout = Layout(settings.icd10_prefix, settings.covariates, settings.environment, settings.lost_code)
    shards = [path for path in input_files(settings) if path.is_relative_to(settings.folder / "data")]
    records = read_meds(
        settings.folder, shards, layout, settings.index_date, settings.coverage_end, settings.require_history
    )
    return epidemiology.build_cohort(records, settings)
