"""Every export style gives the simulator's own cohort; and the time and memory to extract a full-size export.

python benchmarks/ukbb_extraction.py styles
python benchmarks/ukbb_extraction.py full [PEOPLE]     needs 9 GB of temporary disk at the default 500,000
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import CAUSALMETA, measured

import causalmeta as cm
from causalmeta.cohorts import biobank
from causalmeta.cohorts.simulator.styles import STYLES

GP_MEASUREMENTS = 205
"""With the simulated diagnoses, this makes 120 million GP rows for 500,000 people."""


def identical(first, second):
    same_people = np.array_equal(first.ids, second.ids) and np.array_equal(first.environment, second.environment)
    return same_people and first.tasks == second.tasks and first.checksum() == second.checksum()


def styles(folder, people=5_000):
    truth = cm.cohort("biobank", people=people)
    for style in STYLES:
        biobank.export(biobank.Settings(people=people), 0, folder / style, style)
        print(f"{style}: {'identical' if identical(cm.cohort('ukbb', folder=folder / style), truth) else 'DIFFERENT'}")


def write(folder, people):
    biobank.export(biobank.Settings(people=people), 0, folder, "ukbconv-csv", GP_MEASUREMENTS)


def full(folder, participants=500_000):
    people = -(-participants * 50 // 51)
    export, cohort, reports = folder / "export", folder / "cohort", folder / "reports"
    measured(sys.executable, __file__, "write", people, export)
    print(f"export: {sum(path.stat().st_size for path in export.iterdir()) / 1e9:.1f} GB", flush=True)
    for arguments in (["check", export], ["cohort", "ukbb", export, "-o", cohort, "--reports", reports]):
        cpu, wall, megabytes, _ = measured(CAUSALMETA, *arguments)
        print(f"{arguments[0]}: {cpu:.0f} CPU s, {wall:.0f} s elapsed, {megabytes * 2**20 / 1e9:.2f} GB", flush=True)
    print(f"participants: {pl.read_csv(reports / 'flow.csv', infer_schema=False)['people'][0]}")
    for source, rows in pl.read_csv(reports / "mapping_loss.csv").group_by("source").agg(pl.sum("rows")).rows():
        print(f"{source}: {rows:,} rows")
    print(f"equal to the simulator's cohort: {identical(cm.read_cohort(cohort), cm.cohort('biobank', people=people))}")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(sys.argv[3], int(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            {"styles": styles, "full": full}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
