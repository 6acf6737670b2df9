"""ICP on the simulated biobank at the paper's size.

python benchmarks/icp.py wide        all 13 diseases with 304 candidate predictors, as a whole command
python benchmarks/icp.py recovery    every embedding method against the true graph
PYTHONPATH=src python benchmarks/icp.py agreement|speed      both engines, in the environment of workflow/envs/r.yaml
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import CAUSALMETA, measured

from causalmeta.cohorts import biobank, biobank_gwas
from causalmeta.embeddings import icp
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation.geometry import recovery as score
from causalmeta.io.cohort_files import write_cohort

PEOPLE, CANDIDATES = 220_571, 304


def timed(cohort, tasks, **settings):
    start = time.process_time()
    return icp.analyse(cohort, icp.Settings(**settings), 0, tasks), time.process_time() - start


def compare(cohort, tasks, **settings):
    (native, native_time), (r, r_time) = (timed(cohort, tasks, engine=e, **settings) for e in ("native", "r"))
    same = sum(native[task].accepted == r[task].accepted and native[task].tested == r[task].tested for task in tasks)
    ours, theirs = (np.array([[f.values, f.se, f.low, f.high] for f in found.values()]) for found in (native, r))
    assert np.array_equal(np.isnan(ours), np.isnan(theirs))
    print(
        f"  the same accepted sets for {same} of {len(tasks)} diseases",
        f"({sum(len(f.accepted) for f in r.values())} of {sum(f.tested for f in r.values())} sets accepted);",
        f"largest difference {np.nanmax(np.abs(ours - theirs)):.1e};",
        f"native {native_time:.2f} s, R {r_time:.1f} s, {r_time / native_time:.0f} times faster",
    )


def agreement():
    cohort = biobank.build(biobank.Settings(people=10_000), 0).cohort
    for environments in ("cohort", "random"):
        for endpoints in ((), cohort.history.codes[:40]):
            print(f"{environments} environments, {'with' if endpoints else 'without'} preselection")
            compare(cohort, ["I48", "J44"], environments=environments, endpoints=endpoints, largest_set=3)


def speed():
    cohort = biobank.build(biobank.Settings(people=PEOPLE), 0).cohort
    print(f"J44 among {len(cohort):,} people, 9 predictors, the paper's random environments")
    compare(cohort, ["J44"], environments="random")


def wide():
    cohort = biobank.build(biobank.Settings(people=PEOPLE), 0).cohort
    history, rng = cohort.history, np.random.default_rng(0)
    invented = tuple(f"X{code}" for code in range(max(0, CANDIDATES - len(history.codes))))
    events = 10 * PEOPLE if invented else 0
    added = {
        "person": rng.integers(len(cohort), size=events),
        "year": np.full(events, history.last_year),
        "code": len(history.codes) + rng.integers(max(1, len(invented)), size=events),
        "count": np.ones(events),
    }
    fields = {name: np.append(old := getattr(history, name), new.astype(old.dtype)) for name, new in added.items()}
    cohort = replace(cohort, history=replace(history, codes=history.codes + invented, **fields))
    endpoints = list(dict.fromkeys([*cohort.sources, *cohort.history.codes]))[:CANDIDATES]
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(cohort, Path(folder, "cohort"))
        command = ["embed", "cohort", "--method", "icp", "-o", "z.csv", "--set", f"endpoints={endpoints}"]
        cost = measured(CAUSALMETA, *command, cwd=folder)
    print(
        f"{len(cohort.tasks)} diseases, {len(cohort):,} people, {len(endpoints)} candidates ({len(invented)} of them",
        f"noise), {cohort.history.count.sum():,} events: {cost.cpu:.1f} CPU s",
    )


def recovery(seeds=range(2)):
    methods = {"correlation": {}, "chi2": {}, "icp": {}, "icp, random": {"environments": "random"}, "mr": {}}
    scores = {name: [] for name in methods}
    for seed in seeds:
        design = biobank.Settings(people=PEOPLE)
        built = biobank.build(design, seed)
        with tempfile.TemporaryDirectory() as folder:
            biobank_gwas.write_genetics(design, seed, Path(folder, "gwas"))
            methods["mr"] = biobank_gwas.mr_settings(Path(folder, "gwas"))
            for name, settings in methods.items():
                method = load_method(name.split(",")[0])
                z = method.embed(built.cohort, method.Settings(**settings), seed, built.cohort.task_names)
                rejected = np.mean(["not invariant" in note for note in z.notes])
                scores[name].append(score(z, built.truth, built.cohort.sources) | {"not_invariant": rejected})
    print(f"Simulated data: means over {len(seeds)} worlds of {PEOPLE:,} people")
    for name, found in scores.items():
        print(f"{name:12}", *(f"{key} {np.mean([each[key] for each in found]):.2f} " for key in found[0]))


if __name__ == "__main__":
    {check.__name__: check for check in (agreement, speed, wide, recovery)}[sys.argv[1]]()
