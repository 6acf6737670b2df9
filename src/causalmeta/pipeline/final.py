"""The predictors that a study hands over: fitted on everyone, adapted to all labels, and cross-validated."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import enough
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.progress import progress
from causalmeta.evaluation.assessment import MIN_CLASS, assess
from causalmeta.evaluation.performance import Performance
from causalmeta.evaluation.placements import usable_answers
from causalmeta.evaluation.subgroups import Subgroups
from causalmeta.expert.advice import Advice, advise
from causalmeta.expert.answers import Answers
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.representative import require_representative
from causalmeta.learners.sampling import Sample
from causalmeta.pipeline.config import PredictorSettings


def final_predictors(
    model: SourceFit, cohort: Cohort, answers: Answers, settings: PredictorSettings, subgroups: Subgroups
) -> tuple[list[TargetFit], pl.DataFrame]:
    """With the rows of the table `assessment`, which are fit to share."""
    targets = cohort.targets
    prevalences = {targets[position(name, targets, "target")]: share for name, share in settings.prevalence.items()}
    predictors, rows = [], []
    for task in progress(targets, "Assessing"):
        prevalence, about = prevalences.get(task), usable_answers(answers, task, cohort)
        start = model.stored_placement(task)
        advice = advise(model, task, about, None if about.pairs else start) if about else Advice(start)
        if prevalence is None and not settings.representative:
            _require_representative(model, cohort, task, advice)
        given = (cohort, task, advice.placement, 0, advice.likeness, prevalence)
        outcomes = Sample.of(cohort, task, prevalence).outcomes
        if min((outcomes.labels == 1).sum(), ((outcomes.labels == 0) & ~outcomes.lost).sum()) < MIN_CLASS:
            predictors.append(_marked(adapt_cohort(model, *given), about))
            note = "Too few labels to cross-validate"
            rows.append({"task": task, "cases": None, "method": model.learner, "note": note})
            continue
        design: dict[str, Any] = settings.model_dump(include={"by_site", "repeats", "threshold"})
        found = assess(model, *given, **design, subgroups=subgroups, simulated=about.simulated)
        predictors.append(_marked(found.predictor, about))
        rows += _rows(task, found.performance.shared())
    return predictors, pl.DataFrame(rows, infer_schema_length=None)


def gives_people_away(cohort: Cohort, task: str) -> bool:
    """The effects of a predictor that was adapted to one to four cases, or controls, describe those people."""
    return any(count and not enough(count) for count in ((cohort.labels_of(task) == label).sum() for label in (1, 0)))


def _marked(predictor: TargetFit, answers: Answers) -> TargetFit:
    return replace(predictor, simulated=predictor.simulated or answers.simulated, model_labelled=answers.model_labelled)


def _require_representative(model: SourceFit, cohort: Cohort, task: str, advice: Advice) -> None:
    try:
        require_representative(model, cohort, task, advice.placement)
    except InputError as error:
        keys = f"`predictors: {{prevalence: {{{task}: 0.02}}}}` or `predictors: {{representative: true}}`"
        raise InputError(f"{error} In a configuration, write {keys}.") from None


def _rows(task: str, shared: Performance) -> Iterator[dict[str, Any]]:
    comparisons = {row["against"]: row for row in shared.comparisons}
    for scores in shared.scores:
        against = {key: value for key, value in comparisons.get(scores["method"], {}).items() if key != "against"}
        note = None if shared.publishable else shared.notes[0]
        yield {"task": task, "cases": shared.cases} | scores | against | {"note": note}
