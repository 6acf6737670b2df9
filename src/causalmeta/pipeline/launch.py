"""Snakemake, given what it cannot find or read by itself. `./run snakemake` and `causalmeta run` both start here."""

import os
import sys
from pathlib import Path

from causalmeta.core.errors import InputError
from causalmeta.core.paths import as_path
from causalmeta.pipeline.config_files import readable_by_snakemake


def workflow_root() -> Path:
    """Inside the package when it was installed from a wheel, else the checkout."""
    package = Path(__file__).parents[1]
    return package / "_pipeline" if (package / "_pipeline").is_dir() else package.parents[1]


def snakemake_command(arguments: list[str]) -> list[str]:
    command, option = [sys.executable, "-m", "snakemake"], ""
    for argument in arguments:
        if argument.startswith("-"):
            option, equals, value = argument.partition("=")
            command.append(f"{option}={_located(option, value)}" if equals else argument)
        else:
            command.append(_located(option, argument))
    return command


def _located(option: str, value: str) -> str:
    value = str(as_path(value)) if value.startswith("~") else value
    if option in ("--configfile", "--configfiles") and Path(value).is_file():
        return str(readable_by_snakemake(Path(value)))
    if (option, value) == ("--profile", "slurm") and not Path("slurm/config.yaml").exists():
        return str(workflow_root() / "slurm")
    return value


if __name__ == "__main__":
    try:
        os.execv(sys.executable, snakemake_command(sys.argv[1:]))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
