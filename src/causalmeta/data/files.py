"""Atomic writes and checksums."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causalmeta.data.errors import InputError

PathLike = str | Path


@contextmanager
def _staging(path: Path) -> Iterator[Path]:
    # Beside the destination, because a rename is atomic only within one file system.
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        yield Path(folder)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """A path to write, which replaces `path` only if the block succeeds."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    with _staging(path) as staging:
        yield staging / path.name
        (staging / path.name).replace(path)


@contextmanager
def atomic_folder(path: PathLike, marker: str) -> Iterator[Path]:
    """A folder to fill, which replaces `path` only if the block succeeds.

    `marker` is a file that such a folder always holds. A folder without it, or with files that this write would not
    replace, is the user's own and is refused.
    """
    path = Path(path).absolute()
    held = {entry.name for entry in path.iterdir() if not entry.name.startswith(".")} if path.is_dir() else set()
    if path.is_file() or (held and marker not in held):
        raise InputError(f"{path} exists and was not written by this command. Choose another output, or remove it.")
    with _staging(path) as staging:
        new = staging / "new"
        new.mkdir()
        yield new
        if others := sorted(held - {entry.name for entry in new.iterdir()}):
            raise InputError(f"{path} also holds {others[0]}, which would be lost. Choose another output, or move it.")
        if path.exists():
            for hidden in path.glob(".*"):
                shutil.move(hidden, new)
            path.rename(staging / "old")
        new.rename(path)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
