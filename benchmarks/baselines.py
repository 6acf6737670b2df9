"""No baseline is a straw man: every learner against `logistic` on the paper's generator, at several label budgets.

python benchmarks/baselines.py [LEARNER ...] [--worlds 30]
"""

import argparse
import time

import numpy as np
import polars as pl

from causalmeta.cohorts import synthetic
from causalmeta.evaluation.holdout import label_draws
from causalmeta.evaluation.metrics import score
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of

BUDGETS = [0, 10, 50, 175]
MARGIN = 0.02


def trials(learner, seed):
    world = synthetic.draw_world(synthetic.Settings(), seed)
    split = Split.draw(world.cohort, 0.3, seed)
    train, test = world.cohort.take(split.train), world.cohort.take(split.test)
    start = time.process_time()
    model = fit_model(train, world.embeddings, learner, {}, seed)
    costs = {"learner": learner, "fit_s": time.process_time() - start}
    known, asked = model.encode(train), model.encode(test)
    for shift, task in enumerate(train.targets):
        labels, truth = train.outcomes_of(task), test.labels_of(task)
        scored = ~np.isnan(truth)
        for (budget, _), rows in label_draws(train, task, BUDGETS, 1, seed).items():
            start = time.process_time()
            predictor = adapt_encoded(
                model, known.take(rows), labels[rows], task, world.embeddings.placement(task), seed
            )
            trial = {"labels": int(budget), "shift": shift, "adapt_s": time.process_time() - start}
            yield costs | trial | score(truth[scored], risk_of(predictor, asked.take(scored)))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("learners", nargs="*", default=["bnn", "maml", "dkt", "hbm", "boosting", "causal_vi"])
parser.add_argument("--worlds", type=int, default=30)
arguments = parser.parse_args()

learners = dict.fromkeys(["logistic", *arguments.learners])
results = pl.DataFrame([row for name in learners for seed in range(arguments.worlds) for row in trials(name, seed)])
pl.Config(tbl_rows=-1, float_precision=3, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True)
print(f"Simulated data, {arguments.worlds} worlds. Columns are numbers of labels.")
for metric in ("auroc", "log_loss"):
    print(f"{metric}, mean of all shifts")
    print(results.pivot("labels", index="learner", values=metric, aggregate_function="mean"))

print(f"{BUDGETS[-1]} labels at the smallest shift; median CPU seconds after imports")
nearest = results.filter(labels=BUDGETS[-1], shift=0).group_by("learner", maintain_order=True)
summary = nearest.agg(pl.mean("auroc"), pl.median("fit_s", "adapt_s"))
gap = pl.col("auroc") - pl.col("auroc").first()
print(summary.with_columns(against_logistic=gap, within_margin=gap >= -MARGIN))
