"""Snakemake builds the R environment with conda itself; micromamba and mamba can only install conda for it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from causalmeta.core.errors import InputError

PREFIX = Path(".snakemake/conda-program")


def find_conda() -> Path | None:
    found = shutil.which("conda") or shutil.which("conda", path=PREFIX.absolute() / "condabin")
    return Path(found) if found else None


def provide_conda() -> None:
    """Put conda on the PATH, first installing it under the working folder if there is none."""
    if not find_conda():
        installer = shutil.which("micromamba") or shutil.which("mamba")
        if not installer:
            raise InputError(
                "engine: r needs conda. Install Miniforge or micromamba, or set engine: native, which gives the same "
                "numbers with Python alone."
            )
        print(f"Installing conda into {PREFIX}, for engine: r.", file=sys.stderr)
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "conda>=24.7.1"]
        subprocess.run(
            [installer, "create", "--prefix", str(PREFIX.absolute()), *options], stdout=sys.stderr, check=False
        )
    if not (conda := find_conda()):
        raise InputError(f"conda could not be installed; see above. Remove {PREFIX} and retry, or install Miniforge.")
    os.environ["PATH"] += os.pathsep + str(conda.parent)
