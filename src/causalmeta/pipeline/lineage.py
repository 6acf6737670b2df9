"""From outputs back through the jobs' records to the inputs, checking every file on the way."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from causalmeta.core.errors import InputError
from causalmeta.core.progress import progress
from causalmeta.pipeline.provenance import RECORDS, Record, content_checksum, read_makers

Status = Literal["ok", "changed", "missing", "unrecorded"]


@dataclass(frozen=True)
class Traced:
    path: str
    """As the workflow names it: relative to the folder that it ran in."""
    made_by: Record | None
    """None for a file that no job made."""
    sha256: str
    """As recorded."""
    status: Status
    """`ok` if the file is as its maker wrote it, and as every job on the way read it."""


def lineage(outputs: Sequence[Path]) -> list[Traced]:
    """Each output and all that it was made from, nearest first. The outputs belong to one results folder."""
    results = _results_folder(outputs[0])
    run, makers = results.parents[1], read_makers(results)
    paths = [_recorded_name(output, run, makers) for output in outputs]
    recorded: dict[str, list[str]] = defaultdict(list, {path: [] for path in paths})
    for path in paths:  # which grows as inputs are found
        if maker := makers.get(path):
            recorded[path].append(maker.outputs[path])
            for source, as_read in maker.inputs.items():
                if source not in recorded:
                    paths.append(source)
                recorded[source].append(as_read)

    def status(path: str) -> Status:
        if not (run / path).exists():
            return "missing"
        if set(recorded[path]) != {content_checksum(run / path)}:
            return "changed"
        return "unrecorded" if path not in makers and (run / path).is_relative_to(results / "private") else "ok"

    return [Traced(path, makers.get(path), recorded[path][0], status(path)) for path in progress(paths, "Checksums")]


def _results_folder(output: Path) -> Path:
    for folder in _absolute(output).parents:
        if folder.parent.name == "results" and (folder / RECORDS).is_dir():
            return folder
    raise InputError(
        f"{output} is not in a results/NAME folder with a `{RECORDS}` folder. Name an output as the workflow does, "
        "from the folder that it ran in."
    )


def _recorded_name(output: Path, run: Path, makers: dict[str, Record]) -> str:
    """The output's, or that of the model or cohort folder that holds it."""
    path = _absolute(output).relative_to(run)
    for candidate in map(str, (path, path.parent)):
        if candidate in makers:
            return candidate
    raise InputError(f"No job on record made {output}. Check the path, or run the workflow with --forcerun {path}.")


def _absolute(path: Path) -> Path:
    """As the shell would spell it. `results` is often a link to scratch space, so links are not resolved."""
    shell = Path(os.environ.get("PWD", "."))
    here = shell if shell.is_absolute() and shell.resolve() == Path.cwd() else Path.cwd()
    return Path(os.path.normpath(here / path))
