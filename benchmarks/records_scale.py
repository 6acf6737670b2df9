"""The time and memory to turn simulated plain records into a cohort with automatic sources, and to read it again.

python benchmarks/records_scale.py [PEOPLE]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import CAUSALMETA, measured

from causalmeta.core.icd import codes_of

EVENTS_PER_PERSON, CODES = 50, 1_500


def write(folder, people):
    rng = np.random.default_rng(0)
    end = rng.integers(1, 6_000, people)
    table = {"id": np.arange(people), "end_days": end, "died": rng.random(people) < 0.1}
    table |= {"age": rng.uniform(40, 75, people), "sex": rng.choice(["female", "male"], people)}
    pl.DataFrame(table).write_parquet(folder / "people.parquet")
    categories = ["I21", *rng.choice([code for code in codes_of("icd10") if len(code) == 3], CODES, replace=False)]
    shares = 1 / (10 + np.arange(len(categories)))
    person = np.repeat(np.arange(people), EVENTS_PER_PERSON)
    codes = pl.Series(categories).gather(rng.choice(len(shares), len(person), p=shares / shares.sum()))
    events = {"id": person, "days": rng.integers(-7_000, end[person]), "code": codes}
    pl.DataFrame(events).write_parquet(folder / "events.parquet")


def main(folder, people=220_571):
    measured(sys.executable, __file__, "write", folder, people)
    build = [
        CAUSALMETA,
        "cohort",
        "records",
        folder,
        "--horizon-years",
        10,
        "--targets",
        "I21",
        "-o",
        folder / "cohort",
    ]
    read = [sys.executable, "-c", "import causalmeta, sys; causalmeta.read_cohort(sys.argv[1])", folder / "cohort"]
    for name, command in {"build and write": build, "read": read}.items():
        cpu, _, megabytes, _ = measured(*command)
        print(f"{name}: {cpu:.0f} CPU s, {megabytes * 2**20 / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["write"]:
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), *map(int, sys.argv[1:]))
