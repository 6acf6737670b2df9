"""From a cohort's source tasks to a model, in the same way for every learner."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from causalmeta.core.checks import source_problems
from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import NAMES, Embeddings, Scale, split_axis
from causalmeta.core.errors import InputError, listing
from causalmeta.core.leakage import leakage_problems
from causalmeta.core.randomness import stream
from causalmeta.core.settings import parse_settings
from causalmeta.core.threads import one_blas_thread
from causalmeta.learners.base import Inputs, LearnerSettings, Sources, load_learner
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.fits import SourceFit
from causalmeta.learners.sampling import seen_share
from causalmeta.learners.trees import require_finite

VALIDATION_FRACTION = 0.2
MAX_SOURCES = 500
ROWS_AT_ONCE = 2048


def fit_model(
    cohort: Cohort, embeddings: Embeddings | None, learner: str, settings: Mapping[str, Any] | None, seed: int
) -> SourceFit:
    """Meta-train on every labelled person of the source tasks. Target tasks and unlabelled people play no part."""
    parsed = parse_settings(load_learner(learner).Settings, settings, f"Settings of {learner}")
    if len(cohort.sources) > MAX_SOURCES:
        raise InputError(f"The cohort has {len(cohort.sources):,} source tasks, and the limit is {MAX_SOURCES}.")
    if problems := source_problems(cohort) + leakage_problems(cohort, cohort.sources):
        raise InputError(*problems)
    return fit_checked(cohort, embeddings, learner, parsed, seed)


def fit_checked(
    cohort: Cohort, embeddings: Embeddings | None, learner: str, parsed: LearnerSettings, seed: int
) -> SourceFit:
    """`fit_model`, for a cohort that has passed its checks, or a part of one."""
    module = load_learner(learner)
    cohort = cohort.with_roles(cohort.sources, [])
    cohort = cohort.take(~np.isnan(cohort.labels).all(axis=1))
    z = _source_embeddings(cohort, embeddings, learner, module.USES_EMBEDDINGS)
    scale = Scale.of(z) if z.axes else Scale(np.zeros(0), np.zeros(0))
    preprocessor = Preprocessor.fit(cohort, parsed)
    inputs = preprocessor.apply(cohort)
    order = _order_by_content(inputs, cohort)
    inputs, outcomes = inputs.take(order), cohort.outcomes[order]
    sources = Sources(
        inputs=inputs,
        outcomes=outcomes,
        validation=_validation_people(outcomes.labels, seed),
        z=scale.apply(z.values),
        z_se=z.se / scale.spread,
        named=preprocessor.named_by([split_axis(axis)[0] for axis in z.axes], cohort),
        parts=z.parts,
        from_labels=tuple(bool(axis.any()) for axis in z.labels_used.T),
        similarity_units=np.nan_to_num(np.stack([scale.centre, scale.spread]), posinf=0)
        * [part == NAMES for part in z.parts],
        features=tuple(preprocessor.features),
    )
    checksums = {"cohort": cohort.checksum(), "embeddings": z.checksum()}
    simulated = cohort.simulated or z.simulated
    id_column, rate = cohort.id_column, float(np.nanmean(cohort.labels))
    del cohort
    with one_blas_thread():
        state = module.fit(sources, parsed, stream(seed, "fit"))
    require_finite(state, learner)
    given = embeddings if embeddings and z.axes else z
    others = given.select([task for task in given.tasks if task not in z])
    name, horizon = learner.strip().lower(), outcomes.follow_up.horizon if outcomes.follow_up else None
    return SourceFit(
        name,
        parsed,
        preprocessor,
        state,
        z,
        others,
        rate,
        id_column,
        seed,
        checksums,
        simulated,
        horizon,
        len(inputs),
        seen_share(outcomes),
    )


def fit_alone(people: Cohort, task: str, learner: str, settings: Mapping[str, Any] | None = None) -> SourceFit:
    """A learner that borrows nothing, set up from the target's own labelled people, with no need of any source."""
    model = fit_checked(
        people.with_roles([task], []), None, learner, load_learner(learner).Settings(**settings or {}), 0
    )
    return replace(model, sources=model.sources.select([]))


def _source_embeddings(cohort: Cohort, embeddings: Embeddings | None, learner: str, needed: bool) -> Embeddings:
    if not needed:
        return Embeddings.of(cohort.sources, [], np.zeros((len(cohort.sources), 0)))
    if embeddings is None:
        raise InputError(f"{learner} needs embeddings. Make them with `embed`, or choose a learner that needs none.")
    sources = embeddings.select(cohort.sources)
    blank = [task for task, row in zip(sources.tasks, sources.values, strict=True) if np.isnan(row).all()]
    if blank and len(sources.tasks) - len(blank) < 2:
        raise InputError(f"The embedding of source {listing(blank)} is all blank. At least two sources need one.")
    return replace(sources, roles=("source",) * len(sources.tasks))


def _order_by_content(inputs: Inputs, cohort: Cohort) -> np.ndarray:
    """An order of the people that neither their rows, their identifiers nor the order of the tasks can change."""
    rng = stream(0, "order")
    key = inputs.tabular @ rng.random(inputs.tabular.shape[1]) + inputs.history @ rng.random(inputs.history.shape[1])
    by_task = np.array([stream(0, "order", name).random() for name in cohort.task_names])
    for start in range(0, len(key), ROWS_AT_ONCE):
        part = cohort.outcomes[start : start + ROWS_AT_ONCE]
        times = part.follow_up.years + np.pi * part.follow_up.died if part.follow_up else 0
        key[start : start + ROWS_AT_ONCE] += (np.nan_to_num(part.labels, nan=2) + np.nan_to_num(times)) @ by_task
    return np.argsort(key)


def _validation_people(all_labels: np.ndarray, seed: int) -> np.ndarray:
    """A share of the people, leaving every source task a case and a control to train on."""
    uniforms = stream(seed, "validation").random(len(all_labels))
    validation = uniforms <= np.quantile(uniforms, VALIDATION_FRACTION)
    for label in (0, 1):
        last_first = np.argsort(-uniforms)
        validation[last_first[(all_labels == label)[last_first].argmax(axis=0)]] = False
    return validation
