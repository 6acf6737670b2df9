"""The col_metadata table: what each column of tabular_data is."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
import polars as pl

from causalmeta.core.cohort import Task
from causalmeta.core.errors import Problems, listing
from causalmeta.core.names import fold, repeated
from causalmeta.io.tables import TableLike, read_table

ROLES = {"task_label": "source", "target_task": "target"}
SINGLE_TYPES = ("patient_id", "environment", "sampling_weight")
COLUMN_TYPES = ("predictor", *ROLES, "cohort", "time", "death", *SINGLE_TYPES)
HEADERS = ("column_name", "column_type", "task_cohort", "description", "unit", "only", "horizon_years")


@dataclass(frozen=True)
class Entry:
    """One row, in the order of `HEADERS`."""

    name: str
    kind: str
    task: str = ""
    description: str = ""
    unit: str = ""
    only: str = ""
    horizon: float = np.nan


@dataclass(frozen=True)
class Metadata:
    entries: Sequence[Entry]
    name: str

    def of(self, *kinds: str, task: str | None = None) -> list[Entry]:
        """With a `task`, those that belong to it; "" gives those that belong to none."""
        entries = [entry for kind in kinds for entry in self.entries if entry.kind == kind]
        return entries if task is None else [entry for entry in entries if fold(entry.task) == fold(task)]

    @property
    def tasks(self) -> list[Task]:
        return [Task(e.name, "source" if e.kind == "task_label" else "target", e.description) for e in self.of(*ROLES)]


def read_metadata(source: TableLike, problems: Problems) -> Metadata:
    table = read_table(source, HEADERS[:3], short_rows=True)
    names, kinds = table.text("column_name"), table.values("column_type").fill_null("").str.replace_all(" ", "_")
    optional = map(table.optional_text, HEADERS[2:-1])
    horizons = np.full(len(table), np.nan)
    with problems.gather():
        table.refuse(names.is_null(), "column_name", "blank. Name a column of tabular_data.")
    with problems.gather():
        unknown = f"unknown type. Use {listing(COLUMN_TYPES, len(COLUMN_TYPES))}."
        table.refuse(~kinds.is_in(COLUMN_TYPES), "column_type", unknown, kinds)
    with problems.gather():
        horizons = table.numbers("horizon_years") if table.find("horizon_years") else horizons
        table.refuse(horizons <= 0, "horizon_years", "not positive. Give the years over which risks are wanted.")
    rows = zip(names, kinds, *optional, horizons, strict=True)
    metadata = Metadata([Entry(*row) for row in rows if row[0]], table.name)
    problems.add(*(f"{table.name}: {problem}" for problem in _contradictions(metadata)))
    return metadata


def _contradictions(metadata: Metadata) -> list[str]:
    entries, tasks = metadata.entries, {fold(task.name) for task in metadata.tasks}
    found = [f"column '{name}' is listed twice. Keep one row." for name in repeated(e.name for e in entries)]
    if len(metadata.of("patient_id")) != 1:
        found.append("exactly one column must have the type patient_id.")
    found += [f"at most one column may have the type {kind}." for kind in SINGLE_TYPES[1:] if metadata.of(kind)[1:]]
    for entry in metadata.of("cohort", "time", "death"):
        if fold(entry.task) not in tasks and (entry.task or entry.kind == "cohort"):
            found.append(f"the task_cohort of '{entry.name}' is '{entry.task}', which is no task. Name its task.")
    for kind in ("time", "death"):
        if repeated(entry.task for entry in metadata.of(kind)):
            found.append(f"two columns of type {kind} have the same task_cohort. Name the task of each.")
    if metadata.of("death") and not metadata.of("time"):
        found.append("a column of type death needs one of type time.")
    if len({entry.horizon for entry in entries if entry.horizon > 0}) > 1:
        found.append("horizon_years differs between rows. A cohort has one horizon.")
    return found


def metadata_frame(entries: Sequence[Entry]) -> pl.DataFrame:
    schema = dict.fromkeys(HEADERS, pl.String) | {"horizon_years": pl.Float64}
    frame = pl.DataFrame([astuple(entry) for entry in entries], schema, orient="row")
    return frame.with_columns(pl.col(pl.String).replace("", None)).fill_nan(None)
