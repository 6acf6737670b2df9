"""Every comparison is still made when the results are awkward."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scored import RUN, cohort_of, scored

from causalmeta.report import comparison_figures as figures
from causalmeta.report import comparison_tables as tables

PERSON = np.arange(201)
SPREAD = np.linspace(0.01, 0.6, 201)
AWKWARD = {
    "one risk for all": (PERSON % 4 == 0, np.full(201, 0.02), {"sex": PERSON % 3 / 2}),
    "certain and right": (PERSON % 4 == 0, (PERSON % 4 == 0) * 1.0, {}),
    "certain and wrong": (PERSON % 4 == 0, (PERSON % 5 == 0) * 1.0, {"age": PERSON * 1.0}),
    "no group can be shown": (PERSON % 34 == 1, SPREAD, {"sex": np.where(PERSON < 100, "f", "m")}),
    "nearly everyone is a case": (PERSON % 30 > 0, 1 - SPREAD / 10, {"age": np.full(201, np.nan)}),
    "only an upper bound": (PERSON % 4 == 0, SPREAD, {}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_results_give_every_table_and_figure(name):
    labels, risk, predictors = AWKWARD[name]
    methods = [("causal_laplace", "icp", "oracle")] + ["logistic"] * ("upper" not in name)
    seed = scored(cohort_of(labels * 1.0, **predictors), dict.fromkeys(methods, (risk,)), resamples=20)
    found = {key: pl.concat([each, each.with_columns(seed=pl.col("seed") + 1)]) for key, each in seed.items()}
    run, metrics, resamples = replace(RUN, seeds=2), found["metrics"], found["resamples"]
    made = [
        tables.by_target(run, metrics, "10", ["auroc"]),
        tables.by_target(run, metrics, "10", ["auprc", "mcc"]),
        *(table(run, metrics, resamples) for table in (tables.summary, tables.cases_to_match)),
        tables.by_subgroup(run, found["subgroups"], "10"),
        tables.every_trial(run, metrics),
        figures.comparison(run, metrics, resamples, "10"),
        figures.decision_curves(run, metrics, found["decisions"], "10"),
    ]
    assert all(len(each.numbers) for each in made)
    assert len(tables.paired(run, metrics, resamples).numbers) == len(methods) - 1
    assert len(figures.borrowing(run, metrics, resamples).numbers) == len(methods) - 1
    assert len(figures.calibration_plots(run, metrics, found["calibration"], "10").canvas.axes) == len(methods)
    assert np.isfinite(metrics["auroc", "brier", "log_loss", "calibration_intercept", "mcc"].to_numpy()).all()
