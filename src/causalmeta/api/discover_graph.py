"""`discover_graph`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from causalmeta.api.graph_inputs import Order, copies, read_graph_table, read_knowledge
from causalmeta.api.variables import ASSUMPTION
from causalmeta.core.device import Device, running_on
from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike, as_path
from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.knowledge import Edges
from causalmeta.discovery.graph.posterior import graph_posterior, load_graph_network
from causalmeta.discovery.weights import SHIPPED
from causalmeta.io.tables import TableLike

MAX_SAMPLES = 20_000

log = logging.getLogger(__name__)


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
    device: Device = "auto",
) -> GraphResult:
    """The posterior over causal graphs of up to 20 continuous or binary columns.

    `require` and `forbid` list (cause, effect) pairs. `order` lists variables from earliest to latest; an inner list
    holds variables of one time. `networks` is a folder of retrained networks, in place of the shipped ones.
    The network runs on `device`; random numbers are always drawn on the CPU.
    """
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"The number of samples must be from 1 to {MAX_SAMPLES:,}, not {samples}.")
    with running_on(device):
        network = load_graph_network(as_path(networks or SHIPPED))
    given, (names, values) = read_graph_table(table, columns)
    knowledge = read_knowledge(names, require, forbid, order)
    for first, second in copies(values):
        log.warning(
            "'%s' and '%s' hold the same information, which makes their edges arbitrary. Leave one out.",
            names[first],
            names[second],
        )
    found = graph_posterior(network, values, knowledge, samples, stream(seed, "graphs"), wary=True)
    rows, places = np.ix_(*2 * [[names.index(name) for name in given]])
    return GraphResult(given, found.edges[rows, places], found.samples[:, rows, places])
