"""Settings shared by the learners on the paper's network."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from causalmeta.learners.base import LearnerSettings


class NetworkSettings(LearnerSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {}

    preset: Literal["table2"] | None = None
    """`table2` gives the paper's values to whichever settings are not stated."""
    hidden: int = Field(32, ge=1, le=256)
    """Units in each layer of the MLP and of the LSTM."""
    layers: int = Field(2, ge=1, le=4)

    @classmethod
    def implied_by(cls, stated: Mapping[str, Any]) -> Mapping[str, Any]:
        """The defaults that the stated settings bring with them."""
        return cls.TABLE_2 if stated.get("preset") == "table2" else {}

    @model_validator(mode="before")
    @classmethod
    def _fill(cls, stated: Any) -> Any:
        return {**cls.implied_by(stated), **stated} if isinstance(stated, Mapping) else stated


class MetaSettings(NetworkSettings):
    outer_learning_rate: float = Field(0.01, gt=0)
    """Adam's first step size, which falls linearly to zero."""
    outer_steps: int = Field(200, ge=1, le=100_000)
    """The most steps for up to 10,000 source labels. Larger cohorts get up to three times as many."""
    patience: int = Field(4, ge=1)
    """Stop once this many of the ten validation checks in a row bring no improvement."""
    tasks_per_batch: int = Field(8, ge=1, le=64)
    samples_per_task: int = Field(100, ge=8, le=1_000)
    """People drawn for each task and step: half support, half query."""


class MamlSettings(MetaSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "inner_learning_rate": 1e-2,
        "outer_learning_rate": 1e-3,
        "inner_steps": 4,
        "tasks_per_batch": 4,
        "samples_per_task": 100,
        "fine_tuning_rate": 0,
    }

    outer_learning_rate: float = Field(0.012, gt=0)
    tasks_per_batch: int = Field(4, ge=1, le=64)
    inner_learning_rate: float = Field(1.9, gt=0)
    inner_steps: int = Field(1, ge=1, le=50)
    """For a support set of the size seen in training. A target with more labels takes more steps."""
    adaptation_factor: float = Field(3.0, ge=1, le=100)
    """How many times farther a target descends than a source task does in training."""
    fine_tuning_rate: float = Field(0.003, ge=0)
    """For more labels than `samples_per_task`: steps of this length, until cross-validation stops them. 0 is off."""


class DktSettings(MetaSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "outer_learning_rate": 1e-3,
        "gp_steps": 50,
        "tasks_per_batch": 4,
        "samples_per_task": 100,
        "direct_scale": 0,
    }

    outer_learning_rate: float = Field(0.0086, gt=0)
    gp_steps: int = Field(100, ge=0, le=10_000)
    """Steps on the target's marginal likelihood, for the kernel's scale and the noise."""
    direct_scale: float = Field(0.12, ge=0)
    """With a history, the inputs reach a target's head directly too, times this. 0 leaves only the encoder."""
