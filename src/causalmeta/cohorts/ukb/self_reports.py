"""Illnesses that participants reported at a visit. `self_reports.tsv` gives each answer's ICD-10 codes."""

from datetime import date
from pathlib import Path

import polars as pl

from causalmeta.cohorts.study.records import DAYS_PER_YEAR, EPOCH, UNDATED, day_of
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.baseline import YEARS_OF_BIRTH, read_days
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.ledger import Ledger
from causalmeta.cohorts.ukb.registers import add_loosely
from causalmeta.cohorts.ukb.summaries import CELL, cells_of, itemised

SELF_REPORTS = "self-reports"
LAST_BASELINE_VISIT = day_of(date(fields.RECRUITMENT_ENDS, 12, 31))
FIELD, VISIT = pl.col("field"), pl.col("visit")
NO_ILLNESS = ["0", "no", "-7", "none of the above"]


def read_self_reports(export: Export, index_day: int, ledger: Ledger) -> None:
    """An illness dates from the year that was reported, or else from the visit."""
    reported_in = {years: number for number, years in fields.SELF_REPORTS.items() if years}
    cells = cells_of(export, [fields.ASSESSED, *fields.SELF_REPORTS, *reported_in])
    visits = cells.filter(field=fields.ASSESSED)
    visit_days = read_days(visits["cell"], visits["row"], f"{export.folder}, field {fields.ASSESSED}")
    visits = visits.select("eid", "instance", visit=visit_days).filter(VISIT != UNDATED)

    year = CELL.str.replace(",", ".").cast(pl.Float64, strict=False)
    # A whole year means some time in it.
    onset = (year + 0.5 * ~CELL.str.contains("[.,]") - EPOCH.year) * DAYS_PER_YEAR
    years = cells.filter(FIELD.is_in(reported_in), year.is_between(*YEARS_OF_BIRTH))
    years = years.select("eid", "instance", "array", FIELD.replace(reported_in), onset=onset.cast(pl.Int32))

    items = itemised(cells.filter(FIELD.is_in(fields.SELF_REPORTS)))
    items = items.with_columns(CELL.str.to_lowercase().str.strip_suffix(".0"))
    rows = (
        items.filter(~CELL.is_in(NO_ILLNESS))
        .join(_meanings(), on=["field", "cell"], how="left")
        .join(visits.unique(["eid", "instance"]), on=["eid", "instance"], how="left")
        .join(years, on=["eid", "field", "instance", "array"], how="left")
    )
    visit = VISIT.fill_null(pl.when(instance=0).then(LAST_BASELINE_VISIT))
    day = pl.min_horizontal(visit, "onset")
    # An earlier illness that came to light only after the index date must not enter the history.
    day = pl.when((visit < index_day) | (day >= index_day)).then(day).otherwise(UNDATED)
    add_loosely(SELF_REPORTS, rows.with_columns(day=day.cast(pl.Int32)), index_day, ledger)


def _meanings() -> pl.DataFrame:
    """`code` and `possibly` by `field` and `cell`, which is an answer's number or its label."""
    table = pl.read_csv(Path(__file__).with_suffix(".tsv"), separator="\t", infer_schema=False)
    spelt = table.unpivot(["answer", "label"], index=["field", "code", "possibly"], value_name="cell")
    return spelt.drop("variable").with_columns(FIELD.cast(pl.Int32)).unique()
