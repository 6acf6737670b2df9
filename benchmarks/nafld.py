"""Ten-year risks on NAFLD, where most people are lost before the end. Each disease in turn is the target.

python benchmarks/nafld.py COHORT [--draws 20]

With all labels, the mean risk stands beside Aalen-Johansen's. With 300, the learners stand beside a ridge Cox model.
"""

import argparse

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from causalmeta.core.progress import progress
from causalmeta.embeddings.by_name import embeddings_and_learner
from causalmeta.evaluation.holdout import in_fold, label_draws
from causalmeta.evaluation.metrics import auroc, brier, observed_risk
from causalmeta.evaluation.truth import Truth
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_cohort, adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns, risk_of

LABELS, FEWEST_CASES = 300, 100
PENALTIES = (3.0, 10.0, 30.0, 100.0, 300.0)
LEARNERS = ("causal_laplace", "hierarchical", "logistic", "age_sex")


def fitted(cohort, learner):
    z, _ = embeddings_and_learner(cohort, None, learner, {})
    return fit_model(cohort, z, learner, {}, 0), z and z.placement(cohort.targets[0])


def partial_likelihood(scores, events, years):
    at_risk = np.exp(scores) @ (years[:, None] >= years[events])
    return (scores[events] - np.log(at_risk)).sum()


def cox_hazards(x, events, years, people, grid):
    """Cumulative hazards on `grid`, with the penalty of the best cross-validated partial likelihood."""
    if events.sum() < 3:
        return np.tile(grid * events.sum() / years.sum(), (len(people), 1))
    outcome, folds = Surv.from_arrays(events, years), list(StratifiedKFold(3).split(x, events))

    def validated(penalty):
        total = 0
        for train, _ in folds:
            scores = CoxPHSurvivalAnalysis(penalty).fit(x[train], outcome[train]).predict(x)
            total += partial_likelihood(scores, events, years)
            total -= partial_likelihood(scores[train], events[train], years[train])
        return total

    model = CoxPHSurvivalAnalysis(max(PENALTIES, key=validated)).fit(x, outcome)
    baseline = model.cum_baseline_hazard_
    return np.exp(model.predict(people))[:, None] * np.r_[0, baseline.y][np.searchsorted(baseline.x, grid, "right")]


def cox_risk(x, outcomes, people):
    """Cause-specific models of the disease and of death, joined into the cumulative incidence."""
    times = outcomes.follow_up
    grid, years = np.linspace(0, times.horizon, 121), times.years.astype(float)
    ill, dead = (cox_hazards(x, events, years, people, grid) for events in (outcomes.labels == 1, times.died))
    free = np.exp(-(ill + dead)[:, :-1] - np.diff(dead) / 2)
    return (free * -np.expm1(-np.diff(ill))).sum(axis=1).clip(1e-6, 1 - 1e-6)


def levels(cohort, task):
    model, z = fitted(cohort, LEARNERS[0])
    people = cohort.take(cohort.outcomes_of(task).counted)
    risk, observed = (
        risk_columns(adapt_cohort(model, cohort, task, z, 0), people)["risk"].mean(),
        observed_risk(people.outcomes_of(task)),
    )
    return {"task": task, "mean_risk": risk, "aalen_johansen": observed, "ratio": risk / observed}


def few_labels(cohort, task, draws):
    split = Split.draw(cohort, 0.3, 0)
    train, test = cohort.take(split.train), cohort.take(split.test & cohort.outcomes_of(task).counted)
    truth, drawn = Truth.of_task(test, task), label_draws(train, task, [LABELS], draws, 0).values()
    for learner in LEARNERS:
        model, z = fitted(train, learner)
        known, asked = model.encode(train), model.encode(test)
        for draw, rows in enumerate(drawn):
            outcomes = train.outcomes_of(task)[rows]
            risks = {learner: risk_of(adapt_encoded(model, known.take(rows), outcomes, task, z, 0), asked)}
            if learner == "logistic":
                risks["ridge Cox"] = cox_risk(known.take(rows).flat().astype(float), outcomes, asked.flat())
            for name, risk in risks.items():
                yield {"method": name, "draw": draw, "auroc": auroc(truth, risk), "brier": brier(truth, risk)}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cohort")
parser.add_argument("--draws", type=int, default=20)
arguments = parser.parse_args()

whole = read_cohort(arguments.cohort)
diseases = [task for task in whole.task_names if np.nansum(whole.labels_of(task)) >= FEWEST_CASES]
pl.Config(tbl_rows=-1, float_precision=4)
print(pl.DataFrame([levels(in_fold(whole, task), task) for task in progress(diseases, "All labels")]))
trials = pl.DataFrame(
    [
        row
        for task in progress(diseases, "300 labels")
        for row in few_labels(in_fold(whole, task), task, arguments.draws)
    ]
)
by_draw = trials.group_by("method", "draw", maintain_order=True).mean()
scores = pl.col("auroc", "brier")
print(f"{LABELS} labels, means over {len(diseases)} diseases, with standard errors over the draws:")
print(
    by_draw.group_by("method", maintain_order=True).agg(
        scores.mean(), (scores.std() / pl.len().sqrt()).name.suffix("_se")
    )
)
