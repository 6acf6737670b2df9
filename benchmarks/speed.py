"""Times every feature through Python, the command line and the workflow, and writes the table of docs/speed.md.

    python benchmarks/speed.py [WORD ...]

With words, only the features whose names hold one are timed again. All of it takes about 35 CPU minutes.
"""

import argparse
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import CAUSALMETA, measured

PAGE = Path(__file__).parents[1] / "docs/speed.md"
SIZES = (2_206, 22_057, 220_571)
SEED = 11
LEARNERS = ("causal_laplace", "hierarchical", "logistic", "boosting", "causal_vi", "hbm", "maml", "dkt", "bnn")
WITH_EMBEDDINGS = ("causal_laplace", "boosting", "causal_vi")
GWAS = "{default: {file: 'gwas/simulated_{disease}.tsv.gz', sample: simulated}}"
CONFIG = f"""
cohort: {{kind: folder, folder: cohort, targets: [I21]}}
learners: [{", ".join(LEARNERS)}]
embeddings: {{correlation: {{}}, chi2: {{}}, icp: {{}}, graph: {{}}, mr: {{panel: gwas/simulated_panel, gwas: {GWAS}}}}}
target_embeddings: [oracle, simulated]
predictors: false
"""
FOLD = "results/all/private/cohort/seed0/main"
PYTHON = """
import os, time
import causalmeta as cm
for folder in {folders}:
    os.chdir(folder)
    start = time.process_time()
    {statement}
    print("seconds", time.process_time() - start)
"""
TABLES = """
import sys, numpy as np, polars as pl
rows, rng = int(sys.argv[1]), np.random.default_rng(11)
columns = [rng.normal(size=rows)]
for _ in range(9):
    columns.append(2 * np.tanh(columns[rng.integers(len(columns))]) + rng.normal(size=rows))
pl.DataFrame(dict(zip("abcdefghij", columns))).write_csv("table.csv")
"""


class Feature(NamedTuple):
    name: str
    python: str | None = None
    commands: str | None = None
    """Of causalmeta, separated by semicolons."""
    workflow: str | None = None
    """Arguments of `causalmeta run`."""
    needs: str | None = None
    """Made first, and not timed."""


def extraction(kind):
    target = f"results/{kind}/private/cohort/cohort0/people --configfile {kind}.yaml"
    return Feature(
        f"cohort {kind}", f"cm.cohort('{kind}', folder='{kind}')", f"cohort {kind} {kind} -o from_{kind}", target
    )


def embedding(method):
    settings = (
        ", panel='gwas/simulated_panel', gwas=__import__('yaml').safe_load(" + repr(GWAS) + ")"
        if method == "mr"
        else ""
    )
    options = f'--set panel=gwas/simulated_panel --set "gwas={GWAS}"' if method == "mr" else ""
    command = f"embed cohort --method {method} {options} -o {method}.csv"
    python = f"cm.embed('cohort', '{method}'{settings})"
    return Feature(f"embed {method}", python, command, f"{FOLD}/embeddings/{method}.csv", f"{FOLD}/../train")


def learner(name):
    z, used = ("z.csv", "correlation-oracle") if name in WITH_EMBEDDINGS else (None, "none-none")
    python = f"c = cm.read_cohort('cohort'); cm.fit(c, {z!r}, learner='{name}').adapt(c, 'I21').predict(c)"
    fit = f"fit cohort --learner {name} {'--embeddings z.csv' if z else ''} -o {name}"
    commands = f"{fit}; adapt {name} cohort --task I21 -o {name}_I21; predict {name}_I21 cohort -o risks.csv"
    placed = f"{FOLD}/placements/correlation-oracle.parquet"
    return Feature(f"learn with {name}", python, commands, f"{FOLD}/predictions/{name}-{used}.parquet", placed)


FEATURES = [
    extraction("ukbb"),
    extraction("meds"),
    Feature("check", "cm.check('cohort')", "check cohort"),
    *map(embedding, ("correlation", "chi2", "icp", "graph", "mr")),
    Feature(
        "elicit, simulated",
        "cm.elicit('z.csv', 'I21', simulate='z.csv')",
        "elicit z.csv --target I21 --simulate z.csv -o answers.csv",
        f"{FOLD}/placements/correlation-simulated.parquet",
        f"{FOLD}/embeddings/correlation.csv",
    ),
    *map(learner, LEARNERS),
    Feature(
        "mr",
        "cm.mr('gwas/simulated_I25.tsv.gz', 'gwas/simulated_I21.tsv.gz', panel='gwas/simulated_panel')",
        "mr gwas/simulated_I25.tsv.gz gwas/simulated_I21.tsv.gz --panel gwas/simulated_panel",
    ),
    Feature(
        "discover pair",
        "cm.discover_pair('table.csv', columns=['a', 'b'])",
        "discover pair table.csv --columns a,b -o pair.csv",
    ),
    Feature("discover graph", "cm.discover_graph('table.csv')", "discover graph table.csv -o graph.csv"),
    Feature(
        "discover effect",
        "cm.discover_effect('table.csv', 'a', 'b')",
        "discover effect table.csv --treatment a --outcome b -o effect.csv",
    ),
    Feature(
        "score",
        workflow="results/one/private/cohort/scores/metrics.parquet --configfile one.yaml",
        needs="results/one/private/cohort/seed0/main/predictions/logistic-none-none.parquet --configfile one.yaml",
    ),
    Feature(
        "redraw a figure",
        workflow="calibration --force --configfile one.yaml",
        needs="calibration --configfile one.yaml",
    ),
    Feature(
        "trace",
        "cm.trace('results/one/figures/calibration.png')",
        "trace results/one/figures/calibration.png",
        needs="calibration --configfile one.yaml",
    ),
]


def causalmeta(line, folder):
    return measured(CAUSALMETA, *shlex.split(line), cwd=folder)


def run(arguments, folder):
    configuration = "" if "--configfile" in arguments else "--configfile all.yaml"
    return causalmeta(f"run {os.path.normpath(arguments)} {configuration} --cores 1", folder)


def prepare(folder, people, features):
    folder.mkdir()
    biobank = f"cohort biobank --people {people} --seed {SEED}"
    causalmeta(f"{biobank} -o cohort", folder)
    causalmeta("embed cohort --method correlation -o z.csv", folder)
    causalmeta(f"simulate-gwas --seed {SEED} -o gwas", folder)
    measured(sys.executable, "-c", TABLES, people, cwd=folder)
    (folder / "all.yaml").write_text(CONFIG)
    (folder / "one.yaml").write_text("cohort: {kind: folder, folder: cohort}\nlearners: [logistic]\n")
    for kind, style in (("ukbb", "rap"), ("meds", "meds")):
        if extraction(kind) in features:
            causalmeta(f"{biobank} --export {kind} --style {style}", folder)
            (folder / f"{kind}.yaml").write_text(f"cohort: {{kind: {kind}, folder: {kind}}}\n")


def cell(seconds):
    return " / ".join(f"{one:.2f}" if one < 1 else f"{one:.1f}" if one < 10 else f"{one:.0f}" for one in seconds) or "–"


def row(feature, folders):
    python, commands, workflow, peak = [], [], [], 0
    for folder in folders:
        if feature.needs:
            run(feature.needs, folder)
        if feature.commands:
            costs = [causalmeta(line, folder) for line in feature.commands.split(";")]
            commands.append(sum(cost.cpu for cost in costs))
            peak = max(cost.megabytes for cost in costs)
        if feature.workflow:
            cost = run(feature.workflow, folder)
            workflow.append(cost.cpu)
            peak = peak if feature.commands else cost.megabytes
    if feature.python:
        # The smallest runs twice, the first time to import everything.
        script = PYTHON.format(folders=list(map(str, [folders[0], *folders])), statement=feature.python)
        python = list(map(float, re.findall(r"seconds (\S+)", measured(sys.executable, "-c", script).output)[1:]))
    return f"| {feature.name} | {cell(python)} | {cell(commands)} | {cell(workflow)} | {peak / 1024:.1f} |"


def write(line, page):
    """Over the feature's old row, or else at the end of the page's first table."""
    lines, name = page.read_text("utf-8").splitlines(), line[: line.index(" |") + 2]
    start = next(number for number, old in enumerate(lines) if old.startswith("|"))
    place = next(n for n, old in enumerate([*lines, ""]) if n > start and (old.startswith(name) or not old))
    lines[place : place + any(old.startswith(name) for old in lines)] = [line]
    page.write_text("\n".join([*lines, ""]), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--people", type=int, nargs="+", default=SIZES)
    parser.add_argument("--page", type=Path, default=PAGE)
    arguments = parser.parse_args()
    features = [feature for feature in FEATURES if any(word in feature.name for word in arguments.words)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(people)) for people in arguments.people]
        for folder, people in zip(folders, arguments.people, strict=True):
            prepare(folder, people, features)
        for feature in features:
            print(line := row(feature, folders), flush=True)
            write(line, arguments.page)


if __name__ == "__main__":
    main()
