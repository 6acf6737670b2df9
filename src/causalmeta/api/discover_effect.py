"""`discover_effect`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from causalmeta.api.graph_inputs import Order, copies, read_graph_table, read_knowledge
from causalmeta.api.variables import ASSUMPTION
from causalmeta.core.device import Device, running_on
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.paths import PathLike, as_path
from causalmeta.core.randomness import stream
from causalmeta.discovery.effect.adjustment import is_binary
from causalmeta.discovery.effect.posterior import EffectPosterior, effect_posterior, load_networks
from causalmeta.discovery.graph.dags import ancestry
from causalmeta.discovery.graph.knowledge import Edges
from causalmeta.discovery.graph.posterior import graph_posterior
from causalmeta.discovery.weights import SHIPPED
from causalmeta.io.tables import TableLike

MAX_DOSES = 100
EFFECT_GRAPHS = 1000


@dataclass(frozen=True)
class EffectResult:
    treatment: str
    outcome: str
    """What is predicted; for a binary outcome, the risk of its higher value."""
    level: float
    table: pl.DataFrame
    """A row for each `value` of the treatment: the outcome's `mean` with its interval (`mean_low`, `mean_high`), and
    one individual's `median` and interval (`low`, `high`), which are blank for a binary outcome. `mean_if_effect`
    leaves out the graphs without an effect."""
    p_effect: float
    """The probability that the treatment moves the outcome at all."""
    p_reverse: float
    """The probability that the outcome moves the treatment instead."""
    adjusted_for: Mapping[str, float]
    """The probability that each other variable is adjusted for, if there is an effect."""
    distribution: EffectPosterior = field(repr=False)
    assumption: str = ASSUMPTION

    def plot(self, path: PathLike) -> None:
        """As PNG, PDF or SVG."""
        from causalmeta.report.discovery_plots import draw_effect, save_plot

        save_plot(draw_effect(self.table, self.treatment, self.outcome, self.level), path, self.assumption)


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
    device: Device = "auto",
) -> EffectResult:
    """The distribution of `outcome` if `treatment` were set to each value in `at`, averaged over graphs.

    By default the values span the middle 95% of the treatment. The other arguments are those of `discover_graph`.
    """
    if not 0 < level < 1:
        raise InputError(f"The level of the intervals must lie between 0 and 1, as 0.9 does, not {level}.")
    with running_on(device):
        graph_network, effect_network = load_networks(as_path(networks or SHIPPED))
    given, (names, values) = read_graph_table(table, columns, expect=(treatment, outcome))
    pair = position(treatment, names, "treatment"), position(outcome, names, "outcome")
    treatment, outcome = names[pair[0]], names[pair[1]]
    if treatment == outcome:
        raise InputError(f"'{treatment}' is both the treatment and the outcome. Name two different columns.")
    for first, second in copies(values):
        if first in pair or second in pair:
            raise InputError(
                f"'{names[first]}' and '{names[second]}' hold the same information, so neither can change while the "
                "other stays. Leave one out."
            )
    doses, knowledge = _doses(values[:, pair[0]], at, treatment), read_knowledge(names, require, forbid, order)
    graphs = graph_posterior(graph_network, values, knowledge, EFFECT_GRAPHS, stream(seed, "graphs"), wary=True)
    found = effect_posterior(effect_network, values, graphs, knowledge, pair, doses)

    low, high, individual = (1 - level) / 2, (1 + level) / 2, found.outcomes
    figures = {"mean": found.mean(), "mean_low": found.mean_quantile(low), "mean_high": found.mean_quantile(high)}
    for name, probability in {"median": 0.5, "low": low, "high": high}.items():
        figures[name] = individual.quantile(probability) if individual else np.full(len(doses), np.nan)
    figures["mean_if_effect"] = found.mean_if_effect()
    if values[:, pair[1]].min() >= 0:  # smoothing would carry the intervals of a concentration or a count below zero
        figures = {name: np.maximum(figure, 0) for name, figure in figures.items()}
    adjusted = {name: float(found.adjusted[names.index(name)]) for name in given if name not in (treatment, outcome)}
    outcome = outcome if individual else f"P({outcome} = {values[:, pair[1]].max():g})"
    p_reverse = float(ancestry(graphs.samples)[:, pair[1], pair[0]].mean())
    notes = {"p_effect": found.p_effect, "assumption": ASSUMPTION}
    notes |= {"mean_if_effect": figures.pop("mean_if_effect"), "p_reverse": p_reverse}
    frame = pl.DataFrame({"treatment": treatment, "value": doses, "outcome": outcome, **figures, **notes})
    return EffectResult(treatment, outcome, level, frame.fill_nan(None), found.p_effect, p_reverse, adjusted, found)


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
