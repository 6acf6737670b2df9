"""COHORT folders, and the same tables as frames."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from causalmeta.data.cells import FLAGS, identifiers_of
from causalmeta.data.cohort import Cohort, History, Task, is_categorical
from causalmeta.data.errors import InputError, Problems, listing
from causalmeta.data.files import PathLike, atomic_folder
from causalmeta.data.history_tables import read_history, write_history
from causalmeta.data.names import fold, repeated
from causalmeta.data.tables import Table, TableLike, read_table

FORMAT = 1
ABOUT = "about.json"
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".csv.gz", ".tsv.gz")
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


class About(TypedDict):
    """What the paper's layout has no place for."""

    format: int
    title: str
    simulated: bool
    last_year: int
    tasks: list[Task]


def read_cohort(folder: PathLike) -> Cohort:
    problems = Problems()
    cohort = salvage_cohort(folder, problems)
    problems.raise_any()
    return cohort


def cohort_from_tables(tabular: TableLike, metadata: TableLike, longitudinal: TableLike | None = None) -> Cohort:
    """A cohort from paths or frames. The error lists every problem that the tables have."""
    problems = Problems()
    cohort = _assemble(tabular, metadata, longitudinal, problems)
    problems.raise_any()
    return cohort


def salvage_cohort(folder: PathLike, problems: Problems) -> Cohort:
    """The columns and events of a cohort that can be read. What is wrong with the rest is added to `problems`."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A cohort is a folder holding tabular_data and col_metadata.")
    paths: dict[str, Path | None] = dict.fromkeys(("tabular_data", "col_metadata", "longitudinal_data"))
    for name in paths:
        with problems.gather():
            paths[name] = _find(folder, name, required=name != "longitudinal_data")
    if paths["tabular_data"] is None or paths["col_metadata"] is None:
        problems.raise_any()
    cohort = _assemble(paths["tabular_data"], paths["col_metadata"], paths["longitudinal_data"], problems)
    with problems.gather():
        cohort = _described(cohort, folder / ABOUT) if (folder / ABOUT).exists() else cohort
    return cohort


def _assemble(tabular: TableLike, metadata: TableLike, longitudinal: TableLike, problems: Problems) -> Cohort:
    cohort = Cohort(np.zeros(0, object), {}, (), np.zeros((0, 0), np.float32))
    with problems.gather():
        cohort = _read_people(tabular, _read_metadata(metadata, problems), problems)
    if longitudinal is not None:
        with problems.gather():
            cohort = replace(cohort, history=read_history(longitudinal, cohort.ids, problems))
    return cohort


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
    tasks = [Task(name, "source") for name, _ in columns["task_label"]]
    tasks += [Task(name, "target") for name, _ in columns["target_task"]]
    for task in tasks:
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
        # 'f' and 'n' alone could as well be categories.
        if set(distinct) <= {"0", "1", *(word for word in FLAGS if len(word) > 1)}:
            return table.flags(column)
        forms = [(distinct.str.contains(form).sum(), few) for form, few in MEASURED_IF_MORE_THAN.items()]
        if distinct.str.contains(f"^{NUMBER}$").all() or any(n > max(few, len(distinct) / 2) for n, few in forms):
            return table.numbers(column)
    if len(distinct) > MAX_CATEGORIES:
        raise InputError(
            f"{table.name}, column '{column}': {len(distinct):,} categories, and the limit is {MAX_CATEGORIES}. "
            "Group them, or leave the column out of the predictors."
        )
    return values.str.normalize("NFC").fill_null("").to_numpy()


def _find(folder: Path, ending: str, required: bool) -> Path | None:
    endings = tuple(ending + suffix for suffix in SUFFIXES)
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    found = [path for path in files if path.name.lower().endswith(endings)]
    if len(found) > 1:
        raise InputError(f"{folder} has several {ending} files: {listing(path.name for path in found)}. Keep one.")
    if not found and (near := [path.name for path in files if ending in path.name.lower()]):
        raise InputError(f"{folder}: {near[0]} is not read. Its name must end in {ending}.csv, .tsv or .parquet.")
    if required and not found:
        raise InputError(f"{folder} has no file whose name ends in {ending}.csv, .tsv or .parquet.")
    return found[0] if found else None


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
            f"history with {about['last_year']}. Remove events from the index date on, or correct last_year."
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
        if is_categorical(values):
            # Typed as categories, so that levels such as 1 and 2 are not read back as numbers.
            text = pl.Series(name, values, pl.String).replace("", None)
            columns.append((text.cast(pl.Enum(text.drop_nulls().unique().sort())), "predictor"))
        else:
            columns.append((pl.Series(name, values, pl.Float64).fill_nan(None), "predictor"))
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
        write_history(cohort, staged / "longitudinal_data.parquet")
        (staged / ABOUT).write_text(json.dumps(about, indent=1), encoding="utf-8")
