"""Adapting one model to every target, at every label budget and number of questions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from causalmeta.data.cohort import Cohort
from causalmeta.data.embeddings import Placement
from causalmeta.data.progress import progress
from causalmeta.evaluation.holdout import Budget, label_draws
from causalmeta.evaluation.placements import Placed
from causalmeta.learners.model import Model

QUESTION_STEPS = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)


@dataclass(frozen=True)
class Schedule:
    budgets: list[Budget]
    repeats: int
    traced: list[Budget]
    """The label budgets at which a simulated interview is also scored part of the way through."""


def run_trials(
    model: Model, train: Cohort, test: Cohort, placed: list[Placed], schedule: Schedule, seed: int
) -> pl.DataFrame:
    """A row per trial. `risk` lists the test people who count for the task; `questions` is set on the traced rows."""
    encoded_train, encoded_test = model.encode(train), model.encode(test)
    traced = schedule.traced if any(entry.questions is not None for entry in placed) else []
    rows = []
    for task in progress(train.targets, "Adapting"):
        scored = encoded_test.take(~np.isnan(test.labels_of(task)))
        own = [entry for entry in placed if entry.task == task]
        for draw, people in label_draws(train, task, schedule.budgets + traced, schedule.repeats, seed).items():
            inputs, outcomes = encoded_train.take(people), train.outcomes_of(task)[people]
            for questions, placement in _stops(own, draw, schedule):
                risk = model.adapt_encoded(inputs, outcomes, task, placement, seed).risk(scored)
                spent = {"labels": len(people), "cases": int(outcomes.labels.sum())}
                trial = pl.DataFrame({"task": task, "budget": draw[0], "repeat": draw[1], **spent})
                risks = pl.Series(risk, dtype=pl.Float32).implode()
                rows.append(trial.with_columns(questions=pl.lit(questions, pl.Int32), risk=risks))
    return pl.concat(rows)


def _stops(
    own: list[Placed], draw: tuple[str, int], schedule: Schedule
) -> Iterator[tuple[int | None, Placement | None]]:
    usable = [entry for entry in own if entry.draw in (None, draw)]
    if draw[0] in map(str, schedule.budgets):
        yield None, usable[-1].placement if usable else None
    if draw[0] in map(str, schedule.traced):
        for entry in usable:
            if entry.questions is not None and (entry.questions in QUESTION_STEPS or entry is usable[-1]):
                yield entry.questions, entry.placement
