"""Whether a target's labelled people can be a random sample, or were chosen by their outcome."""

import logging
from collections.abc import Callable

import numpy as np
from scipy.special import betainc, logit, logsumexp

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import in_words
from causalmeta.core.embeddings import Placement
from causalmeta.core.errors import InputError
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.predicting import risk_of
from causalmeta.learners.sampling import at_most, seen_share, unlabelled

log = logging.getLogger(__name__)

STOP_AT_ODDS, WARN_AT_ODDS = 10.0, 0.5
STOP_ALONE_AT_ODDS = 2.0
"""For a round design with nobody to compare it with, where no further evidence can be had."""
PRIOR_ODDS = 0.25
"""That labels were chosen by outcome, before they are seen."""
SURPRISE, CASES_ONLY_SURPRISE = 1e-3, 0.05
"""Nothing is questioned unless so many cases would be this unlikely at the sources' rate."""
CONTROLS_PER_CASE = (1, 2, 3, 4, 5, 10)
RATE_SD = 0.9
"""How far a target's rate may lie from a source's, in log-odds."""
FAR_FROM_SOURCES = 3.0
"""Odds this many times theirs are worth a word where there is nobody to compare the labelled people with."""
COMPARED = 4_000


def require_representative(model: SourceFit, cohort: Cohort, task: str, placement: Placement | None) -> None:
    """Stop where the labelled people are plainly no sample of the cohort, and warn where they may be none."""

    def unadapted() -> TargetFit:
        nobody = cohort.take(np.zeros(0, int))
        return adapt_encoded(model, model.encode(nobody), nobody.outcomes_of(task), task, placement, 0)

    _judge(model, cohort, task, model.source_risk, "the sources have", unadapted)


def require_representative_for(predictor: TargetFit, cohort: Cohort, task: str) -> None:
    """The same for people whom a finished predictor is to be recalibrated to."""
    _judge(predictor.model, cohort, task, predictor.base_rate, "the predictor expects about", lambda: predictor)


def _judge(model: SourceFit, cohort: Cohort, task: str, risk: float, who: str, ranker: Callable[[], TargetFit]) -> None:
    rate = risk * seen_share(cohort.outcomes_of(task))
    odds = _odds_of_selection(model, cohort, task, rate, ranker)
    cases, controls = (int((cohort.labels_of(task) == label).sum()) for label in (1, 0))
    doubt = (
        f"'{task}' has {in_words(cases)} cases and {in_words(controls) if controls else 'no'} controls, where {who} "
        f"{risk:.1%} cases. If people were chosen by their outcome, these labels overstate the risk: give the "
        "population's with --prevalence, or add sampling weights."
    )
    if odds >= STOP_AT_ODDS:
        raise InputError(f"{doubt} If they are a random sample, say so with --representative.")
    if odds >= WARN_AT_ODDS:
        log.warning("%s They are taken for a random sample; --representative says that they are.", doubt)


def _odds_of_selection(
    model: SourceFit, cohort: Cohort, task: str, rate: float, ranker: Callable[[], TargetFit]
) -> float:
    """The posterior odds that cases were taken on purpose: from their share, and from who is labelled."""
    labels = cohort.labels_of(task)
    cases, controls = int((labels == 1).sum()), int((labels == 0).sum())
    if not cases:
        return 0.0
    as_many_by_chance = betainc(cases, controls + 1, rate)
    if not controls:
        return np.inf if as_many_by_chance < CASES_ONLY_SURPRISE else WARN_AT_ODDS
    weights = cohort.sampling_weights
    if as_many_by_chance > SURPRISE or (weights is not None and np.ptp(weights[~np.isnan(labels)]) > 0):
        return 0.0
    others = unlabelled(cohort, task)
    most_unlabelled = others.sum() > cases + controls
    usual = np.array([rate, *(_source_rates(cohort) if most_unlabelled else [])])
    log_odds = np.log(PRIOR_ODDS) + _evidence_of_share(cases, controls, usual)
    if most_unlabelled:
        log_odds += _evidence_of_people(ranker(), cohort, labels, others, rate)
    elif model.fitted_on(cohort):
        # They are most of the people whom the model knows, so only a round design is worth a word.
        return WARN_AT_ODDS * _by_design(cases, controls)
    elif _by_design(cases, controls) and log_odds >= np.log(STOP_ALONE_AT_ODDS):
        return np.inf
    elif cases / controls > FAR_FROM_SOURCES * rate / (1 - rate):
        return max(float(np.exp(min(log_odds, 50))), WARN_AT_ODDS)
    return float(np.exp(min(log_odds, 50)))


def _by_design(cases: int, controls: int) -> bool:
    return controls / cases in CONTROLS_PER_CASE


def _source_rates(cohort: Cohort) -> list[float]:
    labels = (cohort.labels_of(source) for source in cohort.sources)
    return [((own == 1).sum() + 0.5) / (np.isfinite(own).sum() + 1) for own in labels]


def _evidence_of_share(cases: int, controls: int, usual: np.ndarray) -> float:
    """The log Bayes factor of this count, if a random sample's rate lies around one of the `usual` ones.

    Half of all designs take a whole number of controls for each case, and the rest any share.
    """
    on_purpose = (1 / (cases + controls) + _by_design(cases, controls) / len(CONTROLS_PER_CASE)) / 2
    step = 1 / cases + 1 / controls  # in log-odds, to the next count; it is also their sampling variance
    variance = RATE_SD**2 + step
    nearness = logsumexp(-((np.log(cases / controls) - logit(usual)) ** 2) / (2 * variance), b=1 / len(usual))
    return float(np.log(on_purpose / step * np.sqrt(2 * np.pi * variance)) - nearness)


def _evidence_of_people(
    ranker: TargetFit, cohort: Cohort, labels: np.ndarray, others: np.ndarray, rate: float
) -> float:
    """The log Bayes factor of their risks, by a predictor that has not seen their labels.

    The unlabelled resemble the whole of a random sample, but only the controls of one chosen by outcome.
    """
    groups = [at_most(COMPARED, group, cohort, 0) for group in (labels == 1, labels == 0, others)]
    compared = np.any(groups, axis=0)
    logits = logit(risk_of(ranker, ranker.model.encode(cohort.take(compared))).astype(float))
    cases, controls, rest = (logits[group[compared]] for group in groups)
    if rest.std() < 1e-6:
        return 0.0
    share = np.nanmean(labels)
    gap_by_design = max(share - rate, 0) * (cases.mean() - controls.mean())
    gap = share * cases.mean() + (1 - share) * controls.mean() - rest.mean()
    variance = rest.var() * (1 / (len(cases) + len(controls)) + 1 / len(rest))
    return float((gap**2 - (gap - gap_by_design) ** 2) / (2 * variance))
