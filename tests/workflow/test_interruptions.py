"""The same command resumes a run, to the numbers of an undisturbed run on one core."""

import os
import shutil
import subprocess
import sys

import pytest
from workflow.ways import differences, disk_filled, killed, succeed, work_left

HOLD = "from causalmeta.pipeline.resume import join_run; join_run(); print(flush=True); input()"


def test_a_run_that_is_killed_resumes(miniature, on_one_core, tmp_path):
    killed(tmp_path, miniature, kills=4, after_lines=60)
    assert differences(on_one_core, tmp_path) == [] and work_left(tmp_path, miniature) == ""
    assert list(tmp_path.rglob(".partial-*")) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_a_run_that_fills_the_disk_resumes(miniature, on_one_core, tmp_path):
    disk_filled(tmp_path / "study", miniature, growth=2)
    assert differences(on_one_core, tmp_path / "study") == [] and work_left(tmp_path / "study", miniature) == ""


def test_the_locks_of_a_live_run_stay_and_those_of_a_dead_one_go(miniature, on_one_core, tmp_path):
    folder = shutil.copytree(on_one_core, tmp_path / "copy")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD], cwd=folder, **pipes) as other:
        other.stdout.readline()
        (folder / ".snakemake/locks").mkdir(exist_ok=True)
        (folder / ".snakemake/locks/0.output.lock").write_text("results/tiny/private/cohort/scores/metrics.parquet\n")
        assert "cannot be locked" in subprocess.run(miniature, cwd=folder, capture_output=True, text=True).stderr
        other.kill()
    assert "Nothing to be done" in succeed(folder, *miniature)
