"""A study: one kind of cohort, and the methods that are compared on it. The rules read nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from causalmeta.cohorts.base import load_source
from causalmeta.data.settings import BaseSettings
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation.holdout import Budget
from causalmeta.expert.settings import ExpertSettings

NONE = "none"
GIVEN = "given"
"""The embedding "method" that estimates nothing: a file, or a simulator's truth."""
REFERENCE = "_reference"


@dataclass(frozen=True)
class Embedding:
    method: str
    settings: BaseSettings
    reference: str
    """The embedding that the simulated expert judges in, and that the oracle is fitted on. It may be this one."""
    with_targets: bool = False
    """Whether the target diseases get axes too."""

    @property
    def uses_labels(self) -> bool:
        return self.method != GIVEN and load_method(self.method).USES_LABELS

    @property
    def shares_evidence(self) -> bool:
        return self.method != GIVEN and hasattr(load_method(self.method), "prepare")


@dataclass(frozen=True)
class Method:
    """A row of the results."""

    learner: str
    embedding: str = NONE
    origin: str = NONE
    """Where the target's embedding comes from: oracle, labels, answers, shuffled, flipped, or an expert's name."""

    @property
    def model(self) -> str:
        return f"{self.learner}-{self.embedding}"

    @property
    def name(self) -> str:
        return f"{self.model}-{self.origin}"

    @property
    def columns(self) -> dict[str, str]:
        """How result tables name it."""
        return {"learner": self.learner, "embedding": self.embedding.removesuffix(REFERENCE), "origin": self.origin}


@dataclass(frozen=True)
class Study:
    name: str
    kind: str
    cohort: BaseSettings
    cohort_files: list[Path]
    seeded: bool
    """Whether each seed draws a cohort of its own."""
    seeds: range
    test_fraction: float
    split_file: Path | None
    folds: Mapping[str, str | None]
    """Each fold's folder name, and the disease that it holds out, if any."""
    embeddings: Mapping[str, Embedding]
    learners: Mapping[str, BaseSettings]
    experts: Mapping[str, ExpertSettings]
    methods: list[Method]
    budgets: list[Budget]
    repeats: int
    traced: list[Budget]
    """The label budgets at which results are traced against the number of questions."""
    resamples: int
    followed: str | None = None
    """The one target that is so traced. By default, all are."""
    together: bool = False
    """Whether methods share jobs, as suits models that take about as long to fit as torch takes to import."""

    @property
    def downloaded(self) -> bool:
        return hasattr(load_source(self.kind), "download")

    @property
    def reports(self) -> tuple[str, ...]:
        return getattr(load_source(self.kind), "REPORTS", ())

    def fit_of(self, method: Method) -> str:
        """The batch that fits the method's model."""
        return "all" if self.together else method.model

    def adaptation_of(self, method: Method) -> str:
        """The batch that adapts it. Those with an expert stay apart, so that more questions leave the others alone."""
        if self.together:
            return "with_experts" if method.origin in self.experts else "without_experts"
        return method.name
