"""Fitting and adapting the head, with embeddings or without."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from causalmeta.core.embeddings import Placement
from causalmeta.core.outcomes import FollowUp, Outcomes
from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target, Weights
from causalmeta.learners.laplace import adaptation, base_rate, death, format_1, guard, meta_training
from causalmeta.learners.laplace import embedding_beliefs as beliefs
from causalmeta.learners.laplace.adaptation import Cause, population_of
from causalmeta.learners.laplace.guard import EMBEDDING, GLOBAL, LABEL_FREE, Place
from causalmeta.learners.laplace.hazards import Baseline
from causalmeta.learners.laplace.head import Gaussian, base_logits_of
from causalmeta.learners.laplace.neighbours import Neighbourhood
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.prior import TaskPrior, task_prior
from causalmeta.learners.laplace.regression import Regression
from causalmeta.learners.laplace.screening import screened
from causalmeta.learners.laplace.sites import Sites
from causalmeta.learners.laplace.terms import Terms

COVARIATES, LEARNED, HISTORY = range(3)
LABEL_FREE_SHARE = 0.1
"""The least prior chance that only the parts of an embedding that use no labels are right."""


class LaplaceSettings(LearnerSettings):
    learned_features: int = Field(8, ge=0, le=64)
    """The most non-linear terms that the head gets. With 0 it is linear."""
    pooling_sd: float = Field(1.5, gt=0)
    """How far one effect's log variances may lie from those of its kind."""
    no_transfer_weight: float = Field(0.005, gt=0, lt=1)
    """The prior chance that the sources' effects say nothing about the target's."""
    global_weight: float = Field(0.02, gt=0, lt=1)
    """If they do, the prior chance that the target's embedding is wrong."""


SEARCH_SPACE = {"pooling_sd": LogUniform(0.5, 3.0)}


def fit(sources: Sources, settings: LaplaceSettings, rng: np.random.Generator) -> Weights:
    inputs, linear = sources.inputs, Terms.always(sources.inputs)
    terms, covariates = linear, inputs.tabular.shape[1] + len(linear.terms)
    sites, groups = Sites(sources, terms.encode(inputs)), np.repeat([COVARIATES, HISTORY], [covariates, inputs.codes])
    meta_training.fit_alone(sites)
    if settings.learned_features:
        terms = screened(inputs, linear, sites, np.diag(sites.design.moments()[1]), settings.learned_features)
    if added := len(terms.terms) - len(linear.terms):
        groups = np.insert(groups, covariates, [LEARNED] * added)
        start = np.insert(sites.coefficients, [1 + covariates] * added, 0, axis=1)
        del sites
        sites = Sites(sources, terms.encode(inputs), start)
        meta_training.fit_alone(sites)
    population = Gaussian(*sites.design.moments())
    regression = meta_training.without_embeddings(sites, groups, settings.pooling_sd)
    weights = terms.weights() | task_prior(regression, sites).weights(GLOBAL)
    weights |= {
        "centre": population.mean,
        "feature_covariance": population.covariance,
        "learned": groups == LEARNED,
        "base_rates": base_logits_of(sites.coefficients, population, sites.hazards),
        "axis_variance": beliefs.axis_variances(sources),
    }
    if sites.hazards and (follow_up := sources.outcomes.follow_up):
        weights |= {"baselines": sites.baselines.copy(), "horizon": np.array(follow_up.horizon)}
        weights |= death.fit(sites.design, sources.outcomes, population)
    from_labels = np.array(sources.from_labels, bool)
    # Embeddings made from the sources' labels explain those best, and would crowd the others out of a joint prior.
    if from_labels.any() and not from_labels.all():
        weights |= _embedding_prior(LABEL_FREE, ~from_labels, sources, weights, regression, sites, groups, settings)
    if axes := sources.z.shape[1]:
        weights |= _embedding_prior(
            EMBEDDING, np.ones(axes, bool), sources, weights, regression, sites, groups, settings
        )
    return weights


def _embedding_prior(
    kind: str,
    axes: np.ndarray,
    sources: Sources,
    weights: Weights,
    start: Regression,
    sites: Sites,
    groups: np.ndarray,
    settings: LaplaceSettings,
) -> Weights:
    named = np.insert(sources.named[axes], [sources.inputs.tabular.shape[1]] * len(weights["terms"]), False, axis=1)
    parts = np.unique(np.array(sources.parts or [""] * len(axes))[axes], return_inverse=True)[1]
    mean, variance = beliefs.denoised(sources.z[:, axes], sources.z_se[:, axes] ** 2, weights["axis_variance"][axes])
    naming = np.equal.outer(parts, parts).astype(float) @ named
    units = np.zeros((2, len(axes))) if sources.similarity_units is None else sources.similarity_units
    neighbourhood = Neighbourhood.of(units[:, axes], sites.design.encoded)
    positions = Positions.of(mean, variance, named / np.maximum(naming, 1), parts, neighbourhood)
    regression = meta_training.with_embeddings(start, positions, sites, groups, settings.pooling_sd)
    prior = replace(task_prior(regression, sites), regression=beliefs.refined(regression))
    slopes, rest = base_rate.trend(weights["base_rates"], mean)
    return prior.weights(kind) | {f"{kind}.axes": axes, f"{kind}.base_slopes": slopes, f"{kind}.base_rest": rest}


def encode(weights: Weights, inputs: Inputs, settings: LaplaceSettings) -> Inputs:
    if "from_encoder" in weights:
        return format_1.encode(weights, inputs)
    return Terms.restore(weights).encode(inputs)


def adapt(weights: Weights, target: Target, settings: LaplaceSettings, rng: np.random.Generator) -> Weights:
    follow_up, ratio, baseline = target.outcomes.follow_up, 1.0, Baseline.constant()
    if "baselines" in weights:
        baseline, horizon = Baseline.like(weights["baselines"]), float(weights["horizon"])
        if follow_up:
            ratio = follow_up.horizon / horizon
        elif not len(target.labels):
            nobody = FollowUp(horizon, np.zeros(0, np.float32), np.zeros(0, bool))
            target = replace(target, outcomes=Outcomes(target.labels, nobody))
    baseline, level_shift = baseline.stretched(ratio)
    shares = beliefs.fresh_shares(target.z, len(target.labels))
    places = _places(weights, target.z, shares, settings.global_weight)
    kinds, priors = zip(
        *guard.candidates(weights, places, target, settings.no_transfer_weight, level_shift), strict=True
    )
    dying = death.beliefs(weights, target.outcomes, ratio)
    posterior, after = adaptation.adapt(target, population_of(weights), Cause(priors, baseline), dying, rng)
    posterior["prior_weights"] = np.array([after[np.equal(kinds, kind)].sum() for kind in guard.KINDS])
    if target.likeness:
        posterior["likeness"] = target.likeness.weights
    if len(shares):
        z = beliefs.target_belief(target.z, shares, weights["axis_variance"])
        effects = posterior["draws"][:, 1:].mean(axis=0)
        posterior["z_refined"] = TaskPrior.restore(weights, EMBEDDING).embedding_given(effects, z)
        posterior["axes_counted"] = shares
        posterior["embedding_blank"] = np.array(np.isnan(target.z.mean).all())
    return posterior


def _places(weights: Weights, placement: Placement, shares: np.ndarray, global_weight: float) -> dict[str, Place]:
    """The priors that know something of this target. The global one always does."""
    if not shares.any():
        return {GLOBAL: Place(1.0, guard.NOWHERE)}
    z = beliefs.target_belief(placement, shares, weights["axis_variance"])
    free = weights.get(f"{LABEL_FREE}.axes", np.zeros(len(shares), bool))
    joint = shares[~free].max() * (1 - LABEL_FREE_SHARE) if shares[free].any() else 1.0
    places = {
        EMBEDDING: Place(joint * (1 - global_weight), z),
        LABEL_FREE: Place((1 - joint) * (1 - global_weight), Gaussian(z.mean[free], z.covariance[np.ix_(free, free)])),
        GLOBAL: Place(global_weight, guard.NOWHERE),
    }
    return {kind: place for kind, place in places.items() if place.chance}


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: object, share: float = 1.0) -> np.ndarray:
    logits = adaptation.predict(weights, posterior, encoded, settings, share)
    return format_1.with_feature_error(weights, posterior, logits) if "feature_error" in weights else logits


def sensitivity(weights: Weights, settings: LaplaceSettings) -> np.ndarray:
    """W' cov(x) W."""
    slopes = TaskPrior.restore(weights, EMBEDDING).slopes
    return slopes.T @ weights["feature_covariance"] @ slopes


def effect_space(weights: Weights, placement: Placement) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    places = _places(weights, placement, beliefs.fresh_shares(placement, 0), 0.0)
    kind = max(places, key=lambda kind: places[kind].chance)
    prior = TaskPrior.restore(weights, kind)
    effects, spread = prior.effects(places[kind].z)[0], np.linalg.eigh(weights["feature_covariance"])
    root = spread.eigenvectors * np.sqrt(np.maximum(spread.eigenvalues, 0))
    return prior.regression.effects.T @ root, effects.mean @ root, root.T @ effects.covariance @ root
