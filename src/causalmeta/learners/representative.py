"""Whether a target's labelled people can be a random sample, or were chosen by their outcome."""

import logging

import numpy as np
from scipy.special import betainc, logit

from causalmeta.data.cohort import Cohort
from causalmeta.data.disclosure import in_words
from causalmeta.data.embeddings import Placement
from causalmeta.data.errors import InputError
from causalmeta.learners.model import Model
from causalmeta.learners.sampling import at_most, unlabelled

log = logging.getLogger(__name__)

STOP_AT_ODDS, WARN_AT_ODDS = 10.0, 0.5
PRIOR_ODDS = 0.25
"""That labels were chosen by outcome, before they are seen."""
SURPRISE, CASES_ONLY_SURPRISE = 1e-3, 0.05
"""Nothing is questioned unless so many cases would be this unlikely at the sources' rate."""
CONTROLS_PER_CASE = (1, 2, 3, 4, 5, 10)
RATE_SD = 1.0
"""How far a target's rate may lie from the sources', in log-odds."""
COMPARED = 4_000


def require_representative(model: Model, cohort: Cohort, task: str, placement: Placement | None) -> None:
    """Stop where the labelled people are plainly no sample of the cohort, and warn where they may be none."""
    odds = odds_of_selection(model, cohort, task, placement)
    if odds >= STOP_AT_ODDS:
        raise InputError(f"{doubt(model, cohort, task)} If they are a random sample, say so with --representative.")
    if odds >= WARN_AT_ODDS:
        log.warning("%s They are taken for a random sample.", doubt(model, cohort, task))


def doubt(model: Model, cohort: Cohort, task: str) -> str:
    cases, controls = (int((cohort.labels_of(task) == label).sum()) for label in (1, 0))
    return (
        f"'{task}' has {in_words(cases)} cases and {in_words(controls) if controls else 'no'} controls, where the "
        f"sources have {model.source_rate:.1%} cases. If people were chosen by their outcome, every risk would be too "
        "high: give the population's risk with --prevalence, or add sampling weights."
    )


def odds_of_selection(model: Model, cohort: Cohort, task: str, placement: Placement | None) -> float:
    """The posterior odds that cases were taken on purpose: from their share, and from who is labelled."""
    labels = cohort.labels_of(task)
    cases, controls = int((labels == 1).sum()), int((labels == 0).sum())
    if not cases:
        return 0.0
    as_many_by_chance = betainc(cases, controls + 1, model.source_rate)
    if not controls:
        return np.inf if as_many_by_chance < CASES_ONLY_SURPRISE else WARN_AT_ODDS
    if as_many_by_chance > SURPRISE or cohort.sampling_weights is not None:
        return 0.0
    log_odds = np.log(PRIOR_ODDS) + _evidence_of_share(cases, controls, model.source_rate)
    if (others := unlabelled(cohort, task)).sum() > cases + controls:
        log_odds += _evidence_of_people(model, cohort, task, placement, others)
    elif model.fitted_on(cohort):
        # They are most of the people whom the model knows, so only a round design is worth a word.
        return WARN_AT_ODDS * _by_design(cases, controls)
    return float(np.exp(min(log_odds, 50)))


def _by_design(cases: int, controls: int) -> bool:
    return controls / cases in CONTROLS_PER_CASE


def _evidence_of_share(cases: int, controls: int, source_rate: float) -> float:
    """The log Bayes factor of this count. Half of all designs take a whole number of controls for each case."""
    on_purpose = (1 / (cases + controls) + _by_design(cases, controls) / len(CONTROLS_PER_CASE)) / 2
    step = 1 / cases + 1 / controls  # in log-odds, to the next count; it is also their sampling variance
    variance = RATE_SD**2 + step
    distance = np.log(cases / controls) - logit(source_rate)
    return float(np.log(on_purpose / step * np.sqrt(2 * np.pi * variance)) + distance**2 / (2 * variance))


def _evidence_of_people(model: Model, cohort: Cohort, task: str, placement: Placement | None, others: np.ndarray) -> float:
    """The log Bayes factor of their risk scores. The unlabelled resemble all of a random sample, and else its controls."""
    labels = cohort.labels_of(task)
    groups = [at_most(COMPARED, group, cohort, 0) for group in (labels == 1, labels == 0, others)]
    encoded = [model.encode(cohort.take(group)) for group in groups]
    nobody = cohort.take(np.zeros(0, int))
    unadapted = model.adapt_encoded(model.encode(nobody), nobody.outcomes_of(task), task, placement, 0)
    cases, controls, rest = (logit(unadapted.risk(people)) for people in encoded)
    if rest.std() < 1e-6:
        return 0.0
    share = np.nanmean(labels)
    gap_by_design = max(share - model.source_rate, 0) * (cases.mean() - controls.mean())
    gap = share * cases.mean() + (1 - share) * controls.mean() - rest.mean()
    variance = rest.var() * (1 / (len(cases) + len(controls)) + 1 / len(rest))
    return float((gap**2 - (gap - gap_by_design) ** 2) / (2 * variance))
