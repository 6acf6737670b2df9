from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from followed import followed, sample
from scipy.special import expit, logit
from scored import RUN, cohort_of, scored

from causalmeta.evaluation import metrics
from causalmeta.evaluation.holdout import hold_out
from causalmeta.evaluation.intervals import RESAMPLED, mean_with_errors, mean_with_intervals
from causalmeta.evaluation.label_worth import labels_to_match
from causalmeta.evaluation.subgroups import group_people
from causalmeta.io.split import Split
from causalmeta.report import comparison_figures, comparison_tables
from causalmeta.report.methods import finished


def test_the_paired_interval_is_that_of_the_per_person_differences():
    labels, risk = sample(0, people=3000)
    tables = scored(cohort_of(labels), {"good": [risk], "worse": [risk * 0.9]}, resamples=1000)
    row = mean_with_intervals(finished(tables["metrics"]), tables["resamples"], "good").row(0, named=True)
    differences = ((risk - labels) ** 2 - (risk * 0.9 - labels) ** 2)[1:]
    margin = 1.96 * differences.std() / len(labels) ** 0.5
    assert row["brier"] == pytest.approx(differences.mean())
    expected = row["brier"] + np.array([-1, 1]) * margin
    assert (row["brier_low"], row["brier_high"]) == pytest.approx(expected, abs=0.15 * margin)


def planted(rng, means, repeats=4, seeds=1, sd=0.03, resamples=200):
    """Results on so many test people that only the draw of labels matters. `means` is by learner and budget."""
    luck = rng.normal(0, sd, (seeds, repeats))
    trials = pl.DataFrame(
        {"learner": learner, "embedding": "none", "origin": "none", "budget": budget, "task": "T", "seed": seed}
        | {"repeat": repeat, "questions": None, "cases": int(budget.split()[0]), "labels": 1, "auroc_se": 0.0}
        | dict.fromkeys(RESAMPLED, mean + luck[seed, repeat])
        for (learner, budget), mean in means.items()
        for seed, repeat in np.ndindex(seeds, repeats)
    )
    people = trials.group_by("learner", "embedding", "origin", "budget", "seed").agg(pl.col(RESAMPLED).mean())
    return finished(trials), people.join(pl.DataFrame({"resample": range(resamples)}), how="cross")


@pytest.mark.parametrize(("repeats", "seeds"), [(3, 1), (1, 5)])
def test_intervals_include_the_draw_of_labelled_people(repeats, seeds):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        trials, resamples = planted(rng, {("a", "5 cases"): 0.7}, repeats, seeds)
        rows = (mean_with_intervals(trials, resamples), mean_with_errors(trials, ["method"], ["auroc"]))
        covered.append([row["auroc_low"][0] < 0.7 < row["auroc_high"][0] for row in rows])
    assert all(0.88 <= share < 1 for share in np.mean(covered, axis=0))


def test_luck_that_two_methods_share_cancels_in_their_difference():
    trials, resamples = planted(np.random.default_rng(0), {("a", "5 cases"): 0.7, ("b", "5 cases"): 0.69})
    assert mean_with_intervals(trials, resamples, "a")["auroc_low", "auroc_high"].row(0) == pytest.approx((0.01, 0.01))


def test_the_cases_that_logistic_needs_are_read_off_its_curve():
    means = {
        ("logistic", "3 cases"): 0.6,
        ("logistic", "63 cases"): 0.7,
        ("a", "3 cases"): 0.65,
        ("a", "63 cases"): 0.8,
    }
    trials, resamples = planted(np.random.default_rng(0), means, sd=0)
    assert labels_to_match(trials, resamples)["needs"].to_list() == pytest.approx([15, np.inf])
    assert comparison_tables.cases_to_match(RUN, trials, resamples).shown.row(0) == ("a", "15 (15 to 15)", "over 63")


def test_draws_that_err_in_opposite_ways_do_not_pass_for_calibrated():
    labels, risk = sample(0, people=5000)
    draws = [expit(logit(risk) / slope) for slope in (5.5, 5, 0.5)]
    tables = scored(cohort_of(labels), {"a": draws})
    row = comparison_tables.summary(RUN, tables["metrics"], tables["resamples"]).numbers.row(0, named=True)
    assert row["calibration_slope"] == pytest.approx(5, rel=0.1)
    assert row["calibration_slope_p10"] < 1.6
    figure = comparison_figures.calibration_plots(RUN, tables["metrics"], tables["calibration"], "10")
    assert figure.numbers["repeat"].n_unique() == 3


def test_the_hold_out_scores_the_lost_and_their_subgroups_as_if_they_had_been_followed():
    outcomes, risk, complete, age = followed(0, people=30_000, loss_by_age=0.6)
    cohort = cohort_of(outcomes, age=age[:, 0])
    tables = scored(cohort, {"a": [risk]}, resamples=20, subgroups={"age": [0]})
    assert tables["metrics"]["observed_rate"][0] == pytest.approx(complete.mean(), rel=0.03)
    old = tables["subgroups"].filter(group="0 and over").row(0, named=True)
    assert old["observed_rate"] == pytest.approx(complete[age[:, 0] >= 0].mean(), rel=0.03)
    assert hold_out(cohort, Split.draw(cohort, 0.3, 0)).test.follow_up is None


def test_sampling_weights_and_people_who_cannot_get_the_disease_reach_the_scores():
    labels, risk = sample(0, people=400)
    labels[300:], risk[300:], weights = np.nan, np.nan, 1 + 9 * (labels == 0)
    tables = scored(replace(cohort_of(labels), sampling_weights=weights), {"a": [risk]})
    assert tables["metrics"]["brier"][0] == pytest.approx(metrics.brier(labels[1:], risk[1:], weights=weights[1:]))


def test_a_subgroup_that_cannot_be_shown_keeps_its_row_and_says_why():
    labels, risk = sample(0, people=600)
    labels[540:] = 0
    smoking = np.repeat(["never", "former", "current"], [340, 200, 60])
    tables = scored(cohort_of(labels, smoking=smoking), {"a": [risk]}, subgroups=["Smoking"])
    rows = {
        row["group"]: row for row in comparison_tables.by_subgroup(RUN, tables["subgroups"], "10").numbers.to_dicts()
    }
    assert (rows["current"]["auroc"], rows["current"]["note"]) == (None, "T: fewer than 5 cases or controls")
    assert rows["former"]["auroc"] is None and "subtraction" in rows["former"]["note"]
    assert rows["never"]["auroc"] == pytest.approx(metrics.auroc(labels[1:340], risk[1:340]))
    assert rows["never"]["auroc_low"] < rows["never"]["auroc"] < rows["never"]["auroc_high"]


def test_upper_bounds_say_so_and_stay_out_of_the_headline_figure():
    labels, risk = sample(0)
    variants = [("icp", "oracle"), ("icp", "simulated"), ("mr", "own"), ("names", "own")]
    run = replace(RUN, overlapping=["mr"])
    tables = scored(cohort_of(labels), {("causal_laplace", *variant): [risk] for variant in variants} | {"bnn": [risk]})
    results = [run.marked(tables[name]) for name in ("metrics", "resamples")]
    methods = comparison_tables.summary(run, *results).numbers["method"]
    assert methods.str.ends_with("(upper bound)").to_list() == [True, True, True, False, False]
    assert comparison_figures.borrowing(run, *results).numbers["method"].to_list() == ["causal_laplace: names"]
    assert "mr saw the test people" in run.source


def test_sex_and_age_are_found_under_their_usual_names():
    person = np.arange(90.0)
    groups = group_people(cohort_of(person % 2, stage=person, male=person % 2, Age_at_entry=20 + person))
    assert {name: np.unique(each).tolist() for name, each in groups.items()} == {
        "male": ["0", "1"],
        "Age_at_entry": ["50 to under 79", "79 and over", "under 50"],
    }
