"""Every disease of MEPS as a target, in four folds, or of NHANES, one at a time; scored on 30% of the people.

python benchmarks/real_people.py accuracy FILES OUT [--age-sex | --nhanes] [--methods names ...] [--figure PNG]
python benchmarks/real_people.py speed FILES

`accuracy` keeps each method's trials in OUT, so a second call adds to the first. A method is a learner, or one of
names, shuffled (all diseases' names), misnamed (the target's alone), chi2 and icp (from all labels: upper bounds).
"""

import argparse
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import causalmeta as cm
from causalmeta.core.progress import progress
from causalmeta.embeddings.base import estimate, load_method
from causalmeta.embeddings.by_name import embeddings_and_learner
from causalmeta.evaluation.holdout import disease_folds, in_fold, label_draws, parse_budget
from causalmeta.evaluation.metrics import auroc, log_loss
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of

DEFAULT, MEPS_FOLDS, NHANES_DISEASES = "causal_laplace", 4, 14
BUDGETS = [0, "5 cases", "20 cases", "80 cases", "all"]
CURVES = {
    "names": ("Borrowing, by the disease's name", "#0072B2"),
    "hierarchical": ("Borrowing, without the name", "#56B4E9"),
    "logistic": ("Logistic regression", "#D55E00"),
    "conditions": ("Number of conditions alone", "#777777"),
}


def fold_of(arguments, fold):
    if arguments.nhanes:
        cohort, folds = cm.cohort("nhanes", folder=arguments.files), NHANES_DISEASES
    else:
        cohort, folds = cm.cohort("meps", folder=arguments.files, age_sex=arguments.age_sex), MEPS_FOLDS
    cohort = in_fold(cohort, disease_folds(cohort.task_names, folds)[fold])
    split = Split.draw(cohort, 0.3, 0)
    return cohort.take(split.train), cohort.take(split.test)


def embedded(method, train):
    if method in ("chi2", "icp"):
        module = load_method(method)
        return estimate(module, train, module.Settings(), 0, train.task_names)[0], DEFAULT
    if method not in ("names", "shuffled", "misnamed"):
        return embeddings_and_learner(train, None, method, {})
    z, rng = embeddings_and_learner(train, None, DEFAULT, {})[0], np.random.default_rng(0)
    rows, moved = np.arange(len(z.tasks)), np.isin(z.tasks, train.targets) | (method == "shuffled")
    if method != "names":
        rows[moved] = rng.permutation(rows[moved])
    return replace(z, values=z.values[rows]), DEFAULT


def trials(method, train, test, budgets, draws):
    z, learner = embedded(method, train)
    model = fit_model(train, z, learner, {}, 0)
    known, asked = model.encode(train), model.encode(test)
    for task in progress(train.targets, method):
        scored = ~np.isnan(test.labels_of(task))
        people, truth, outcomes = asked.take(scored), test.labels_of(task)[scored], train.outcomes_of(task)
        for (budget, draw), rows in label_draws(train, task, budgets, draws, 0).items():
            risk = risk_of(
                adapt_encoded(model, known.take(rows), outcomes[rows], task, z and z.placement(task), 0), people
            )
            spent = {
                "method": method,
                "task": task,
                "budget": budget,
                "draw": draw,
                "cases": outcomes.labels[rows].sum(),
            }
            yield spent | {"auroc": auroc(truth, risk), "log_loss": log_loss(truth, risk)}


def summary(by_task):
    """Means over the diseases, and paired differences from `hierarchical` with their 95% margins."""
    plain = by_task.filter(method="hierarchical").select("task", "budget", plain="auroc", plain_loss="log_loss")
    gain = pl.col("auroc") - pl.col("plain")
    means = by_task.join(plain, ["task", "budget"], how="left").group_by("method", "budget")
    means = means.agg(
        pl.len().alias("diseases"),
        pl.col("cases", "auroc", "log_loss").mean(),
        gain=gain.mean(),
        margin=1.96 * gain.std() / pl.len().sqrt(),
        loss_change=(pl.col("log_loss") - pl.col("plain_loss")).mean(),
    ).sort("method", "cases")
    curve = means.filter(pl.col("cases") > 0, method="logistic")
    needs = (
        np.interp(means["auroc"], curve["auroc"], np.log(curve["cases"]), left=np.nan, right=np.inf)
        if len(curve)
        else np.nan
    )
    return means.with_columns(logistic_needs=pl.lit(np.exp(needs)))


def draw_figure(means, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.6, 3.8), layout="constrained")
    plot, budgets = figure.subplots(), list(map(str, BUDGETS))
    for method, (label, colour) in CURVES.items():
        rows = means.filter(pl.col("budget").is_in(budgets), pl.col("auroc") > 0.5, method=method)
        places = [budgets.index(budget) for budget in rows["budget"]]
        plot.plot(places, rows["auroc"], "o:" if method == "conditions" else "o-", color=colour, label=label)
    ticks = [budget.split()[0] for budget in budgets[:-1]] + [f"all (about {round(means['cases'].max(), -1):.0f})"]
    plot.set_xticks(range(len(budgets)), ticks)
    plot.set(xlabel="Labelled cases of the disease", ylabel=f"AUROC, mean of {means['diseases'].max()} diseases")
    plot.set_title("New diagnoses among real people (MEPS)", loc="left")
    plot.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    plot.grid(axis="y", color="#EEEEEE")
    plot.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def accuracy(arguments):
    arguments.out.mkdir(parents=True, exist_ok=True)
    folds = arguments.folds or range(NHANES_DISEASES if arguments.nhanes else MEPS_FOLDS)
    for fold in folds if arguments.methods else ():
        train, test = fold_of(arguments, fold)
        for method in arguments.methods:
            budgets = arguments.budgets or BUDGETS + ["200 cases"] * (method == "logistic")
            found = pl.DataFrame(trials(method, train, test, budgets, arguments.draws))
            found.write_parquet(arguments.out / f"{method}_{fold}.parquet")
    by_task = pl.read_parquet(arguments.out / "*.parquet").group_by("method", "task", "budget").mean()
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=4):
        print(means := summary(by_task))
    if arguments.figure:
        draw_figure(means, arguments.figure)


def speed(arguments):
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    train, test = fold_of(arguments, 0)
    z, start = embedded("names", train)[0], time.process_time()

    def report(what, times=1):
        nonlocal start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"{what}: {(time.process_time() - start) / times:.2f} CPU s; peak so far {peak:.0f} MB")
        start = time.process_time()

    model = fit_model(train, z, DEFAULT, {"learned_features": 0}, 0)
    report(f"linear head, {len(train.sources)} sources and {len(train):,} people")
    inputs = model.preprocessor.apply(train)
    x = sparse.hstack([sparse.csr_array(inputs.tabular), inputs.summaries()], "csr", dtype=float)
    start = time.process_time()
    for labels in map(train.labels_of, train.sources):
        LogisticRegression(max_iter=1000).fit(x[~np.isnan(labels)], labels[~np.isnan(labels)])
    report("scikit-learn, one logistic regression per source")
    model = fit_model(train, z, DEFAULT, {}, 0)
    report("full default")
    known, asked = model.encode(train), model.encode(test)
    for budget in ("5 cases", "all"):
        drawn = {task: next(iter(label_draws(train, task, [budget], 1, 0).values())) for task in train.targets[:10]}
        start = time.process_time()
        for task, rows in drawn.items():
            risk_of(
                adapt_encoded(model, known.take(rows), train.outcomes_of(task)[rows], task, z.placement(task), 0), asked
            )
        report(f"adapting to {budget} and scoring {len(test):,} people, a target", len(drawn))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("what", choices=["accuracy", "speed"])
parser.add_argument("files", type=Path)
parser.add_argument("out", type=Path, nargs="?", default=Path("results/real_people"))
parser.add_argument("--age-sex", action="store_true")
parser.add_argument("--nhanes", action="store_true")
parser.add_argument("--methods", nargs="*", default=list(CURVES))
parser.add_argument("--folds", nargs="*", type=int)
parser.add_argument("--budgets", nargs="*", type=parse_budget)
parser.add_argument("--draws", type=int, default=5)
parser.add_argument("--figure", type=Path)
given = parser.parse_args()
{"accuracy": accuracy, "speed": speed}[given.what](given)
