"""What each job leaves on record: its settings, its software, and the checksums of what it read and wrote."""

import hashlib
import json
import os
import platform
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_jsonable_python

from causalmeta.core.errors import InputError
from causalmeta.io.files import PathLike, checksum, write_text

RECORDS = "provenance"
CODE_VERSION = "CAUSALMETA_CODE_VERSION"
"""The environment variable by which a run tells its jobs, since a cluster's nodes may have no git."""
NOW = ".snakemake/now"
"""A file that each run writes anew, so that as an input it makes a job run again."""


@dataclass(frozen=True)
class Record:
    rule: str
    wildcards: dict[str, str]
    settings: dict[str, Any]
    inputs: dict[str, str]
    """Checksums by path, as are the outputs."""
    outputs: dict[str, str]
    code: str
    packages: dict[str, str]
    finished: str
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, snakemake: Any, inputs: dict[str, str], warnings: Sequence[str]) -> Self:
        """Of a job that has just finished, and whose inputs had these checksums when it began."""
        return cls(
            snakemake.rule,
            dict(snakemake.wildcards.items()),
            as_recorded(snakemake.params),
            inputs,
            checksums(snakemake.output),
            os.environ.get(CODE_VERSION, "unknown"),
            _loaded_packages(),
            datetime.now(UTC).isoformat(),
            warnings,
        )

    def save(self, log: PathLike) -> None:
        """results/NAME/logs/JOB.log has its record in results/NAME/provenance/JOB.json."""
        results, name, _, *job = Path(log).with_suffix(".json").parts
        write_text(Path(results, name, RECORDS, *job), json.dumps(asdict(self), indent=1))


def read_makers(results: Path) -> dict[str, Record]:
    """The latest record of each result. Downloads are left out, since users may replace them with their own copies."""
    records = []
    for file in (results / RECORDS).rglob("*.json"):
        try:
            records.append(Record(**json.loads(file.read_bytes())))
        except ValueError, TypeError:
            raise InputError(f"{file} is damaged. Restore it, or delete it and run the workflow again.") from None
    records.sort(key=lambda record: record.finished)
    return {path: record for record in records for path in record.outputs if path.startswith("results/")}


def mark_now() -> None:
    Path(NOW).write_text(datetime.now(UTC).isoformat())


def is_on_record(output: str, params: Mapping[str, Any], makers: Mapping[str, Record]) -> bool:
    """Whether the output was made with these parameters, from results that have not since been made differently."""
    if not (record := makers.get(output)) or record.settings != as_recorded(params):
        return False
    return all(makers[path].outputs[path] == as_read for path, as_read in record.inputs.items() if path in makers)


def as_recorded(params: Mapping[str, Any]) -> dict[str, Any]:
    return to_jsonable_python(dict(params.items()), fallback=str)


def checksums(paths: Iterable[PathLike]) -> dict[str, str]:
    return {str(path): content_checksum(Path(path)) for path in dict.fromkeys(paths) if path != NOW}


def content_checksum(path: Path) -> str:
    """SHA-256. A folder's is that of its files' checksums and names, leaving out hidden ones such as time stamps."""
    if not path.is_dir():
        return checksum(path)
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    listing = "".join(f"{content_checksum(entry)}  {entry.name}\n" for entry in entries)
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


def _loaded_packages() -> dict[str, str]:
    """Those that the job imported, which in a conda environment are not the ones installed beside causalmeta."""
    names = sorted({name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names)
    versions = {name: vars(module).get("__version__") for name in names if (module := sys.modules.get(name))}
    known = {name: str(found) for name, found in versions.items() if isinstance(found, str) and name[0] != "_"}
    return {"python": platform.python_version()} | known
