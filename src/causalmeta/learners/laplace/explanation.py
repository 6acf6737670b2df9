"""What an adapted head borrowed, what drives it, and how far its target lies from the sources."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causalmeta.data.embeddings import Embeddings, Placement, Scale
from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.guard import EMBEDDING, GLOBAL, KINDS, NOWHERE
from causalmeta.learners.laplace.prior import TaskPrior
from causalmeta.learners.risks import INTERVAL


def explain(weights: Weights, posterior: Weights, features: Sequence[str], sources: Embeddings) -> dict[str, Any]:
    shares = dict(zip(KINDS, posterior["prior_weights"].tolist(), strict=True))
    borrowed = shares[GLOBAL] * _source_weights(weights, GLOBAL, NOWHERE.mean)
    about_z: dict[str, Any] = {}
    if sources.axes:
        borrowed += shares[EMBEDDING] * _source_weights(weights, EMBEDDING, posterior["z_refined"])
        about_z = _about_embedding(weights, posterior, sources)
    else:
        del shares[EMBEDDING]
    return {
        "prior_weights": shares,
        "sources": [{"source": sources.tasks[t], "weight": float(borrowed[t])} for t in np.argsort(-borrowed)],
        "drivers": drivers(weights, posterior, features),
        **about_z,
    }


def drivers(weights: Weights, posterior: Weights, features: Sequence[str]) -> list[dict[str, Any]]:
    """Odds ratios per standard deviation, strongest first. They describe predictions, not causal effects."""
    effects = posterior["draws"][:, 1:] * np.sqrt(np.diag(weights["feature_covariance"]))
    names = [*features, *(f"learned feature {n + 1}" for n in range(effects.shape[1] - len(features)))]
    mean, (low, high) = effects.mean(axis=0), np.exp(np.quantile(effects, INTERVAL, axis=0))
    return [
        {"feature": names[j], "odds_ratio": float(np.exp(mean[j])), "low": float(low[j]), "high": float(high[j])}
        for j in np.argsort(-np.abs(mean))
    ]


def _source_weights(weights: Weights, kind: str, z: np.ndarray) -> np.ndarray:
    """The prior mean of each effect is a weighted sum of the sources'; these are the weights, averaged over effects.

    A negative weight means that the target is extrapolated away from that source.
    """
    regression = TaskPrior.restore(weights, kind).regression
    per_effect = np.einsum("jt,jtu->ju", regression.covariances_with(z), regression.precision)
    importance = np.diag(weights["feature_covariance"]) * (regression.left_out().value ** 2).mean(axis=1) + 1e-12
    return np.average(per_effect, axis=0, weights=importance)


def _about_embedding(weights: Weights, posterior: Weights, sources: Embeddings) -> dict[str, Any]:
    positions, scale = TaskPrior.restore(weights, EMBEDDING).regression.positions.mean, Scale.of(sources)

    def raw(z: np.ndarray) -> dict[str, float | None]:
        values = scale.raw(Placement(z, np.zeros((len(z), len(z))))).mean
        return {axis: None if np.isnan(v) else float(v) for axis, v in zip(sources.axes, values, strict=True)}

    z = posterior["z_refined"]
    radii, distance = np.linalg.norm(positions, axis=1), np.linalg.norm(z)
    about = {
        "embedding_blank": bool(posterior["embedding_blank"]),
        "embedding_counted": float(posterior["embedding_counted"]),
        "out_of_distribution": {
            "distance": float(distance / max(np.sqrt((radii**2).mean()), 1e-12)),
            "beyond_share_of_sources": float((radii < distance).mean()),
            "nearest_source": sources.tasks[np.linalg.norm(positions - z, axis=1).argmin()],
        },
        "refined_embedding": raw(z),
        "refined_sources": dict(zip(sources.tasks, map(raw, positions), strict=True)),
    }
    if about["embedding_blank"] or not radii.any():
        del about["out_of_distribution"]
    return about
