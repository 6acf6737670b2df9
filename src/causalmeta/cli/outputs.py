"""Options that name outputs. One that cannot be written, or would replace an input, is refused before any work."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from causalmeta.core.paths import as_path, expanded
from causalmeta.io.files import check_folder
from causalmeta.io.outputs import SIGNATURES, check_apart, check_replaceable

REPLACED, ADDED_TO = "replaced", "added to"
"""Marks in an option's annotation. A folder that is only added to may also be an input or another output."""


def checked(check: Callable[[Path], None], text: str, *flags: str) -> Any:
    def callback(path: Path | None) -> Path | None:
        if path is not None:
            check(as_path(path))
        return path

    return typer.Option(*flags, help=text, callback=callback)


def table_of(kind: str, text: str, *flags: str) -> Any:
    return checked(partial(check_replaceable, signature=SIGNATURES[kind], what=kind), text, *flags)


class Commands(typer.Typer):
    """Commands whose outputs are kept apart from each other, and from every other path that they are given."""

    def command(self, *arguments: Any, **options: Any) -> Any:
        register = super().command(*arguments, **options)
        return lambda command: register(_kept_apart(command))


def _kept_apart(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        outputs: list[Path] = []
        inputs: list[Path] = []
        arguments = {name: expanded(value) for name, value in arguments.items()}
        for name, value in arguments.items():
            marks = get_args(command.__annotations__[name])
            if ADDED_TO not in marks:
                values = value if isinstance(value, list) else [value]
                (outputs if REPLACED in marks else inputs).extend(path for path in values if isinstance(path, Path))
        check_apart(outputs, inputs)
        command(**arguments)

    return run


def _check_cohort(folder: Path) -> None:
    from causalmeta.io.cohort_files import ABOUT

    check_folder(folder, marker=ABOUT)


def check_store_of(kind: str, folder: Path) -> None:
    from causalmeta.io.store import check_store

    check_store(folder, kind)


FLAGS = ("--output", "-o")
TABLE = "A .csv, .tsv or .parquet file."
COHORT = checked(_check_cohort, "The cohort's folder.", *FLAGS)
CohortOutput = Annotated[Path, COHORT, REPLACED]
EmbeddingsOutput = Annotated[Path, table_of("embeddings", TABLE, *FLAGS), REPLACED]
RisksOutput = Annotated[Path, table_of("risks", TABLE, *FLAGS), REPLACED]
EvidenceOutput = Annotated[Path, table_of("evidence", TABLE, *FLAGS), REPLACED]
FolderOutput = Annotated[Path, checked(check_folder, "The folder to write.", *FLAGS), REPLACED]
ModelOutput = Annotated[Path, checked(partial(check_store_of, "model"), "The model's folder.", *FLAGS), REPLACED]
