"""Fitting and adapting the head, with embeddings or without."""

import numpy as np
from pydantic import Field
from scipy.linalg import block_diag

from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target, Weights
from causalmeta.learners.laplace import embedding_beliefs as beliefs
from causalmeta.learners.laplace.head import Gaussian, average, base_logit, draw, logits_under
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.meta_training import Site, meta_train
from causalmeta.learners.laplace.prior import TaskPrior, task_prior
from causalmeta.learners.laplace.regression import Positions
from causalmeta.learners.laplace.standalone import centred, moments, ridge_priors

PRIORS = ("embedding", "global", "no transfer")
COVARIATES, HISTORY, LEARNED = range(3)
# A target may be less like the sources than they are like each other, so each prior has a wider copy.
WIDE_SHARE, WIDE_EFFECTS, WIDE_BASE_SD = 0.15, 4.0, 1.5
MIN_BASE_SD = 0.15


class LaplaceSettings(LearnerSettings):
    learned_features: int = Field(8, ge=0, le=64)
    """The most network features that the head gets. With 0 it is linear, and torch is never loaded."""
    network_steps: int = Field(2000, ge=0)
    """At most; validation stops training earlier."""
    network_rate: float = Field(0.01, gt=0)
    pooling_sd: float = Field(1.5, gt=0)
    """How far one effect's log variances may lie from those of its kind."""
    no_transfer_weight: float = Field(0.02, gt=0, lt=1)
    """The prior chance that the sources' effects say nothing about the target's."""
    global_weight: float = Field(0.1, gt=0, lt=1)
    """If they do, the prior chance that the target's embedding is wrong."""


SEARCH_SPACE = {"pooling_sd": LogUniform(0.5, 3.0), "network_rate": LogUniform(0.003, 0.03)}


def fit(sources: Sources, settings: LaplaceSettings, rng: np.random.Generator) -> Weights:
    features = sources.inputs.flat()
    weights = {"centre": features.mean(axis=0, dtype=float).astype(np.float32)}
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
    weights |= task_prior(regression, sites).weights("global")
    if sources.z.shape[1]:
        weights["axis_variance"] = beliefs.axis_variances(sources)
        named = np.pad(sources.named, ((0, 0), (0, len(groups) - sources.named.shape[1])))
        named = named / np.maximum(named.sum(axis=0), 1)
        positions = Positions(*beliefs.denoised(sources.z, sources.z_se**2, weights["axis_variance"]), named)
        regression, sites = meta_train(likelihoods, positions, groups, settings.pooling_sd, [s.mode for s in sites])
        prior = task_prior(regression, sites)
        weights |= TaskPrior(beliefs.refined(regression), prior.correlation).weights("embedding")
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
    """The guard against negative transfer: average the embedding prior, the global prior and none by their evidence."""
    rates = weights["base_rates"]
    # With few sources their spread is itself unsure; one imagined source at a distance of 1 stands for that.
    base_variance = max((((rates - rates.mean()) ** 2).sum() + 1 / len(rates)) / max(len(rates) - 1, 1), MIN_BASE_SD**2)
    base_variance *= 1 + 1 / len(rates)
    wide_base = Gaussian(np.array([rates.mean()]), np.array([[base_variance + WIDE_BASE_SD**2]]))
    bases = (Gaussian(wide_base.mean, np.array([[base_variance]])), wide_base)

    transfer = {"global": (1.0, Gaussian(np.zeros(0), np.zeros((0, 0))))}
    share = beliefs.fresh_share(target.z, len(target.labels)) * (not np.isnan(target.z.mean).all())
    if share:
        belief = beliefs.target_belief(target.z, share, weights["axis_variance"])
        transfer = {
            "embedding": (1 - settings.global_weight, belief),
            "global": (settings.global_weight, transfer["global"][1]),
        }
    kinds, priors = [], []
    for kind, (weight, z) in transfer.items():
        prior = TaskPrior.restore(weights, kind)
        for part, widen, base in zip((1 - WIDE_SHARE, WIDE_SHARE), (1.0, WIDE_EFFECTS), bases, strict=True):
            effects = prior.effects(z.mean, z.covariance, widen)
            joint = Gaussian(np.r_[base.mean, effects.mean], block_diag(base.covariance, effects.covariance))
            priors.append(((1 - settings.no_transfer_weight) * weight * part, joint))
            kinds.append(kind)
    covariance = weights["feature_covariance"]
    for weight, ridge in ridge_priors(len(weights["centre"]), len(covariance), wide_base):
        priors.append((settings.no_transfer_weight * weight, ridge))
        kinds.append("no transfer")

    posteriors, shares = average(Likelihood(target.inputs.tabular, target.labels), priors, covariance)
    posterior = {
        "draws": draw(posteriors, shares, covariance, rng),
        "prior_weights": np.array([shares[np.equal(kinds, kind)].sum() for kind in PRIORS]),
    }
    if share:
        slopes = TaskPrior.restore(weights, "embedding").regression
        slopes = slopes.slopes(slopes.dual)
        first = priors[0][1]
        surprise = np.linalg.solve(first.covariance[1:, 1:], (posteriors[0].mode - first.mean)[1:])
        posterior |= {"z_given": belief.mean, "z": belief.mean + belief.covariance @ slopes.T @ surprise}
    if len(target.z.mean):
        posterior["embedding_counted"] = np.array(float(share))
    return posterior


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: LaplaceSettings) -> np.ndarray:
    return logits_under(posterior["draws"], encoded.tabular)
