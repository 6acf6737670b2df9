"""A study: one kind of cohort, and the methods that are compared on it. The rules read nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causalmeta.evaluation.holdout import Budget

NONE = "none"
GIVEN = "given"
"""The embedding "method" that estimates nothing: a file, or a simulator's truth."""
REFERENCE = "_reference"

Values = dict[str, Any]
"""Validated settings as plain data, holding only what the user set."""


@dataclass(frozen=True)
class Embedding:
    method: str
    settings: Values
    reference: str
    """The embedding that the simulated expert judges in, and that the oracle is fitted on. It may be this one."""
    with_targets: bool = False
    """Whether the target diseases get axes too."""


@dataclass(frozen=True)
class Method:
    """A row of the results."""

    learner: str
    embedding: str = NONE
    origin: str = NONE
    """Where the target's embedding comes from: oracle, labels, answers, shuffled, flipped, or an expert's name."""

    @property
    def columns(self) -> dict[str, str]:
        """How result tables name it."""
        return {"learner": self.learner, "embedding": self.embedding.removesuffix(REFERENCE), "origin": self.origin}


@dataclass(frozen=True)
class Study:
    name: str
    kind: str
    cohort: Values
    cohort_files: list[Path]
    seeded: bool
    """Whether each seed draws a cohort of its own."""
    seeds: range
    test_fraction: float
    split_file: Path | None
    folds: Mapping[str, str | None]
    """Each fold's folder name, and the disease that it holds out, if any."""
    embeddings: Mapping[str, Embedding]
    learners: Mapping[str, Values]
    experts: Mapping[str, Values]
    methods: list[Method]
    budgets: list[Budget]
    repeats: int
    traced: list[Budget]
    """The label budgets at which results are traced against the number of questions."""
    resamples: int
