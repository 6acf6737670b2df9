"""Hospital episodes and the death register."""

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import NEVER, UNDATED
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.baseline import read_days
from causalmeta.cohorts.ukb.codes import CodeMaps, icd10
from causalmeta.cohorts.ukb.dates import EARLIEST, DateColumn
from causalmeta.cohorts.ukb.files import File
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.ledger import Ledger
from causalmeta.cohorts.ukb.summaries import CELL, cells_of, field_cells, listed_items
from causalmeta.core.disclosure import MIN_CELL
from causalmeta.core.errors import InputError

EPISODE_DATES = ("epistart", "admidate", "epiend", "disdate")
"""A diagnosis takes the first of these that is a real date."""


def read_hospital(export: Export, maps: CodeMaps, ledger: Ledger) -> None:
    episodes, episode_days = _read_episodes(export, ledger)
    for file in export.tables["hesin_diag"]:
        matched = unmatched = 0
        for batch in file.records("ins_index", "diag_icd10", "diag_icd9"):
            person = ledger.persons(batch["eid"])
            key = _episode_key(person, batch)
            place = np.searchsorted(episodes, key)
            found = episodes[place] == key
            day = np.where(found, episode_days[place], UNDATED)
            matched, unmatched = matched + (found & (person >= 0)).sum(), unmatched + (~found & (person >= 0)).sum()
            # ICD-9's E and V codes look like ICD-10, so the two columns are never pooled.
            old = (batch["diag_icd10"].is_null() & batch["diag_icd9"].is_not_null()).to_numpy()
            ledger.add("hospital ICD-10", person[~old], day[~old], {icd10: batch["diag_icd10"].filter(~old)})
            ledger.add("hospital ICD-9", person[old], day[old], {maps.icd9: batch["diag_icd9"].filter(old)})
        if unmatched > matched and (unmatched >= MIN_CELL or not matched) and file.head is None:
            raise InputError(
                f"{file.path}: most diagnoses have no episode in hesin. Export both tables from one release."
            )


def _episode_key(person: np.ndarray, batch: pl.DataFrame) -> np.ndarray:
    return (person.astype(np.int64) << 32) + batch["ins_index"].to_numpy()


def _read_episodes(export: Export, ledger: Ledger) -> tuple[np.ndarray, np.ndarray]:
    """Sorted keys and their days. A last key beyond all others keeps searches within bounds."""
    keys, days = [np.array([np.iinfo(np.int64).max])], [np.array([UNDATED], np.int32)]
    for file in export.tables["hesin"]:
        columns = {name: DateColumn(f"{file.path}, column '{name}'") for name in EPISODE_DATES}
        for batch in file.records("ins_index", *EPISODE_DATES):
            day = np.full(len(batch), UNDATED, np.int32)
            for name, column in columns.items():
                lacking = day < EARLIEST
                day[lacking] = np.maximum(
                    day[lacking], column.read(batch[name].filter(lacking), batch["row"].filter(lacking))
                )
            keys.append(_episode_key(ledger.persons(batch["eid"]), batch))
            days.append(day)
        for column in columns.values():
            column.finish()
    key, day = np.concatenate(keys), np.concatenate(days)
    order = np.argsort(key, kind="stable")
    return key[order], day[order]


def read_deaths(export: Export, ledger: Ledger, with_causes: bool) -> None:
    """Gives each person's earliest date of death. The causes become diagnoses of that day."""
    dated = {f"{file.path}, column 'date_of_death'": _cells(file, "date_of_death") for file in export.tables["death"]}
    for file in export.files_with([fields.DEATH]):
        dated[f"{file.path}, field {fields.DEATH}"] = pl.concat(field_cells(export, file, [fields.DEATH]))
    causes = [_cells(file, "cause_icd10") for file in export.tables["death_cause"]]
    causes += [cells_of(export, [n]) for n in (fields.UNDERLYING_CAUSE, fields.OTHER_CAUSES) if n in export.columns]

    death, dead = np.full(len(ledger.eids), NEVER, np.int32), np.zeros(len(ledger.eids), bool)
    for place, cells in dated.items():
        person, day = ledger.persons(cells["eid"]), read_days(cells["cell"], cells["row"], place)
        real = (person >= 0) & (day != UNDATED)
        np.minimum.at(death, person[real], day[real])
        dead[person[person >= 0]] = True
    for cells in causes if with_causes else ():
        cells = cells.drop_nulls("cell").with_columns(listed_items(CELL)).explode("cell")
        person = ledger.persons(cells["eid"])
        dead[person[person >= 0]] = True
        ledger.add("causes of death", person, np.where(death == NEVER, UNDATED, death)[person], {icd10: cells["cell"]})
    ledger.death = np.where(dead & (death == NEVER), UNDATED, death)


def _cells(file: File, column: str) -> pl.DataFrame:
    return pl.concat(file.records(column)).select("eid", "row", cell=column)
