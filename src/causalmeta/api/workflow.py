"""`run`: the packaged workflow, from any folder."""

import subprocess
import sys
from pathlib import Path

from causalmeta.data.errors import InputError

CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile")


def workflow_root() -> Path:
    """Inside the package when it was installed from a wheel, else the checkout."""
    package = Path(__file__).parents[1]
    return package / "_pipeline" if (package / "_pipeline").is_dir() else package.parents[1]


def snakemake_command(arguments: list[str]) -> list[str]:
    cores = [] if any(argument.startswith(CORE_OPTIONS) for argument in arguments) else ["--cores", "all"]
    return [sys.executable, "-m", "snakemake", *cores, "--snakefile", str(workflow_root() / "Snakefile"), *arguments]


def run(*arguments: str | Path) -> None:
    """Takes Snakemake's arguments, as in `run("table1", "--configfile", "mine.yaml")`."""
    if status := subprocess.call(snakemake_command(list(map(str, arguments)))):
        raise InputError(f"The workflow stopped with status {status}. The messages above give the cause.")
