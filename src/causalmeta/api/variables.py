"""A user's table of variables, checked once for every `discover` command."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.core.names import repeated
from causalmeta.io.cells import FLAGS
from causalmeta.io.columns import Table

ASSUMPTION = "This assumes no hidden confounding: nothing outside the table causes two of its variables."
LEAST_ROWS = 20


class Variables(NamedTuple):
    names: list[str]
    values: np.ndarray
    """(rows, variables), all finite. Yes and no, or true and false, are 1 and 0."""


def read_variables(
    table: Table,
    columns: Sequence[str] | None = None,
    *,
    least_rows: int = LEAST_ROWS,
    most_variables: int | None = None,
) -> Variables:
    """The named columns, or all of them. Raises with every problem at once."""
    names = [table.column(column).name for column in columns] if columns else table.columns
    if twice := repeated(names):
        raise InputError(f"{table.name}: column '{twice[0]}' is named twice. Name different columns.")
    if len(names) < 2:
        raise InputError(f"{table.name} gives only {listing(names) or 'no variable'}. Give two variables or more.")
    if most_variables and len(names) > most_variables:
        raise InputError(
            f"{table.name} has {len(names)} variables ({listing(names, 4)}), and this method takes at most "
            f"{most_variables}. Choose the columns to use."
        )
    problems, read = Problems(), []
    for name in names:
        with problems.gather():
            read.append(_complete_column(table, name))
    problems.raise_any()
    variables = Variables(names, np.column_stack(read))
    check_sample(variables, table.name, least_rows)
    return variables


def check_sample(variables: Variables, where: str, least_rows: int = LEAST_ROWS) -> None:
    """Refuse too few rows and constant columns, in a table or in one group of its rows."""
    names, values = variables
    if len(values) < least_rows:
        rows = f"{len(values)} row{'s' * (len(values) != 1)}"
        raise InputError(f"{where} has {rows}, too few to say anything about causes. Give at least {least_rows}.")
    if constant := [name for name, column in zip(names, values.T, strict=True) if column.min() == column.max()]:
        remedy = "is constant, so it can show neither cause nor effect. Leave it out."
        raise InputError(*(f"{where}: column '{name}' {remedy}" for name in constant))


def _complete_column(table: Table, name: str) -> np.ndarray:
    if table.column(name).dtype.is_numeric():
        values = table.numbers(name)
    elif (cells := table.values(name).drop_nulls()).is_in(list(FLAGS)).all():
        values = table.flags(name)
    elif cells.str.contains(r"^[-+−]?[\d.,]").any():
        values = table.numbers(name)
    else:
        # No cell is quoted, since a column of text may hold names or identifiers.
        raise InputError(
            f"{table.name}: column '{name}' holds text, not a number. Code two categories as 0 and 1, give each "
            "further one a 0/1 column of its own, or leave the column out."
        )
    table.refuse(np.isnan(values), name, "blank. Fill in the value, or remove the row.")
    return values
