"""Training examples for the graph network. Their statistics are computed once and read many times."""

from collections.abc import Iterable

import numpy as np

from causalmeta.core.progress import progress
from causalmeta.discovery.graph.simulator import MAX_VARIABLES, Dataset, draw_dataset
from causalmeta.discovery.graph.statistics import statistics

SIZES = np.arange(2, MAX_VARIABLES + 1)
SIZE_SHARES = np.array([3, 20] + [8] * 3 + [6] * 6 + [17 / 8] * 8) / 100

Examples = dict[str, np.ndarray]
"""Arrays named "GROUP.FIELD". The examples of a group have one shape, and lie along the first axis."""


def examples_of(datasets: Iterable[Dataset]) -> Examples:
    gathered: dict[str, list[np.ndarray]] = {}
    for dataset in datasets:
        variables, pairs = (values.astype(np.float16) for values in statistics(dataset.values, dataset.counts))
        for field, values in {"variables": variables, "pairs": pairs, "graph": dataset.graph}.items():
            gathered.setdefault(f"{len(variables)}.{field}", []).append(values)
    return {name: np.stack(values) for name, values in gathered.items()}


def graph_examples(count: int, rng: np.random.Generator) -> Examples:
    sizes = rng.choice(SIZES, count, p=SIZE_SHARES)
    return examples_of(draw_dataset(size, rng) for size in progress(sizes, "datasets"))
