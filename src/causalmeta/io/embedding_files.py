"""z.csv."""

import numpy as np
import polars as pl

from causalmeta.core.embeddings import PART_MARK, Embeddings, split_axis
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold, repeated
from causalmeta.core.paths import PathLike
from causalmeta.io.tables import TableLike, read_table, write_table

AXIS_PREFIXES = ("z_", "feature_", "pc_", "z ")
ROLES = {"source": "source", "train": "source", "target": "target", "test": "target"}
MAX_TASKS = 2_000
MAX_AXES = 5_000


def read_embeddings(source: TableLike) -> Embeddings:
    table = read_table(source, ["task"])
    tasks = table.text("task")
    table.refuse(tasks.is_null(), "task", "blank. Name the task of every row.")
    if twice := repeated(tasks):
        raise InputError(f"{table.name}: task '{twice[0]}' has two rows. Keep one.")
    prefix = next((p for p in AXIS_PREFIXES if any(fold(column).startswith(p) for column in table.columns)), None)
    if prefix is None or not len(table):
        raise InputError(f"{table.name} holds no embeddings. Give a row per task and a z_<axis> column per axis.")
    columns = {column[len(prefix) :]: column for column in table.columns if fold(column).startswith(prefix)}
    if len(table) > MAX_TASKS or len(columns) > MAX_AXES:
        raise InputError(f"{table.name} is past the limits of {MAX_TASKS:,} tasks and {MAX_AXES:,} axes.")

    def amounts(column: str) -> np.ndarray:
        values = np.nan_to_num(table.numbers(column)) if table.find(column) else np.zeros(len(table))
        table.refuse(values < 0, column, "negative. Give 0 or more, or leave it blank.")
        return values

    roles = table.values("role") if table.find("role") else pl.Series([None] * len(table), dtype=pl.String)
    table.refuse(~roles.is_in(list(ROLES)), "role", "unknown role. Use source or target, or leave it blank.", roles)
    parts = [split_axis(axis)[1] for axis in columns]
    labels_used = {}
    for part in set(parts):
        column = table.find(_labels_column(part)) or "labels_used"
        labels_used[part] = counts = amounts(column)
        table.refuse((counts % 1 > 0) | (counts > 2**31), column, "not a count. Write it as 1200.")
    return Embeddings(
        tasks=tuple(tasks),
        axes=tuple(columns),
        values=np.column_stack([table.numbers(column) for column in columns.values()]),
        se=np.column_stack([amounts(f"se_{axis}") for axis in columns]),
        labels_used=np.column_stack([labels_used[part] for part in parts]).astype(int),
        roles=tuple(ROLES.get(role, "") for role in roles),
        descriptions=tuple(table.optional_text("description")),
        notes=tuple(table.optional_text("note")),
        simulated="simulated" in map(fold, table.optional_text("data")),
    )


def embeddings_frame(embeddings: Embeddings) -> pl.DataFrame:
    """Optional columns appear only where they hold something."""
    columns: dict[str, object] = {"task": embeddings.tasks}
    columns |= {f"z_{axis}": values for axis, values in zip(embeddings.axes, embeddings.values.T, strict=True)}
    if embeddings.se.any():
        errors = np.where(np.isnan(embeddings.values), np.nan, embeddings.se)
        columns |= {f"se_{axis}": values for axis, values in zip(embeddings.axes, errors.T, strict=True)}
    parts = embeddings.parts if len(set(embeddings.parts)) > 1 else [""] * len(embeddings.axes)
    columns |= dict(zip(map(_labels_column, parts), embeddings.labels_used.T, strict=True))
    words = {"role": embeddings.roles, "description": embeddings.descriptions, "note": embeddings.notes}
    columns |= {name: [word or None for word in values] for name, values in words.items() if any(values)}
    if embeddings.simulated:
        columns["data"] = ["simulated"] * len(embeddings.tasks)
    return pl.DataFrame(columns).fill_nan(None)


def _labels_column(part: str) -> str:
    return f"labels_used{PART_MARK}{part}" if part else "labels_used"


def write_embeddings(embeddings: Embeddings, path: PathLike) -> None:
    write_table(embeddings_frame(embeddings), path)
