"""From a target's outcomes and a set of priors to posterior draws, and from those to predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from causalmeta.core.outcomes import FollowUp
from causalmeta.learners.base import Inputs, Sampling, Target
from causalmeta.learners.laplace.design import Design, logits_under
from causalmeta.learners.laplace.hazards import Baseline, incidence_logits, relative_hazards, times_of
from causalmeta.learners.laplace.head import DRAWS, Gaussian, Posterior, Prior, centred, coefficients_of, draw, laplace
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.state import Draws, Features

PREVALENCE_SD = 0.1
"""Of the logit of a stated prevalence."""


@dataclass(frozen=True)
class Cause:
    """The prior beliefs about the disease, or about death."""

    priors: Sequence[Prior]
    baseline: Baseline


def uses_times(target: Target) -> bool:
    return target.outcomes.timed and not target.sampling


def adapt(
    target: Target, population: Gaussian, disease: Cause, death: Cause | None, rng: np.random.Generator
) -> tuple[Draws, np.ndarray]:
    """The draws, and the share of each of the disease's priors after the evidence."""
    design, outcomes = Design(target.inputs), target.outcomes[:, None]
    if not uses_times(target):
        likelihood, priors = Likelihood.of_labels(design, outcomes.labels, target.weights[:, None]), disease.priors
        if target.sampling:
            likelihood, priors = _sampled(design, target.labels, target.sampling, priors)
        posterior = centred(laplace(likelihood, priors, population), likelihood, priors, population)
        return Draws(draw(posterior, population, False, rng)), posterior.shares
    follow_up: FollowUp = outcomes.follow_up  # type: ignore[assignment]
    posterior, baseline = fit_hazard(design, times_of(outcomes), outcomes.labels == 1, disease, population)
    draws = Draws(draw(posterior, population, True, rng), baseline.draw(DRAWS, rng))
    if death:
        dying, baseline = fit_hazard(design, times_of(outcomes), follow_up.died, death, population)
        effects = rng.permutation(draw(dying, population, True, rng))
        draws = replace(draws, death_draws=effects, death_baseline=baseline.draw(DRAWS, rng))
    return draws, posterior.shares


def fit_hazard(
    design: Design, times: np.ndarray, events: np.ndarray, cause: Cause, population: Gaussian
) -> tuple[Posterior, Baseline]:
    """The effects and the baseline in turn. They are nearly orthogonal, so one turn is enough."""
    baseline = cause.baseline.given(times, events)
    posterior = laplace(Likelihood.of_times(design, events, baseline.exposure(times)), cause.priors, population)
    best = coefficients_of(posterior.modes[[posterior.shares.argmax()]], population, True)[0]
    baseline = cause.baseline.given(times, events, relative_hazards(best, design.encoded))
    likelihood = Likelihood.of_times(design, events, baseline.exposure(times))
    return centred(posterior, likelihood, cause.priors, population), baseline


def predict(state: Features, posterior: Draws, encoded: Inputs, settings: object, share: float = 1.0) -> np.ndarray:
    """Logits of the risk by a `share` of the horizon."""
    logits = logits_under(posterior.draws, encoded)
    if (baseline := posterior.baseline) is None:
        return logits
    if posterior.death_draws is None or posterior.death_baseline is None:
        return incidence_logits(logits, baseline, logits, 0 * baseline, share)
    death = logits_under(posterior.death_draws, encoded)
    return incidence_logits(logits, baseline, death, posterior.death_baseline, share)


def has_times(posterior: Draws) -> bool:
    return posterior.baseline is not None


def _sampled(
    design: Design, labels: np.ndarray, sampling: Sampling, priors: Sequence[Prior]
) -> tuple[Likelihood, list[Prior]]:
    """Sampling by outcome shifts the intercept alone (Prentice and Pyke, 1979), and the prevalence gives the level."""
    level, weights = float(logit(sampling.prevalence)), sampling.weights
    cases, controls = weights[labels == 1].sum(), weights[labels == 0].sum()
    offset = float(np.log(cases / controls)) - level if cases and controls else 0.0
    known = Gaussian(np.array([level]), np.array([[PREVALENCE_SD**2]]))
    return (
        Likelihood.of_labels(design, labels[:, None], weights[:, None] * bool(cases and controls), offset),
        [
            Prior.of(prior.weight, known, replace(prior, mean=prior.mean[1:], covariance=prior.covariance[1:, 1:]))
            for prior in priors
        ],
    )
