"""Fitting and adapting with no `embed` step: the names place the sources, and later any target."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.embeddings import NAMES, Embeddings, Placement, split_axis
from causalmeta.core.icd import guess_vocabulary
from causalmeta.core.names import fold
from causalmeta.core.settings import parse_settings
from causalmeta.embeddings import names
from causalmeta.embeddings.encoder import NoEncoderError
from causalmeta.embeddings.meanings import axis_meanings, codes_in, task_meaning, vocabulary_of
from causalmeta.embeddings.similarity import points_of
from causalmeta.learners.base import load_learner
from causalmeta.learners.fits import SourceFit

log = logging.getLogger(__name__)

DEFAULT_LEARNER = "causal_laplace"
DEFAULT_WITHOUT_NAMES = "hierarchical"
FEWEST_SOURCES = 2
SAME_ENTRY = 0.01


def embeddings_and_learner(
    cohort: Cohort, given: Embeddings | None, learner: str | None, settings: Mapping[str, Any]
) -> tuple[Embeddings | None, str]:
    """What to fit with: the embeddings and the learner that were asked for, and otherwise the defaults."""
    chosen = learner or DEFAULT_LEARNER
    if given is not None:
        return with_meanings(given, cohort), chosen
    module = load_learner(chosen)
    if not module.USES_EMBEDDINGS:
        return None, chosen
    z = _names_if_usable(cohort, parse_settings(module.Settings, settings, f"Settings of {chosen}").history_codes)
    if z is not None or learner:
        return z, chosen
    log.warning(
        "The sources have no usable names, so every target gets the global prior (%s). To borrow more from similar "
        "diseases, name them by ICD codes, or describe them in col_metadata's column `description`.",
        DEFAULT_WITHOUT_NAMES,
    )
    return None, DEFAULT_WITHOUT_NAMES


def _names_if_usable(cohort: Cohort, history_codes: int) -> Embeddings | None:
    vocabulary = vocabulary_of(cohort)
    if sum(bool(task_meaning(cohort.task(source), vocabulary)) for source in cohort.sources) < FEWEST_SOURCES:
        return None
    try:
        z = names.embed(cohort, names.Settings(history_codes=history_codes), 0, cohort.task_names)
    except NoEncoderError as error:
        log.warning("%s Until then, those names play no part.", error)
        z = names.embed(cohort, names.Settings(history_codes=history_codes, free_text=False), 0, cohort.task_names)
    return z if np.isfinite(z.select(cohort.sources).values).any(axis=1).sum() >= FEWEST_SOURCES else None


def with_meanings(z: Embeddings, cohort: Cohort) -> Embeddings:
    """z.csv keeps only its axes' names. With what they mean in the cohort, a model can place new targets."""
    if NAMES not in z.parts or z.meanings:
        return z
    known = {fold(name): meaning for name, meaning in axis_meanings(cohort, vocabulary_of(cohort)).items()}
    subjects = map(split_axis, z.axes)
    return replace(z, meanings=tuple(known.get(fold(subject), "") * (part == NAMES) for subject, part in subjects))


def place_by_name(model: SourceFit, cohort: Cohort, name: str) -> Placement | None:
    """The row that `fit` was given for a target, with its `names` filled in if blank. None without any names."""
    sources, others = model.sources, model.others
    own = sources.of_names
    if not own.any() or name in sources or fold(name) not in map(fold, cohort.task_names):
        return None
    task = cohort.task(name)
    blank = Embeddings.of([task.name], sources.axes, np.full((1, len(own)), np.nan))
    placement = (others if task.name in others else blank).placement(task.name)
    if np.isnan(placement.mean[own]).all():
        row, reason = _names_row(sources, task, cohort.vocabulary)
        if row is None:
            log.warning("%s gets the global prior. %s", task.name, reason)
        else:
            placement = replace(placement, mean=np.where(own, row, placement.mean))
    return placement


def with_row_by_name(z: Embeddings, sources: Embeddings, task: Task) -> Embeddings:
    """`z` with a row for `task`, if its name places it among `sources`. For where there is no cohort."""
    if NAMES not in sources.parts:
        return z
    if not sources.meanings:
        axes = [split_axis(axis) for axis in sources.axes]
        vocabulary = guess_vocabulary([subject for subject, _ in axes], {})
        meanings = [task_meaning(Task(subject, "source"), vocabulary) * (part == NAMES) for subject, part in axes]
        sources = replace(sources, meanings=tuple(meanings))
    row, _ = _names_row(sources, task, "")
    if row is None:
        return z
    details = {"roles": (*z.roles, "target"), "descriptions": (*z.descriptions, task.description)}
    return Embeddings.of([*z.tasks, task.name], z.axes, np.vstack([z.values, row]), **details)


def _names_row(sources: Embeddings, task: Task, vocabulary: str) -> tuple[np.ndarray | None, str]:
    """From the model's axes alone: a row over all of them, or why there is none."""
    meanings = {split_axis(axis)[0]: m for axis, m in zip(sources.axes, sources.meanings, strict=False) if m}
    usual = Counter(code.vocabulary for meaning in meanings.values() for code in codes_in(meaning))
    vocabulary = vocabulary or max(usual, key=usual.__getitem__, default="")
    meaning = task_meaning(task, vocabulary)
    try:
        points = points_of([meaning, *meanings.values()], vocabulary, None) if meaning else {}
    except NoEncoderError as error:
        return None, str(error)
    if meaning not in points:
        return None, "It has no usable name or known ICD code. Give it a `description` in col_metadata."
    if twins := [source for source in sources.tasks if meanings.get(source) == meaning]:
        return None, f"It is named like the source {twins[0]}."
    columns = [column for column, axis in enumerate(sources.meanings) if axis in points]
    named = [source for source in sources.tasks if meanings.get(source) in points]
    if named:
        axes = [sources.meanings[column] for column in columns]
        rows = names.rows_of([meaning, *(meanings[source] for source in named)], axes, points)
        if not (abs(rows[1:] - sources.select(named).values[:, columns]) > SAME_ENTRY).any():
            row = np.full(len(sources.axes), np.nan)
            row[columns] = rows[0]
            return row, ""
    return None, "The model's embeddings do not follow from the sources' names. Give its row with --embeddings."
