"""A saved predictor on people from another cohort or period, and its recalibration to them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import in_words
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import SAME_TIME
from causalmeta.evaluation.metrics import logits_of
from causalmeta.evaluation.performance import Performance, comparison, groups_of, truth_of
from causalmeta.evaluation.ranking import Ranking
from causalmeta.evaluation.shareable import TOO_FEW, publishable
from causalmeta.evaluation.subgroups import Subgroups
from causalmeta.learners.fits import TargetFit
from causalmeta.learners.predicting import levelled, risk_of
from causalmeta.learners.recalibration import recalibrate
from causalmeta.learners.representative import require_representative_for
from causalmeta.learners.sampling import MAX_POPULATION, Sample, at_most, effective_number

log = logging.getLogger(__name__)

OWN = "this predictor"
SLOPE_SD, INTERCEPT_SD = 0.5, 10.0
"""Of the prior around no change, which keeps a few cases from setting a wild slope."""
MIN_SLOPE = 0.1
SAMPLED = (
    "These people look chosen by their outcome, and no prevalence was given. If they were, the AUROC holds, "
    "and the observed risk, calibration, PPV and net benefit do not."
)


@dataclass(frozen=True)
class Validated:
    predictor: TargetFit
    """With this `performance` added to its record."""
    performance: Performance
    sample: Sample
    horizon: float | None
    doubt: InputError | None
    """Why these people look chosen by their outcome, if they do."""

    def recalibrated(self) -> TargetFit:
        """With a new intercept and slope, under which these people's mean risk is the observed one."""
        if self.doubt is not None:
            raise self.doubt
        predictor, truth = self.predictor, truth_of(self.sample)
        if not publishable(truth):
            raise InputError(f"There are {TOO_FEW} here, too few to recalibrate on.")
        if self.horizon is not None:
            raise InputError(f"Recalibration needs the predictor's whole horizon, {predictor.horizon:g} years.")
        people = self.sample.people
        encoded = predictor.model.encode(people)
        logits = logits_of(risk_of(predictor, encoded))
        # The slope is that of a case-control analysis, in which sampling weights count only within each class.
        weights = truth.weights.copy()
        for group in (truth.cases, truth.controls):
            weights[group] *= effective_number(weights[group]) / weights[group].sum()
        prior = np.array([1.0, 0.0]), np.array([SLOPE_SD, INTERCEPT_SD])
        slope = float(recalibrate(logits - logits.mean(), truth.labels, *prior, weights)[0])
        if slope < MIN_SLOPE:
            raise InputError("The predictor does not rank these people, so recalibration cannot mend it. Adapt afresh.")
        rows = np.flatnonzero(truth.cases | at_most(MAX_POPULATION, ~truth.cases, people, 0))
        stand_for = truth.people * np.where(truth.cases, 1, (~truth.cases).sum() / (~truth.cases[rows]).sum())
        mended = levelled(predictor, truth.rate, encoded.take(rows), stand_for[rows], slope)
        note = "The predictor was then recalibrated to these people, and has not been validated since."
        last = replace(self.performance.shared(), notes=[*self.performance.notes, note]).stored()
        return replace(mended, performance=(*predictor.performance[:-1], last))


def validate(
    predictor: TargetFit,
    cohort: Cohort,
    task: str,
    existing: Mapping[str, np.ndarray],
    prevalence: float | None,
    representative: bool,
    horizon: float | None,
    threshold: float | None,
    subgroups: Subgroups,
) -> Validated:
    """Score everyone with a label for `task`. `existing` scores have a number for each person, higher for more risk."""
    doubt, notes = None, []
    if prevalence is None and not representative:
        try:
            require_representative_for(predictor, _same_horizon(predictor, cohort, task, None, [])[0], task)
        except InputError as error:
            doubt, notes = error, [SAMPLED]
            log.warning("%s Until then, trust the AUROC and not the calibration.", error)
    if Sample.of(cohort, task, prevalence, predictor.seed).people.checksum() == predictor.checksums.get("cohort"):
        notes.append("These are the very labels that it was adapted on, so the scores flatter it. Use `assess`.")
    elif predictor.model.fitted_on(cohort):
        notes.append("Its sources were fitted on these people, so this validation is not external, and may flatter it.")
    cohort, horizon = _same_horizon(predictor, cohort, task, horizon, notes)
    scored = np.ones(len(cohort), bool) if predictor.only is None else predictor.only.admits(cohort.predictors)
    for name, values in existing.items():
        if left_out := int((scored & np.isnan(values) & ~np.isnan(cohort.labels_of(task))).sum()):
            notes.append(f"Labelled people with no '{name}' are left out of every score: {in_words(left_out)}.")
        scored &= ~np.isnan(values)
    sample = Sample.of(cohort.take(scored), task, prevalence, predictor.seed)
    if not len(sample.people) or not (truth := truth_of(sample)).scorable:
        raise InputError(f"Validation needs cases and controls of '{task}', and this cohort lacks one or the other.")
    risks = {OWN: risk_of(predictor, predictor.model.encode(sample.people), horizon)}
    scores = risks | {name: values[cohort.rows_of(sample.people)] for name, values in existing.items()}
    for name in existing:
        if ((scores[name] >= 0) & (scores[name] <= 1)).all():
            risks[name] = scores[name]
        else:
            notes.append(f"'{name}' does not lie between 0 and 1, so it is judged as a ranking and not as a risk.")
    rankings = {name: Ranking.of(score[None], truth.labels, truth.weights) for name, score in scores.items()}
    comparisons = [
        comparison("existing", "Does it beat the existing score?", name, rankings[OWN].gain_over(rankings[name]))
        for name in existing
    ]
    aurocs = {name: ranking.auroc() for name, ranking in rankings.items()}
    groups, simulated = groups_of(sample.people, subgroups), predictor.simulated or cohort.simulated
    found = Performance.of("Validation", sample, truth, risks, aurocs, comparisons, notes, threshold, groups, simulated)
    predictor = replace(predictor, performance=(*predictor.performance, found.shared().stored()), simulated=simulated)
    return Validated(predictor, found, sample, horizon, doubt)


def _same_horizon(
    predictor: TargetFit, cohort: Cohort, task: str, horizon: float | None, notes: list[str]
) -> tuple[Cohort, float | None]:
    """The cohort followed for as long as is predicted, and that time where it is short of the predictor's own."""
    cohort = cohort.with_roles([], [task])
    followed = cohort.follow_up.horizon if cohort.follow_up else None
    if predictor.horizon is None or followed is None:
        if known := predictor.horizon or followed:
            notes.append(f"Only one side states a horizon. The other is taken to cover {horizon or known:g} years too.")
    else:
        horizon = horizon or min(predictor.horizon, followed)
    if horizon is not None and followed is not None:
        outcomes = cohort.outcomes.until(horizon)
        cohort = replace(cohort, labels=outcomes.labels.astype(np.float32), follow_up=outcomes.follow_up)
    whole = horizon is None or (predictor.horizon is not None and abs(horizon - predictor.horizon) < SAME_TIME)
    return cohort, None if whole else horizon
