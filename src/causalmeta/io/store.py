"""Folders that hold a model: arrays as safetensors, the rest as a JSON manifest. Nothing is pickled."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.files import atomic_folder, check_folder

FORMAT = 2
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
RECORDED_PACKAGES = ("causalmeta", "numpy", "scipy", "torch", "torchopt", "posteriors", "gpytorch", "xgboost-cpu")


def write_store(
    folder: PathLike,
    kind: str,
    details: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    documents: Mapping[str, bytes | None] | None = None,
) -> None:
    """`documents` are for people to read: written with the rest, and never read back. None removes one."""
    weights = save({name: np.array(array, order="C") for name, array in arrays.items()})
    manifest = {"format_version": FORMAT, "kind": kind, **details, "packages": _package_versions()}
    # As it will be read back: JSON turns keys that are numbers into text, which sorts differently.
    manifest["checksum"] = _checksum(json.loads(json.dumps(manifest)), weights)
    check_store(as_path(folder), kind)
    with atomic_folder(folder, marker=MANIFEST) as staged:
        for name, content in {**(documents or {}), WEIGHTS: weights}.items():
            if content is None:
                as_path(folder, name).unlink(missing_ok=True)
            else:
                (staged / name).write_bytes(content)
        (staged / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def check_store(folder: Path, kind: str) -> None:
    """Refuse a place where a store of this kind cannot be written."""
    check_folder(folder, marker=MANIFEST)
    if (held := _kind_of(folder)) != kind and held is not None:
        raise InputError(f"{folder} holds a {held}, which a {kind} would overwrite. Choose another output.")


def stores_in(folder: PathLike) -> list[Path]:
    """Those of a folder that holds one for each of several targets; none if it is a store itself."""
    inner = sorted(path.parent for path in as_path(folder).glob(f"[!.]*/{MANIFEST}"))
    return [] if as_path(folder, MANIFEST).exists() else inner


def read_store(folder: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    folder = as_path(folder)
    for name in (MANIFEST, WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a {kind}: it has no {name}. Check the path.")
    remedy = f"Restore it from a copy, or make the {kind} again."
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format_version"] > FORMAT
    except ValueError, KeyError, TypeError:
        raise InputError(f"{folder} is corrupt: {MANIFEST} is unreadable. {remedy}") from None
    if newer:
        raise InputError(f"{folder} has format version {manifest['format_version']}. Upgrade causalmeta to read it.")
    weights = (folder / WEIGHTS).read_bytes()
    if manifest.pop("checksum", None) != _checksum(manifest, weights):
        raise InputError(f"{folder} is corrupt: {WEIGHTS} or {MANIFEST} no longer matches its checksum. {remedy}")
    if manifest["kind"] != kind:
        raise InputError(f"{folder} is a {manifest['kind']}, not a {kind}. `fit` makes models and `adapt` predictors.")
    return manifest, dict(sorted(load(weights).items()))  # safetensors' own order differs from run to run


def _kind_of(folder: Path) -> str | None:
    """None if the folder is new or damaged, and so may be written again."""
    try:
        return json.loads((folder / MANIFEST).read_bytes()).get("kind", "manifest from another program")
    except OSError, ValueError, AttributeError:
        return None


def _checksum(manifest: Mapping[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode() + weights).hexdigest()


def _package_versions() -> dict[str, str]:
    versions = {}
    for package in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
