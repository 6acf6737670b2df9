"""`run`, `init` and `trace`: the packaged workflow, from any folder."""

import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.files import write_text
from causalmeta.pipeline.launch import snakemake_command, workflow_root

if TYPE_CHECKING:
    import polars as pl

CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile")
CONFIG = "config.yaml"
STARTERS = {CONFIG: "config/starter.yaml", "slurm/config.yaml": "slurm/config.yaml"}


def run(*arguments: PathLike) -> None:
    """Takes Snakemake's arguments, as in `run("table1", "--configfile", "mine.yaml")`.

    Unless a configuration is named, it is this folder's config.yaml, or without one the packaged default.
    """
    given = list(map(str, arguments))
    cores = [] if any(argument.startswith(CORE_OPTIONS) for argument in given) else ["--cores", "all"]
    named = any(argument.startswith("--configfile") for argument in given)
    own = ["--configfile", CONFIG] if not named and Path(CONFIG).is_file() else []
    command = snakemake_command([*cores, *own, "--snakefile", str(workflow_root() / "Snakefile"), *given])
    if status := subprocess.call(command):
        raise InputError(f"The workflow stopped with status {status}. The messages above give the cause.")


def init(folder: PathLike = ".") -> list[Path]:
    """Write a starter configuration and, unless there is one, a cluster profile. Returns the files written."""
    if as_path(folder, CONFIG).exists():
        raise InputError(f"{as_path(folder, CONFIG)} exists already. Edit it, or name another folder.")
    wanted = {as_path(folder, name): source for name, source in STARTERS.items() if not as_path(folder, name).exists()}
    for path, source in wanted.items():
        write_text(path, (workflow_root() / source).read_text("utf-8"))
    return list(wanted)


def trace(output: PathLike) -> pl.DataFrame:
    """Every file that an output of the workflow was made from, nearest first, with its `status`.

    That is `ok`, `changed`, `missing` or `unrecorded`. `rule` and `code` are blank for files that no job made.
    """
    import polars as pl

    from causalmeta.pipeline.lineage import lineage

    rows = [
        (file.status, file.path, file.made_by and file.made_by.rule, file.sha256, file.made_by and file.made_by.code)
        for file in lineage([as_path(output)])
    ]
    return pl.DataFrame(rows, dict.fromkeys(("status", "file", "rule", "sha256", "code"), pl.String), orient="row")
