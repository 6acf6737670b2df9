"""Times every feature through Python, the command line and the workflow, and writes the table of docs/speed.md.

    python benchmarks/speed.py FOLDER [WORD ...]

FOLDER keeps the inputs, and what each command gives the next. With words, only the features whose names hold one are
timed again. All of it takes about 25 CPU minutes.
"""

import argparse
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from measure import CAUSALMETA, measured

PAGE = Path(__file__).parents[1] / "docs/speed.md"
RECORDS = Path(__file__).with_name("records_scale.py")
SIZES = (5_000, 50_000)
SOURCES = "E11,I10,I20,I25,I48,I63,J18,J40,J43"
LABELLED = 2_000
SEED = 11
GWAS = "{default: {file: 'gwas/simulated_{disease}.tsv.gz', sample: simulated}}"
CONFIG = f"""
cohort: {{kind: folder, folder: cohort}}
learners: [causal_laplace, causal_vi]
embeddings: {{names: , chi2: , icp: , graph: , mr: {{panel: gwas/simulated_panel, gwas: {GWAS}}}}}
target_embeddings: [own, simulated]
repeats: 1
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
FEW_LABELS = f"""
import causalmeta as cm
from causalmeta.evaluation.holdout import only_labelled
cm.write_cohort(only_labelled(cm.read_cohort("everyone"), "I21", slice({LABELLED})), "cohort")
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
    command: str | None = None
    """Arguments of `causalmeta`."""
    workflow: str | None = None
    """Arguments of `causalmeta run`."""
    needs: str | None = None
    """Made first, and not timed."""


def extraction(kind):
    python = f"cm.cohort('{kind}', folder='{kind}', targets=['I21'], horizon_years=6)"
    command = f"cohort {kind} {kind} --targets I21 --horizon-years 6 -o from_{kind}"
    return Feature(
        f"cohort {kind}", python, command, f"results/{kind}/private/cohort/cohort0/people --configfile {kind}.yaml"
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


def fitting(learner):
    python, command = (
        f"cm.fit('cohort', 'z.csv', learner='{learner}')",
        f"fit cohort --embeddings z.csv --learner {learner} -o {learner}",
    )
    return Feature(f"fit {learner}", python, command, f"{FOLD}/models/{learner}-names", f"{FOLD}/embeddings/names.csv")


FEATURES = [
    *map(extraction, ("records", "ukbb", "meds")),
    Feature("check", "cm.check('cohort')", "check cohort"),
    *map(embedding, ("names", "chi2", "icp", "graph", "mr")),
    Feature(
        "elicit",
        "cm.elicit('chi2.csv', 'I21', simulate='chi2.csv')",
        "elicit chi2.csv --target I21 --simulate chi2.csv -o answers.csv",
        f"{FOLD}/placements/chi2-simulated.parquet",
        f"{FOLD}/embeddings/chi2.csv {FOLD}/embeddings/chi2_reference.csv",
    ),
    *map(fitting, ("causal_laplace", "causal_vi")),
    Feature(
        "adapt",
        "cm.adapt('causal_laplace', 'cohort', 'I21').save('saved')",
        "adapt causal_laplace cohort --task I21 -o predictor",
        f"{FOLD}/predictions/causal_laplace-names-own.parquet",
        f"{FOLD}/models/causal_laplace-names {FOLD}/placements/names-own.parquet",
    ),
    Feature("predict", "cm.predict('predictor', 'cohort')", "predict predictor cohort -o risks.csv"),
    Feature(
        "assess",
        "cm.assess('causal_laplace', 'cohort', 'I21').save('assessed')",
        "assess causal_laplace cohort --task I21 -o study",
        "predictors",
        f"{FOLD}/../final/models/causal_laplace-names",
    ),
    Feature(
        "validate",
        "cm.validate('predictor', 'everyone').save('validated')",
        "validate predictor everyone -o validation",
    ),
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
    Feature("discover graph", "cm.discover_graph('table.csv')", "discover graph table.csv -o edges.csv"),
    Feature(
        "discover effect",
        "cm.discover_effect('table.csv', 'a', 'b')",
        "discover effect table.csv --treatment a --outcome b -o effect.csv",
    ),
    Feature("redraw", workflow="calibration --force --configfile one.yaml", needs="calibration --configfile one.yaml"),
    Feature("trace", "cm.trace('results/one/figures/calibration.png')", "trace results/one/figures/calibration.png"),
]


def causalmeta(line, folder):
    return measured(CAUSALMETA, *shlex.split(line), cwd=folder)


def run(arguments, folder):
    configuration = "" if "--configfile" in arguments else "--configfile all.yaml"
    return causalmeta(f"run {' '.join(map(os.path.normpath, arguments.split()))} {configuration} --cores 1", folder)


def prepare(folder, people):
    folder.mkdir(parents=True)
    biobank = f"cohort biobank --people {people} --seed {SEED}"
    causalmeta(f"{biobank} --sources {SOURCES} --targets I21 -o everyone", folder)
    measured(sys.executable, "-c", FEW_LABELS, cwd=folder)
    causalmeta("embed cohort -o z.csv", folder)
    causalmeta(f"simulate-gwas --seed {SEED} -o gwas", folder)
    measured(sys.executable, "-c", TABLES, people, cwd=folder)
    (folder / "all.yaml").write_text(CONFIG)
    (folder / "one.yaml").write_text("cohort: {kind: folder, folder: everyone}\nlearners: [age_sex]\nembeddings: []\n")
    (folder / "records").mkdir()
    measured(sys.executable, RECORDS, "write", folder / "records", people)
    causalmeta(f"{biobank} --export ukbb --style rap", folder)
    causalmeta(f"{biobank} --export meds --style meds", folder)
    for kind in ("records", "ukbb", "meds"):
        cohort = f"{{kind: {kind}, folder: {kind}, targets: [I21], horizon_years: 6}}"
        (folder / f"{kind}.yaml").write_text(f"cohort: {cohort}\n")


def cell(seconds):
    return "–" if seconds is None else f"{seconds:.1f}" if seconds < 10 else f"{seconds:.0f}"


def row(feature, folders):
    python, command, workflow = ([None] * len(folders) for _ in range(3))
    for size, folder in enumerate(folders):
        if feature.needs:
            run(feature.needs, folder)
        if feature.workflow:
            workflow[size], _, peak, _ = run(feature.workflow, folder)
        if feature.command:
            command[size], _, peak, _ = causalmeta(feature.command, folder)
    if feature.python:
        # The smallest runs twice, the first time to import everything.
        script = PYTHON.format(folders=list(map(str, [folders[0], *folders])), statement=feature.python)
        python = map(float, re.findall(r"seconds (\S+)", measured(sys.executable, "-c", script).output)[1:])
    return f"| {feature.name} | {' | '.join(map(cell, [*python, *command, *workflow, peak / 1024]))} |"


def write(line, page):
    """Over the feature's old row, or else at the end of the page's first table."""
    lines, name = page.read_text("utf-8").splitlines(), line[: line.index(" |") + 2]
    start = next(number for number, old in enumerate(lines) if old.startswith("|"))
    place = next(n for n, old in enumerate([*lines, ""]) if n > start and (old.startswith(name) or not old))
    lines[place : place + any(old.startswith(name) for old in lines)] = [line]
    page.write_text("\n".join([*lines, ""]), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()
    folders = {people: arguments.folder.resolve() / str(people) for people in SIZES}
    for people, folder in folders.items():
        if not folder.exists():
            prepare(folder, people)
        shutil.rmtree(folder / "results", ignore_errors=True)
        (folder / "answers.csv").unlink(missing_ok=True)
    for feature in FEATURES:
        if any(word in feature.name for word in arguments.words):
            print(line := row(feature, list(folders.values())), flush=True)
            write(line, PAGE)


if __name__ == "__main__":
    main()
