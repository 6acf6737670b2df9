"""What a target's few labels say about its predictor, and about whether borrowing helped."""

from dataclasses import dataclass, replace

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Likeness, Placement
from causalmeta.core.errors import InputError
from causalmeta.evaluation import cross_validation as cv
from causalmeta.evaluation.performance import Performance, Rows, comparison, groups_of, truth_of
from causalmeta.evaluation.ranking import Ranking
from causalmeta.evaluation.subgroups import Subgroups
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.sampling import Sample

MIN_CLASS = 2
MAX_REPEATS = 100
LEARNED_VARIANCE = 1.25
"""Each person is scored and also trained on, which adds this much variance to an AUROC that is wholly learned."""
SHARED_TRAINING = 1.5
"""Folds share their training people, so a difference varies more than its people's own terms show."""


@dataclass(frozen=True)
class Assessed:
    predictor: TargetFit
    """Adapted on all the labels, and carrying `performance`."""
    performance: Performance


def assess(
    model: SourceFit,
    cohort: Cohort,
    task: str,
    placement: Placement | None,
    seed: int,
    likeness: Likeness | None = None,
    prevalence: float | None = None,
    by_site: bool = False,
    repeats: int | None = None,
    refit: bool = True,
    threshold: float | None = None,
    subgroups: Subgroups = None,
    simulated: bool = False,
) -> Assessed:
    """Cross-validate the model and its rivals.

    `refit=False` saves a fit, and leaves a note that it may flatter. `simulated` is for an expert who was.
    """
    task = model.target(cohort, task)
    sample = Sample.of(cohort, task, prevalence, seed)
    truth = truth_of(sample) if len(sample.people) else None
    if truth is None or min(truth.cases.sum(), truth.controls.sum()) < MIN_CLASS:
        raise InputError(
            f"Cross-validation needs {MIN_CLASS} cases and {MIN_CLASS} controls of '{task}', and there are fewer. "
            "Label more people, or use `adapt`, which needs none."
        )
    if repeats is not None and not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"The repeats must be between 1 and {MAX_REPEATS}.")
    predictor = adapt_cohort(model, cohort, task, placement, seed, likeness, prevalence)

    refitted = refit and model.fitted_on(cohort)
    folds = (
        cv.site_folds(sample, cohort) if by_site else cv.random_folds(model, sample, cohort, repeats, refitted, seed)
    )
    groups = groups_of(sample.people, subgroups, by_site)
    placement, likeness, notes = _without_own_labels(placement or model.stored_placement(task), likeness)
    ours = cv.Method(model, model.encode(sample.people), placement, likeness)
    held_out = cv.cross_validate(ours, cohort, sample, folds, refitted, seed)

    if model.learner != cv.LOGISTIC:
        notes += [REFITTED] if refitted else [NOT_REFITTED]
    rankings = {name: Ranking.of(scores, truth.labels, truth.weights) for name, scores in held_out.centiles.items()}
    performance = Performance.of(
        _design(folds, by_site),
        sample,
        truth,
        {name: risks.mean(axis=0) for name, risks in held_out.risks.items()},
        {name: ranking.auroc(1 + LEARNED_VARIANCE * held_out.learned[name]) for name, ranking in rankings.items()},
        _comparisons(rankings, model.uses_embeddings, likeness is not None),
        notes + ([] if cv.AGE_SEX in rankings else ["No predictor is named age or sex, so that rival is left out."]),
        threshold,
        groups,
        simulated or predictor.simulated,
    )
    return Assessed(replace(predictor, performance=(performance.shared().stored(),)), performance)


REFITTED = "The sources were fitted again without the held-out people, whose other diseases would flatter the scores."
NOT_REFITTED = (
    "The sources were not fitted again. If the model was fitted on these people too, the scores are a little "
    "flattering. Refitting needs the whole cohort that it was fitted on."
)


def _without_own_labels(
    placement: Placement | None, likeness: Likeness | None
) -> tuple[Placement | None, Likeness | None, list[str]]:
    """Whatever was estimated from the target's labels knows the held-out ones."""
    told = likeness is not None and likeness.labels_used > 0
    likeness = None if told else likeness
    if placement is not None and np.any(placement.labels_used):
        told = True
        placement = replace(placement, mean=np.where(placement.labels_used, np.nan, placement.mean), labels_used=0)
    note = "The part of the target's embedding that came from its own labels was left out of the cross-validation."
    return placement, likeness, [note] * told


def _design(folds: list[cv.Fold], by_site: bool) -> str:
    if by_site:
        return f"Cross-validation that leaves out each of {len(folds)} sites"
    repeats = folds[-1].repeat + 1
    return f"Stratified {len(folds) // repeats}-fold cross-validation" + f", repeated {repeats} times" * (repeats > 1)


def _comparisons(rankings: dict[str, Ranking], embedded: bool, advised: bool) -> Rows:
    (_, ours), *rivals = rankings.items()
    placed_by = " and ".join(["the embedding"] * embedded + ["the expert"] * advised) or "this learner"
    questions = {
        cv.LOGISTIC: ("borrowing", "Did borrowing help?"),
        cv.GLOBAL: ("embedding", f"Did {placed_by} help?"),
        cv.AGE_SEX: ("age_sex", "Does it beat age and sex alone?"),
    }
    return [
        comparison(topic, question, name, ours.gain_over(rankings[name], SHARED_TRAINING))
        for name, (topic, question) in questions.items()
        if name in dict(rivals)
    ]
