"""GP events, prescriptions and registrations."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import NEVER, day_of
from causalmeta.cohorts.ukb.codes import CodeMaps, Translator, bnf
from causalmeta.cohorts.ukb.dates import EARLIEST, read_column, with_days
from causalmeta.cohorts.ukb.design import Coverage
from causalmeta.cohorts.ukb.fields import PROVIDERS
from causalmeta.cohorts.ukb.files import File
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.ledger import Ledger

GP_EVENTS, PRESCRIPTIONS = "GP events", "prescriptions"
READ_SHEETS = {
    "gp": {"read_2": "read_v2_icd10", "read_3": "read_ctv3_icd10"},
    "prescriptions": {"read_2": "read_v2_drugs_bnf"},
}
"""Each record source's columns of Read codes, with the sheets that map them."""
TABLES = {"gp": (GP_EVENTS, "gp_clinical", "event_dt"), "prescriptions": (PRESCRIPTIONS, "gp_scripts", "issue_date")}
PROVIDER_SPELLINGS = {text: n for n, label in PROVIDERS.items() for text in (str(n), f"{n}.0", label)}
TRANSFER_DAYS = 90
"""A gap between two registrations up to this long is a change of practice, not a loss."""


def read_gp_table(export: Export, source: str, maps: CodeMaps, ledger: Ledger) -> None:
    name, table, date_column = TABLES[source]
    code_columns: dict[str, Translator] = {"bnf_code": bnf} if name == PRESCRIPTIONS else {}
    code_columns |= {column: maps.read_codes(sheet) for column, sheet in READ_SHEETS[source].items()}
    linked = ledger.linked[name] = np.zeros((len(ledger.eids), len(PROVIDERS) + 1), bool)
    for file in export.tables[table]:
        batches = file.records("data_provider", date_column, *code_columns)
        for batch in with_days(batches, date_column, f"{file.path}, column '{date_column}'"):
            person, spelt = ledger.persons(batch["eid"]), batch["data_provider"]
            provider = spelt.replace_strict(PROVIDER_SPELLINGS, default=0, return_dtype=pl.Int8).to_numpy()
            linked[person[person >= 0], provider[person >= 0]] = True
            coded = {translate: batch[column] for column, translate in code_columns.items()}
            ledger.add(name, person, batch["day"].to_numpy(), coded, provider)


def gp_coverage(linked: np.ndarray, coverage: Coverage) -> np.ndarray:
    """The latest end among a person's providers; the earliest of all for an unknown provider."""
    ends = [day_of(end) for end in coverage.by_provider.values()]
    return np.where(linked, [min(ends), *ends], min(ends)).max(axis=1)


def deregistered(files: Sequence[File], index_day: int, ledger: Ledger) -> np.ndarray:
    """The end of the unbroken registration that spans the index date, or the day before it if none does.

    `NEVER` for those still registered, and for those without a usable registration.
    """
    spells = []
    for file in files:
        rows = pl.concat(file.records("reg_date", "deduct_date"))
        first, last = (
            read_column(rows[name], rows["row"], f"{file.path}, column '{name}'").astype(np.int64)
            for name in ("reg_date", "deduct_date")
        )
        last = np.where(last < EARLIEST, NEVER, last)
        spells.append(pl.DataFrame({"person": ledger.persons(rows["eid"]), "start": first, "end": last}))
    person, start, end_of = pl.col("person"), pl.col("start"), pl.col("end")
    usable = pl.concat(spells).filter(person >= 0, end_of >= start).sort("person", "start")
    after_gap = (start > end_of.cum_max().shift().over("person") + TRANSFER_DAYS).fill_null(True)
    unbroken = usable.group_by(after_gap.cum_sum().alias("spell")).agg(person.first(), start.min(), end_of.max())
    spanning = unbroken.filter(start <= index_day, end_of >= index_day)
    left = np.full(len(ledger.eids), NEVER, np.int32)
    left[usable["person"].to_numpy()] = index_day - 1
    left[spanning["person"].to_numpy()] = spanning["end"].to_numpy()
    return left
