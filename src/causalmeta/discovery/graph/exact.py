"""The exact posterior of the linear-Gaussian family, by enumeration, against which the network is checked."""

import numpy as np
from scipy.special import gammaln, softmax

from causalmeta.discovery.graph.dags import all_dags, random_dag
from causalmeta.discovery.graph.mechanisms import ROOT_DEGREES
from causalmeta.discovery.graph.simulator import Dataset, simulate


def _log_evidence(values: np.ndarray, variable: int, parents: np.ndarray) -> float:
    """Of a regression with weights N(0, σ²) and 1/σ² ~ χ², up to a constant. Its sum over a graph is the BGe score."""
    inputs, outcome = values[:, parents], values[:, variable]
    precision, moment = np.eye(inputs.shape[1]) + inputs.T @ inputs, inputs.T @ outcome
    unexplained = 1 + outcome @ outcome - moment @ np.linalg.solve(precision, moment)
    before = (ROOT_DEGREES + inputs.shape[1]) / 2
    after = before + len(values) / 2
    return gammaln(after) - gammaln(before) - np.linalg.slogdet(precision)[1] / 2 - after * np.log(unexplained)


def exact_edges(values: np.ndarray) -> np.ndarray:
    """Edge probabilities under a uniform prior over graphs, for at most four variables in their simulated units."""
    graphs = all_dags(values.shape[1])
    evidence = [sum(_log_evidence(values, *family) for family in enumerate(graph.T)) for graph in graphs]
    return np.tensordot(softmax(evidence), graphs, 1)


def three_variable_datasets(count: int, rng: np.random.Generator) -> list[Dataset]:
    """Linear-Gaussian, with 50, 200 and 1,000 rows in turn."""
    return [simulate(random_dag(3, rng), "gaussian", (50, 200, 1000)[number % 3], rng) for number in range(count)]
