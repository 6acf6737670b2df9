"""The package outside its checkout. Its dependencies are borrowed from this environment, so nothing is downloaded."""

import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from workflow.ways import differences, succeed

ROOT = Path(__file__).parents[2]
SHIPPED = ("src", "workflow", "config", "slurm", "profiles", "Snakefile", "pyproject.toml", "README.md", "LICENSE")
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    folder.mkdir()
    for name in (*SHIPPED, ".gitignore"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message", "Everything"]):
        succeed(folder, "git", *command)
    return folder


def install(source, repository, monkeypatch):
    """Returns the installed command. The source is then gone."""
    site = repository.with_name("site packages")
    succeed(repository.parent, *PIP, "install", *ALONE, "--target", site, source)
    shutil.rmtree(repository)
    monkeypatch.setenv("PYTHONPATH", str(site))
    return site / "bin/causalmeta"


def test_a_wheel_does_the_main_job(repository, miniature, on_one_core, tmp_path, monkeypatch):
    succeed(repository, *PIP, "wheel", *ALONE, "--wheel-dir", tmp_path, ".")
    command = install(next(tmp_path.glob("*.whl")), repository, monkeypatch)
    assert "_pipeline" in succeed(tmp_path, command, *miniature[1:])
    assert differences(on_one_core, tmp_path) == []
    (tmp_path / "pair.csv").write_text("x,y\n" + "".join(f"{x},{x**3 % 101}\n" for x in range(50)))
    assert "Verdict" in succeed(tmp_path, command, "discover", "pair", "pair.csv", "-o", "out.csv")


def test_a_git_install_starts_a_study_and_records_its_commit(repository, tmp_path, monkeypatch):
    commit = succeed(repository, "git", "rev-parse", "HEAD").strip()
    command = install(f"git+{repository.as_uri()}", repository, monkeypatch)
    succeed(tmp_path, command, "init", "my study")
    study = tmp_path / "my study"
    succeed(study, command, "run", "table4")
    assert commit in succeed(study, command, "trace", "results/study/tables/table4.csv")


def test_init_overwrites_nothing(cli, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "exists already" in cli("init", cwd=tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_every_dependency_is_pinned():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = {canonicalize_name(line.partition("==")[0]) for line in lines if "==" in line}
    waiting, needed = [Requirement("causalmeta[dev]")], set()
    while waiting:
        parent = waiting.pop()
        for child in map(Requirement, distribution(parent.name).requires or []):
            applies = not child.marker or any(child.marker.evaluate({"extra": one}) for one in {"", *parent.extras})
            if applies and child not in needed:
                needed.add(child)
                waiting.append(child)
    unpinned = {canonicalize_name(one.name) for one in needed} - pinned
    assert not [name for name in unpinned if not name.startswith(("nvidia-", "cuda-", "triton"))]  # PyTorch's own
