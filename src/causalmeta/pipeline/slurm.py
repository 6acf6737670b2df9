"""How to ask SLURM about jobs. The profile calls this as it is read."""

import subprocess


def status_command() -> str:
    """sacct where accounting answers: squeue forgets a job MinJobAge after its end, and may miss it for ever.

    Snakemake only looks whether sacct is installed, and then waits without end where there is no accounting.
    """
    try:
        answer = subprocess.run(["sacct", "--allocations", "--starttime", "now"], capture_output=True, timeout=15)
    except OSError, subprocess.TimeoutExpired:
        return "squeue"
    return "sacct" if answer.returncode == 0 and b"disabled" not in answer.stderr else "squeue"
