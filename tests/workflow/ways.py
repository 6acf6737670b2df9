"""Ways of running, and of interrupting, a workflow command in a folder. All must end in the same numbers."""

import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from itertools import islice

from workflow.slurm_cluster import on_cluster, read_ledger

MEASURED = "table7"
"""Times and memory."""


def numbers(folder):
    """Every table in every format, and every figure's numbers and caption."""
    files = [*folder.glob("results/*/tables/*"), *folder.glob("results/*/figures/*.[ct]*")]
    return {str(file.relative_to(folder)): file.read_bytes() for file in files if file.stem != MEASURED}


def differences(first, second):
    ours, theirs = numbers(first), numbers(second)
    assert ours, f"{first} holds no results"
    return sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))


def succeed(folder, *command):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout + done.stderr


def on_cores(cores, folder, command):
    succeed(folder, *command, "--cores", cores)


def killed(folder, command, kills=20, after_lines=200):
    """SIGKILL, to Snakemake and its jobs together: a moment after a random line of its output, whatever the speed."""
    rng, piped = random.Random(0), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    for _ in range(kills):
        with subprocess.Popen([*command, "-p", "--cores", "2"], cwd=folder, start_new_session=True, **piped) as run:
            said = b"".join(islice(run.stdout, rng.randint(after_lines // 2, after_lines)))
            time.sleep(rng.uniform(0, 1) ** 3)
            assert run.poll() is None, f"the run ended before it could be killed: {said.decode()}"
            os.killpg(run.pid, signal.SIGKILL)
    on_cores(2, folder, command)
    return f"killed {kills} times"


@contextmanager
def small_disk(folder, kilobytes):
    """What it holds at the end is left in `folder`."""
    disk = folder.with_name(folder.name + "-mounted")
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", disk], check=True)
    try:
        yield disk
        shutil.copytree(disk, folder, dirs_exist_ok=True)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
        disk.rmdir()


def disk_filled(folder, command, growth=1.4):
    """On a disk that is enlarged after each failure, until the run fits."""
    kilobytes, failures = 100, 0
    with small_disk(folder, kilobytes) as disk:
        while (done := subprocess.run([*command, "--cores", "2"], cwd=disk, capture_output=True, text=True)).returncode:
            assert "No space left" in done.stdout + done.stderr, done.stderr[-5000:]
            kilobytes, failures = int(kilobytes * growth), failures + 1
            subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", disk], check=True)
    assert failures, "the disk never filled"
    return f"the disk filled {failures} times"


def on_slurm(folder, command):
    succeed(folder, *on_cluster(folder / "ledger", *command, "--profile", "slurm"))
    submissions = Counter(job["Partition"] for job in read_ledger(folder / "ledger"))
    return f"submissions by partition: {dict(submissions)}"


def work_left(folder, command):
    """What a second run says, unless that is that there is nothing to do."""
    said = succeed(folder, *command, "--dry-run")
    return "" if "Nothing to be done" in said else said
