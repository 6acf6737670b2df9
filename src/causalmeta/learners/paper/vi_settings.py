"""Settings of the variational meta-learners, with and without embeddings."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from causalmeta.learners.base import LogUniform
from causalmeta.learners.paper.network_settings import MetaSettings

PLAIN_STEPS = {"inner_optimizer": "sgd", "inner_learning_rate": 0.2, "adaptation_steps": 60}
WHOLE_NETWORK = PLAIN_STEPS | {"prior_sd": 0.05, "inner_temperature": 0.02, "tasks_per_batch": 4}

VI_SEARCH_SPACE: Mapping[str, LogUniform | tuple[Any, ...]] = {
    "inner_learning_rate": LogUniform(3e-5, 2.0),
    "inner_temperature": LogUniform(1e-4, 1.0),
    "prior_sd": LogUniform(0.02, 1.0),
    "initial_log_sd": (-4.0, -3.0, -2.0),
    "inner_steps": (2, 4, 6),
    "direct_scale": LogUniform(0.02, 0.5),
    "outer_learning_rate": LogUniform(3e-4, 0.05),
}


class VariationalSettings(MetaSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "inner_optimizer": "sgd",
        "inner_learning_rate": 1e-4,
        "inner_temperature": 5e-4,
        "prior_sd": 0.05,
        "initial_log_sd": -3.0,
        "inner_steps": 4,
        "adaptation_steps": 4,
        "outer_learning_rate": 1e-3,
        "outer_temperature": 5e-4,
        "direct_scale": 0,
    }

    task_parameters: Literal["head", "network"] = "head"
    """What each task adapts: the last layer over a shared encoder, or every weight."""
    prior_sd: float = Field(0.2, ge=1e-4, le=100)
    """σ of Equation 7."""
    inner_optimizer: Literal["newton", "sgd"] = "newton"
    """Whether the inner gradient is scaled by its inverse curvature, which only a head allows."""
    inner_learning_rate: float = Field(1.0, gt=0)
    inner_steps: int = Field(2, ge=1, le=50)
    """K of Algorithm B.1."""
    adaptation_steps: int = Field(12, ge=1, le=10_000)
    """K of Algorithm B.2."""
    inner_temperature: float = Field(0.05, ge=1e-6, le=100)
    """The weight of the KL term in Equation 15; 1 is Bayes' rule."""
    outer_temperature: float = Field(1.0, ge=0, le=100)
    """The weight of the KL term in Equation 16."""
    initial_log_sd: float = Field(-4.0, ge=-10, le=2)
    """Where the spread of q(θ) starts."""
    direct_scale: float = Field(0.07, ge=0)
    """With a history, the inputs reach a target's head directly too, times this. 0 leaves only the encoder."""

    @classmethod
    def implied_by(cls, stated: Mapping[str, Any]) -> Mapping[str, Any]:
        plain = PLAIN_STEPS if stated.get("inner_optimizer") == "sgd" else {}
        return {
            **(WHOLE_NETWORK if stated.get("task_parameters") == "network" else plain),
            **super().implied_by(stated),
        }

    @model_validator(mode="after")
    def _newton_needs_a_head(self) -> Self:
        if self.inner_optimizer == "newton" and self.task_parameters == "network":
            raise ValueError("inner_optimizer must be sgd when task_parameters is network.")
        return self


class EmbeddingSettings(VariationalSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        **VariationalSettings.TABLE_2,
        "w_learning_rate": 3e-4,
        "w_penalty": 0.1,
        "adaptation_scale": 0.12,
        "max_w_norm": 0.5,
    }

    w_learning_rate: float = Field(0.02, gt=0)
    w_penalty: float = Field(1e-3, ge=0)
    """γ_W. Like W's learning rate, it is for embeddings of unit length, whatever their number of axes."""
    adaptation_scale: float = Field(10.0, gt=0)
    """α: Wz is shortened where it is longer than α times θ."""
    max_w_norm: float = Field(10.0, gt=0)
    """The cap on W's spectral norm."""
