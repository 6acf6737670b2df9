"""Adapting one model to every target, at every label budget and number of questions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.progress import progress
from causalmeta.evaluation.holdout import Budget, label_draws, only_labelled
from causalmeta.evaluation.placements import Placed
from causalmeta.expert.advice import Advice, advise
from causalmeta.learners.adapting import adapt_cohort, adapt_encoded
from causalmeta.learners.fits import SourceFit
from causalmeta.learners.predicting import risk_of

QUESTION_STEPS = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)

Stop = tuple[tuple[str, int] | None, int | None, Advice]
"""A `Placed` as one model reads it: its draw, its number of questions, and what to adapt with."""


@dataclass(frozen=True)
class Schedule:
    budgets: list[Budget]
    repeats: int
    traced: list[Budget]
    """The label budgets at which a simulated interview is also scored part of the way through."""


def run_trials(
    model: SourceFit, train: Cohort, test: Cohort, placed: list[Placed], schedule: Schedule, seed: int
) -> pl.DataFrame:
    """A row per trial. `risk` lists the test people who count for the task; `questions` is set on the traced rows."""
    encoded_train, encoded_test = model.encode(train), model.encode(test)
    traced = schedule.traced if any(entry.questions is not None for entry in placed) else []
    rows = []
    for task in progress(train.targets, "Adapting"):
        scored = encoded_test.take(~np.isnan(test.labels_of(task)))
        own = _advised(model, [entry for entry in placed if entry.task == task], seed) or [(None, None, Advice(None))]
        for draw, people in label_draws(train, task, schedule.budgets + traced, schedule.repeats, seed).items():
            inputs, outcomes = encoded_train.take(people), train.outcomes_of(task)[people]
            for questions, advice in _stops(own, draw, schedule):
                if train.sampling_weights is None:
                    predictor = adapt_encoded(model, inputs, outcomes, task, advice.placement, seed, advice.likeness)
                else:
                    drawn = only_labelled(train, task, people)
                    predictor = adapt_cohort(
                        model, drawn, task, advice.placement, seed, advice.likeness, None, encoded_train
                    )
                spent = {"labels": len(people), "cases": int(outcomes.labels.sum())}
                trial = pl.DataFrame({"task": task, "budget": draw[0], "repeat": draw[1], **spent})
                risks = pl.Series(risk_of(predictor, scored), dtype=pl.Float32).implode()
                rows.append(trial.with_columns(questions=pl.lit(questions, pl.Int32), risk=risks))
    return pl.concat(rows)


def _advised(model: SourceFit, own: list[Placed], seed: int) -> list[Stop]:
    def advice(entry: Placed) -> Advice:
        if entry.answers is None:
            return Advice(entry.placement)
        return advise(model, entry.task, entry.answers, entry.placement, seed)

    shown = [entry for entry in own if entry.questions in (None, *QUESTION_STEPS) or entry is own[-1]]
    return [(entry.draw, entry.questions, advice(entry)) for entry in shown]


def _stops(own: list[Stop], draw: tuple[str, int], schedule: Schedule) -> Iterator[tuple[int | None, Advice]]:
    usable = [(questions, advice) for estimated_from, questions, advice in own if estimated_from in (None, draw)]
    if draw[0] in map(str, schedule.budgets):
        yield None, usable[-1][1]
    if draw[0] in map(str, schedule.traced):
        yield from (stop for stop in usable if stop[0] is not None)
