"""How far a table lies outside the datasets that the networks were trained on."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from causalmeta.discovery.weights import SHIPPED

REFERENCE = SHIPPED / "familiar.safetensors"
"""Made by `benchmarks/graphs.py --reference`."""


def rows_of(variables: np.ndarray, pairs: np.ndarray) -> dict[str, np.ndarray]:
    return {"variables": variables.astype(float), "pairs": pairs[~np.eye(len(pairs), dtype=bool)].astype(float)}


def distance(rows: np.ndarray, mean: np.ndarray, precision: np.ndarray) -> float:
    return float(np.vecdot((rows - mean) @ precision, rows - mean).mean())


@cache
def _reference() -> dict[str, np.ndarray]:
    return load_file(REFERENCE)


def strangeness(variables: np.ndarray, pairs: np.ndarray) -> float:
    """1 for a familiar table, and otherwise its mean squared Mahalanobis distance as a multiple of the limit."""
    known, parts = _reference(), rows_of(variables, pairs).items()
    return max(1, *(distance(rows, known[f"{part}.mean"], known[f"{part}.precision"]) for part, rows in parts))
