"""Settings of the training workflow. The defaults made the shipped weights."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from causalmeta.core.device import Device
from causalmeta.core.settings import BaseSettings


class Stage(BaseSettings):
    """How one network is trained."""

    steps: PositiveInt
    learning_rate: PositiveFloat = 2e-3
    width: PositiveInt = Field(64, multiple_of=4)
    layers: PositiveInt


class GraphStage(Stage):
    shards: PositiveInt = 16
    """Jobs that simulate training datasets. One more simulates the validation datasets."""
    datasets_per_shard: int = Field(4000, ge=50)
    steps: PositiveInt = 10_000
    layers: PositiveInt = 4


class EffectStage(Stage):
    shards: PositiveInt = 6
    datasets_per_shard: int = Field(1000, ge=50)
    steps: PositiveInt = 3000
    layers: PositiveInt = 2


class ConvergenceStage(Stage):
    """A small graph network that sees three-variable linear-Gaussian data alone."""

    datasets: int = Field(20_000, ge=50)
    steps: PositiveInt = 1000
    width: PositiveInt = Field(32, multiple_of=4)
    layers: PositiveInt = 2


class NetworkSettings(BaseSettings):
    device: Device = "auto"
    """`auto` takes a GPU if the job has one. `cuda` also asks the cluster for one, and fails without."""
    bfloat16: bool = True
    """Faster on recent processors and GPUs, and much slower on older ones."""
    seed: NonNegativeInt = 0
    graph: GraphStage = GraphStage()
    effect: EffectStage = EffectStage()
    convergence: ConvergenceStage = ConvergenceStage()
