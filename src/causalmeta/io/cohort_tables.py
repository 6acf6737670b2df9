"""From the tables of a cohort to its people, predictors and labels, and what its codes mean."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.errors import InputError, Problems
from causalmeta.core.names import fold
from causalmeta.io.cells import FLAGS, KEEP_AS_TEXT, ROUNDED, identifiers_of
from causalmeta.io.column_metadata import Metadata
from causalmeta.io.columns import Table
from causalmeta.io.tables import TableLike, read_table
from causalmeta.io.time_columns import read_follow_up

CODE_COLUMNS = ("code", "description")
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


def read_people(source: TableLike, metadata: Metadata, problems: Problems) -> Cohort:
    table = read_table(source, [entry.name for entry in metadata.entries])
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give one row per person.")
    ids, id_column, environment, weights, follow_up = np.full(len(table), None), "", None, None, None
    for id_column in [entry.name for entry in metadata.of("patient_id")[:1]]:
        with problems.gather():
            ids = _checked_ids(table, id_column, problems)
    predictors: dict[str, np.ndarray] = {}
    for entry in metadata.of("predictor"):
        with problems.gather():
            predictors[entry.name] = read_predictor(table, entry.name)
    tasks, labels = _read_labels(table, metadata, problems)
    with problems.gather():
        follow_up = read_follow_up(table, metadata, tasks, labels, problems)
    for entry in metadata.of("environment"):
        with problems.gather():
            environment = table.values(entry.name).fill_null("").to_numpy()
    for entry in metadata.of("sampling_weight"):
        with problems.gather():
            weights = read_sampling_weights(table, entry.name)
    return Cohort(
        ids,
        predictors,
        tasks,
        labels,
        environment=environment,
        id_column=id_column,
        follow_up=follow_up,
        sampling_weights=weights,
        descriptions={entry.name: entry.description for entry in metadata.of("predictor") if entry.description},
        units={entry.name: entry.unit for entry in metadata.of("predictor") if entry.unit},
    )


def _read_labels(table: Table, metadata: Metadata, problems: Problems) -> tuple[tuple[Task, ...], np.ndarray]:
    """Of the tasks whose columns can be read."""
    tasks: list[Task] = []
    labels = np.empty((len(metadata.tasks), len(table)), np.float32)
    for task in metadata.tasks:
        parts = []
        names = [task.name, *(entry.name for entry in metadata.of("cohort", task=task.name))]
        for name in names:
            with problems.gather():
                parts.append(table.flags(name))
        if len(parts) == len(names):
            labels[len(tasks)] = np.where(np.all(np.equal(parts[1:], 1), axis=0), parts[0], np.nan)
            tasks.append(task)
    return tuple(tasks), labels[: len(tasks)].T


def read_sampling_weights(table: Table, column: str) -> np.ndarray:
    """A blank stands for 1."""
    weights = table.numbers(column)
    table.refuse(weights <= 0, column, "not positive. Give the number of people whom this one stands for.")
    return np.nan_to_num(weights, nan=1.0)


def read_ids(table: Table, column: str) -> np.ndarray:
    problems = Problems()
    ids = _checked_ids(table, column, problems)
    problems.raise_any()
    return ids


def _checked_ids(table: Table, column: str, problems: Problems) -> np.ndarray:
    ids = identifiers_of(table.column(column))
    with problems.gather():
        table.refuse(ids.is_null(), column, "the identifier is blank. Give every person one.")
    with problems.gather():
        table.refuse(ids.str.contains(ROUNDED), column, f"the identifier is rounded. {KEEP_AS_TEXT}")
    with problems.gather():
        table.refuse(ids.is_duplicated() & ids.is_not_null(), column, "duplicate identifier. Keep one row per person.")
    return ids.to_numpy()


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


def read_descriptions(table: Table, code: str = "code", description: str = "description") -> dict[str, str]:
    """By code, in upper case as histories have it."""
    pairs = zip(table.text(code), table.text(description), strict=True)
    return {fold(name).upper(): " ".join(words.split()) for name, words in pairs if name and words}


def with_descriptions(cohort: Cohort, described: Mapping[str, str]) -> Cohort:
    """A task without a description takes that of the code that it is named after."""
    tasks = [replace(t, description=t.description or described.get(fold(t.name).upper(), "")) for t in cohort.tasks]
    return replace(cohort, tasks=tuple(tasks), descriptions={**described, **cohort.descriptions})
