"""A study: one kind of cohort, and the methods that are compared on it. The rules read nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from causalmeta.cohorts.base import load_source
from causalmeta.core.settings import BaseSettings
from causalmeta.embeddings.base import load_method
from causalmeta.embeddings.given import GivenSettings
from causalmeta.evaluation.holdout import Budget, Fold
from causalmeta.expert.settings import ExpertSettings

NONE = "none"
GIVEN = "given"
"""The embedding "method" that estimates nothing: a file, or a simulator's truth."""
JOINED = "joined"
"""The one that sets several embeddings side by side."""
REFERENCE = "_reference"


class SplitSettings(BaseSettings):
    test_fraction: float = Field(0.3, gt=0, lt=1)
    file: Path | None = None
    """A table of identifiers and `split`, in place of a random draw."""
    site: Annotated[str, BeforeValidator(str)] | None = None
    """The environment whose people are the test, in place of a random draw."""


@dataclass(frozen=True)
class Embedding:
    method: str
    settings: BaseSettings | None
    reference: str
    """The embedding that the simulated expert judges in, and that the oracle is fitted on. It may be this one."""
    with_targets: bool = False
    """Whether the target diseases get axes too."""
    parts: tuple[str, ...] = ()

    @property
    def estimated(self) -> bool:
        return self.method not in (GIVEN, JOINED)

    @property
    def is_truth(self) -> bool:
        return isinstance(self.settings, GivenSettings) and not self.settings.file

    @property
    def uses_labels(self) -> bool:
        return self.estimated and load_method(self.method).USES_LABELS

    @property
    def shares_evidence(self) -> bool:
        return self.estimated and hasattr(load_method(self.method), "prepare")


@dataclass(frozen=True)
class Method:
    """A row of the results."""

    learner: str
    embedding: str = NONE
    origin: str = NONE
    """Where the target's embedding comes from: one of `target_embeddings`, or a simulated expert's name."""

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
    split: SplitSettings
    folds: Mapping[str, str | Fold | None]
    """Each fold's folder name, and the diseases that it holds out, if any."""
    embeddings: Mapping[str, Embedding]
    learners: Mapping[str, BaseSettings]
    experts: Mapping[str, ExpertSettings]
    methods: list[Method]
    budgets: list[Budget]
    repeats: int
    traced: list[Budget]
    """The label budgets at which results are traced against the number of questions."""
    resamples: int
    final: Method | None = None
    """The method of the predictors that are handed over, if any are."""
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

    @property
    def overlapping(self) -> list[str]:
        """The embeddings that rest on GWAS which saw the test people."""
        own = {name for name, one in self.embeddings.items() if getattr(one.settings, "overlapping_gwas", False)}
        return [name for name, one in self.embeddings.items() if own & {name, *one.parts} and REFERENCE not in name]

    def fit_of(self, method: Method) -> str:
        """The batch that fits the method's model."""
        return "all" if self.together else method.model

    def adaptation_of(self, method: Method) -> str:
        """The batch that adapts it. Those with an expert stay apart, so that more questions leave the others alone."""
        if self.together:
            return "with_experts" if method.origin in self.experts else "without_experts"
        return method.name
