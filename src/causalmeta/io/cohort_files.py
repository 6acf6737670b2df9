"""COHORT folders, and the same tables as frames."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NotRequired

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from causalmeta.core.cohort import Cohort, Task, is_categorical
from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.core.names import repeated
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.cohort_tables import CODE_COLUMNS, read_descriptions, read_people, with_descriptions
from causalmeta.io.column_metadata import ROLES, Entry, metadata_frame, read_metadata
from causalmeta.io.files import atomic_folder
from causalmeta.io.history_tables import read_history, write_history
from causalmeta.io.restrictions import restricted
from causalmeta.io.tables import TableLike, read_table
from causalmeta.io.text_files import read_text
from causalmeta.io.time_columns import check_horizon, follow_up_columns
from causalmeta.io.workbooks import WORKBOOKS

FORMAT = 2
ABOUT = "about.json"
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".csv.gz", ".tsv.gz", *WORKBOOKS)


class About(TypedDict):
    """What the paper's layout has no place for."""

    format: int
    title: str
    simulated: bool
    last_year: int
    tasks: list[Task]
    vocabulary: NotRequired[str]


def read_cohort(folder: PathLike) -> Cohort:
    problems = Problems()
    cohort = salvage_cohort(folder, problems)
    problems.raise_any()
    return cohort


def read_tasks(folder: PathLike) -> Cohort:
    """The cohort without its people, at no cost: for work that needs only the tasks and their roles."""
    problems = Problems()
    cohort = _without_people(read_metadata(find_table(as_path(folder), "col_metadata", required=True), problems).tasks)
    problems.raise_any()
    return _described(cohort, as_path(folder, ABOUT)) if as_path(folder, ABOUT).exists() else cohort


def _without_people(tasks: list[Task]) -> Cohort:
    return Cohort(np.zeros(0, object), {}, tuple(tasks), np.zeros((0, len(tasks)), np.float32))


def cohort_from_tables(
    tabular: TableLike, metadata: TableLike, longitudinal: TableLike | None = None, codes: TableLike | None = None
) -> Cohort:
    """A cohort from paths or frames. The error lists every problem that the tables have."""
    problems = Problems()
    cohort = _from_tables(tabular, metadata, longitudinal, [] if codes is None else [codes], None, problems)
    problems.raise_any()
    return cohort


def salvage_cohort(folder: PathLike, problems: Problems) -> Cohort:
    """The columns and events of a cohort that can be read. What is wrong with the rest is added to `problems`."""
    folder = as_path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A cohort is a folder holding tabular_data and col_metadata.")
    if ending_in(folder, "people") and ending_in(folder, "events") and not files_like(folder, "tabular_data"):
        raise InputError(f"{folder} holds records, not yet a cohort. Make one with: causalmeta cohort records")
    paths: dict[str, Path | None] = dict.fromkeys(("tabular_data", "col_metadata", "longitudinal_data"))
    for name in paths:
        with problems.gather():
            paths[name] = find_table(folder, name, required=name != "longitudinal_data")
    tabular, metadata, longitudinal = paths.values()
    if tabular is None or metadata is None:
        problems.raise_any()
    about = folder / ABOUT if (folder / ABOUT).exists() else None
    return _from_tables(tabular, metadata, longitudinal, code_tables(folder), about, problems)


def _from_tables(
    tabular: TableLike,
    metadata: TableLike,
    longitudinal: TableLike,
    codes: list[TableLike],
    about: Path | None,
    problems: Problems,
) -> Cohort:
    columns, cohort = None, _without_people([])
    with problems.gather():
        columns = read_metadata(metadata, problems)
        cohort = read_people(tabular, columns, problems)
    if longitudinal is not None:
        with problems.gather():
            cohort = replace(cohort, history=read_history(longitudinal, cohort.ids, problems))
    for table in codes:
        with problems.gather():
            cohort = with_descriptions(cohort, read_descriptions(read_table(table, CODE_COLUMNS)))
    with problems.gather():
        if about:
            cohort = _described(cohort, about)
        else:
            check_horizon(cohort)
    if columns and not problems.found:
        with problems.gather():
            # Whatever built the cohort has already applied the defaults.
            rules = {entry.name: entry.only for entry in columns.of(*ROLES) if entry.only}
            cohort = restricted(cohort, rules, defaults=about is None)
    return cohort


def code_tables(folder: Path) -> list[Path]:
    """Other files may end in `codes` too, as a disease's list does, and are told apart by their columns."""
    found = []
    for path in ending_in(folder, "codes"):
        if _joined(path.name).startswith("codes."):
            found.append(path)
            continue
        with suppress(InputError):
            found += [path] * all(map(read_table(path, CODE_COLUMNS).find, CODE_COLUMNS))
    return found


def visible_files(folder: Path) -> list[Path]:
    """Without hidden files, and the lock files of open spreadsheets."""
    return [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith((".", "~$"))]


def files_like(folder: Path, name: str) -> list[Path]:
    """Those with `name` in theirs, however its words are joined."""
    return [path for path in visible_files(folder) if _joined(name) in _joined(path.name)]


def _joined(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def ending_in(folder: Path, ending: str) -> list[Path]:
    endings = tuple(_joined(ending) + suffix for suffix in SUFFIXES)
    return [path for path in visible_files(folder) if _joined(path.name).endswith(endings)]


def find_table(folder: Path, ending: str, required: bool) -> Path | None:
    near, found = files_like(folder, ending), ending_in(folder, ending)
    if len(found) > 1:
        raise InputError(f"{folder} has several {ending} files: {listing(path.name for path in found)}. Keep one.")
    if near and not found:
        raise InputError(f"{folder}: {near[0].name} is not read. Its name must end in {ending}.csv, .xlsx or .parquet.")
    if required and not found:
        raise InputError(f"{folder} has no file whose name ends in {ending}.csv, .xlsx or .parquet.")
    return found[0] if found else None


def _described(cohort: Cohort, path: Path) -> Cohort:
    try:
        about = TypeAdapter(About).validate_json(read_text(path))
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
    tasks = []
    for task in cohort.tasks:
        stored = details.get(task.name, task)
        tasks.append(replace(stored, role=task.role, description=task.description or stored.description))
    return replace(
        cohort,
        tasks=tuple(tasks),
        history=replace(cohort.history, last_year=about["last_year"], last_year_inferred=False),
        title=about["title"],
        simulated=about["simulated"],
        vocabulary=about.get("vocabulary", ""),
    )


def write_cohort(cohort: Cohort, folder: PathLike) -> None:
    columns = [*_columns(cohort), *follow_up_columns(cohort)]
    if twice := repeated(series.name for series, _ in columns):
        raise InputError(f"'{twice[0]}' names two columns of the cohort. Rename the task or the predictor.")
    described = [entry for entry in cohort.descriptions.items() if entry[0] not in cohort.predictors]
    codes = pl.DataFrame(described, dict.fromkeys(CODE_COLUMNS, pl.String), orient="row")
    about = {
        "format": FORMAT,
        "title": cohort.title,
        "simulated": cohort.simulated,
        "vocabulary": cohort.vocabulary,
        "last_year": int(cohort.history.last_year),
        "tasks": [{"name": t.name, "role": t.role, "group": t.group, "codes": t.codes} for t in cohort.tasks],
    }
    with atomic_folder(folder, marker=ABOUT) as staged:
        pl.DataFrame([series for series, _ in columns]).write_parquet(staged / "tabular_data.parquet")
        metadata_frame([entry for _, entry in columns]).write_parquet(staged / "col_metadata.parquet")
        codes.write_parquet(staged / "codes.parquet")
        write_history(cohort, staged / "longitudinal_data.parquet")
        (staged / ABOUT).write_text(json.dumps(about, indent=1), encoding="utf-8")


def _columns(cohort: Cohort) -> Iterator[tuple[pl.Series, Entry]]:
    yield pl.Series(cohort.id_column, cohort.ids, pl.String), Entry(cohort.id_column, "patient_id")
    for name, values in cohort.predictors.items():
        entry = Entry(name, "predictor", "", cohort.descriptions.get(name, ""), cohort.units.get(name, ""))
        if is_categorical(values):
            # Typed as categories, so that levels such as 1 and 2 are not read back as numbers.
            text = pl.Series(name, values, pl.String).replace("", None)
            yield text.cast(pl.Enum(text.drop_nulls().unique().sort())), entry
        else:
            yield pl.Series(name, values, pl.Float64).fill_nan(None), entry
    for task, labels in zip(cohort.tasks, cohort.labels.T, strict=True):
        kind = "task_label" if task.role == "source" else "target_task"
        entry = Entry(task.name, kind, description=task.description, only=str(task.only or ""))
        yield pl.Series(task.name, labels).fill_nan(None).cast(pl.Int8), entry
    if cohort.environment is not None:
        yield pl.Series("environment", cohort.environment, pl.String), Entry("environment", "environment")
    if cohort.sampling_weights is not None:
        yield pl.Series("sampling_weight", cohort.sampling_weights), Entry("sampling_weight", "sampling_weight")
