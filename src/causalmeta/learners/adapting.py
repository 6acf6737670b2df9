"""From the sources' fit and a target's labels to its own, in the same way for every learner."""

from collections.abc import Sequence
from dataclasses import replace

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Likeness, Placement
from causalmeta.core.errors import InputError
from causalmeta.core.leakage import leakage_problems
from causalmeta.core.outcomes import Outcomes
from causalmeta.core.randomness import stream
from causalmeta.core.threads import one_blas_thread
from causalmeta.learners.base import Inputs, Sampling, Target, load_learner, with_diagnostics
from causalmeta.learners.development import Development
from causalmeta.learners.fits import SourceFit, TargetFit
from causalmeta.learners.predicting import levelled, risk_of
from causalmeta.learners.sampling import Sample, seen_share
from causalmeta.learners.trees import require_finite

RATE_PRIOR_PEOPLE = 10
BACKGROUND_ROUNDS = 2


def adapt_cohort(
    model: SourceFit,
    cohort: Cohort,
    task: str,
    placement: Placement | None,
    seed: int,
    likeness: Likeness | None = None,
    prevalence: float | None = None,
    encoded: Inputs | None = None,
) -> TargetFit:
    """Adapt to every labelled person of `task`, who may be none.

    `placement` is in raw units. `encoded` is the whole cohort, where it serves several targets.
    """

    def encode(people: Cohort) -> Inputs:
        return model.encode(people) if encoded is None else encoded.take(cohort.rows_of(people))

    def adapted_to(sample: Sample) -> TargetFit:
        sampling = sample.sampling()
        predictor = adapt_encoded(model, inputs, sample.outcomes, task, placement, seed, likeness, sampling)
        if sampling is None:
            return predictor
        if population := sample.population(cohort, seed):
            return levelled(predictor, sampling.prevalence, encode(population[0]), population[1])
        level = sample.mean_risk_for(sampling.prevalence, risk_of(predictor, inputs))
        return levelled(predictor, level, inputs, sample.design_weights())

    task = model.target(cohort, task)
    refuse_leakage(cohort, [task])
    placement = placement or model.stored_placement(task)
    sample = Sample.of(cohort, task, prevalence, seed)
    inputs = encode(sample.people)
    predictor = adapted_to(sample)
    for _ in range(BACKGROUND_ROUNDS if sample.background else 0):
        predictor = adapted_to(sample.without_hidden_cases(risk_of(predictor, inputs), cohort))
    return replace(
        predictor,
        labels_used=len(sample.people) - sample.background,
        checksums={"cohort": sample.people.checksum()},
        simulated=model.simulated or cohort.simulated,
        only=cohort.task(task).only,
        development=Development.of(cohort, sample, model.preprocessor),
    )


def adapt_encoded(
    model: SourceFit,
    encoded: Inputs,
    outcomes: Outcomes,
    task: str,
    placement: Placement | None,
    seed: int,
    likeness: Likeness | None = None,
    sampling: Sampling | None = None,
) -> TargetFit:
    labels = outcomes.labels
    if model.uses_embeddings and placement is None:
        raise InputError(f"Task '{task}' has no embedding, and {model.learner} needs one. Give embeddings or answers.")
    target = Target(encoded, outcomes, model.scaled(placement), likeness and likeness.beyond(len(labels)), sampling)
    with one_blas_thread():
        found = load_learner(model.learner).adapt(model.state, target, model.settings, stream(seed, "adapt"))
    require_finite(found, model.learner)
    posterior, diagnostics = with_diagnostics(found)
    cases = float(labels.sum()) / seen_share(outcomes)
    base_rate = (cases + RATE_PRIOR_PEOPLE * model.source_risk) / (len(labels) + RATE_PRIOR_PEOPLE)
    return TargetFit(
        model,
        task,
        posterior,
        diagnostics,
        len(labels),
        sampling.prevalence if sampling else base_rate,
        seed,
        {},
        model.simulated,
        horizon=outcomes.follow_up.horizon if outcomes.follow_up else None if len(labels) else model.horizon,
        level="known" if sampling or labels.any() else "bounded" if len(labels) else "unknown",
        saw_test_people=model.sources.saw_test_people or model.others.saw_test_people,
    )


def refuse_leakage(cohort: Cohort, tasks: Sequence[str]) -> None:
    if problems := leakage_problems(cohort, tasks):
        raise InputError(*problems)
