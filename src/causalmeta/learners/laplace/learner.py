"""Fitting and adapting the head, with embeddings or without."""

from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import Field

from causalmeta.core.embeddings import Placement
from causalmeta.core.outcomes import FollowUp, Outcomes
from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target
from causalmeta.learners.laplace import adaptation, base_rate, death, format_1, guard, meta_training
from causalmeta.learners.laplace import embedding_beliefs as beliefs
from causalmeta.learners.laplace.adaptation import Cause
from causalmeta.learners.laplace.guard import Place
from causalmeta.learners.laplace.hazards import Baseline
from causalmeta.learners.laplace.head import Gaussian, base_logits_of
from causalmeta.learners.laplace.neighbours import Neighbourhood
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.prior import task_prior
from causalmeta.learners.laplace.regression import Regression
from causalmeta.learners.laplace.screening import screened
from causalmeta.learners.laplace.sites import Sites
from causalmeta.learners.laplace.state import (
    EMBEDDING,
    GLOBAL,
    KINDS,
    LABEL_FREE,
    Diagnostics,
    Draws,
    PriorState,
    State,
)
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


def fit(sources: Sources, settings: LaplaceSettings, rng: np.random.Generator) -> State:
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
    state = State(
        terms.table(),
        terms.mix,
        population.mean,
        population.covariance,
        global_prior=PriorState.of(task_prior(regression, sites)),
        learned=groups == LEARNED,
        base_rates=base_logits_of(sites.coefficients, population, sites.hazards),
        axis_variance=beliefs.axis_variances(sources),
    )
    if sites.hazards and (follow_up := sources.outcomes.follow_up):
        dying = death.fit(sites.design, sources.outcomes, population)
        state = replace(state, baselines=sites.baselines.copy(), horizon=follow_up.horizon, death=dying)
    prior_on = partial(_embedding_prior, sources, state, regression, sites, groups, settings)
    from_labels = np.array(sources.from_labels, bool)
    # Embeddings made from the sources' labels explain those best, and would crowd the others out of a joint prior.
    if from_labels.any() and not from_labels.all():
        state = replace(state, label_free=prior_on(~from_labels))
    if axes := sources.z.shape[1]:
        state = replace(state, embedding=prior_on(np.ones(axes, bool)))
    return state


def _embedding_prior(
    sources: Sources,
    state: State,
    start: Regression,
    sites: Sites,
    groups: np.ndarray,
    settings: LaplaceSettings,
    axes: np.ndarray,
) -> PriorState:
    named = np.insert(sources.named[axes], [sources.inputs.tabular.shape[1]] * len(state.terms), False, axis=1)
    parts = np.unique(np.array(sources.parts or [""] * len(axes))[axes], return_inverse=True)[1]
    mean, variance = beliefs.denoised(sources.z[:, axes], sources.z_se[:, axes] ** 2, state.axis_variance[axes])
    naming = np.equal.outer(parts, parts).astype(float) @ named
    units = np.zeros((2, len(axes))) if sources.similarity_units is None else sources.similarity_units
    neighbourhood = Neighbourhood.of(units[:, axes], sites.design.encoded)
    positions = Positions.of(mean, variance, named / np.maximum(naming, 1), parts, neighbourhood)
    regression = meta_training.with_embeddings(start, positions, sites, groups, settings.pooling_sd)
    prior = replace(task_prior(regression, sites), regression=beliefs.refined(regression))
    slopes, rest = base_rate.trend(state.base_rates, mean)
    return PriorState.of(prior, axes=axes, base_slopes=slopes, base_rest=float(rest))


def encode(state: State, inputs: Inputs, settings: LaplaceSettings) -> Inputs:
    return format_1.encode(state, inputs) if state.encoder else state.extra.encode(inputs)


def adapt(
    state: State, target: Target, settings: LaplaceSettings, rng: np.random.Generator
) -> tuple[Draws, Diagnostics]:
    follow_up, ratio, baseline = target.outcomes.follow_up, 1.0, Baseline.constant()
    if state.baselines is not None and (horizon := state.horizon):
        baseline = Baseline.like(state.baselines)
        if follow_up:
            ratio = follow_up.horizon / horizon
        elif not len(target.labels):
            nobody = FollowUp(horizon, np.zeros(0, np.float32), np.zeros(0, bool))
            target = replace(target, outcomes=Outcomes(target.labels, nobody))
    baseline, level_shift = baseline.stretched(ratio)
    shares = beliefs.fresh_shares(target.z, len(target.labels))
    places = _places(state, target.z, shares, settings.global_weight)
    kinds, priors = zip(*guard.candidates(state, places, target, settings.no_transfer_weight, level_shift), strict=True)
    dying = death.beliefs(state.death, target, len(state.centre), ratio)
    posterior, after = adaptation.adapt(target, state.population, Cause(priors, baseline), dying, rng)
    by_kind = np.array([after[np.equal(kinds, kind)].sum() for kind in KINDS])
    likeness = target.likeness.weights if target.likeness else None
    if not len(shares):
        return posterior, Diagnostics(by_kind, likeness)
    z = beliefs.target_belief(target.z, shares, state.axis_variance)
    refined = state.priors[EMBEDDING].solved.embedding_given(posterior.draws[:, 1:].mean(axis=0), z)
    return posterior, Diagnostics(by_kind, likeness, refined, shares, bool(np.isnan(target.z.mean).all()))


def _places(state: State, placement: Placement, shares: np.ndarray, global_weight: float) -> dict[str, Place]:
    """The priors that know something of this target. The global one always does."""
    if not shares.any():
        return {GLOBAL: Place(1.0, guard.NOWHERE)}
    z = beliefs.target_belief(placement, shares, state.axis_variance)
    free = np.zeros(len(shares), bool)
    if state.label_free and state.label_free.axes is not None:
        free = state.label_free.axes
    joint = shares[~free].max() * (1 - LABEL_FREE_SHARE) if shares[free].any() else 1.0
    places = {
        EMBEDDING: Place(joint * (1 - global_weight), z),
        LABEL_FREE: Place((1 - joint) * (1 - global_weight), Gaussian(z.mean[free], z.covariance[np.ix_(free, free)])),
        GLOBAL: Place(global_weight, guard.NOWHERE),
    }
    return {kind: place for kind, place in places.items() if place.chance}


def predict(state: State, posterior: Draws, encoded: Inputs, settings: object, share: float = 1.0) -> np.ndarray:
    logits = adaptation.predict(state, posterior, encoded, settings, share)
    return format_1.with_feature_error(state, posterior, logits)


def sensitivity(state: State, settings: LaplaceSettings) -> np.ndarray:
    """W' cov(x) W."""
    slopes = state.priors[EMBEDDING].solved.slopes
    return slopes.T @ state.feature_covariance @ slopes


def effect_space(state: State, placement: Placement) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    places = _places(state, placement, beliefs.fresh_shares(placement, 0), 0.0)
    kind = max(places, key=lambda kind: places[kind].chance)
    prior = state.priors[kind].solved
    effects, root = prior.effects(places[kind].z)[0], state.covariance_root
    return prior.regression.effects.T @ root, effects.mean @ root, root.T @ effects.covariance @ root
