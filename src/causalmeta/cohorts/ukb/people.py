"""From baseline fields to covariates, environments and the limits of follow-up.

`baseline` has `eid` and a typed column for each field, named by its number and holding raw codes.
"""

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import DAYS_PER_YEAR, NEVER, UNDATED, People, day_of, days
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.design import BiobankDesign, Covariate, Coverage

BMI_CUTS = {18.5: "underweight", 25: "normal weight", 30: "overweight", np.inf: "obese"}
ALCOHOL_GROUPS = dict.fromkeys((1, 2, 3), "moderate or high") | {4: "low", 5: "low", 6: "never"}
CENTRE_NAMES = {str(code): name.lower() for code, name in fields.CENTRES.items()}
AGE_FIELDS = (fields.BIRTH_YEAR, fields.AGE_AT_RECRUITMENT, fields.AGE_AT_VISIT)


def make_people(
    baseline: pl.DataFrame, design: BiobankDesign, death: np.ndarray, withdrawn: np.ndarray, covered_until: np.ndarray
) -> People:
    covariates = {
        covariate.name: _covariate(baseline, covariate, design)
        for covariate in design.wanted_covariates
        if covariate.name == "age" or str(covariate.field) in baseline
    }
    assessed = days(column(baseline, fields.ASSESSED))
    exclusions = {
        "withdrew": withdrawn,
        # Their covariates would come from the future.
        "assessed on or after the index date": (assessed >= day_of(design.index_date)) & (assessed != NEVER),
    }
    if design.index_date.year <= fields.RECRUITMENT_ENDS:
        exclusions["date of assessment unknown"] = np.isin(assessed, [NEVER, UNDATED])
    if design.complete_lifestyle:
        blank = [covariates[name] == "" for name in fields.LIFESTYLE if name in covariates]
        exclusions["BMI, smoking or alcohol missing"] = np.any([np.zeros(len(baseline), bool), *blank], axis=0)
    ids, lost = baseline["eid"].cast(pl.String).to_numpy(), days(column(baseline, fields.LOST))
    centres = _centres(baseline).replace(CENTRE_NAMES).fill_null("").to_numpy()
    environment = centres if str(fields.CENTRE) in baseline else None
    return People(ids, covariates, environment, death, lost, covered_until, exclusions)


def column(baseline: pl.DataFrame, field: int) -> pl.Series:
    """All blank if the field was not exported."""
    return baseline.get_column(str(field), default=pl.repeat(None, len(baseline), dtype=pl.Int32, eager=True))


def birth_days(baseline: pl.DataFrame) -> np.ndarray:
    """The 15th of the birth month; failing that, the middle of the year of birth or of age. `NEVER` if unknown."""
    year, month = column(baseline, fields.BIRTH_YEAR), column(baseline, fields.BIRTH_MONTH)
    assessed = column(baseline, fields.ASSESSED).cast(pl.Int32).replace(UNDATED, None)
    by_age = assessed - ((_age_at_recruitment(baseline) + 0.5) * DAYS_PER_YEAR).cast(pl.Int32)
    by_month, by_year = (pl.date(pl.lit(year), *day).cast(pl.Int32) for day in ((pl.lit(month), 15), (7, 1)))
    return days(pl.select(pl.coalesce(by_month, by_year, pl.lit(by_age))).to_series())


def _age_at_recruitment(baseline: pl.DataFrame) -> pl.Series:
    return column(baseline, fields.AGE_AT_RECRUITMENT).fill_null(column(baseline, fields.AGE_AT_VISIT))


def hospital_coverage(baseline: pl.DataFrame, coverage: Coverage) -> np.ndarray:
    """By the nation of the assessment centre; the earliest end where that is unknown."""
    ends = dict.fromkeys(fields.CENTRES, coverage.england)
    ends |= dict.fromkeys(fields.SCOTTISH_CENTRES, coverage.scotland)
    ends |= dict.fromkeys(fields.WELSH_CENTRES, coverage.wales)
    by_code = {str(code): day_of(end) for code, end in ends.items()}
    return days(_centres(baseline).replace_strict(by_code, default=min(by_code.values()), return_dtype=pl.Int32))


def _centres(baseline: pl.DataFrame) -> pl.Series:
    """As text, because a centre that is not listed here is still an environment."""
    return column(baseline, fields.CENTRE).cast(pl.String)


def _covariate(baseline: pl.DataFrame, covariate: Covariate, design: BiobankDesign) -> np.ndarray:
    values = column(baseline, covariate.field)
    if covariate.name == "age" and covariate.field in AGE_FIELDS:
        birth = birth_days(baseline)
        if (birth == NEVER).all():
            return _age_at_recruitment(baseline).cast(pl.Float64).to_numpy()
        return np.where(birth == NEVER, np.nan, (day_of(design.index_date) - birth) / DAYS_PER_YEAR).round(2)
    if (covariate.name, covariate.field) == ("bmi_category", fields.BMI):
        groups = np.array([*BMI_CUTS.values(), ""], object)
        return groups[np.searchsorted(list(BMI_CUTS), values.to_numpy(), side="right")]
    if (covariate.name, covariate.field) == ("alcohol", fields.ALCOHOL):
        return _labels(values, ALCOHOL_GROUPS)
    if covariate.field in fields.FIELDS and (coding := fields.FIELDS[covariate.field].coding):
        return _labels(values, {code: label for code, label in coding.items() if code not in fields.DECLINED})
    return values.fill_null("").to_numpy() if values.dtype == pl.String else values.cast(pl.Float64).to_numpy()


def _labels(codes: pl.Series, coding: dict[int, str]) -> np.ndarray:
    names = {str(code): label for code, label in coding.items()}
    return codes.cast(pl.String).replace_strict(names, default="", return_dtype=pl.String).str.to_lowercase().to_numpy()
