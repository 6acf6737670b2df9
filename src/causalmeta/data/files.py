"""Atomic writes and checksums."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causalmeta.data.errors import InputError
from causalmeta.data.outputs import check_file

PathLike = str | Path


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
    path = Path(path)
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
    foreign = InputError(f"{path} exists and was not written by this command. Choose another output, or remove it.")
    path = Path(path).resolve()
    held = {entry.name for entry in path.iterdir() if not entry.name.startswith(".")} if path.is_dir() else set()
    if (path.exists() and not path.is_dir()) or (held and marker not in held):
        raise foreign
    with _staging(path if path.exists() else path.parent) as staging:
        new = Path(staging, "new")
        new.mkdir()
        yield new
        if not path.exists():
            new.rename(path)
            return
        others = {entry.name for entry in new.iterdir()} - {marker}
        if held and others and not held & others:
            raise foreign
        for name in [*others, marker]:
            _replace(path / name, new / name)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
