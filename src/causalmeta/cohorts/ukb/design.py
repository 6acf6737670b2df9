"""The settings of a study of UK Biobank, real or simulated."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from causalmeta.cohorts.study.design import Day, Design
from causalmeta.cohorts.ukb.fields import BMI, COVARIATE_FIELDS, FOLLOW_UP_FIELDS
from causalmeta.core.names import position, repeated
from causalmeta.core.settings import COMMA_SEPARATED, BaseSettings

RecordSource = Literal[
    "hospital", "summary", "first_occurrences", "cancer", "self_reports", "outcomes", "deaths", "gp", "prescriptions"
]
NAMES = {field: name for name, field in COVARIATE_FIELDS.items() if name != "age"} | {BMI: "bmi"}
ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str | Path) else given)


class Covariate(BaseSettings):
    """A field at the baseline visit."""

    field: PositiveInt
    name: str
    kind: Literal["number", "category"] = "number"

    @field_validator("field")
    @classmethod
    def _known_at_baseline(cls, field: int) -> int:
        if any(field in later for later in FOLLOW_UP_FIELDS):
            raise ValueError(f"{field} comes from records that run past the index date. Choose a baseline field.")
        return field

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, given: Any) -> Any:
        if isinstance(given, str) and not given.strip().isdigit():
            name = list(COVARIATE_FIELDS)[position(given, list(COVARIATE_FIELDS), "covariate")]
            return {"field": COVARIATE_FIELDS[name], "name": name}
        details = given if isinstance(given, Mapping) else {"field": given}
        number = str(details.get("field")).strip()
        return {"name": NAMES.get(int(number) if number.isdigit() else 0, f"field_{number}"), **details}


class Coverage(BaseSettings):
    """The last day for which each source is complete. These change with each release of the data."""

    england: Day = date(2023, 3, 31)
    scotland: Day = date(2022, 8, 31)
    wales: Day = date(2022, 5, 31)
    cancer: Day = date(2020, 12, 31)
    gp_england_vision: Day = date(2017, 5, 31)
    gp_scotland: Day = date(2017, 3, 31)
    gp_england_tpp: Day = date(2016, 5, 31)
    gp_wales: Day = date(2017, 8, 31)

    @property
    def by_provider(self) -> dict[int, date]:
        return {1: self.gp_england_vision, 2: self.gp_scotland, 3: self.gp_england_tpp, 4: self.gp_wales}


class BiobankDesign(Design):
    covariates: Annotated[tuple[Covariate, ...] | None, COMMA_SEPARATED] = None
    """Names from Table 3, field numbers, or `{field, name, kind}`. By default, those of Table 3 that were exported."""
    complete_lifestyle: bool = True
    """Leave out people without a BMI category, smoking status or alcohol group, as the paper does."""

    @field_validator("covariates")
    @classmethod
    def _distinct_covariates(cls, covariates: tuple[Covariate, ...] | None) -> tuple[Covariate, ...] | None:
        if twice := repeated(covariate.name for covariate in covariates or ()):
            raise ValueError(f"'{twice[0]}' is listed twice.")
        return covariates

    @model_validator(mode="after")
    def _after_recruitment(self) -> Self:
        if self.index_date.year < 2006:
            raise ValueError("index_date: covariates were measured from 2006 on. Choose a later date.")
        return self

    @property
    def wanted_covariates(self) -> tuple[Covariate, ...]:
        return tuple(map(Covariate.model_validate, COVARIATE_FIELDS)) if self.covariates is None else self.covariates


class ExportDesign(BiobankDesign):
    folder: Path
    """Holds the exported files, under any names."""
    records: Annotated[tuple[RecordSource, ...] | None, COMMA_SEPARATED] = Field(None, min_length=1)
    """The record sources to read. By default, all that the folder holds. Dates of death are always read."""
    require_gp: bool = False
    """Keep only people with GP records, as the paper does, so that everyone's diseases are found in the same way."""
    coverage: Coverage = Coverage()
    first_occurrences: dict[Annotated[str, Field(pattern=r"^[A-Z]\d\d$")], PositiveInt] = Field(default_factory=dict)
    """The first-occurrence fields of codes outside Table 4, as in `{N18: 132032}`."""
    workbook: Path | None = None
    """The code-mapping workbook, if it is not in the folder."""
    withdrawals: Annotated[tuple[Path, ...], ONE_OR_MORE] = ()
    """Withdrawal lists beyond those in the folder."""
