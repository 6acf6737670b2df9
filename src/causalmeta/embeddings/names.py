"""How alike each disease's name is to those of the sources, history codes and predictors. It costs no labels."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.embeddings import NAMES, PART_MARK, Embeddings
from causalmeta.core.errors import listing
from causalmeta.core.settings import BaseSettings
from causalmeta.embeddings.base import of_tasks
from causalmeta.embeddings.meanings import axis_meanings, needs_encoder, task_meaning, vocabulary_of
from causalmeta.embeddings.similarity import Point, points_of, similarities
from causalmeta.learners.base import LearnerSettings

log = logging.getLogger(__name__)

USES_LABELS = False
DECIMALS = 4
"""Finer digits would only show the machine's rounding."""


class Settings(BaseSettings):
    vocabulary: Literal["icd10", "icd9", "none"] | None = None
    """How to read codes. By default the cohort's own, or that which most of its codes belong to."""
    free_text: bool = True
    """Whether names that are no codes go through the sentence encoder."""
    encoder: Path | None = None
    """A folder with the encoder's files."""
    history_codes: int = Field(LearnerSettings().history_codes, ge=0, le=2_000)
    """How many of the most common event codes get an axis."""


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    vocabulary = settings.vocabulary or vocabulary_of(cohort)
    axes = axis_meanings(cohort, vocabulary, settings.history_codes)
    meanings = {task.name: task_meaning(task, vocabulary) for task in cohort.tasks}
    described = [cohort.task(name) for name in tasks]
    wanted = [*axes.values(), *(meanings[task.name] for task in described)]
    usable = [meaning for meaning in wanted if settings.free_text or not needs_encoder([meaning])]
    points = points_of(usable, vocabulary, settings.encoder)
    notes = tuple(_why_blank(task, cohort, meanings, points) for task in described)
    # A z.csv needs an axis even where every row is blank.
    axes = {name: meaning for name, meaning in axes.items() if meaning in points} or {"none": ""}
    values = np.full((len(tasks), len(axes)), np.nan)
    if (placed := [row for row, note in enumerate(notes) if not note]) and any(axes.values()):
        values[placed] = rows_of([meanings[described[row].name] for row in placed], list(axes.values()), points)
    for note in filter(None, dict.fromkeys(notes)):
        blank = listing((task.name for task, own in zip(described, notes, strict=True) if own == note), 5)
        log.warning("names: %s: %s.", blank, note)
    marked = [f"{axis}{PART_MARK}{NAMES}" for axis in axes]
    return of_tasks(cohort, tasks, marked, values, notes=notes, meanings=tuple(axes.values()))


def rows_of(meanings: Sequence[str], axes: Sequence[str], points: Mapping[str, Point]) -> np.ndarray:
    return similarities([points[meaning] for meaning in meanings], [points[axis] for axis in axes]).round(DECIMALS)


def input_files(settings: Settings, diseases: Sequence[str]) -> list[Path]:
    return [settings.encoder / "modules.json"] if settings.encoder else []


def _why_blank(task: Task, cohort: Cohort, meanings: Mapping[str, str], points: Mapping[str, Point]) -> str:
    """A source is compared with the sources alone, so that no target changes its row."""
    rivals = cohort.sources if task.role == "source" else cohort.task_names
    if meanings[task.name] not in points:
        return "no usable name or known ICD code, so the global prior is used"
    if twins := [name for name in rivals if name != task.name and meanings[name] == meanings[task.name]]:
        return f"named like {listing(twins, 3)}, so the global prior is used"
    return ""
