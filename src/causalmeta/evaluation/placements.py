"""Where an experiment places its targets, as a table that adaptation reads whatever its origin."""

import json
import logging
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings, Placement, Scale
from causalmeta.core.names import fold
from causalmeta.core.randomness import stream
from causalmeta.core.settings import BaseSettings
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation.holdout import Budget, label_draws, only_labelled
from causalmeta.expert.answers import Answer, Answers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placed:
    task: str
    placement: Placement | None
    questions: int | None = None
    """After how many of a simulated expert's answers."""
    draw: tuple[str, int] | None = None
    """The (budget, repeat) whose labels it was estimated from."""
    answers: Answers | None = None
    """An expert's, which each model reads among its own sources' effects, starting from `placement` if there is one."""


def sources_of(embeddings: Embeddings, cohort: Cohort) -> Embeddings:
    """The cohort decides who is a source, whatever roles a user's file gives."""
    return replace(embeddings.select(cohort.sources), roles=("source",) * len(cohort.sources))


def from_rows(embeddings: Embeddings, cohort: Cohort, origin: str, seed: int) -> list[Placed]:
    """Each target at its own row (`oracle`), at a random source's (`shuffled`), or mirrored through their centre.

    `own` and `labels` keep the part of its row that costs no labels.
    """
    if origin in ("own", "labels"):
        return [Placed(task, without_labels(embeddings, task)) for task in cohort.targets]
    centre = Scale.of(embeddings.select(cohort.sources)).centre
    placed = []
    for task in cohort.targets:
        placement = embeddings.placement(task)
        if origin == "shuffled":
            other = cohort.sources[stream(seed, "shuffled", task).integers(len(cohort.sources))]
            placement = replace(embeddings.placement(other), labels_used=placement.labels_used)
        elif origin == "flipped":
            placement = replace(placement, mean=2 * centre - placement.mean)
        placed.append(Placed(task, placement))
    return placed


def from_labels(
    cohort: Cohort, seed: int, method: str, settings: BaseSettings, budgets: list[Budget], repeats: int
) -> list[Placed]:
    """Each target's embedding from no more than the labels that it then adapts on."""
    embed = load_method(method).embed
    return [
        Placed(task, embed(only_labelled(cohort, task, rows), settings, seed, [task]).placement(task), draw=draw)
        for task in cohort.targets
        for draw, rows in label_draws(cohort, task, budgets, repeats, seed).items()
    ]


def without_labels(embeddings: Embeddings, task: str) -> Placement:
    """The part of a target's row that costs none of its labels."""
    row = embeddings.placement(task)
    return replace(row, mean=np.where(row.labels_used, np.nan, row.mean), labels_used=0)


def usable_answers(answers: Answers, task: str, cohort: Cohort) -> Answers:
    """Those about `task`, less any that name another target, as happens when the diseases take turns."""
    targets = set(map(fold, cohort.targets)) - {fold(task)}
    usable = tuple(answer for answer in answers.about(task) if targets.isdisjoint(map(fold, answer.sources)))
    if len(usable) < len(answers.about(task)):
        log.warning("Where an expert names another target as a close disease, that is left out: only sources lend.")
    return Answers(usable)


def placements_frame(placed: Iterable[Placed]) -> pl.DataFrame:
    schema: dict[str, Any] = {
        "task": pl.String,
        "questions": pl.Int32,
        "budget": pl.String,
        "repeat": pl.Int32,
        "answers": pl.String,
        "labels_used": pl.List(pl.Int64),
        "estimate": pl.Boolean,
        "mean": pl.List(pl.Float64),
        "covariance": pl.List(pl.Float64),
    }
    rows = []
    for entry in placed:
        answers = None if entry.answers is None else json.dumps([asdict(answer) for answer in entry.answers])
        z = entry.placement
        belief = (np.ravel(z.labels_used).tolist(), z.estimate, z.mean.tolist(), _packed(z)) if z else (None,) * 4
        rows.append((entry.task, entry.questions, *(entry.draw or (None, None)), answers, *belief))
    return pl.DataFrame(rows, schema=schema, orient="row")


def _packed(z: Placement) -> list[float]:
    """A diagonal covariance as its diagonal, since hundreds of axes times thousands of draws would fill the memory."""
    return (z.covariance.ravel() if np.triu(z.covariance, 1).any() else z.covariance.diagonal()).tolist()


def placements_of(frame: pl.DataFrame) -> list[Placed]:
    placed = []
    for task, questions, budget, repeat, answers, labels_used, estimate, mean, packed in frame.iter_rows():
        placement = None
        if mean is not None:
            covariance = np.diag(packed) if len(packed) == len(mean) else np.reshape(packed, (len(mean), len(mean)))
            placement = Placement(np.array(mean), covariance, np.array(labels_used), estimate)
        given = answers and Answers(tuple(Answer(**answer) for answer in json.loads(answers)))
        placed.append(Placed(task, placement, questions, None if budget is None else (budget, repeat), given))
    return placed
