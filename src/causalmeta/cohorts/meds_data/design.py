"""The settings of a study of MEDS data: what its codes mean, which the standard leaves open."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from causalmeta.cohorts.study.code_lists import ICD10
from causalmeta.cohorts.study.design import Day, Design


class MedsDesign(Design):
    folder: Path
    """The dataset's root, which holds `data` and `metadata`."""
    icd10_prefix: str = r"(DIAGNOSIS/+)?ICD[-_/]*10([-_]?CM)?[/:]+"
    """A regular expression for what stands before an ICD-10 code, in the data or among a code's parent_codes."""
    covariates: dict[str, str | Annotated[dict[str, float], Field(min_length=1)]] = Field(default_factory=dict)
    """Names with their codes. Each takes the last number before the index date, or else the last suffix, as `SMOKING`
    does from `SMOKING//current`, or text value. Several codes need factors that bring them to one unit."""
    birth_code: str | None = None
    death_code: str | None = None
    sex_code: str | None = None
    """These three default to the codes of the standard and its converters; `none` does without."""
    environment: str | None = None
    """The code whose suffix names a person's site, as `CENTRE` does in `CENTRE//Leeds`."""
    index_code: str | None = None
    """Each person's index date is that of their first event with this code."""
    index_dates: Path | None = None
    """Or it is their first `prediction_time` in this table."""
    index_offset_days: int = Field(0, ge=-36_500, le=36_500)
    """Added to either."""
    lost_code: str | None = None
    """The code that marks the end of a person's follow-up."""
    coverage_end: Day | None = None
    """The last day for which diagnoses are complete. By default, where the records end."""
    until_last_record: bool = False
    """End each person's follow-up at their last record. It overstates risks where the healthy stay away."""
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

    @model_validator(mode="after")
    def _one_index(self) -> Self:
        calendar = self.index_date != Design.model_fields["index_date"].default
        if sum(map(bool, (calendar, self.index_code, self.index_dates))) > 1:
            raise ValueError("give only one of index_date, index_code and index_dates.")
        if self.index_offset_days and not self.own_dates:
            raise ValueError("index_offset_days needs index_code or index_dates.")
        if self.own_dates and not (self.lost_code or self.coverage_end or self.until_last_record or self.score_only):
            raise ValueError(
                "own index dates may be shifted, so the data cannot show when follow-up ends. Set coverage_end if the "
                "dates are true, or lost_code. Failing both, until_last_record=true ends it at each person's last "
                "record, which overstates risks where the healthy stay away."
            )
        return self

    @property
    def own_dates(self) -> bool:
        return bool(self.index_code or self.index_dates)

    def diagnosis(self, code: str) -> str | None:
        match = re.fullmatch(f"(?:{self.icd10_prefix})(?P<icd10>.+)", code, re.IGNORECASE)
        undotted = match["icd10"].replace(".", "").upper() if match else ""
        return undotted if re.fullmatch(ICD10, undotted) else None
