"""The paper's learners beside `logistic` on a cohort with histories, from no labels to all.

python benchmarks/paper_learners.py COHORT [LEARNER ...] [--targets 8] [--tune] [--set KEY=VALUE]

With --tune, the test people and the targets are left out, and some sources play the targets.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

import causalmeta as cm
from causalmeta.cli.options import parse_overrides
from causalmeta.core.censoring import censoring_weights
from causalmeta.embeddings import names
from causalmeta.evaluation.holdout import label_draws, parse_budget
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of
from causalmeta.learners.recalibration import recalibrate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cohort", type=Path)
parser.add_argument("learners", nargs="*", default=["logistic", "causal_vi", "hbm", "bnn", "maml", "dkt", "boosting"])
parser.add_argument("--targets", type=int, default=8, help="at most this many, evenly spaced")
parser.add_argument("--budgets", default="0,20 cases,all")
parser.add_argument("--tune", action="store_true")
parser.add_argument("--set", action="append")
arguments = parser.parse_intermixed_args()


def spaced(tasks):
    return [tasks[place] for place in np.unique(np.linspace(0, len(tasks) - 1, arguments.targets).astype(int))]


def halves(cohort, seed):
    split = Split.draw(cohort, 0.3, seed)
    return cohort.take(split.train), cohort.take(split.test)


def scores(outcomes, risk):
    weights = censoring_weights(outcomes)
    labels, risk, weights = outcomes.labels[weights > 0], risk[weights > 0].clip(1e-7, 1 - 1e-7), weights[weights > 0]
    rate = np.average(labels, weights=weights)
    return {
        "auroc": roc_auc_score(labels, risk, sample_weight=weights),
        "loss": log_loss(labels, risk, sample_weight=weights)
        / log_loss(labels, 0 * risk + rate, sample_weight=weights),
        "slope": recalibrate(logit(risk), labels, np.array([1.0, 0.0]), np.array([10.0, 100.0]), weights)[0],
    }


def trials(learner):
    start = time.process_time()
    model = fit_model(train, z, learner, parse_overrides(arguments.set), 0)
    known, asked, fit_s = model.encode(train), model.encode(test), time.process_time() - start
    for task in train.targets:
        for (budget, _), rows in label_draws(train, task, budgets, 1, 0).items():
            start = time.process_time()
            labelled = known.take(rows), train.outcomes_of(task)[rows]
            risk = risk_of(adapt_encoded(model, *labelled, task, z.placement(task), 0), asked)
            costs = {"fit_s": fit_s, "adapt_s": time.process_time() - start}
            yield {"learner": learner, "labels": budget} | scores(test.outcomes_of(task), risk) | costs


train, test = halves(cm.read_cohort(arguments.cohort), 0)
targets = spaced(train.sources if arguments.tune else train.targets)
sources = [source for source in train.sources if source not in targets]
train, test = halves(train, 1) if arguments.tune else (train, test)
train, budgets = train.with_roles(sources, targets), [parse_budget(budget) for budget in arguments.budgets.split(",")]
z = names.embed(train, names.Settings(), 0, train.task_names)
pl.Config(tbl_rows=-1, float_precision=3, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True)
print(f"{train}; means over {', '.join(targets)}. loss is log-loss as a share of the base rate's.")
results = pl.DataFrame([row for learner in arguments.learners for row in trials(learner)])
print(results.group_by("learner", "labels", maintain_order=True).mean())
