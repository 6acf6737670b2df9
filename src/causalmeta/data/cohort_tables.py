"""From the three tables of a cohort to its people, predictors, labels and history."""

from dataclasses import replace

import numpy as np
import polars as pl

from causalmeta.data.cells import FLAGS, KEEP_AS_TEXT, ROUNDED, identifiers_of
from causalmeta.data.cohort import Cohort, History, Task
from causalmeta.data.columns import Table
from causalmeta.data.errors import InputError, Problems, listing
from causalmeta.data.history_tables import read_history
from causalmeta.data.names import fold, repeated
from causalmeta.data.tables import TableLike, read_table

COLUMN_TYPES = ("patient_id", "predictor", "task_label", "target_task", "cohort", "environment")
MAX_CATEGORIES = 200
NUMBER = r"[+\-−]?[\d.,]*\d[\d.,\s']*(e[+-]?\d+)?"
MEASURED_IF_MORE_THAN = {
    rf"^{NUMBER}%$": 0,
    r"^[+\-−]?\d*[.,]\d+$": 0,
    rf"^{NUMBER}$": 4,
    rf"^[$€£]?{NUMBER}\D{{0,6}}$": 12,
}
"""How many distinct percentages, decimals, numbers, or numbers with units show that a column is a measurement."""
DATE = r"^\d{1,4}[-/.](\d{1,2}|[a-z]{3})[-/.]\d{2,4}([ t]\d.*)?$"

Columns = dict[str, list[tuple[str, str]]]
"""For each column type, its columns with their `task_cohort`."""


def assemble(tabular: TableLike, metadata: TableLike, longitudinal: TableLike, problems: Problems) -> Cohort:
    cohort = Cohort(np.zeros(0, object), {}, (), np.zeros((0, 0), np.float32))
    with problems.gather():
        cohort = _read_people(tabular, _read_metadata(metadata, problems), problems)
    if longitudinal is not None:
        with problems.gather():
            cohort = replace(cohort, history=read_history(longitudinal, cohort.ids, problems))
    return cohort


def without_people(metadata: TableLike) -> Cohort:
    problems = Problems()
    tasks = _tasks(_read_metadata(metadata, problems))
    problems.raise_any()
    return Cohort(np.zeros(0, object), {}, tuple(tasks), np.zeros((0, len(tasks)), np.float32))


def _tasks(columns: Columns) -> list[Task]:
    sources = [Task(name, "source") for name, _ in columns["task_label"]]
    return sources + [Task(name, "target") for name, _ in columns["target_task"]]


def _read_metadata(source: TableLike, problems: Problems) -> Columns:
    table = read_table(source, ["column_name", "column_type", "task_cohort"], short_rows=True)
    names, kinds = table.text("column_name"), table.values("column_type").fill_null("").str.replace_all(" ", "_")
    owners = table.text("task_cohort").fill_null("") if table.find("task_cohort") else pl.Series([""] * len(table))
    with problems.gather():
        table.refuse(names.is_null(), "column_name", "blank. Name a column of tabular_data.")
    with problems.gather():
        table.refuse(~kinds.is_in(COLUMN_TYPES), "column_type", f"unknown type. Use {listing(COLUMN_TYPES)}.", kinds)
    entries = [entry for entry in zip(names, kinds, owners, strict=True) if entry[0]]
    for name in repeated(name for name, _, _ in entries):
        problems.add(f"{table.name}: column '{name}' is listed twice. Keep one row.")
    columns = {kind: [(name, owner) for name, its_kind, owner in entries if its_kind == kind] for kind in COLUMN_TYPES}
    if len(columns["patient_id"]) != 1:
        problems.add(f"{table.name}: exactly one column must have the type patient_id.")
    if len(columns["environment"]) > 1:
        problems.add(f"{table.name}: at most one column may have the type environment.")
    tasks = {fold(name) for name, _ in columns["task_label"] + columns["target_task"]}
    for name, owner in columns["cohort"]:
        if fold(owner) not in tasks:
            problems.add(f"{table.name}: the task_cohort of '{name}' is '{owner}', which is no task. Name its task.")
    return columns


def _read_people(source: TableLike, columns: Columns, problems: Problems) -> Cohort:
    table = read_table(source, [name for entries in columns.values() for name, _ in entries])
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give one row per person.")
    ids, id_column, environment = np.full(len(table), None), "", None
    predictors: dict[str, np.ndarray] = {}
    labels: dict[Task, np.ndarray] = {}
    for id_column, _ in columns["patient_id"][:1]:
        with problems.gather():
            ids = identifiers_of(table.column(id_column)).to_numpy()
            _check_ids(table, id_column, problems)
    for name, _ in columns["predictor"]:
        with problems.gather():
            predictors[name] = read_predictor(table, name)
    for task in _tasks(columns):
        parts = []
        names = [task.name, *(name for name, owner in columns["cohort"] if fold(owner) == fold(task.name))]
        for name in names:
            with problems.gather():
                parts.append(table.flags(name))
        if len(parts) == len(names):
            labels[task] = np.where(np.all(np.equal(parts[1:], 1), axis=0), parts[0], np.nan)
    for name, _ in columns["environment"]:
        with problems.gather():
            environment = table.values(name).fill_null("").to_numpy()
    label_matrix = np.array(list(labels.values()), np.float32).reshape(len(labels), len(ids)).T
    return Cohort(ids, predictors, tuple(labels), label_matrix, History(), environment, id_column)


def read_ids(table: Table, column: str) -> np.ndarray:
    problems = Problems()
    _check_ids(table, column, problems)
    problems.raise_any()
    return identifiers_of(table.column(column)).to_numpy()


def _check_ids(table: Table, column: str, problems: Problems) -> None:
    ids = identifiers_of(table.column(column))
    with problems.gather():
        table.refuse(ids.is_null(), column, "the identifier is blank. Give every person one.")
    with problems.gather():
        table.refuse(ids.str.contains(ROUNDED), column, f"the identifier is rounded. {KEEP_AS_TEXT}")
    with problems.gather():
        table.refuse(ids.is_duplicated() & ids.is_not_null(), column, "duplicate identifier. Keep one row per person.")


def read_predictor(table: Table, column: str) -> np.ndarray:
    """Numbers if most distinct values look like them, so that a slip or a unit cannot turn them into categories."""
    dtype = table.column(column).dtype
    if dtype.is_numeric() or dtype == pl.Boolean:
        return table.numbers(column)
    values = table.values(column)
    distinct = values.drop_nulls().unique()
    if dtype not in (pl.Categorical, pl.Enum):
        if distinct.str.contains(DATE).sum() > len(distinct) / 2:
            raise InputError(f"{table.name}, column '{column}' holds dates. Give years before the index date instead.")
        # Letters such as 'f' and 'n' could as well be categories, unless a whole word stands among them.
        words = set(distinct) - {"0", "1"}
        if words <= set(FLAGS) and max(map(len, words), default=0) != 1:
            return table.flags(column)
        forms = [(distinct.str.contains(form).sum(), few) for form, few in MEASURED_IF_MORE_THAN.items()]
        if distinct.str.contains(f"^{NUMBER}$").all() or any(n > max(few, len(distinct) / 2) for n, few in forms):
            return table.numbers(column)
    if len(distinct) > MAX_CATEGORIES:
        raise InputError(
            f"{table.name}, column '{column}': {len(distinct):,} categories, and the limit is {MAX_CATEGORIES}. "
            "Group them, or leave the column out of the predictors."
        )
    return values.fill_null("").to_numpy()
