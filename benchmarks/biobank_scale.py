"""Each learner's time and memory on the simulated biobank, at the paper's size and at a tenth of it.

    python benchmarks/biobank_scale.py [LEARNER ...]

A run reads the cohort, fits on 70% of the people, adapts to the four targets and scores the other 30%.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (22_057, 220_571)
LEARNERS = ("causal_laplace", "causal_vi", "logistic", "boosting", "hierarchical", "bnn", "hbm", "maml", "dkt")
COMMAND = Path(sys.executable).with_name("causalmeta")


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


with tempfile.TemporaryDirectory() as scratch:
    inputs = {people: (Path(scratch, str(people)), Path(scratch, f"z{people}.csv")) for people in SIZES}
    for people, (cohort, z) in inputs.items():
        output_of(COMMAND, "cohort", "biobank", "--people", people, "-o", cohort)
        output_of(COMMAND, "embed", cohort, "--method", "correlation", "-o", z)
    for learner in sys.argv[1:] or LEARNERS:
        seconds = []
        for people, files in inputs.items():
            result = output_of(sys.executable, Path(__file__).with_name("learner_scale.py"), *files, learner)
            print(f"{people:>7,} people, {result.splitlines()[-1]}", flush=True)
            seconds.append(float(re.search(r"([\d.]+) CPU s", result)[1]))
        print(f"{learner}: ten times the people take {seconds[1] / seconds[0]:.1f} times as long", flush=True)
