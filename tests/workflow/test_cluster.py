"""The profile `slurm`, on a real SLURM of one node."""

import os
import subprocess

import pytest
from workflow.slurm_cluster import AVAILABLE, on_cluster, read_ledger
from workflow.ways import differences, on_slurm

pytestmark = pytest.mark.skipif(not AVAILABLE, reason="needs root, and SLURM's and munge's daemons")
QUICK = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
CPU_BUILD = """from types import SimpleNamespace
__version__, version, cuda = "2.16.0+cpu", SimpleNamespace(cuda=None), SimpleNamespace(is_available=lambda: False)
"""


def test_jobs_are_packed_hold_no_gpu_and_give_the_local_numbers(miniature, on_one_core, tmp_path):
    on_slurm(tmp_path, [*miniature, *QUICK])
    assert differences(on_one_core, tmp_path) == []
    jobs = read_ledger(tmp_path / "ledger")
    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    placed = sorted((job["Comment"].split("_")[-1], job["Partition"], "TresPerJob" in job) for job in jobs)
    rules = ("adapt", "cohort", "elicit", "embed", "fit", "score", "split")
    assert placed == [(rule, "cpu", False) for rule in rules]


def failing(folder, *command):
    done = subprocess.run(on_cluster(folder / "ledger", *command), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    return done.stderr, read_ledger(folder / "ledger")


def test_a_failed_job_is_tried_again_with_more_memory(miniature, tmp_path):
    (tmp_path / "empty").mkdir()
    for name in ("tabular_data.csv", "col_metadata.csv"):
        (tmp_path / "empty" / name).touch()
    broken = ["--config", "cohort={folder: empty}"]
    _, jobs = failing(tmp_path, *miniature, *broken, *QUICK, "--profile", "slurm")
    assert [job["MinMemoryNode"] for job in jobs] == ["4000M", "8000M", "12000M"]


def test_cuda_with_pytorchs_cpu_build_fails_before_any_submission(miniature, tmp_path, monkeypatch):
    (site := tmp_path / "cpu build").mkdir()
    (site / "torch.py").write_text(CPU_BUILD)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    said, jobs = failing(tmp_path, *miniature, "--config", "device=cuda", *QUICK, "--profile", "slurm")
    assert "finds no GPU" in said and jobs == []


def test_a_job_that_cannot_use_the_gpu_it_holds_fails(cli, miniature, tmp_path):
    cli("init", cwd=tmp_path)
    profile = tmp_path / "slurm/config.yaml"
    edited = profile.read_text().replace("gpu: 0 #", "gpu: 1 #").replace("retries: 2", "retries: 0")
    profile.write_text(edited.replace("# slurm_partition: gpu", "slurm_partition: gpu"))
    model = "results/tiny/private/cohort/seed0/main/models/hbm-none"
    _, jobs = failing(tmp_path, *miniature[:2], model, *miniature[-2:], *QUICK, "--profile", "slurm")
    assert [(job["Partition"], "TresPerJob" in job) for job in jobs] == [("cpu", False)] * 2 + [("gpu", True)]
    assert any("finds no GPU" in log.read_text() for log in tmp_path.glob("results/tiny/logs/**/*.log"))
