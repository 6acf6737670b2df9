"""How far a table lies outside the datasets that the networks were trained on."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from causalmeta.discovery.graph.examples import Examples
from causalmeta.discovery.weights import SHIPPED

REFERENCE = SHIPPED / "familiar.safetensors"
FAMILIAR_SHARE = 0.97


def _rows(variables: np.ndarray, pairs: np.ndarray) -> dict[str, np.ndarray]:
    return {"variables": variables.astype(float), "pairs": pairs[~np.eye(len(pairs), dtype=bool)].astype(float)}


def _distance(rows: np.ndarray, mean: np.ndarray, precision: np.ndarray) -> float:
    return float(np.vecdot((rows - mean) @ precision, rows - mean).mean())


def fit_reference(examples: Examples) -> dict[str, np.ndarray]:
    """Of the variables' and the pairs' statistics: means, and precisions under which familiar tables lie within 1."""
    groups = [name.removesuffix("pairs") for name in examples if name.endswith("pairs")]
    tables = [
        _rows(*each) for g in groups for each in zip(examples[g + "variables"], examples[g + "pairs"], strict=True)
    ]
    reference: dict[str, np.ndarray] = {}
    for part in ("variables", "pairs"):
        rows = np.vstack([table[part] for table in tables])
        weights = np.concatenate([np.full(len(table[part]), 1 / len(table[part])) for table in tables])
        mean = np.average(rows, 0, weights)
        precision = np.linalg.inv(np.cov(rows.T, aweights=weights) + 1e-3 * np.eye(len(mean)))
        limit = np.quantile([_distance(table[part], mean, precision) for table in tables], FAMILIAR_SHARE)
        reference |= {f"{part}.mean": mean, f"{part}.precision": np.ascontiguousarray(precision / limit)}
    return reference


@cache
def _reference() -> dict[str, np.ndarray]:
    return load_file(REFERENCE)


def strangeness(variables: np.ndarray, pairs: np.ndarray) -> float:
    """1 for a familiar table, and otherwise its mean squared Mahalanobis distance as a multiple of the limit."""
    known, parts = _reference(), _rows(variables, pairs).items()
    return max(1, *(_distance(rows, known[f"{part}.mean"], known[f"{part}.precision"]) for part, rows in parts))
