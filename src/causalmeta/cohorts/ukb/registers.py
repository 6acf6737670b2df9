"""The cancer register, and the dates that UK Biobank's own algorithms give to some diseases."""

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import UNDATED
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.codes import CodeMaps, icd10
from causalmeta.cohorts.ukb.dates import with_days
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.ledger import Ledger
from causalmeta.cohorts.ukb.summaries import cells_of
from causalmeta.core.errors import InputError

CANCER_SOURCES = {fields.CANCER_ICD10: "cancer register ICD-10", fields.CANCER_ICD9: "cancer register ICD-9"}
OUTCOMES = "algorithmic outcomes"


def read_cancers(export: Export, maps: CodeMaps, ledger: Ledger) -> None:
    """A registration's code and date share an instance."""
    _refuse_unpaired_instances(export)
    cells = cells_of(export, [fields.CANCER_DATE, *CANCER_SOURCES])
    place = f"{export.folder}, field {fields.CANCER_DATE}"
    dates = pl.concat(with_days([cells.filter(field=fields.CANCER_DATE)], "cell", place))["eid", "instance", "day"]
    newer = cells.filter(field=fields.CANCER_ICD10)
    older = cells.filter(field=fields.CANCER_ICD9).join(newer, on=["eid", "instance"], how="anti")
    for source, coded, translate in zip(CANCER_SOURCES.values(), (newer, older), (icd10, maps.icd9), strict=True):
        rows = coded.join(dates, on=["eid", "instance"], how="left")
        day = rows["day"].fill_null(UNDATED).to_numpy()
        ledger.add(source, ledger.persons(rows["eid"]), day, {translate: rows["cell"]})


def _refuse_unpaired_instances(export: Export) -> None:
    dated, newer, older = (
        {place.instance for _, _, place in export.columns.get(number, ())}
        for number in (fields.CANCER_DATE, *CANCER_SOURCES)
    )
    if unpaired := dated ^ (newer | older):
        raise InputError(
            f"{export.folder}: the cancer register's dates (field 40005) and codes (40006, 40013) differ in instance "
            f"{min(unpaired)}. Export every instance of them, or leave 'cancer' out of the setting records."
        )


def read_outcomes(export: Export, index_day: int, ledger: Ledger) -> None:
    rows = pl.concat(with_days([cells_of(export, fields.OUTCOMES)], "cell", f"{export.folder}, fields 42000 to 42036"))
    meanings = pl.DataFrame({"field": number, **outcome._asdict()} for number, outcome in fields.OUTCOMES.items())
    add_loosely(OUTCOMES, rows.join(meanings.cast({"field": pl.Int32}), on="field"), index_day, ledger)


def add_loosely(source: str, rows: pl.DataFrame, index_day: int, ledger: Ledger) -> None:
    """Rows of `eid`, `day`, the nearest `code` if there is one, and the codes that are `possibly` meant.

    Someone who had "diabetes" before the index date may have had type 2, so cannot count as a new case of it.
    Undated events say just that, and stay out of the history.
    """
    ledger.add(source, ledger.persons(rows["eid"]), rows["day"].to_numpy(), {icd10: rows["code"]})
    vague = rows.filter(pl.col("day") < index_day, pl.col("possibly") != "")
    vague = vague.select("eid", cell=pl.col("possibly").str.split(" ")).explode("cell")
    undated = np.full(len(vague), UNDATED, np.int32)
    ledger.add(f"{source}, possible codes", ledger.persons(vague["eid"]), undated, {icd10: vague["cell"]})
