"""The people to score: a cohort, a plain table with or without identifiers, or one patient."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from causalmeta.api.cohorts import as_cohort
from causalmeta.core.cohort import Cohort, History
from causalmeta.core.errors import InputError, Problems
from causalmeta.core.names import fold
from causalmeta.core.paths import as_path
from causalmeta.io.cohort_tables import read_ids, read_predictor
from causalmeta.io.columns import Table
from causalmeta.io.files import PathLike
from causalmeta.io.history_tables import read_history
from causalmeta.io.tables import TableLike, read_table
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.predictor_features import Category

log = logging.getLogger(__name__)

PeopleLike = Cohort | TableLike | Mapping[str, Any]

ID_COLUMNS = ("id", "patient_id", "person_id", "eid")
ROW, HISTORY = "row", "history"
WHOLE_NUMBER = r"^(0|[1-9]\d{0,17})$"
CODE_SEPARATORS = r"\s*[;,|]\s*"


def read_people(
    people: PeopleLike, history: TableLike | None, predictors: Sequence[TargetFit]
) -> tuple[Cohort, pl.Series]:
    """As a cohort, with the identifiers that label their risks: in the type that they came in, or else row numbers."""
    if isinstance(people, Cohort) or (isinstance(people, PathLike) and as_path(people).is_dir()):
        if history is not None:
            raise InputError("A cohort holds its own history. Give a history only with a plain table of people.")
        cohort = as_cohort(people)
        return cohort, _as_integers(pl.Series(cohort.id_column, cohort.ids, pl.String))
    restricted = [each.only.predictor for each in predictors if each.only is not None]
    cohort, identifiers = read_plain(people, history, [each.model for each in predictors], restricted)
    return cohort, _as_integers(identifiers) if isinstance(people, PathLike) else identifiers


def read_plain(
    people: TableLike | Mapping[str, Any],
    history: TableLike | None,
    models: Sequence[SourceFit],
    also: Sequence[str] = (),
) -> tuple[Cohort, pl.Series]:
    """The columns of a table that `models` need, and `also` those. Any others are ignored."""
    columns = {column.name: column for model in models for column in model.preprocessor.columns}
    id_columns = (models[0].id_column, *ID_COLUMNS)
    people = _one_row(people) if hasattr(people, "keys") and not hasattr(people, "columns") else people
    table = read_table(people, [*id_columns, *columns, HISTORY])
    id_column = table.find(*id_columns)
    if id_column is None and hasattr(people, "shape"):
        table = _with_empty_rows(table, people.shape[0])
    if id_column is None and history is not None:
        raise InputError(f"{table.name} has no column '{id_columns[0]}', so no history can be matched to its people.")
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give one row per person.")
    problems, values = Problems(), {}
    for name in dict.fromkeys([*columns, *also]):
        with problems.gather():
            values[name] = (
                _categories(table, columns[name])
                if isinstance(columns.get(name), Category)
                else read_predictor(table, name)
            )
    problems.raise_any()
    if id_column is None:
        # A file's rows as its spreadsheet numbers them; a frame's from 1.
        identifiers, ids = pl.Series(ROW, table.rows, pl.Int64), table.rows.astype(str).astype(object)
    else:
        ids = read_ids(table, id_column)
        given = table.column(id_column)
        identifiers = given if given.dtype.is_integer() else pl.Series(id_column, ids, pl.String)
    cohort = Cohort(ids, values, (), np.zeros((len(ids), 0), np.float32), id_column=identifiers.name)
    if history is not None:
        return replace(cohort, history=read_history(history, ids)), identifiers
    if table.find(HISTORY) and HISTORY not in map(fold, columns):
        return replace(cohort, history=_listed_events(table, models[0].preprocessor)), identifiers
    return cohort, identifiers


def with_unreadable(risks: pl.DataFrame, unreadable: Mapping[str, np.ndarray], people: Cohort) -> pl.DataFrame:
    """Whoever would be refused alone gets a `note` in place of a risk, and the others are scored.

    A study's people, who have labels, keep the risk under which they count in `fit`, `assess` and `validate`.
    """
    if not unreadable:
        return risks
    names = [pl.when(pl.Series(rows)).then(pl.lit(name)) for name, rows in unreadable.items()]
    names_of = pl.concat_str(names, separator=", ", ignore_nulls=True)
    odd = pl.Series(np.any(list(unreadable.values()), axis=0))
    if np.isnan(people.labels).all():
        log.warning("No risk is given for %s of these people. The column note says why.", f"{odd.sum():,}")
        risks = risks.select(pl.when(~odd).then(pl.all()).name.keep())
        note = "No risk: the model cannot read the value of {}"
    else:
        note = "Counted as unknown: {}"
    return risks.with_columns(note=pl.when(odd).then(pl.format(note, names_of)))


def _one_row(patient: Any) -> pl.DataFrame:
    cells = {
        name: ";".join(map(str, value)) if fold(name) == HISTORY and np.ndim(value) else value
        for name, value in patient.items()
    }
    if any(np.ndim(value) for value in cells.values()):
        raise InputError("A dict describes one patient, with one value for each predictor. Give several as a frame.")
    return pl.DataFrame([cells])


def _with_empty_rows(table: Table, count: int) -> Table:
    """A frame without identifiers is matched by position, so a person of whom nothing is known keeps their row."""
    places = pl.repeat(None, count, dtype=pl.Int64, eager=True).scatter(table.rows - 1, np.arange(len(table)))
    return replace(table, frame=table.frame.select(pl.all().gather(places)), rows=np.arange(1, count + 1))


def _categories(table: Table, column: Any) -> np.ndarray:
    """A few rows cannot show what a column holds, but the model knows: their text is kept where it names its levels."""
    text = table.values(column.name).fill_null("")
    return text.to_numpy() if text.is_in(["", *column.shares]).all() else read_predictor(table, column.name)


def _listed_events(table: Table, preprocessor: Preprocessor) -> History:
    """From a column that lists each person's earlier codes, as in `E11; I10`. They count as last year's."""
    listed = table.text(HISTORY).str.replace_all(CODE_SEPARATORS, ";").str.split(";")
    ids = np.arange(len(table)).astype(str)
    events = pl.DataFrame({"PATIENT_ID": ids, "ENDPOINT": listed}).explode("ENDPOINT").filter(pl.col("ENDPOINT") != "")
    if events.is_empty():
        return History(codes=preprocessor.codes)
    return replace(read_history(events.with_columns(EVENT_YEAR=preprocessor.last_year), ids), last_year_inferred=False)


def _as_integers(identifiers: pl.Series) -> pl.Series:
    """Text stays text if it has a leading zero, or anything else that a number would lose."""
    if identifiers.dtype == pl.String and identifiers.str.contains(WHOLE_NUMBER).all():
        return identifiers.cast(pl.Int64)
    return identifiers
