"""Other people's machines, played by stand-ins: nothing here is installed or submitted."""

import builtins
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from snakemake.profiles import ProfileConfigFileParser
from worlds import clinic

import causalmeta as cm
from causalmeta.core import plugins
from causalmeta.core.device import choose_device, device_of_job
from causalmeta.learners.fitting import fit_model

ROOT = Path(__file__).parents[2]
PYTHON = """#!/bin/bash
case $1$2 in
  -c*) exec {real} -S -c "import sys; sys.version_info = $STAND_IN_VERSION; $2" ;;
  -mvenv) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && cp "$0" "$3/bin/pip" ;;
  -mpip) echo "$*" >> "$STAND_IN_LOG"
    [[ "$*" == *torch==*+* ]] || exit 0
    [[ $STAND_IN_SOURCE == own || ( $STAND_IN_SOURCE == index && "$*" == *--index-url* ) ]] || exit 1
    site=${{0%/bin/*}}/lib/python/site-packages
    for word; do [[ $word != torch==* ]] || mkdir -p "$site/${{word/==/-}}.dist-info"; done ;;
esac
"""


def program(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def run(tmp_path):
    """Returns the finished `./run true`, and what it asked of pip."""
    for name in ("run", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "constraints.txt").write_text("torch==2.13.0\ntorchopt==0.7.3\n")
    program(tmp_path / "python", PYTHON.format(real=shutil.which("python")))

    def call(source="index", version=(3, 14), system="Linux", **variables):
        program(tmp_path / "uname", f"#!/bin/sh\necho {system}")
        (log := tmp_path / "log").write_text("")
        variables |= {"STAND_IN_SOURCE": source, "STAND_IN_VERSION": str(version), "STAND_IN_LOG": str(log)}
        variables |= {"PYTHON": str(tmp_path / "python"), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run([tmp_path / "run", "true"], env=variables, capture_output=True, text=True)
        return done, log.read_text().splitlines()

    return call


@pytest.mark.parametrize(("source", "tries", "falls_back"), [("own", 1, False), ("index", 2, False), ("none", 2, True)])
def test_linux_gets_the_cpu_build_where_it_can_be_had(run, source, tries, falls_back):
    done, (*torch, rest) = run(source)
    assert done.returncode == 0 and "--editable" in rest and ("PyPI's larger" in done.stderr) == falls_back
    assert ["torch==2.13.0+cpu" in line for line in torch] == [True] * tries
    assert run(source)[1] == []


def test_a_gpu_build_is_asked_for_once_and_never_replaced_silently(run):
    done, asked = run("none", TORCH_BUILD="cu126")
    assert done.returncode == 2 and "2.13.0+cu126" in done.stderr and "--editable" not in str(asked)
    assert "+cu126 --index-url https://download.pytorch.org/whl/cu126" in run(TORCH_BUILD="cu126")[1][1]
    assert "+cu126" in run()[1][0]
    assert "torch===2.13.0" in run(TORCH_BUILD="pypi")[1][0]


def test_a_mac_takes_pypi_s_only_build(run):
    assert ["--editable" in line for line in run(system="Darwin")[1]] == [True]


@pytest.mark.parametrize(("version", "status"), [((3, 13, 9), 2), ((3, 14, 2), 0), ((3, 15, 0), 0)])
def test_the_python_must_be_one_that_the_pins_suit(run, version, status):
    done, _ = run(version=version)
    assert (done.returncode, "needs Python 3.14" in done.stderr) == (status, bool(status))


def profile(folder):
    with (ROOT / folder / "config.yaml").open() as file:
        return ProfileConfigFileParser().parse(file)


@pytest.mark.parametrize(
    ("sacct", "chosen"), [("exit 0", "sacct"), ("echo storage is disabled >&2; exit 1", "squeue"), (None, "squeue")]
)
def test_the_profile_uses_sacct_wherever_it_works(sacct, chosen, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    if sacct:
        program(tmp_path / "sacct", f"#!/bin/sh\n{sacct}")
    assert profile("slurm")["slurm-status-command"] == chosen


def test_the_scheduler_needs_no_solver():
    assert profile("profiles/default")["scheduler"] == "greedy"


def test_a_job_that_holds_a_gpu_never_falls_back_to_its_cpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert (choose_device("auto").type, device_of_job("auto", 0), device_of_job("auto", 1)) == ("cpu", "auto", "cuda")
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(cm.InputError, match="holds a GPU, but PyTorch"):
        choose_device("auto")


def test_boosting_says_how_to_get_libomp(monkeypatch):
    def failing(name, *rest, load=builtins.__import__, **options):
        if name == "xgboost":
            raise ValueError("Library not loaded: @rpath/libomp.dylib")
        return load(name, *rest, **options)

    monkeypatch.setattr(builtins, "__import__", failing)
    cohort, z = clinic()
    with pytest.raises(cm.InputError, match="brew install libomp"):
        fit_model(cohort, z, "boosting", {}, 0)


def test_plugins_are_found_in_subpackages_without_being_run(tmp_path, monkeypatch):
    monkeypatch.setattr(plugins, "PACKAGE", tmp_path)
    (folder := tmp_path / "learners/paper").mkdir(parents=True)
    (folder / "deep.py").write_text("raise SystemExit\nclass Settings: ...")
    (folder / "helper.py").write_text('"""\nclass Settings(Base):\n"""')
    assert plugins.plugin_names("learners") == ["deep"]
    assert plugins.plugin_module("learners", "Deep") == "learners.paper.deep"
    with pytest.raises(cm.InputError, match="Unknown learner 'helper'"):
        plugins.load_plugin("learners", "helper", "learner")
