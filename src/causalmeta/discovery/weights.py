"""Trained networks on disk: NAME.safetensors, with the training record NAME.json beside it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from causalmeta.core.device import current_device
from causalmeta.core.errors import InputError
from causalmeta.discovery.network_settings import NetworkSettings, Stage
from causalmeta.discovery.training import Progress, seeded
from causalmeta.io.files import atomic_file, checksum, write_text

SHIPPED = Path(__file__).parent / "trained"


def save_network(
    network: nn.Module, path: Path, stage: Stage, settings: NetworkSettings, done: Progress, **notes: str
) -> None:
    with atomic_file(path) as staged:
        save_file({name: values.half() for name, values in network.state_dict().items()}, staged)
    record = {
        "sha256": checksum(path),
        **notes,
        "trained_on": "simulated datasets",
        "parameters": sum(values.numel() for values in network.parameters()),
        "settings": stage.model_dump() | {"seed": settings.seed, "bfloat16": settings.bfloat16},
        "versions": {package: version(package) for package in ("causalmeta", "numpy", "torch")},
        **asdict(done),
        "cpu_seconds": round(done.cpu_seconds),
    }
    write_text(path.with_suffix(".json"), json.dumps(record, indent=1) + "\n")


@contextmanager
def _loading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{path} and its .json record cannot be loaded ({type(error).__name__}). "
            "Name a folder written by the workflow target discovery_networks."
        ) from None


def read_record(path: Path) -> dict[str, Any]:
    with _loading(path):
        return json.loads(path.with_suffix(".json").read_text("utf-8"))


def load_network[Network: nn.Module](kind: Callable[[int, int], Network], path: Path) -> Network:
    """On the current device."""
    record = read_record(path)
    with _loading(path):
        network = seeded(lambda: kind(record["settings"]["width"], record["settings"]["layers"]), 0)
        network.load_state_dict(load_file(path))
    return network.requires_grad_(False).to(current_device())
