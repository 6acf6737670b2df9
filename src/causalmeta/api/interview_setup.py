"""What an interview is about, from z.csv, a model or both."""

from dataclasses import replace
from typing import Any

import numpy as np

from causalmeta.core.cohort import Task
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.paths import PathLike, as_path
from causalmeta.embeddings.by_name import with_row_by_name
from causalmeta.expert.advice import interview_space
from causalmeta.expert.interview import Subject
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Space
from causalmeta.expert.titles import introduce
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import TableLike


def set_up(
    source: Any, model: Any, target: str, description: str, settings: ExpertSettings, seed: int
) -> tuple[Chooser, Subject]:
    """Who chooses the questions, and what they are about."""
    task = Task(target, "target", description)
    is_model = hasattr(source, "fitted") or (isinstance(source, PathLike) and as_path(source).is_dir())
    if is_model and model is not None:
        raise InputError("Give one model: as the first argument, or with --model beside z.csv.")
    if is_model or model is not None:
        z, space, metric = _as_seen_by(source if is_model else model, None if is_model else source, task)
        criterion = settings.choice or "predictions"
        criterion = "variance" if criterion == "predictions" and metric is None else criterion
    else:
        z = as_embeddings(source)
        placed = z if target in z else with_row_by_name(z, z, task)
        space, metric, criterion = Space.of(placed, target), None, settings.criterion
    if not np.isfinite(space.scale.spread).any():
        raise InputError("All sources have the same embedding, so no answer can place the target. Use another method.")
    return Chooser(space, criterion, seed, metric), Subject(*introduce(target, description, z))


def as_embeddings(source: TableLike) -> Embeddings:
    return source if isinstance(source, Embeddings) else read_embeddings(source)


def _as_seen_by(model: Any, source: TableLike | None, task: Task) -> tuple[Embeddings, Space, np.ndarray | None]:
    """Every known task, the model's sources as the space to ask in, and its sensitivity if questions locate a point."""
    from causalmeta.api.learning import as_model

    fitted = as_model(model).fitted
    target, known = task.name, fitted.others if task.name in fitted.others else fitted.sources
    if target in fitted.sources:
        raise InputError(f"'{target}' is a source of this model. Refit it as a target.")
    if target not in fitted.others:
        fitted = replace(fitted, others=with_row_by_name(fitted.others, fitted.sources, task))
    space = interview_space(fitted, target)
    metric = None if space.neighbourhood else fitted.sensitivity()
    if source is None:
        return known, space, metric
    z = as_embeddings(source)
    if not fitted.uses_embeddings or space.unplaced or space.sources.axes != fitted.sources.axes:
        return z, space, metric
    fitted.locate(z, fitted.sources.tasks[0])  # refuses embeddings of another kind than the model's
    own = Space.of(z.select([*fitted.sources.tasks, *[target] * (target in z)]), target)
    if metric is None:
        return z, replace(own, neighbourhood=space.neighbourhood), None
    columns = [position(axis, z.axes, "embedding axis") for axis in fitted.sources.axes]
    on_own_axes = np.zeros((len(z.axes),) * 2)
    on_own_axes[np.ix_(columns, columns)] = metric
    return z, own, on_own_axes
