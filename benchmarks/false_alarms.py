"""How often the checks refuse good data, and what they cost at the largest size.

python benchmarks/false_alarms.py DATA [COHORT ...]

DATA is the folder of public test data. Each cohort is checked whole and with few labels. A preprocessor fitted on half
of its people then reads the other half, together and one at a time.
"""

import logging
import sys
import time
from pathlib import Path

import numpy as np

import causalmeta as cm
from causalmeta.core.checks import source_problems, wild_value_notes
from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.core.errors import InputError
from causalmeta.core.leakage import leakage_problems
from causalmeta.learners.base import LearnerSettings
from causalmeta.learners.features import Preprocessor

ONE_AT_A_TIME = 4_000
FEW_LABELS = [(2, 20), (5, 5), (5, 50), (10, 10), (10, 200), (30, 30)]


def alarms(cohort):
    return source_problems(cohort) + leakage_problems(cohort, cohort.task_names) + wild_value_notes(cohort)


def few_label_alarms(cohort, tasks, rng):
    cohort, found = cohort.take(slice(20_000)), []
    for task in tasks:
        labels = cohort.labels_of(task)
        for sizes in FEW_LABELS:
            drawn = [
                rng.permutation(np.flatnonzero(labels == label))[:n] for label, n in zip((1, 0), sizes, strict=True)
            ]
            found.append(leakage_problems(cohort.take(np.concatenate(drawn)), [task]))
    return found


def refusals(cohort, rng, most):
    order = rng.permutation(len(cohort))
    fitted = Preprocessor.fit(cohort.take(order[::2]), LearnerSettings())
    fitted.apply(cohort.take(order[1::2]))
    others, found = cohort.take(order[1::2][:most]), []
    for row in range(len(others)):
        try:
            fitted.apply(others.take(np.array([row])))
            found.append([])
        except InputError as error:
            found.append(list(error.problems))
    return found


def report(name, cohorts, rng, most=ONE_AT_A_TIME, tasks=40):
    found = {"whole": [], "few labels": [], "one at a time": []}
    for cohort in cohorts:
        found["whole"].append(alarms(cohort))
        found["few labels"] += few_label_alarms(cohort, cohort.task_names[-tasks:], rng)
        found["one at a time"] += refusals(cohort, rng, most)
    print(name, *(f"{kind}: {sum(map(bool, each))} of {len(each):,}" for kind, each in found.items()), sep="; ")
    for problem in [problems[0] for each in found.values() for problems in each if problems][:5]:
        print("   ", problem)


def nafld(folder):
    return cm.cohort(
        "records",
        folder=folder,
        horizon_years=10,
        targets="heart failure",
        people={"file": "nafld1.csv.gz", "end_date": "futime", "died": "status", "ignore": "case.id"},
        events={"file": "nafld3.csv.gz", "code": "event"},
        measurements={"file": "nafld2.csv.gz", "name": "test", "ignore": ["chol", "dbp"]},
    )


def largest(rng, people=220_571, codes=1_000, tasks=500, events=40):
    person = np.repeat(np.arange(people, dtype=np.int32), events)
    code = (codes * rng.random(len(person), np.float32) ** 2).astype(np.int32)
    year = rng.integers(1990, 2011, len(person), np.int16)
    history = History(person, year, code, np.ones_like(code), tuple(f"code{n}" for n in range(codes)), 2010)
    labels = rng.random((people, tasks), np.float32)
    np.less(labels, 0.01, out=labels)
    predictors = {f"x{n}": rng.normal(size=people) for n in range(20)}
    named = tuple(Task(f"task{n}", "source") for n in range(tasks))
    cohort = Cohort(np.arange(people).astype(str), predictors, named, labels, history)
    start = time.process_time()
    assert not alarms(cohort)
    checked = time.process_time()
    Preprocessor.fit(cohort, LearnerSettings(history_codes=codes)).apply(cohort)
    print(f"{cohort}: checks {checked - start:.1f} CPU s, preprocessing {time.process_time() - checked:.1f} CPU s")


if __name__ == "__main__":
    logging.disable()
    data, rng = Path(sys.argv[1]), np.random.default_rng(0)
    report("NHANES", [cm.cohort("nhanes", folder=data / "nhanes")], rng)
    report("MEPS", [cm.cohort("meps", folder=data / "meps")], rng)
    report("NAFLD", [nafld(data / "nafld")], rng, most=10_000)
    report("the authors' example", [cm.read_cohort(data / "paper-example")], rng)
    for folder in sys.argv[2:]:
        report(folder, [cm.read_cohort(folder)], rng)
    report("200 simulated worlds", (cm.cohort("synthetic", seed=seed) for seed in range(200)), rng, most=10, tasks=1)
    for outcome in ("chd_outcome.tsv", "chd_outcome_reoriented.tsv"):
        print(
            outcome,
            "drops",
            cm.mr(data / "mr-cases/bmi_exposure.tsv", data / "mr-cases" / outcome).dropped or "nothing",
        )
    largest(rng)
