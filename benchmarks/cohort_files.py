"""Time and memory to write, read and check a cohort of the paper's size.

python benchmarks/cohort_files.py
"""

import resource
import subprocess
import sys
import tempfile
import time

import numpy as np

from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.io.audit import checked_cohort
from causalmeta.io.cohort_files import read_cohort, write_cohort

PEOPLE, EVENTS_EACH, CODES, PREDICTORS, TASKS = 220_571, 91, 304, 20, 20


def random_cohort():
    """Hardly any event repeats, which is the costliest case."""
    rng = np.random.default_rng(0)
    events = PEOPLE * EVENTS_EACH
    history = History(
        np.repeat(np.arange(PEOPLE, dtype=np.int32), EVENTS_EACH),
        rng.integers(1990, 2011, events, np.int16),
        rng.integers(0, CODES, events, np.int32),
        np.ones(events, np.int32),
        tuple(f"C{code:03}" for code in range(CODES)),
        2010,
    )
    return Cohort(
        np.array([str(1_000_000 + person) for person in range(PEOPLE)], object),
        {f"x{column}": rng.normal(size=PEOPLE) for column in range(PREDICTORS)},
        tuple(Task(f"disease{task}", "source") for task in range(TASKS)),
        (rng.random((PEOPLE, TASKS), np.float32) < 0.03).astype(np.float32),
        history,
        simulated=True,
    )


def measure(step, folder):
    if step == "write":
        write_cohort(random_cohort(), folder)
    else:
        cohort = read_cohort(folder) if step == "read" else checked_cohort(folder)
        assert cohort.history.count.sum() == PEOPLE * EVENTS_EACH
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{step}: {time.process_time():.1f} CPU s, {peak:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(*sys.argv[1:])
    else:
        print(f"{PEOPLE:,} simulated people, {PEOPLE * EVENTS_EACH:,} events; a process per step", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for step in ("write", "read", "check"):
                subprocess.run([sys.executable, __file__, step, scratch], check=True)
