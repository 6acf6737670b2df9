"""Where an experiment places its targets, as a table that adaptation reads whatever its origin."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from causalmeta.data.cohort import Cohort
from causalmeta.data.embeddings import Embeddings, Placement, Scale
from causalmeta.data.randomness import stream


@dataclass(frozen=True)
class Placed:
    task: str
    placement: Placement
    questions: int | None = None
    """After how many of a simulated expert's answers."""
    draw: tuple[str, int] | None = None
    """The (budget, repeat) whose labels it was estimated from."""


def sources_of(embeddings: Embeddings, cohort: Cohort) -> Embeddings:
    """The cohort decides who is a source, whatever roles a user's file gives."""
    return replace(embeddings.select(cohort.sources), roles=("source",) * len(cohort.sources))


def from_rows(embeddings: Embeddings, cohort: Cohort, origin: str, seed: int) -> list[Placed]:
    """Each target at its own row (`oracle`), at a random source's (`shuffled`), or mirrored through their centre."""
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


def placements_frame(placed: Iterable[Placed]) -> pl.DataFrame:
    schema: dict[str, Any] = {
        "task": pl.String,
        "questions": pl.Int32,
        "budget": pl.String,
        "repeat": pl.Int32,
        "labels_used": pl.List(pl.Int64),
        "estimate": pl.Boolean,
        "mean": pl.List(pl.Float64),
        "covariance": pl.List(pl.Float64),
    }
    rows = []
    for entry in placed:
        z, draw = entry.placement, entry.draw or (None, None)
        rows.append(
            (
                entry.task,
                entry.questions,
                *draw,
                np.ravel(z.labels_used).tolist(),
                z.estimate,
                list(z.mean),
                list(z.covariance.flat),
            )
        )
    return pl.DataFrame(rows, schema=schema, orient="row")


def placements_of(frame: pl.DataFrame) -> list[Placed]:
    return [
        Placed(
            task,
            Placement(np.array(mean), np.reshape(covariance, (len(mean), len(mean))), np.array(labels_used), estimate),
            questions,
            None if budget is None else (budget, repeat),
        )
        for task, questions, budget, repeat, labels_used, estimate, mean, covariance in frame.iter_rows()
    ]
