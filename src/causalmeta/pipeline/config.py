"""The workflow's configuration. A key that a file leaves out takes its default from here, never from another file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, StringConstraints

from causalmeta.data.device import Device
from causalmeta.data.settings import BaseSettings, plain_keys
from causalmeta.expert.settings import ExpertSettings
from causalmeta.pipeline.paper_study import PaperExperiments


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("this names a folder, so use letters, digits and _, and after the first also . and -")
    return name


def _keyed(value: Any) -> Any:
    return plain_keys(value) if isinstance(value, dict) else value


def _with_settings(value: Any) -> Any:
    """Names alone stand for names with their default settings."""
    entries = value if isinstance(value, dict) else dict.fromkeys(map(str, _listed(value)))
    return {name: _keyed(settings or {}) for name, settings in plain_keys(entries).items()}


Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_]+$")]
Section = Annotated[dict[str, Any], BeforeValidator(_keyed)]
Named = Annotated[dict[Name, dict[str, Any]], BeforeValidator(_with_settings)]
Origin = Literal["oracle", "simulated", "answers", "labels", "shuffled", "flipped"]


class SplitSettings(BaseSettings):
    test_fraction: float = Field(0.3, gt=0, lt=1)
    file: Path | None = None
    """A table of identifiers and `split`, in place of a random draw."""


class TuningSettings(BaseSettings):
    trials: int = Field(20, ge=1)
    """The same for every learner."""


class Config(BaseSettings):
    name: Annotated[str, AfterValidator(_folder_name)] | None = None
    """Results go to results/NAME. By default, the configuration file's own name."""
    cohort: Section | None = {}
    """`kind` (by default the simulated biobank) and that kind's settings. Null runs no cohort study."""
    seeds: int = Field(1, ge=1, le=1_000)
    split: SplitSettings = SplitSettings()
    leave_one_out: bool = False
    """Hold each disease out in turn, with all the others as sources."""
    learners: Named = Field({"causal_laplace": {}, "hierarchical": {}, "logistic": {}}, min_length=1)
    embeddings: Named = {"correlation": {}}
    reference_endpoints: Annotated[list[str], BeforeValidator(_listed)] = []
    """Event codes that the reference embeddings have axes for, beside the sources and targets."""
    target_embeddings: Annotated[list[Origin], BeforeValidator(_listed)] = Field(["oracle", "simulated"], min_length=1)
    answers: Annotated[list[Path], BeforeValidator(_listed)] = []
    expert: ExpertSettings = ExpertSettings()
    label_budgets: Annotated[list[NonNegativeInt | Literal["all"]], BeforeValidator(_listed)] = Field(
        ["all"], min_length=1
    )
    headline_budget: NonNegativeInt | Literal["all"] | None = None
    """The budget that Tables 1 and 6 and the single-budget figures show. By default, the last one."""
    repeats: int = Field(1, ge=1, le=100)
    """Draws of the labelled people at each budget."""
    resamples: int = Field(200, ge=20, le=2_000)
    """Of the bootstrap over people."""
    device: Device = "auto"
    """Where learners and discovery networks train."""
    paper_experiments: PaperExperiments | None = None
    pair_benchmark: Section = {}
    """Checked by the rules of the target of that name, as is the next."""
    discovery_networks: Section = {}
    tuning: TuningSettings = TuningSettings()

    @property
    def headline(self) -> str:
        return str(self.label_budgets[-1] if self.headline_budget is None else self.headline_budget)
