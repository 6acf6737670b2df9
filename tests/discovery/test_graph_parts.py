"""The simulator, the statistics and the distribution over graphs, against enumeration and closed forms."""

from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_t

from causalmeta.core.errors import InputError
from causalmeta.discovery.graph import exact
from causalmeta.discovery.graph.dags import all_dags, ancestry, random_dag
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.network import GraphBelief
from causalmeta.discovery.graph.orders import log_order_probability
from causalmeta.discovery.graph.posterior import draw_graphs
from causalmeta.discovery.graph.simulator import FAMILIES, draw_dataset, simulate
from causalmeta.discovery.graph.statistics import statistics


def random_belief(size, seed, spread=1.5):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, spread, (1, 4, size, size))
    parts = np.log(rng.dirichlet(np.ones(4), 1)), rng.normal(0, spread, (1, 4, size)), logits + logits.mT
    return GraphBelief(*map(torch.from_numpy, parts))


def enumerated(belief):
    """The probability of each three-variable graph, summed over all orders."""
    chances = np.zeros(25)
    for order in permutations(range(3)):
        place = np.argsort(order)
        earlier = place[:, None] < place
        weights = (belief.log_weights + log_order_probability(belief.scores, torch.tensor(order).expand(1, 4, 3))).exp()
        joined = belief.adjacency[0].sigmoid().numpy()
        for number, graph in enumerate(all_dags(3)):
            if not (graph & ~earlier).any():
                chances[number] += weights[0].numpy() @ np.where(graph, joined, 1 - joined)[:, earlier].prod(axis=1)
    return chances


def test_graphs_are_counted_as_robinson_did():
    assert [len(all_dags(size)) for size in (2, 3, 4)] == [3, 25, 543]


def test_joint_edges_and_samples_agree_with_enumeration():
    belief, graphs = random_belief(3, 0), all_dags(3)
    chances = enumerated(belief)
    assert chances.sum() == pytest.approx(1)
    each = GraphBelief(*(part.expand(25, *part.shape[1:]).float() for part in belief))
    joint = each.log_joint(torch.from_numpy(graphs), torch.Generator().manual_seed(0), draws=2000).exp()
    np.testing.assert_allclose(joint, chances, rtol=0.05)
    edges, samples = draw_graphs(belief, Knowledge.named("abc"), 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(edges, np.tensordot(chances, graphs, 1), atol=1e-9)
    np.testing.assert_allclose((samples[:, None] == graphs).all(axis=(2, 3)).mean(axis=0), chances, atol=0.012)


@given(st.integers(2, 20), st.integers(0, 10_000))
def test_samples_are_acyclic_and_obey_knowledge_that_the_network_disputes(size, seed):
    rng = np.random.default_rng(seed)
    names, truth = [f"v{number}" for number in range(size)], random_dag(size, rng)
    required, forbidden = truth & (rng.random(truth.shape) < 0.4), ~truth & (rng.random(truth.shape) < 0.3)
    np.fill_diagonal(forbidden, False)
    depth = ancestry(truth).sum(axis=0)
    order = [[names[i] for i in np.flatnonzero(side)] for side in (depth == 0, depth > 1)]
    pairs = ([(names[i], names[j]) for i, j in np.argwhere(marked)] for marked in (required, forbidden))
    edges, samples = draw_graphs(random_belief(size, seed, 6), Knowledge.named(names, *pairs, order), 50, rng, 50)
    paths = ancestry(samples)
    assert not paths.diagonal(axis1=1, axis2=2).any()
    assert not paths[:, (depth > 1)[:, None] & (depth == 0)].any()
    assert samples[:, required].all() and not samples[:, forbidden].any()
    assert (edges[required] == 1).all() and (edges[forbidden] == 0).all()


def test_forbidding_one_direction_of_a_pair_is_bayes_rule():
    belief, rng = random_belief(2, 3), np.random.default_rng(0)
    free = draw_graphs(belief, Knowledge.named("ab"), 1, rng)[0]
    known = draw_graphs(belief, Knowledge.named("ab", forbid=[("a", "b")]), 1, rng, 20_000)[0]
    assert known[1, 0] == pytest.approx(free[1, 0] / (1 - free[0, 1]), abs=0.01)


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"require": [("a", "b"), ("b", "c")], "order": [["c"], ["a"]]}, "cycle through a, b, c"),
        ({"require": [("a", "b")], "forbid": [("A", "b")]}, "required and forbidden"),
        ({"order": [["a"], ["b", "a"]]}, "twice"),
        ({"forbid": [("a", "a")]}, "itself"),
        ({"forbid": [("a", "d")]}, "Unknown variable 'd'"),
        ({"require": ("a", "b")}, "no edge"),
    ],
)
def test_contradictions_are_named(knowledge, message):
    with pytest.raises(InputError, match=message):
        Knowledge.named(["a", "b", "c"], **knowledge)


def test_exact_posterior_matches_student_t_densities():
    values = simulate(all_dags(3)[7], "gaussian", 12, np.random.default_rng(0)).values

    def density(variable, parents):
        degrees, inputs = 3 + parents.sum(), values[:, parents]
        return multivariate_t(shape=(np.eye(12) + inputs @ inputs.T) / degrees, df=degrees).pdf(values[:, variable])

    evidence = np.array([np.prod([density(*family) for family in enumerate(graph.T)]) for graph in all_dags(3)])
    np.testing.assert_allclose(exact.exact_edges(values), np.tensordot(evidence / evidence.sum(), all_dags(3), 1))
    two = exact.exact_edges(values[:, :2])
    assert two[0, 1] == pytest.approx(two[1, 0]), "equivalent graphs must tie"


@pytest.mark.parametrize("family", [family for family in FAMILIES if family != "events"])
def test_an_experiment_cuts_the_causes_and_keeps_the_mechanisms(family):
    chain, gaps, upstream = np.eye(3, k=1, dtype=bool), [], []
    for seed in range(6):
        dataset = simulate(chain, family, 2000, np.random.default_rng(seed), np.repeat([1, 2], 2000))
        middle_set, last_set = np.split(dataset.experiments, 2)
        upstream.append(np.corrcoef(middle_set[:, :2].T)[0, 1])
        gaps.append(np.corrcoef(last_set[:, :2].T)[0, 1] - np.corrcoef(dataset.values[:, :2].T)[0, 1])
    assert np.abs(upstream).max() < 0.1
    assert np.abs(gaps).max() < 0.15


@given(st.integers(2, 20), st.integers(0, 10_000))
def test_statistics_are_finite_and_follow_the_columns(size, seed):
    rng = np.random.default_rng(seed)
    dataset, columns = draw_dataset(size, rng), rng.permutation(size)
    variables, pairs = statistics(dataset.values, dataset.counts)
    moved = statistics(dataset.values[:, columns], dataset.counts)
    assert np.isfinite(variables).all() and np.isfinite(pairs).all()
    np.testing.assert_allclose(moved[0], variables[columns], atol=0.05)
    assert np.mean(abs(moved[1] - pairs[np.ix_(columns, columns)])) < 1e-3


def test_counts_stand_for_repeated_rows():
    dataset = simulate(all_dags(3)[13], "events", 900, np.random.default_rng(1))
    repeated = np.repeat(dataset.values, dataset.counts.astype(int), axis=0)
    for short, long in zip(statistics(dataset.values, dataset.counts), statistics(repeated, np.ones(900)), strict=True):
        np.testing.assert_allclose(short, long, atol=0.02)
