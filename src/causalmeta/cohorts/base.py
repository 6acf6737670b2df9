"""What a source of cohorts provides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.plugins import load_plugin
from causalmeta.core.settings import BaseSettings


@dataclass(frozen=True)
class Built:
    cohort: Cohort
    reports: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Tables about the extraction, such as the flow of exclusions, with small counts already hidden."""
    truth: Embeddings | None = None
    """A simulator's true embeddings."""


class CohortSource(Protocol):
    """A module of this package.

    It may also define `REPORTS`, the names in `Built.reports`, each of which becomes a target of the workflow, and
    `PREDICTOR_TITLES`, which maps predictors to their titles in Table 3. With `download(path, settings.url)`, the
    workflow fetches those of its files that are absent.
    """

    Settings: type[BaseSettings]
    SEEDED: bool
    """Whether each of the workflow's seeds draws a cohort of its own."""

    def task_names(self, settings: Any) -> list[str]:
        """Sources, then targets, as far as the settings name them. Those that the records decide are absent."""

    def input_files(self, settings: Any) -> list[Path]:
        """The files that `build` reads, so that the workflow builds again when one changes."""

    def build(self, settings: Any, seed: int) -> Built: ...


def load_source(name: str) -> CohortSource:
    return load_plugin("cohorts", name, "kind of cohort")
