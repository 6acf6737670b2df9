"""COHORT folders, and the same tables as frames."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from causalmeta.data.cohort import Cohort, History, Task, is_categorical
from causalmeta.data.errors import InputError, Problems, listing
from causalmeta.data.files import PathLike, atomic_folder
from causalmeta.data.history_tables import history_frame, read_history
from causalmeta.data.names import fold, repeated
from causalmeta.data.tables import FLAGS, Table, TableLike, parse_numbers, read_table

FORMAT = 1
ABOUT = "about.json"
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".csv.gz", ".tsv.gz")
COLUMN_TYPES = ("patient_id", "predictor", "task_label", "target_task", "cohort", "environment")
MAX_CATEGORIES = 200


class About(TypedDict):
    """What the paper's layout has no place for."""

    format: int
    title: str
    simulated: bool
    last_year: int
    tasks: list[Task]


def read_cohort(folder: PathLike) -> Cohort:
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A cohort is a folder holding tabular_data and col_metadata.")
    tabular, metadata, longitudinal = (
        _find(folder, name) for name in ("tabular_data", "col_metadata", "longitudinal_data")
    )
    if tabular is None or metadata is None:
        missing = "tabular_data" if tabular is None else "col_metadata"
        raise InputError(f"{folder} has no file whose name ends in {missing}.csv, .tsv or .parquet.")
    cohort = cohort_from_tables(tabular, metadata, longitudinal)
    return _described(cohort, folder / ABOUT) if (folder / ABOUT).exists() else cohort


def cohort_from_tables(tabular: TableLike, metadata: TableLike, longitudinal: TableLike | None = None) -> Cohort:
    """A cohort from paths or frames. The error lists every problem that the tables have."""
    columns = _read_metadata(metadata)
    id_column = columns["patient_id"][0][0]
    table = read_table(tabular, [name for entries in columns.values() for name, _ in entries])
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give one row per person.")
    problems = Problems()
    ids, history, environment, predictors, labels = np.zeros(0), History(), None, {}, {}
    with problems.gather():
        ids = read_ids(table, id_column)
        if longitudinal is not None:
            history = read_history(longitudinal, ids)
    for name, _ in columns["predictor"]:
        with problems.gather():
            predictors[name] = read_predictor(table, name)
    tasks = [Task(name, "source") for name, _ in columns["task_label"]]
    tasks += [Task(name, "target") for name, _ in columns["target_task"]]
    for task in tasks:
        with problems.gather():
            labels[fold(task.name)] = table.flags(task.name)
    for name, task_name in columns["cohort"]:
        with problems.gather():
            counts = table.flags(name) == 1
            if fold(task_name) in labels:
                labels[fold(task_name)][~counts] = np.nan
    for name, _ in columns["environment"]:
        with problems.gather():
            environment = table.values(name).fill_null("").to_numpy()
    problems.raise_any()
    label_matrix = np.array(list(labels.values()), np.float32).reshape(len(tasks), len(ids)).T
    return Cohort(ids, predictors, tuple(tasks), label_matrix, history, environment, id_column)


def read_ids(table: Table, column: str) -> np.ndarray:
    ids = table.text(column)
    table.refuse(ids.is_null(), column, "the identifier is blank. Give every person one.")
    table.refuse(ids.is_duplicated(), column, "duplicate identifier. Keep one row per person.")
    return ids.to_numpy()


def read_predictor(table: Table, column: str) -> np.ndarray:
    """Numbers if most distinct values are numbers, so that a typing slip cannot turn a measurement into categories."""
    dtype = table.column(column).dtype
    if dtype.is_numeric() or dtype == pl.Boolean:
        return table.numbers(column)
    values = table.values(column)
    distinct = values.drop_nulls().unique()
    # 'f' and 'n' alone could as well be categories.
    if len(distinct) and set(distinct) <= {word for word in FLAGS if len(word) > 1}:
        return table.flags(column)
    numeric = distinct.str.contains(r"^[+\-−]?[\d.,][\d.,\s']*(e[+-]?\d+)?$").sum()
    if parse_numbers(distinct).null_count() == 0 or numeric > max(5, len(distinct) / 2):
        return table.numbers(column)
    if len(distinct) > MAX_CATEGORIES:
        raise InputError(
            f"{table.name}, column '{column}': {len(distinct):,} categories, and the limit is {MAX_CATEGORIES}. "
            "Group them, or leave the column out of the predictors."
        )
    return values.fill_null("").to_numpy()


def _find(folder: Path, ending: str) -> Path | None:
    endings = tuple(ending + suffix for suffix in SUFFIXES)
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    found = [path for path in files if path.name.lower().endswith(endings)]
    if len(found) > 1:
        raise InputError(f"{folder} has several {ending} files: {listing(path.name for path in found)}. Keep one.")
    if not found and (near := [path.name for path in files if ending in path.name.lower()]):
        raise InputError(f"{folder}: {near[0]} is not read. Its name must end in {ending}.csv, .tsv or .parquet.")
    return found[0] if found else None


def _read_metadata(source: TableLike) -> dict[str, list[tuple[str, str]]]:
    """For each column type, its columns with their `task_cohort`."""
    table = read_table(source, ["column_name", "column_type", "task_cohort"])
    names, kinds = table.text("column_name"), table.values("column_type").fill_null("")
    owners = table.text("task_cohort").fill_null("") if table.find("task_cohort") else pl.Series([""] * len(table))
    table.refuse(names.is_null(), "column_name", "blank. Name a column of tabular_data.")
    problems = Problems()
    with problems.gather():
        table.refuse(~kinds.is_in(COLUMN_TYPES), "column_type", f"unknown type. Use {listing(COLUMN_TYPES)}.", kinds)
    problems.add(*(f"{table.name}: column '{name}' is listed twice. Keep one row." for name in repeated(names)))
    entries = list(zip(names, kinds, owners, strict=True))
    columns = {kind: [(name, owner) for name, its_kind, owner in entries if its_kind == kind] for kind in COLUMN_TYPES}
    if len(columns["patient_id"]) != 1:
        problems.add(f"{table.name}: exactly one column must have the type patient_id.")
    if len(columns["environment"]) > 1:
        problems.add(f"{table.name}: at most one column may have the type environment.")
    tasks = {fold(name) for name, _ in columns["task_label"] + columns["target_task"]}
    for name, owner in columns["cohort"]:
        if fold(owner) not in tasks:
            problems.add(f"{table.name}: the task_cohort of '{name}' is '{owner}', which is no task. Name its task.")
    problems.raise_any()
    return columns


def _described(cohort: Cohort, path: Path) -> Cohort:
    try:
        about = TypeAdapter(About).validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is damaged. Build the cohort again, or delete that file.") from None
    if about["format"] > FORMAT:
        raise InputError(f"{path} has format {about['format']}, from a newer causalmeta. Upgrade to read it.")
    if len(cohort.history) and cohort.history.last_year > about["last_year"]:
        raise InputError(
            f"{path.parent}: longitudinal_data has events in year {cohort.history.last_year}, but {ABOUT} ends the "
            f"history with {about['last_year']}. Remove events from the index date on."
        )
    details = {task.name: task for task in about["tasks"]}
    return replace(
        cohort,
        tasks=tuple(replace(details.get(task.name, task), role=task.role) for task in cohort.tasks),
        history=replace(cohort.history, last_year=about["last_year"]),
        title=about["title"],
        simulated=about["simulated"],
    )


def write_cohort(cohort: Cohort, folder: PathLike) -> None:
    columns = [(pl.Series(cohort.id_column, cohort.ids, pl.String), "patient_id")]
    for name, values in cohort.predictors.items():
        series = pl.Series(name, values, pl.String if is_categorical(values) else pl.Float64)
        columns.append((series.replace("", None) if is_categorical(values) else series.fill_nan(None), "predictor"))
    for task, labels in zip(cohort.tasks, cohort.labels.T, strict=True):
        kind = "task_label" if task.role == "source" else "target_task"
        columns.append((pl.Series(task.name, labels).fill_nan(None).cast(pl.Int8), kind))
    if cohort.environment is not None:
        columns.append((pl.Series("environment", cohort.environment, pl.String), "environment"))
    if twice := repeated(series.name for series, _ in columns):
        raise InputError(f"'{twice[0]}' names two columns of the cohort. Rename the task or the predictor.")
    metadata = pl.DataFrame(
        [(series.name, kind, None) for series, kind in columns],
        schema=dict.fromkeys(("column_name", "column_type", "task_cohort"), pl.String),
        orient="row",
    )
    about = {
        "format": FORMAT,
        "title": cohort.title,
        "simulated": cohort.simulated,
        "last_year": int(cohort.history.last_year),
        "tasks": [asdict(task) for task in cohort.tasks],
    }
    with atomic_folder(folder, marker=ABOUT) as staged:
        pl.DataFrame([series for series, _ in columns]).write_parquet(staged / "tabular_data.parquet")
        metadata.write_parquet(staged / "col_metadata.parquet")
        history_frame(cohort).sink_parquet(staged / "longitudinal_data.parquet")
        (staged / ABOUT).write_text(json.dumps(about, indent=1), encoding="utf-8")
