"""The direct effects of earlier binary events on a later one, for any number of events and however rare."""

import numpy as np

from causalmeta.discovery.effect.regression import FIXED, regress
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.graph.posterior import distinct_rows, graph_posterior
from causalmeta.discovery.graph.simulator import MAX_VARIABLES, MIN_ROWS

GRAPHS = 200
CORE = 11
"""With more events than the network takes, this many of the strongest join every group of the others."""


def event_effects(
    network: GraphNetwork, events: np.ndarray, outcome: np.ndarray, covariates: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and deviation of each event's log odds ratio, NaN where the data hold nothing on it.

    An effect is zero in a graph without the edge. Otherwise it is the coefficient, N(0, 1) beforehand, in a logistic
    regression on the outcome's parents in that graph and on `covariates`. `events` is (people, events), boolean.
    """
    mean, sd = np.full((2, events.shape[1]), np.nan)
    varying = np.flatnonzero(events.any(axis=0) & ~events.all(axis=0))
    if len(outcome) < MIN_ROWS or outcome.all() or not outcome.any() or not len(varying):
        return mean, sd
    events, count = events[:, varying], len(varying)
    rows, people = distinct_rows(np.column_stack([outcome, events, covariates]))
    prior = np.r_[0.01, np.ones(count + covariates.shape[1])]
    design = np.column_stack([np.ones(len(rows)), rows[:, 1:]])
    fit = regress(design, rows[:, 0], prior, np.full(len(prior), FIXED), binary=True, counts=people)
    own = slice(1, count + 1)
    slopes, joint = fit.mean[own], np.linalg.inv(fit.precision)[own, own]
    precision, strength = np.linalg.inv(joint), abs(slopes) / np.sqrt(joint.diagonal())

    # The fit with every event is Gaussian, so setting the non-parents to zero needs no new fit.
    means, variances = np.zeros((2, GRAPHS, count))
    for graph, parents in enumerate(_parents(network, events, outcome, strength, rng)):
        covariance = np.linalg.inv(precision[np.ix_(parents, parents)])
        means[graph, parents] = covariance @ (precision @ slopes)[parents]
        variances[graph, parents] = covariance.diagonal()
    # An edge that no sample holds is unlikely, not impossible: one more graph, with every edge, keeps its doubt.
    means, variances = np.vstack([means, slopes]), np.vstack([variances, joint.diagonal()])
    mean[varying], sd[varying] = means.mean(axis=0), np.sqrt(variances.mean(axis=0) + means.var(axis=0))
    return mean, sd


def _parents(
    network: GraphNetwork, events: np.ndarray, outcome: np.ndarray, strength: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(graphs, events): which events are parents of the outcome, given that it comes last."""
    core, rest = np.split(np.argsort(-strength, kind="stable"), [CORE])
    parents = np.zeros((GRAPHS, len(strength)), bool)
    # The group with the strongest of the rest comes last, and so has the last word on the core.
    for group in reversed(np.array_split(rest, max(1, -(-len(rest) // (MAX_VARIABLES - 1 - CORE))))):
        chosen = np.r_[core, group]
        knowledge = Knowledge.of_times(np.r_[np.zeros(len(chosen)), 1])
        found = graph_posterior(network, np.column_stack([events[:, chosen], outcome]), knowledge, GRAPHS, rng, GRAPHS)
        parents[:, chosen] = found.samples[:, :-1, -1]
    return parents
