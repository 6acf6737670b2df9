"""How an interview is held and read."""

from typing import Literal

from pydantic import Field

from causalmeta.core.settings import BaseSettings

MAX_BUDGET = 1_000

Posterior = Literal["particles", "paper"]
Choice = Literal["variance", "bald", "random", "predictions"]


class ExpertSettings(BaseSettings):
    posterior: Posterior = "particles"
    """`particles` infers each expert's reliability under a heavy-tailed prior; `paper` is Algorithm B.3."""
    choice: Choice | None = None
    """What a question is chosen for. By default `variance` for particles, and `bald` for the paper's posterior."""
    budget: int = Field(default=20, ge=0, le=MAX_BUDGET)
    """How many questions to ask."""
    tau: float = Field(default=2.0, ge=0)
    """The simulated expert's reliability (Equation 8); 0 answers at random."""

    @property
    def criterion(self) -> Choice:
        return self.choice or ("bald" if self.posterior == "paper" else "variance")


DEFAULTS = ExpertSettings()
