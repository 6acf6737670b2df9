"""`discover_graph` and `discover_effect`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.api.variables import ASSUMPTION, Variables, read_variables
from causalmeta.data.errors import InputError
from causalmeta.data.files import PathLike
from causalmeta.data.names import position
from causalmeta.data.randomness import stream
from causalmeta.data.tables import TableLike, read_table
from causalmeta.discovery.effect.adjustment import is_binary
from causalmeta.discovery.effect.posterior import EffectPosterior, effect_posterior, load_networks
from causalmeta.discovery.graph.knowledge import Edges, Knowledge
from causalmeta.discovery.graph.posterior import graph_posterior, load_graph_network
from causalmeta.discovery.graph.simulator import MAX_VARIABLES, MIN_ROWS
from causalmeta.discovery.weights import SHIPPED

MAX_ROWS = 500_000
MAX_SAMPLES = 20_000
MAX_DOSES = 100
EFFECT_GRAPHS = 1000

Order = Sequence[str | Sequence[str]]


@dataclass(frozen=True)
class GraphResult:
    variables: list[str]
    probabilities: np.ndarray
    """[i, j]: the probability that variable i is a direct cause of variable j."""
    samples: np.ndarray = field(repr=False)
    """(samples, variables, variables), boolean. Each is acyclic."""
    assumption: str = ASSUMPTION

    @property
    def edges(self) -> pl.DataFrame:
        """Every ordered pair, in the order of the columns. `p_adjacent` counts an edge in either direction."""
        causes, effects = np.nonzero(~np.eye(len(self.variables), dtype=bool))
        forward, backward = self.probabilities[causes, effects], self.probabilities[effects, causes]
        figures = {"probability": forward, "p_adjacent": np.minimum(forward + backward, 1)}
        return pl.DataFrame({**self._named(causes, effects), **figures, "assumption": self.assumption})

    @property
    def sampled_edges(self) -> pl.DataFrame:
        """A row for each edge of each sample. A sample without edges has one row, with blank names."""
        numbers, causes, effects = np.nonzero(self.samples)
        edges = pl.DataFrame({"sample": numbers + 1, **self._named(causes, effects)})
        every = pl.DataFrame({"sample": np.arange(len(self.samples)) + 1})
        return every.join(edges, "sample", "left", maintain_order="left_right")

    def _named(self, causes: np.ndarray, effects: np.ndarray) -> dict[str, pl.Series]:
        return {"cause": pl.Series(self.variables)[causes], "effect": pl.Series(self.variables)[effects]}

    def plot(self, path: PathLike) -> None:
        """As PNG, PDF or SVG."""
        from causalmeta.report.discovery_plots import draw_graph, save_plot

        save_plot(draw_graph(self.variables, self.probabilities), path, self.assumption)


@dataclass(frozen=True)
class EffectResult:
    treatment: str
    outcome: str
    """What is predicted; for a binary outcome, the risk of its higher value."""
    level: float
    table: pl.DataFrame
    """A row for each `value` of the treatment: the outcome's `mean` with its interval (`mean_low`, `mean_high`), and
    one individual's `median` and interval (`low`, `high`), which are blank for a binary outcome."""
    p_effect: float
    """The probability that the treatment moves the outcome at all."""
    adjusted_for: Mapping[str, float]
    """The probability that each other variable is adjusted for, if there is an effect."""
    distribution: EffectPosterior = field(repr=False)
    assumption: str = ASSUMPTION

    def plot(self, path: PathLike) -> None:
        """As PNG, PDF or SVG."""
        from causalmeta.report.discovery_plots import draw_effect, save_plot

        save_plot(draw_effect(self.table, self.treatment, self.outcome, self.level), path, self.assumption)


def discover_graph(
    table: TableLike,
    *,
    columns: Sequence[str] | None = None,
    require: Edges = (),
    forbid: Edges = (),
    order: Order = (),
    samples: int = 1000,
    seed: int = 0,
    networks: PathLike | None = None,
) -> GraphResult:
    """The posterior over causal graphs of up to 20 continuous or binary columns.

    `require` and `forbid` list (cause, effect) pairs. `order` lists variables from earliest to latest; an inner list
    holds variables of one time. `networks` is a folder of retrained networks, in place of the shipped ones.
    """
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"The number of samples must be from 1 to {MAX_SAMPLES:,}, not {samples}.")
    given, (names, values) = _read(table, columns)
    knowledge = _knowledge(names, require, forbid, order)
    network = load_graph_network(Path(networks or SHIPPED))
    found = graph_posterior(network, values, knowledge, samples, stream(seed, "graphs"))
    rows, places = np.ix_(*2 * [[names.index(name) for name in given]])
    return GraphResult(given, found.edges[rows, places], found.samples[:, rows, places])


def discover_effect(
    table: TableLike,
    treatment: str,
    outcome: str,
    *,
    at: Sequence[float] | None = None,
    level: float = 0.9,
    columns: Sequence[str] | None = None,
    require: Edges = (),
    forbid: Edges = (),
    order: Order = (),
    seed: int = 0,
    networks: PathLike | None = None,
) -> EffectResult:
    """The distribution of `outcome` if `treatment` were set to each value in `at`, averaged over graphs.

    By default the values span the middle 95% of the treatment. The other arguments are those of `discover_graph`.
    """
    if not 0 < level < 1:
        raise InputError(f"The level of the intervals must lie between 0 and 1, as 0.9 does, not {level}.")
    given, (names, values) = _read(table, columns)
    pair = position(treatment, names, "treatment"), position(outcome, names, "outcome")
    treatment, outcome = names[pair[0]], names[pair[1]]
    if treatment == outcome:
        raise InputError(f"'{treatment}' is both the treatment and the outcome. Name two different columns.")
    doses, knowledge = _doses(values[:, pair[0]], at, treatment), _knowledge(names, require, forbid, order)
    graph_network, effect_network = load_networks(Path(networks or SHIPPED))
    graphs = graph_posterior(graph_network, values, knowledge, EFFECT_GRAPHS, stream(seed, "graphs"))
    found = effect_posterior(effect_network, values, graphs, knowledge, pair, doses)

    low, high, individual = (1 - level) / 2, (1 + level) / 2, found.outcomes
    figures = {"mean": found.mean(), "mean_low": found.mean_quantile(low), "mean_high": found.mean_quantile(high)}
    for name, probability in {"median": 0.5, "low": low, "high": high}.items():
        figures[name] = individual.quantile(probability) if individual else np.full(len(doses), np.nan)
    adjusted = {name: float(found.adjusted[names.index(name)]) for name in given if name not in (treatment, outcome)}
    outcome = outcome if individual else f"P({outcome} = {values[:, pair[1]].max():g})"
    notes = {"p_effect": found.p_effect, "assumption": ASSUMPTION}
    frame = pl.DataFrame({"treatment": treatment, "value": doses, "outcome": outcome, **figures, **notes})
    return EffectResult(treatment, outcome, level, frame.fill_nan(None), found.p_effect, adjusted, found)


def _read(source: TableLike, columns: Sequence[str] | None) -> tuple[list[str], Variables]:
    """The names as given, and the variables sorted by name, so that random draws follow a column wherever it stands."""
    if isinstance(columns, str):
        raise InputError(f"`columns` takes a list of names, not the text '{columns}'.")
    table = read_table(source, expect=columns or ())
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows, and the most is {MAX_ROWS:,}. Give a random sample.")
    names, values = read_variables(table, columns, least_rows=MIN_ROWS, most_variables=MAX_VARIABLES)
    return names, Variables(sorted(names), values[:, [names.index(name) for name in sorted(names)]])


def _knowledge(names: Sequence[str], require: Edges, forbid: Edges, order: Order) -> Knowledge:
    groups = [[group] if isinstance(group, str) else group for group in order]
    if isinstance(order, str) or len(groups) == 1:
        raise InputError("A time order lists two times or more, earliest first. Name the later variables too.")
    return Knowledge.named(names, require, forbid, groups)


def _doses(observed: np.ndarray, at: Sequence[float] | None, name: str) -> np.ndarray:
    low, high = observed.min(), observed.max()
    if at is None:
        levels, middle = np.unique(observed), np.quantile(observed, [0.025, 0.975])
        ends = middle if middle[0] < middle[1] else (low, high)
        return levels if len(levels) <= 21 else np.linspace(ends[0], ends[1], 21)
    doses = np.asarray(at, float).ravel()
    if not 1 <= len(doses) <= MAX_DOSES:
        raise InputError(f"Give from 1 to {MAX_DOSES} values of '{name}', not {len(doses)}.")
    if is_binary(observed) and not np.isin(doses, [low, high]).all():
        raise InputError(f"'{name}' is only ever {low:g} or {high:g}. Set it to one of those.")
    if len(outside := doses[~((low <= doses) & (doses <= high))]):
        raise InputError(
            f"The data say nothing about {name} = {outside[0]:g}. Give values from {low:g} to {high:g}, its range."
        )
    return doses
