"""Fitting and adapting the head, with embeddings or without."""

import numpy as np
from pydantic import Field

from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target, Weights
from causalmeta.learners.laplace import embedding_beliefs as beliefs
from causalmeta.learners.laplace import guard
from causalmeta.learners.laplace.head import average, base_logit, blurred, draw, logits_under
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.meta_training import Site, meta_train
from causalmeta.learners.laplace.prior import TaskPrior, task_prior
from causalmeta.learners.laplace.regression import Positions
from causalmeta.learners.laplace.standalone import centre_of, centred, moments

COVARIATES, HISTORY, LEARNED = range(3)


class LaplaceSettings(LearnerSettings):
    learned_features: int = Field(8, ge=0, le=64)
    """The most network features that the head gets. With 0 it is linear, and torch is never loaded."""
    network_steps: int = Field(2000, ge=0)
    """At most; validation stops training earlier."""
    network_rate: float = Field(0.01, gt=0)
    pooling_sd: float = Field(1.5, gt=0)
    """How far one effect's log variances may lie from those of its kind."""
    no_transfer_weight: float = Field(0.005, gt=0, lt=1)
    """The prior chance that the sources' effects say nothing about the target's."""
    global_weight: float = Field(0.02, gt=0, lt=1)
    """If they do, the prior chance that the target's embedding is wrong."""


SEARCH_SPACE = {"pooling_sd": LogUniform(0.5, 3.0), "network_rate": LogUniform(0.003, 0.03)}


def fit(sources: Sources, settings: LaplaceSettings, rng: np.random.Generator) -> Weights:
    weights = {"centre": centre_of(sources.inputs)}
    features = centred(sources.inputs, weights["centre"])
    groups = np.repeat([COVARIATES, HISTORY], [sources.inputs.tabular.shape[1], sources.inputs.codes])
    tasks = sources.labels.shape[1]

    def nowhere() -> Positions:
        return Positions(np.zeros((tasks, 0)), np.zeros((tasks, 0)), np.zeros((0, len(groups))))

    likelihoods = [Likelihood(features, labels) for labels in sources.labels.T]
    regression, sites = meta_train(likelihoods, nowhere(), groups, settings.pooling_sd)
    if settings.learned_features:
        from causalmeta.learners.laplace import learned_features

        offsets = logits_under(np.array([site.mode for site in sites], np.float32), features)
        training = settings.learned_features, settings.network_steps, settings.network_rate
        weights |= learned_features.learn(sources, features, offsets, *training, rng)
    if "from_encoder" in weights:
        del likelihoods, features
        features = encode(weights, sources.inputs, settings).tabular
        groups = np.pad(groups, (0, features.shape[1] - len(groups)), constant_values=LEARNED)
        likelihoods = [Likelihood(features, labels) for labels in sources.labels.T]
        regression, sites = meta_train(likelihoods, nowhere(), groups, settings.pooling_sd, [s.mode for s in sites])
    weights["feature_covariance"] = moments(features)
    weights["base_rates"] = _base_logits(sites, weights["feature_covariance"])
    weights |= task_prior(regression, sites).weights(guard.GLOBAL)
    weights["axis_variance"] = beliefs.axis_variances(sources)
    if sources.z.shape[1]:
        named = np.pad(sources.named, ((0, 0), (0, len(groups) - sources.named.shape[1])))
        named = named / np.maximum(named.sum(axis=0), 1)
        positions = Positions(*beliefs.denoised(sources.z, sources.z_se**2, weights["axis_variance"]), named)
        regression, sites = meta_train(likelihoods, positions, groups, settings.pooling_sd, [s.mode for s in sites])
        prior = task_prior(regression, sites)
        weights |= TaskPrior(beliefs.refined(regression), prior.correlation).weights(guard.EMBEDDING)
    return weights


def _base_logits(sites: list[Site], feature_covariance: np.ndarray) -> np.ndarray:
    modes = np.array([site.mode for site in sites])
    variances = ((modes[:, 1:] @ feature_covariance) * modes[:, 1:]).sum(axis=1)
    return base_logit(modes[:, 0], np.sqrt(np.maximum(variances, 0)))[0]


def encode(weights: Weights, inputs: Inputs, settings: LaplaceSettings) -> Inputs:
    linear = centred(inputs, weights["centre"])
    if "from_encoder" not in weights:
        return Inputs.of(linear)
    from causalmeta.learners.laplace import learned_features

    return Inputs.of(np.hstack([linear, learned_features.features(weights, inputs, linear)]))


def adapt(weights: Weights, target: Target, settings: LaplaceSettings, rng: np.random.Generator) -> Weights:
    covariance = weights["feature_covariance"]
    share = beliefs.fresh_share(target.z, len(target.labels))
    z = beliefs.target_belief(target.z, share, weights["axis_variance"])
    kinds, priors = zip(
        *guard.candidates(weights, z if share else None, settings.global_weight, settings.no_transfer_weight),
        strict=True,
    )
    posteriors, shares = average(Likelihood(target.inputs.tabular, target.labels), priors, covariance)
    draws = draw(posteriors, shares, covariance, rng)
    posterior = {
        "draws": draws,
        "prior_weights": np.array([shares[np.equal(kinds, kind)].sum() for kind in guard.KINDS]),
    }
    if len(z.mean):
        posterior["z_refined"] = TaskPrior.restore(weights, guard.EMBEDDING).embedding_given(
            draws[:, 1:].mean(axis=0), z
        )
        posterior["embedding_counted"] = np.array(share)
        posterior["embedding_blank"] = np.array(np.isnan(target.z.mean).all())
    return posterior


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: LaplaceSettings) -> np.ndarray:
    draws = posterior["draws"]
    logits = logits_under(draws, encoded.tabular)
    if "feature_error" not in weights:
        return logits
    return blurred(
        logits, weights["feature_error"] * np.linalg.norm(draws[:, 1 + len(weights["centre"]) :].mean(axis=0))
    )


def sensitivity(weights: Weights, settings: LaplaceSettings) -> np.ndarray:
    """W' cov(x) W."""
    slopes = TaskPrior.restore(weights, guard.EMBEDDING).slopes
    return slopes.T @ weights["feature_covariance"] @ slopes
