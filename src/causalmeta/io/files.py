"""Atomic writes and checksums."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.outputs import check_file, check_folder, foreign_folder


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

    `path` must be new, empty, or written like this before: it then holds `marker` and more of the same files. Only
    those are replaced, so whatever else the user keeps there is never touched.
    """
    check_folder(as_path(path), marker)
    path = as_path(path).resolve()
    held = {entry.name for entry in path.glob("[!.]*")}
    with _staging(path if path.exists() else path.parent) as staging:
        new = Path(staging, "new")
        new.mkdir()
        yield new
        if not path.exists():
            new.rename(path)
            return
        others = {entry.name for entry in new.iterdir()} - {marker}
        if held and others and not held & others:
            raise foreign_folder(path)
        for name in [*others, marker]:
            _replace(path / name, new / name)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


def checksum(path: PathLike) -> str:
    with as_path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
