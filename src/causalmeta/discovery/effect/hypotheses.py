"""The effect network's input: the outcome's response if there is no effect, and under sampled graphs with one."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from causalmeta.discovery.effect.adjustment import Adjuster
from causalmeta.discovery.graph.dags import ancestry
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.orders import IMPOSSIBLE
from causalmeta.discovery.graph.posterior import GraphPosterior
from causalmeta.discovery.graph.simulator import MOST_ROWS

SET_FEATURES = 15
DOSE_FEATURES = 9
ROWS_PER_COVARIATE = 50


class Hypotheses(NamedTuple):
    """The first hypothesis is that of no effect."""

    arrays: dict[str, np.ndarray]
    adjustment_sets: list[tuple[int, ...]]
    origin: float
    unit: float
    """With `origin`, what turns the network's scale back into the outcome's."""


def adjustment_set(graph: np.ndarray, knowledge: Knowledge, pair: tuple[int, int], rows: int) -> tuple[int, ...]:
    """The treatment's parents close every back door. The outcome's other causes add precision.

    A sampled graph can lack a weak edge. So whatever came before the treatment is adjusted for, if there are rows
    enough, and whatever came after it, and might carry its effect, never is.
    """
    treatment, outcome = pair
    earlier, later = knowledge.before[:, treatment], knowledge.before[treatment]
    chosen = graph[:, treatment] | (graph[:, outcome] & ~ancestry(graph)[treatment] & ~later)
    chosen |= earlier & (rows >= ROWS_PER_COVARIATE * earlier.sum())
    chosen[[treatment, outcome]] = False
    return tuple(np.flatnonzero(chosen).tolist())


def hypotheses(
    values: np.ndarray,
    posterior: GraphPosterior,
    knowledge: Knowledge,
    pair: tuple[int, int],
    doses: np.ndarray,
    count: int,
) -> Hypotheses:
    """`pair` is (treatment, outcome). `count` graphs are used, with a path between the two if any has one."""
    treatment, outcome = pair
    linked = ancestry(posterior.samples)[:, treatment, outcome]
    usable = np.flatnonzero(linked) if linked.any() else np.arange(len(linked))
    sets = [
        adjustment_set(graph, knowledge, pair, len(values)) for graph in posterior.samples[np.resize(usable, count)]
    ]
    adjuster = Adjuster(values, treatment, outcome, doses)
    fitted = {covariates: adjuster.adjusted(covariates) for covariates in set(sets)}
    responses = [adjuster.unmoved(), *(fitted[covariates] for covariates in sets)]
    centre, error, quantiles, summary = (
        np.stack([getattr(response, part) for response in responses])
        for part in ("centre", "error", "quantiles", "summary")
    )

    chance = np.clip(linked.mean(), 0.003, 0.997)
    log_prior = np.log([1 - chance] + [chance / count] * count)
    open_edges = ~(knowledge.forbidden | knowledge.before.T)
    if knowledge.before[outcome, treatment] or not ancestry(open_edges)[pair]:
        log_prior[1:] = IMPOSSIBLE
    if ancestry(knowledge.required)[pair]:
        log_prior[0] = IMPOSSIBLE

    gap = np.diff(np.unique(adjuster.outcome)).min() * (not adjuster.binary)
    shared = [logit(chance) / 3, posterior.edges[pair], posterior.edges[pair[::-1]], knowledge.before[pair], gap]
    shared += [knowledge.before.mean() * 2, np.log(min(len(values), MOST_ROWS) / 400) / 2, adjuster.binary]
    shared += [adjuster.given.shape[1] == 1, np.arcsinh(centre[0, 0])]
    of_sets = np.column_stack([np.arange(count + 1) == 0, summary, np.tile(shared, (count + 1, 1))])

    shift, given = centre - centre[0], values[:, treatment]
    rank = (given < doses[:, None]).mean(axis=1)
    spans = (quantiles[..., -3] - quantiles[..., 2], quantiles[..., 9] - quantiles[..., 7])
    columns = [np.arcsinh(abs(shift)), np.arcsinh(abs(shift) / error) / 2, np.log(error) / 2 + 1]
    columns += [np.log(span + 0.02) / 2 for span in spans]
    columns += [np.arcsinh(abs(adjuster.doses[:, 0])), -np.log(np.minimum(rank, 1 - rank) + 0.005) / 3]
    columns += [np.arcsinh(3 * shift[1:].std(axis=0)), np.arcsinh(np.sign(shift) * (shift[1:].mean(axis=0) - shift))]
    arrays = {
        "of_sets": of_sets,
        "of_doses": np.stack(np.broadcast_arrays(*columns), axis=-1),
        "tokens": np.r_[posterior.tokens[pair], posterior.tokens[pair[::-1]]],
        "log_prior": log_prior,
        "centre": centre,
        "error": error,
        "quantiles": quantiles,
        "binary": np.array(adjuster.binary),
    }
    arrays = {name: part.astype(np.float32) for name, part in arrays.items()}
    return Hypotheses(arrays, sets, float(adjuster.origin), float(adjuster.unit))
