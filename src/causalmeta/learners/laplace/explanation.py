"""What an adapted head borrowed, what drives it, its formula, and how far its target lies from the sources."""

from typing import Any

import numpy as np

from causalmeta.core.embeddings import Embeddings, Scale
from causalmeta.learners.abilities import Equation
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.laplace.state import (
    EMBEDDING,
    EXPERT,
    GLOBAL,
    KINDS,
    LABEL_FREE,
    Diagnostics,
    Draws,
    Features,
    State,
)
from causalmeta.learners.risks import INTERVAL


def explain(
    state: State, posterior: Draws, diagnostics: Diagnostics, preprocessor: Preprocessor, sources: Embeddings
) -> dict[str, Any]:
    shares = dict(zip(KINDS, diagnostics.prior_weights.tolist(), strict=True))
    z = np.zeros(0) if diagnostics.z_refined is None else diagnostics.z_refined
    places = {kind: z[:0] if kind == GLOBAL else prior.own(z) for kind, prior in state.priors.items()}
    under = {kind: _source_weights(state, kind, place) for kind, place in places.items()}
    if (named := diagnostics.likeness) is not None:
        under[EXPERT] = named + (1 - named.sum()) * under[max(places, key=lambda kind: shares[kind])]
    borrowed = np.sum([shares[kind] * per_source for kind, per_source in under.items()], axis=0)
    return {
        "prior_weights": {kind: share for kind, share in shares.items() if kind in under or share},
        "sources": [{"source": sources.tasks[t], "weight": float(borrowed[t])} for t in np.argsort(-borrowed)],
        **drivers(state, posterior, preprocessor),
        **(_about_embedding(state, diagnostics, sources, shares) if sources.axes else {}),
    }


def equation(state: Features, posterior: Draws, tabular: int) -> Equation | None:
    """None where the learned features come from a network."""
    if isinstance(state, State) and state.encoder:
        return None
    terms, death = state.extra, posterior.death_draws
    return Equation(
        terms.terms,
        terms.expand(posterior.draws, tabular),
        posterior.baseline,
        None if death is None else terms.expand(death, tabular),
        posterior.death_baseline,
    )


def drivers(state: Features, posterior: Draws, preprocessor: Preprocessor) -> dict[str, Any]:
    """Odds or hazard ratios per standard deviation, strongest first. They describe predictions, not causal effects."""
    sds = np.sqrt(np.maximum(np.diag(state.feature_covariance), 0))
    effects, features, tabular = posterior.draws[:, 1:] * sds, preprocessor.features, preprocessor.tabular
    extra = [term.name(features) for term in state.extra.terms]
    extra += [f"learned feature {n + 1}" for n in range(len(sds) - len(features) - len(extra))]
    names = [*features[:tabular], *extra, *features[tabular:]]
    mean, (low, high) = effects.mean(axis=0), np.exp(np.quantile(effects, INTERVAL, axis=0))
    rows = zip(names, np.exp(mean).tolist(), low.tolist(), high.tolist(), sds.tolist(), strict=True)
    found = [dict(zip(("feature", "odds_ratio", "low", "high", "sd"), row, strict=True)) for row in rows]
    return {
        "ratio": "odds" if posterior.baseline is None else "hazard",
        "drivers": [found[j] for j in np.argsort(-np.abs(mean))],
    }


def _source_weights(state: State, kind: str, z: np.ndarray) -> np.ndarray:
    """The prior mean of each effect is a weighted sum of the sources'; these are the weights, averaged over effects.

    A negative weight means that the target is extrapolated away from that source.
    """
    regression = state.priors[kind].solved.regression
    per_effect = np.matvec(regression.gains, regression.positions.of_others(z[None]).design[:, 0])
    importance = np.diag(state.feature_covariance) * (regression.left_out().value ** 2).mean(axis=1) + 1e-12
    return np.average(per_effect, axis=0, weights=importance)


def _part_weights(state: State, kind: str, z: np.ndarray, parts: np.ndarray) -> dict[str, float]:
    """Each part's share of how far the embedding moves this target's predictions from the global ones."""
    regression, sizes = state.priors[kind].solved.regression, {}
    centre = regression.at(0 * z, np.zeros((len(z), len(z)))).value
    for part in np.unique(parts).tolist():
        move = regression.at(z * (parts == part), np.zeros((len(z), len(z)))).value - centre
        sizes[part] = float(np.sqrt(max(move @ state.feature_covariance @ move, 0)))
    return {part: size / (sum(sizes.values()) or 1) for part, size in sizes.items()}


def _about_embedding(
    state: State, diagnostics: Diagnostics, sources: Embeddings, shares: dict[str, float]
) -> dict[str, Any]:
    positions, scale = state.priors[EMBEDDING].solved.regression.positions.mean, Scale.of(sources)

    def raw(z: np.ndarray) -> dict[str, float | None]:
        values = z * np.nan_to_num(scale.spread, posinf=0.0) + scale.centre
        return {axis: None if np.isnan(v) else v for axis, v in zip(sources.axes, values.tolist(), strict=True)}

    z, parts, counted = diagnostics.z_refined, np.array(sources.parts), diagnostics.axes_counted
    assert z is not None and counted is not None
    by_part = dict.fromkeys(sources.parts, 0.0)
    for kind in (kind for kind in (EMBEDDING, LABEL_FREE) if shares[kind]):
        prior = state.priors[kind]
        for part, weight in _part_weights(state, kind, prior.own(z), prior.own(parts)).items():
            by_part[part] += shares[kind] * weight
    radii, distance = np.linalg.norm(positions, axis=1), np.linalg.norm(z)
    about = {
        "embedding_blank": diagnostics.embedding_blank,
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
