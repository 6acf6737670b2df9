"""Attempts to recover planted people from the shared files, by a reader who knows everything about everyone else."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from followed import sample
from hypothesis import given, settings
from hypothesis import strategies as st
from scored import RUN, cohort_of, scored

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.disclosure import MIN_CELL, quantile
from causalmeta.embeddings import correlation
from causalmeta.evaluation import metrics, shareable
from causalmeta.evaluation.subgroups import shareable_groups
from causalmeta.evaluation.truth import Truth
from causalmeta.report import comparison_tables
from causalmeta.report.cohort_tables import baseline, characteristics, disease_counts

PERSON = np.arange(401)


def shared(table, folder):
    table.save(folder / "t", RUN)
    return pl.read_csv(folder / "t.csv")


def test_subtracting_the_sexes_from_everyone_says_nothing_of_two_people_with_blank_sex(tmp_path):
    labels, risk = sample(0, people=401)
    sex = np.repeat(["female", "male", ""], [221, 178, 2])
    left_over = []
    for planted in (0, 1):
        labels[-2:] = planted
        tables = scored(cohort_of(labels, sex=sex), {"a": [risk]})
        everyone = shared(comparison_tables.every_trial(RUN, tables["metrics"]), tmp_path)
        groups = shared(comparison_tables.by_subgroup(RUN, tables["subgroups"], "10"), tmp_path)
        rates = dict(groups["group", "observed_rate"].rows())
        left_over.append(400 * everyone["observed_rate"][0] - 220 * rates["female"] - 178 * rates["male"])
    assert abs(left_over[1] - left_over[0]) < 0.1
    assert rates["blank or other"] is None and groups["note"].count() == 2


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.integers(0, 6))
def test_no_sum_or_difference_of_shown_groups_is_a_few_people(seed, moved):
    rng = np.random.default_rng(seed)
    labels = (rng.random(300) < rng.uniform(0.05, 0.4)).astype(float)
    first = rng.choice(["a", "b", "c", ""], 300, p=rng.dirichlet([2, 2, 0.3, 0.1]))
    second = np.where(np.arange(300) < moved, "b", first)
    groups = [group for group in shareable_groups(Truth.of(labels), {"x": first, "y": second}) if group.truth]
    for variable in "xy":
        shown = [group.truth.counted for group in groups if group.variable == variable]
        rest = ~np.any([np.zeros(300, bool), *shown], axis=0)
        for members, outcome in product([*shown, rest] if shown and rest.any() else shown, (0, 1)):
            assert np.sum(labels[members] == outcome) >= MIN_CELL
    for one, other in combinations(groups, 2):
        assert not 0 < np.sum(one.truth.counted != other.truth.counted) < MIN_CELL


@pytest.mark.parametrize("cases", [8, 60])
def test_a_decision_curve_does_not_give_the_outcome_of_the_one_person_at_high_risk(cases):
    rng = np.random.default_rng(0)
    risk, labels = rng.uniform(0.01, 0.05, 401), (cases > PERSON).astype(float)
    risk[-1], labels[-1] = 0.7, 1
    assert 401 * metrics.net_benefit(labels, risk, [0.5, 0.6]) == pytest.approx([1, 1])
    assert np.abs(401 * shareable.decision_curve(Truth.of(labels), risk, [0.5, 0.6])["net_benefit"]).max() < 0.05
    found = shareable.scores(Truth.of(labels), risk, threshold=0.5)["sensitivity"]
    assert found.value * (cases + 1) < 0.05 < found.high


def test_thresholds_on_either_side_of_a_person_do_not_give_their_outcome():
    labels, risk = sample(0, people=401)
    lone = np.flatnonzero(risk > 0.01)
    edges = np.r_[risk[lone] - 1e-9, risk[lone] + 1e-9]
    exact, smoothed = metrics.net_benefit(labels, risk, edges), shareable.decision_curve(Truth.of(labels), risk, edges)
    steps = [401 * np.subtract(*np.split(np.array(curve), 2)) for curve in (exact, smoothed["net_benefit"])]
    np.testing.assert_array_equal(steps[0] > 0.5, labels[lone] == 1)
    assert np.abs(steps[1]).max() < 0.05


def test_a_calibration_plot_does_not_show_the_highest_risk_or_a_bin_of_few():
    labels, risk = sample(0, people=401)
    risk, labels[-1] = np.r_[risk[:-1] / 2, 0.987], 1
    for curve in (
        shareable.calibration_bins(Truth.of(labels), risk),
        shareable.calibration_curve(Truth.of(labels), risk),
    ):
        assert 0 < curve["predicted"].max() < 0.5


def test_table_3_gives_neither_a_rare_category_nor_a_wild_value(tmp_path):
    predictors = {
        "ethnicity": np.where(PERSON == 7, "samoan", np.where(PERSON % 2, "white", "black")),
        "ferritin": np.where(PERSON == 7, 31_415, 50 + PERSON % 9).astype(float),
    }
    numbers = shared(baseline(RUN, characteristics(cohort_of(PERSON % 2.0, **predictors)), {}), tmp_path)
    assert not [path for path in tmp_path.iterdir() if "samoan" in path.read_text()]
    assert numbers.filter(characteristic="ethnicity")["people"].sum() == 401, "nobody is left over"
    assert 401 * numbers["mean"][-1] - np.delete(predictors["ferritin"], 7).sum() < 100


def test_table_4_does_not_tell_two_code_lists_apart_by_one_patient():
    labels = np.column_stack([PERSON < 40, PERSON < 41, PERSON < 60]).astype(np.float32)
    cohort = Cohort(PERSON.astype(str), {}, tuple(Task(name, "source") for name in "ABC"), labels)
    assert disease_counts(cohort)["cases"].to_list() == [40, None, 60]


@given(st.integers(15, 60), st.sampled_from([0, 0.01, 0.5, 0.99, 1]))
def test_no_quantile_moves_with_the_most_extreme_person(people, share):
    values = np.arange(people, dtype=float)
    assert quantile(np.r_[values, 1e3], share) == quantile(np.r_[values, 1e6], share)
    assert np.isnan(quantile(values[:4], share))


def test_correlation_rows_and_table_3_give_neither_a_lone_case_nor_the_one_who_tells_two_tasks_apart():
    age = np.random.default_rng(0).normal(55, 9, 401)
    cases = {"A": PERSON < 40, "A_and_one": PERSON < 41, "B": PERSON % 5 == 0, "lone": PERSON == 7}
    labels = np.column_stack(list(cases.values())).astype(np.float32)
    cohort = Cohort(PERSON.astype(str), {"age": age}, tuple(Task(name, "source") for name in cases), labels)
    mean, sd = characteristics(cohort)["mean", "sd"].row(1)

    def cases_total_age(r, count):
        return count * mean + r * sd * np.sqrt(400 * count * (401 - count) / 401)

    r = dict(zip(cases, correlation.embed(cohort, correlation.Settings(), 0, list(cases)).values[:, 0], strict=True))
    assert cases_total_age(r["A"], 40) == pytest.approx(age[:40].sum(), abs=0.5), "the attack works on what is shown"
    assert np.isnan([r["A_and_one"], r["lone"]]).all()
