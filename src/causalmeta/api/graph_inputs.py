"""The table and the knowledge that `discover_graph` and `discover_effect` are given."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from causalmeta.api.variables import Variables, read_variables
from causalmeta.core.errors import InputError
from causalmeta.discovery.graph.knowledge import Edges, Knowledge
from causalmeta.discovery.graph.simulator import MAX_VARIABLES, MIN_ROWS
from causalmeta.io.tables import TableLike, read_table

MAX_ROWS = 500_000

Order = Sequence[str | Sequence[str]]


def read_graph_table(
    source: TableLike, columns: Sequence[str] | None, expect: Sequence[str] = ()
) -> tuple[list[str], Variables]:
    """The names as given, and the variables sorted by name, so that random draws follow a column wherever it stands.

    `expect` names further columns by which a header can be told from the titles above it.
    """
    if isinstance(columns, str):
        raise InputError(f"`columns` takes a list of names, not the text '{columns}'.")
    table = read_table(source, expect=columns or expect)
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows, and the most is {MAX_ROWS:,}. Give a random sample.")
    names, values = read_variables(table, columns, least_rows=MIN_ROWS, most_variables=MAX_VARIABLES)
    return names, Variables(sorted(names), values[:, [names.index(name) for name in sorted(names)]])


def read_knowledge(names: Sequence[str], require: Edges, forbid: Edges, order: Order) -> Knowledge:
    groups = [[group] if isinstance(group, str) else group for group in order]
    if isinstance(order, str) or len(groups) == 1:
        raise InputError("A time order lists two times or more, earliest first. Name the later variables too.")
    return Knowledge.named(names, require, forbid, groups)


def copies(values: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of columns that rank the rows alike or in reverse, as one quantity does in two units or on two scales."""
    ranks = pl.DataFrame(values, orient="row").select(pl.all().rank("dense")).to_numpy().T
    return [
        (first, second)
        for first, second in combinations(range(len(ranks)), 2)
        if (ranks[first] == ranks[second]).all() or np.ptp(ranks[first] + ranks[second]) == 0
    ]
