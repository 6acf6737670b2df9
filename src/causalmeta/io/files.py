"""Atomic writes, whether there is room for them, and checksums."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike, as_path


def check_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}. Name a file to write.")
    _check_room(path, path.resolve().parent)


def check_folder(path: Path, marker: str | None = None, others: Collection[str] = ()) -> None:
    """With a `marker`, the folder must be new or empty, or hold that file of an earlier run and any of the `others`."""
    held = {entry.name for entry in path.glob("[!.]*")}
    if marker and held and (marker not in held or (others and held.isdisjoint(others))):
        raise InputError(f"{path} exists and was not written by this command. Choose another output, or remove it.")
    _check_room(path, path.resolve())


def _check_room(output: Path, folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write {output}: {nearest} is a file, not a folder. Choose another output.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {output}: you may not write in {nearest}. Choose another output.")


def _staging(folder: Path) -> tempfile.TemporaryDirectory[str]:
    # In the destination's folder, because a rename is atomic only within one file system.
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".partial-", dir=folder)


def _replace(path: Path, new: Path) -> None:
    if path.exists():
        shutil.copymode(path, new)  # a file that was made private stays so
    new.replace(path)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """A path to write, which replaces `path` only if the block succeeds."""
    path = as_path(path)
    check_file(path)
    with _staging(path.resolve().parent) as staging:
        yield Path(staging, path.name)
        _replace(path.resolve(), Path(staging, path.name))


@contextmanager
def atomic_folder(path: PathLike, marker: str) -> Iterator[Path]:
    """A folder to fill with files, which reach `path` only if the block succeeds.

    Only files of the same names are replaced, so whatever else the user keeps there is never touched.
    """
    check_folder(as_path(path), marker)
    path = as_path(path).resolve()
    with _staging(path if path.exists() else path.parent) as staging:
        new = Path(staging, "new")
        new.mkdir()
        yield new
        if not path.exists():
            new.rename(path)
            return
        others = {entry.name for entry in new.iterdir()} - {marker}
        check_folder(path, marker, others)
        files = [file.relative_to(new) for file in new.rglob("*") if file.is_file() and file != new / marker]
        for name in [*files, Path(marker)]:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            _replace(path / name, new / name)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


def checksum(path: PathLike) -> str:
    with as_path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
