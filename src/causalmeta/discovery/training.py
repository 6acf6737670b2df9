"""The resumable training loop of both networks."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from causalmeta.core.device import choose_device
from causalmeta.core.errors import DivergedError
from causalmeta.core.progress import progress
from causalmeta.core.randomness import stream
from causalmeta.discovery.network_settings import NetworkSettings, Stage
from causalmeta.io.files import atomic_file

WARM_UP = 100
DECAY_SHARE = 0.3
CHECKPOINT_EVERY = 500

Batch = dict[str, Tensor]
log = logging.getLogger(__name__)


class Course(Protocol):
    """What a network learns from."""

    def batch(self, rng: np.random.Generator) -> Batch: ...

    def loss(self, network: nn.Module, batch: Batch, generator: torch.Generator) -> Tensor: ...

    def validate(self, network: nn.Module) -> dict[str, float]:
        """Figures on held-out datasets, for the record."""


@dataclass
class Progress:
    step: int = 0
    datasets_seen: int = 0
    cpu_seconds: float = 0
    device: str = "cpu"
    curve: list[dict[str, float]] = field(default_factory=list)


def grouped(shards: Iterable[Mapping[str, np.ndarray]]) -> list[Batch]:
    """The examples of all shards, with one entry for each group of a common shape."""
    parts: dict[str, dict[str, list[np.ndarray]]] = {}
    for shard in shards:
        for name, values in shard.items():
            group, _, part = name.partition(".")
            parts.setdefault(group, {}).setdefault(part, []).append(values)
    return [
        {part: torch.from_numpy(np.concatenate(arrays)) for part, arrays in parts.pop(group).items()}
        for group in sorted(parts)
    ]


def beside(network: nn.Module, arrays: Mapping[str, Tensor]) -> Batch:
    """On the network's device."""
    device = next(network.parameters()).device
    return {name: values.to(device) for name, values in arrays.items()}


def seeded[Network: nn.Module](build: Callable[[], Network], seed: int) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return build()


def _decay_start(steps: int) -> int:
    return steps - max(1, round(DECAY_SHARE * steps))


def _rate(step: int, steps: int) -> float:
    """Rises, holds, then falls to zero. Until it falls it does not depend on `steps`, so a run can be lengthened."""
    return min(1, (step + 1) / WARM_UP, (steps - step) / (steps - _decay_start(steps)))


def _save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, notes: Mapping[str, object]) -> None:
    tensors = {f"network/{name}": values for name, values in network.state_dict().items()}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": values for name, values in state.items()}
    with atomic_file(path) as staged:
        save_file({name: values.cpu() for name, values in tensors.items()}, staged, {"notes": json.dumps(notes)})


def _resume(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, run: str, steps: int) -> Progress:
    """The checkpoint's progress, if a fresh run with these settings would pass through the same state."""
    if not path.exists():
        return Progress()
    with safe_open(path, "pt") as file:
        notes = json.loads(file.metadata()["notes"])
    done = Progress(**notes["progress"])
    if notes["run"] != run or (notes["steps"] != steps and done.step > _decay_start(min(steps, notes["steps"]))):
        log.info("The checkpoint belongs to other settings, code or datasets: starting afresh")
        return Progress()
    state: dict[str, Batch] = {}
    for name, values in load_file(path).items():
        owner, _, part = name.partition("/")
        state.setdefault(owner, {})[part] = values
    network.load_state_dict(state.pop("network"))
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(key): held for key, held in state.items()}})
    log.info("Resuming at step %d", done.step)
    return done


def train(
    network: nn.Module, course: Course, stage: Stage, settings: NetworkSettings, checkpoint: Path, source: str
) -> Progress:
    """Train `network` in place. `source` identifies the datasets and code, so that no stale checkpoint is resumed."""
    device = choose_device(settings.device)
    network.to(device)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    run = repr((source, stage.model_dump(exclude={"steps"}), settings.seed, settings.bfloat16))
    done = _resume(checkpoint, network, optimiser, run, stage.steps)
    done.device = device.type
    started = time.process_time() - done.cpu_seconds
    for step in progress(range(done.step, stage.steps), "steps"):
        rng = stream(settings.seed, "batch", step)
        batch = beside(network, course.batch(rng))
        with torch.autocast(device.type, torch.bfloat16, enabled=settings.bfloat16):
            loss = course.loss(network, batch, torch.Generator().manual_seed(int(rng.integers(2**62))))
        if not loss.isfinite():
            raise DivergedError(f"discovery_networks: the loss is not finite at step {step}. Lower learning_rate.")
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.param_groups[0]["lr"] = stage.learning_rate * _rate(step, stage.steps)
        optimiser.step()
        done.step += 1
        done.datasets_seen += len(next(iter(batch.values())))
        last = done.step == stage.steps
        if last or done.step.bit_count() == 1 or done.step % 2000 == 0:
            with torch.no_grad():
                done.curve.append({"step": done.step, "datasets_seen": done.datasets_seen, **course.validate(network)})
            log.info("%s", done.curve[-1])
        done.cpu_seconds = time.process_time() - started
        if last or done.step % CHECKPOINT_EVERY == 0:
            _save(checkpoint, network, optimiser, {"run": run, "steps": stage.steps, "progress": asdict(done)})
    network.cpu()
    return done
