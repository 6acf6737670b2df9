"""What an adapted head borrowed, what drives it, and how far its target lies from the sources."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causalmeta.core.embeddings import Embeddings, Scale
from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.guard import EMBEDDING, EXPERT, GLOBAL, KINDS, LABEL_FREE, NOWHERE
from causalmeta.learners.laplace.prior import TaskPrior
from causalmeta.learners.laplace.terms import Terms
from causalmeta.learners.risks import INTERVAL


def explain(weights: Weights, posterior: Weights, features: Sequence[str], sources: Embeddings) -> dict[str, Any]:
    shares = dict(zip(KINDS, posterior["prior_weights"].tolist(), strict=True))
    places = {GLOBAL: NOWHERE.mean}
    if sources.axes:
        places[EMBEDDING] = posterior["z_refined"]
    if f"{LABEL_FREE}.axes" in weights:
        places[LABEL_FREE] = posterior["z_refined"][weights[f"{LABEL_FREE}.axes"]]
    under = {kind: _source_weights(weights, kind, z) for kind, z in places.items()}
    if "likeness" in posterior:
        named = posterior["likeness"]
        under[EXPERT] = named + (1 - named.sum()) * under[max(places, key=lambda kind: shares[kind])]
    borrowed = np.sum([shares[kind] * per_source for kind, per_source in under.items()], axis=0)
    return {
        "prior_weights": {kind: share for kind, share in shares.items() if kind in under or share},
        "sources": [{"source": sources.tasks[t], "weight": float(borrowed[t])} for t in np.argsort(-borrowed)],
        **drivers(weights, posterior, features),
        **(_about_embedding(weights, posterior, sources, shares) if sources.axes else {}),
    }


def drivers(weights: Weights, posterior: Weights, features: Sequence[str]) -> dict[str, Any]:
    """Odds or hazard ratios per standard deviation, strongest first. They describe predictions, not causal effects."""
    sds = np.sqrt(np.maximum(np.diag(weights["feature_covariance"]), 0))
    effects, tabular = posterior["draws"][:, 1:] * sds, sum(not name.startswith("history of ") for name in features)
    extra = [term.name(features) for term in Terms.restore(weights).terms]
    extra += [f"learned feature {n + 1}" for n in range(len(sds) - len(features) - len(extra))]
    names = [*features[:tabular], *extra, *features[tabular:]]
    mean, (low, high) = effects.mean(axis=0), np.exp(np.quantile(effects, INTERVAL, axis=0))
    rows = zip(names, np.exp(mean).tolist(), low.tolist(), high.tolist(), sds.tolist(), strict=True)
    found = [dict(zip(("feature", "odds_ratio", "low", "high", "sd"), row, strict=True)) for row in rows]
    return {
        "ratio": "hazard" if "baseline" in posterior else "odds",
        "drivers": [found[j] for j in np.argsort(-np.abs(mean))],
    }


def _source_weights(weights: Weights, kind: str, z: np.ndarray) -> np.ndarray:
    """The prior mean of each effect is a weighted sum of the sources'; these are the weights, averaged over effects.

    A negative weight means that the target is extrapolated away from that source.
    """
    regression = TaskPrior.restore(weights, kind).regression
    per_effect = np.matvec(regression.gains, regression.positions.of_others(z[None]).design[:, 0])
    importance = np.diag(weights["feature_covariance"]) * (regression.left_out().value ** 2).mean(axis=1) + 1e-12
    return np.average(per_effect, axis=0, weights=importance)


def _part_weights(weights: Weights, kind: str, z: np.ndarray, parts: np.ndarray) -> dict[str, float]:
    """Each part's share of how far the embedding moves this target's predictions from the global ones."""
    regression, sizes = TaskPrior.restore(weights, kind).regression, {}
    centre = regression.at(0 * z, np.zeros((len(z), len(z)))).value
    for part in np.unique(parts).tolist():
        move = regression.at(z * (parts == part), np.zeros((len(z), len(z)))).value - centre
        sizes[part] = float(np.sqrt(max(move @ weights["feature_covariance"] @ move, 0)))
    return {part: size / (sum(sizes.values()) or 1) for part, size in sizes.items()}


def _about_embedding(
    weights: Weights, posterior: Weights, sources: Embeddings, shares: dict[str, float]
) -> dict[str, Any]:
    positions, scale = TaskPrior.restore(weights, EMBEDDING).regression.positions.mean, Scale.of(sources)

    def raw(z: np.ndarray) -> dict[str, float | None]:
        values = z * np.nan_to_num(scale.spread, posinf=0.0) + scale.centre
        return {axis: None if np.isnan(v) else v for axis, v in zip(sources.axes, values.tolist(), strict=True)}

    z, parts, counted = posterior["z_refined"], np.array(sources.parts), posterior["axes_counted"]
    by_part = dict.fromkeys(sources.parts, 0.0)
    for kind in (kind for kind in (EMBEDDING, LABEL_FREE) if shares[kind]):
        axes = weights.get(f"{kind}.axes", slice(None))
        for part, weight in _part_weights(weights, kind, z[axes], parts[axes]).items():
            by_part[part] += shares[kind] * weight
    radii, distance = np.linalg.norm(positions, axis=1), np.linalg.norm(z)
    about = {
        "embedding_blank": bool(posterior["embedding_blank"]),
        "embedding_counted": float(counted.max()),
        "embeddings": {
            part or EMBEDDING: {"weight": weight, "counted": float(counted[parts == part].max())}
            for part, weight in by_part.items()
        },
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
