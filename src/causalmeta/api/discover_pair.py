"""`discover_pair`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from causalmeta.api.variables import ASSUMPTION, Variables, check_sample, read_variables
from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.core.settings import parse_settings
from causalmeta.discovery.pair.calibration import Calibration
from causalmeta.discovery.pair.direction import gather_evidence, verdict
from causalmeta.discovery.pair.settings import PairSettings
from causalmeta.io.tables import Table, TableLike, read_table

COLUMNS = ("p_forward", "verdict", "first", "second", "rows", "p_gplvm", "log_bayes_factor", "assumption")
MOST_PAIRS = 100_000
"""About eight hours' work."""
MOST_PROBLEMS = 10


class Pairs(NamedTuple):
    names: list[str]
    labels: pl.DataFrame
    """The `by` column, a row for each pair; empty without one."""
    values: list[np.ndarray]


def discover_pair(
    table: TableLike, by: str | None = None, *, columns: Sequence[str] | None = None, seed: int = 0, **settings: Any
) -> pl.DataFrame:
    """Whether the first of two columns causes the second, or the reverse; with `by`, a row for each of its values.

    `p_forward` is the probability of the former. `columns` chooses the two from a wider table. The settings are
    `method` ("combined", "gplvm", "inducing" or "spline"), `confidence` and `calibration`.
    """
    chosen = parse_settings(PairSettings, settings, "Settings of discover_pair")
    calibration = Calibration.load(chosen.calibration)
    if chosen.method not in calibration.weights:
        raise InputError(f"{chosen.calibration} has no weights for {chosen.method}. Use the shipped calibration.")
    pairs = read_pairs(table, by, columns)
    evidence = gather_evidence(pairs.values, seed, inducing=chosen.method == "inducing")
    found = calibration.p_forward(evidence)
    p_forward = found[chosen.method]
    factor = evidence.inducing if chosen.method == "inducing" else evidence.log_bayes_factor
    verdicts = [verdict(p, chosen.confidence) for p in p_forward]
    rows = [len(pair) for pair in pairs.values]
    cells = (p_forward, verdicts, *pairs.names, rows, found["gplvm"], factor, ASSUMPTION)
    return pl.DataFrame(pairs.labels.to_dict() | dict(zip(COLUMNS, cells, strict=True)))


def read_pairs(source: TableLike, by: str | None, columns: Sequence[str] | None) -> Pairs:
    """The pairs in order of first appearance."""
    if isinstance(columns, str):
        raise InputError(f"`columns` takes a list of two names, not the text '{columns}'.")
    table = read_table(source, expect=[name for name in (by, *(columns or ())) if name])
    by = table.column(by).name if by else None
    names = [table.column(name).name for name in columns] if columns else [c for c in table.columns if c != by]
    if by in names:
        raise InputError(f"{table.name}: column '{by}' cannot both label the pairs and be one of their variables.")
    if len(names) > 2:
        raise InputError(
            f"{table.name}: a pair is two columns, not {len(names)} ({listing(names)}). Choose two with --columns, "
            "name the one that tells pairs apart with --by, or use `discover graph`."
        )
    if not names:
        raise InputError(f"{table.name} has only the column '{by}'. Add the two variables.")
    variables = read_variables(table, names)
    return _split(table, by, variables) if by else Pairs(names, pl.DataFrame(), [variables.values])


def _split(table: Table, by: str, variables: Variables) -> Pairs:
    if by in COLUMNS:
        raise InputError(f"{table.name}: the result has a column '{by}' of its own. Rename yours.")
    table.refuse(table.text(by).is_null(), by, "blank. Say which pair the row belongs to.")
    labels = table.column(by).to_frame("label").with_row_index().group_by("label", maintain_order=True).agg("index")
    if len(labels) > min(MOST_PAIRS, len(table) / 2):
        raise InputError(
            f"{table.name}: column '{by}' has {len(labels):,} values in {len(table):,} rows. Name a column whose value "
            f"is shared by all the rows of a pair, with at most {MOST_PAIRS:,} pairs."
        )
    problems, pairs = Problems(), [variables.values[rows.to_numpy()] for rows in labels["index"]]
    for label, pair in zip(labels["label"], pairs, strict=True):
        with problems.gather():
            check_sample(Variables(variables.names, pair), f"{table.name} ({by} '{label}')")
        if len(problems.found) >= MOST_PROBLEMS:
            break
    problems.raise_any()
    return Pairs(variables.names, labels.select(pl.col("label").alias(by)), pairs)
