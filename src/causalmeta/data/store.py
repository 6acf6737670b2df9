"""Folders that hold a model: arrays as safetensors, the rest as a JSON manifest. Nothing is pickled."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from causalmeta.data.errors import InputError
from causalmeta.data.files import PathLike, atomic_folder

FORMAT = 1
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
RECORDED_PACKAGES = ("causalmeta", "numpy", "scipy", "torch", "torchopt", "posteriors", "gpytorch", "xgboost-cpu")


def write_store(folder: PathLike, kind: str, details: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    weights = save({name: np.array(array, order="C") for name, array in arrays.items()})
    manifest = {"format_version": FORMAT, "kind": kind, **details, "packages": _package_versions()}
    manifest["checksum"] = _checksum(manifest, weights)
    with atomic_folder(folder, marker=MANIFEST) as staged:
        (staged / WEIGHTS).write_bytes(weights)
        (staged / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def read_store(folder: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    folder = Path(folder)
    for name in (MANIFEST, WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a {kind}: it has no {name}. Check the path.")
    corrupt = f"{folder} is corrupt: {{}}. Restore it from a copy, or make the {kind} again."
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format_version"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(corrupt.replace("{}", f"{MANIFEST} is unreadable")) from None
    if newer:
        raise InputError(f"{folder} has format version {manifest['format_version']}. Upgrade causalmeta to read it.")
    weights = (folder / WEIGHTS).read_bytes()
    if manifest.pop("checksum", None) != _checksum(manifest, weights):
        raise InputError(corrupt.replace("{}", f"{WEIGHTS} or {MANIFEST} no longer matches its checksum"))
    if manifest["kind"] != kind:
        raise InputError(f"{folder} is a {manifest['kind']}, not a {kind}. `fit` makes models and `adapt` predictors.")
    return manifest, load(weights)


def _checksum(manifest: Mapping[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode() + weights).hexdigest()


def _package_versions() -> dict[str, str]:
    versions = {}
    for package in RECORDED_PACKAGES:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions
