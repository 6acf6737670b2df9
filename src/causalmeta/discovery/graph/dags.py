"""Directed acyclic graphs as boolean matrices, in which [i, j] is the edge i → j."""

from functools import cache
from itertools import product

import numpy as np


def ancestry(graphs: np.ndarray) -> np.ndarray:
    """[..., i, j]: whether a directed path leads from i to j."""
    reach = graphs.astype(np.float32)
    for _ in range(graphs.shape[-1].bit_length()):
        reach = np.minimum(reach + reach @ reach, 1)
    return reach > 0


def causal_order(graph: np.ndarray) -> np.ndarray:
    return np.argsort(ancestry(graph).sum(axis=0), kind="stable")


@cache
def all_dags(variables: int) -> np.ndarray:
    """(graphs, variables, variables): 3 graphs on two variables, 25 on three and 543 on four."""
    first, second = np.triu_indices(variables, 1)
    states = np.array(list(product(range(3), repeat=len(first))))
    graphs = np.zeros((len(states), variables, variables), bool)
    graphs[:, first, second] = states == 1
    graphs[:, second, first] = states == 2
    return graphs[~ancestry(graphs).diagonal(axis1=1, axis2=2).any(axis=1)]


def random_dag(variables: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform up to three variables; beyond, 0.4 to 3 edges a variable, spread evenly or gathered on hubs."""
    if variables <= 3:
        return all_dags(variables)[rng.integers(len(all_dags(variables)))]
    appeal = rng.lognormal(0, rng.choice([0, 0, 1]), variables)
    chance = np.triu(np.outer(appeal, appeal), 1)
    edges = min(0.4 + 2.6 * rng.beta(1.3, 2), rng.uniform(0.25, 0.42) * (variables - 1)) * variables
    graph = rng.random(chance.shape) < chance * edges / chance.sum()
    shuffled = rng.permutation(variables)
    return graph[np.ix_(shuffled, shuffled)]
