"""Risks on the simulated biobank, with competing death and a 10% yearly loss that doubles with each decade of age.

python benchmarks/censoring.py [LEARNER ...] [--people 40000]

Learners see --people people. The truth is what happened to as many others, of whom nobody was lost.
"""

import argparse

import numpy as np

import causalmeta as cm
from causalmeta.core.plugins import plugin_names
from causalmeta.evaluation.metrics import calibration_slope
from causalmeta.learners.predicting import risk_columns

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("learners", nargs="*", default=plugin_names("learners"))
parser.add_argument("--people", type=int, default=40_000)
arguments = parser.parse_args()

seen, whole = (
    cm.cohort("biobank", people=2 * arguments.people, yearly_loss=loss, loss_per_decade=2) for loss in (0.1, 0)
)
first = np.arange(len(seen)) % 2 == 0
seen, others = seen.take(first), whole.take(~first)
horizon = whole.follow_up.horizon
print(f"{seen}; means over the targets.")
for learner in arguments.learners:
    model = cm.fit(seen, learner=learner)
    predictors = {task: model.adapt(seen, task) for task in seen.targets}
    for years in (horizon / 2, horizon) if learner in ("causal_laplace", "hierarchical", "logistic") else (horizon,):
        ratios, slopes = [], []
        for task, predictor in predictors.items():
            people = others.take(others.outcomes_of(task).counted)
            truth, risk = people.outcomes_of(task).until(years), risk_columns(predictor.fitted, people, years)["risk"]
            ratios.append(risk.mean() / cm.score(truth, risk)["observed_rate"])
            slopes.append(calibration_slope(truth, risk))
        print(
            f"{learner}, {years:g} years: mean risk / true {np.mean(ratios):.3f}, slope {np.mean(slopes):.2f}",
            flush=True,
        )
