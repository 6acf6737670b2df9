"""The workflow's configuration. A key that a file leaves out takes its default from here, never from another file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from causalmeta.core.device import Device
from causalmeta.core.settings import BaseSettings, plain_keys
from causalmeta.evaluation.holdout import Budget, parse_budget
from causalmeta.evaluation.subgroups import Subgroups
from causalmeta.expert.settings import ExpertSettings
from causalmeta.pipeline.paper_study import PaperExperiments
from causalmeta.pipeline.study import SplitSettings

DEFAULT_LEARNERS = ("causal_laplace", "hierarchical", "logistic", "age_sex")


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


def _with_parts(value: Any) -> Any:
    """names,icp and names + icp are both names+icp."""
    return {re.sub(r"_*[+,]_*", "+", name): settings for name, settings in _with_settings(value).items()}


def _by_target(value: Any) -> Any:
    """YAML reads an ICD-9 code as a number."""
    return {str(target): given for target, given in value.items()} if isinstance(value, dict) else value


def _switched(value: Any) -> Any:
    return None if value is False else {} if value in (True, None) else value


def _names(value: Any) -> Any:
    return [str(name).strip() for name in (value if isinstance(value, list) else str(value or "").split(","))]


Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_]+(\+[A-Za-z0-9_]+)*$")]
Section = Annotated[dict[str, Any], BeforeValidator(_keyed)]
Named = Annotated[dict[Name, dict[str, Any]], BeforeValidator(_with_settings)]
Origin = Literal["own", "like", "answers", "labels", "oracle", "simulated", "shuffled", "flipped"]
LabelBudget = Annotated[Budget, BeforeValidator(parse_budget)]
Share = Annotated[float, Field(gt=0, lt=1)]


class PredictorSettings(BaseSettings):
    """Those of `causalmeta assess`."""

    prevalence: Annotated[dict[str, Share], BeforeValidator(_by_target)] = {}
    representative: bool = False
    by_site: bool = False
    repeats: int | None = Field(None, ge=1, le=100)
    threshold: Share | None = None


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
    folds: int | None = Field(None, ge=2, le=500)
    """Deal the diseases into this many folds, and make each fold's the targets in turn."""
    learners: Named = Field({name: {} for name in DEFAULT_LEARNERS}, min_length=1)
    embeddings: Annotated[dict[Name, dict[str, Any]], BeforeValidator(_with_parts)] = {"names": {}}
    reference_endpoints: Annotated[list[str], BeforeValidator(_listed)] = []
    """Event codes that the reference embeddings have axes for, beside the sources and targets."""
    target_embeddings: Annotated[list[Origin], BeforeValidator(_listed)] = Field(["own"], min_length=1)
    answers: Annotated[list[Path], BeforeValidator(_listed)] = []
    like: Annotated[dict[str, Annotated[list[str], BeforeValidator(_names)]], BeforeValidator(_by_target)] = {}
    """For each target, the sources that an expert names as closest."""
    expert: ExpertSettings = ExpertSettings()
    label_budgets: Annotated[list[LabelBudget], BeforeValidator(_listed)] = Field(["all"], min_length=1)
    headline_budget: LabelBudget | None = None
    """The budget that Tables 1 and 6 and the single-budget figures show. By default, the last one."""
    repeats: int = Field(16, ge=1, le=100)
    """Draws of the labelled people at each budget."""
    resamples: int = Field(200, ge=20, le=2_000)
    """Of the bootstrap over people."""
    subgroups: Annotated[
        Subgroups, BeforeValidator(lambda given: _names(given) if isinstance(given, str) else given)
    ] = None
    predictors: Annotated[PredictorSettings | None, BeforeValidator(_switched)] = PredictorSettings()
    """The final predictors and their cross-validation. `false` makes none."""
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
