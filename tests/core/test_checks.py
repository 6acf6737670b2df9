from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.core.checks import source_problems
from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.core.errors import InputError
from causalmeta.core.leakage import leakage_problems
from causalmeta.core.outcomes import FollowUp
from causalmeta.io.audit import checked_cohort

ILL = np.arange(1000) % 5 == 0
NOISE, CHANCE = np.random.default_rng(0).normal(size=1000), np.random.default_rng(1).random(1000)
NEARLY = ILL ^ (np.arange(1000) % 101 == 0)
COHORT = Cohort(np.arange(1000).astype(str), {}, (Task("gout", "source"),), ILL[:, None].astype(np.float32))


def leaks(values, people=slice(None)):
    return leakage_problems(replace(COHORT, predictors={"x": values}).take(people), ["gout"])


@pytest.mark.parametrize(
    ("values", "leaky"),
    [
        (ILL * 1.0, True),
        (~NEARLY * 1.0, True),
        (-1.0 * ILL + 0.1 * NOISE, True),
        (np.where(NEARLY, np.where(NOISE > 0, "a", "z"), "m"), True),
        (np.where(ILL, "statin", ""), True),
        (np.where(NEARLY, 60 + NOISE, np.nan), True),
        (np.where(NEARLY, NOISE, 0), True),
        (np.where(CHANCE < 0.5, ILL + 0.01 * NOISE, np.nan), True),
        (3.0 * ILL + NOISE, False),  # AUROC 0.98
        ((ILL | (CHANCE < 0.5)) * 1.0, False),  # as sex is for a disease of one sex
        ((CHANCE * 900).astype(int).astype(str), False),  # so many categories that most hold one class
        (np.full(1000, np.nan), False),
    ],
)
def test_leakage_by_a_predictor(values, leaky):
    assert [problem[:22] for problem in leaks(values)] == ["Leakage: predictor 'x'"] * leaky


@pytest.mark.parametrize(("cases", "controls"), [(49, 196), (20, 20), (10, 10), (5, 50), (3, 300)])
@pytest.mark.parametrize(
    "values", [ILL * 1.0, np.where(ILL, "", "well"), np.where(ILL, 60 + NOISE, np.nan), np.where(ILL, NOISE, 0)]
)
def test_a_copy_of_the_label_is_found_among_few(values, cases, controls):
    assert leaks(values, np.r_[np.flatnonzero(ILL)[:cases], np.flatnonzero(~ILL)[:controls]])


@pytest.mark.parametrize("people", [25, 100, 245])
def test_a_blurred_copy_is_found_among_few(people):
    assert leaks(ILL + 0.02 * NOISE, slice(people))


def test_a_copy_that_misses_one_of_ten_cases_is_found():
    cases = np.flatnonzero(ILL)[:10]
    assert leaks(1.0 * (ILL & (np.arange(len(ILL)) != cases[0])), np.r_[cases, np.flatnonzero(~ILL)[:300]])


@pytest.mark.parametrize("people", [5, 10, 20, 50, 200])
def test_strong_honest_predictors_pass_among_few(people):
    rng = np.random.default_rng(people)
    honest = {"marker": 2.3 * ILL + NOISE, "fact": 1.0 * (np.where(ILL, 0.8, 0.25) > CHANCE)}
    draws = (replace(COHORT, predictors=honest).take(rng.choice(1000, people, replace=False)) for _ in range(100))
    assert not any(leakage_problems(cohort, ["gout"]) for cohort in draws)


def test_the_lost_are_not_taken_for_controls():
    lost = ~ILL & (CHANCE < 0.3)
    follow_up = FollowUp(5.0, np.where(lost | ILL, 1, 5).astype(np.float32)[:, None], np.zeros((1000, 1), bool))
    cohort = replace(COHORT, predictors={"left_early": 1.0 * (ILL | lost)})
    assert not leakage_problems(cohort, ["gout"])
    assert leakage_problems(replace(cohort, follow_up=follow_up), ["gout"])


@pytest.mark.parametrize(
    ("code", "holders", "leaky"),
    [
        ("M10", ILL & (CHANCE < 0.02), True),
        ("M10.9", ILL & (CHANCE < 0.5), True),
        ("GOUT", ILL & (CHANCE < 0.5), False),
        ("M11", ILL & (CHANCE < 0.5), False),
        ("M10", np.where(ILL, 0.5, 0.3) > CHANCE, False),  # a study of recurrence
    ],
)
def test_a_task_s_own_code_in_its_cases_histories(code, holders, leaky):
    person = np.flatnonzero(holders)
    history = History(person, 0 * person, 0 * person, 0 * person + 1, (code,))
    cohort = replace(COHORT, history=history, tasks=(Task("gout", "target", codes=("M10",)),))
    assert ["its own code" in problem for problem in leakage_problems(cohort, ["gout"])] == [True] * leaky


@pytest.mark.parametrize(
    ("source", "labelled", "leaky"),
    [(ILL, 1000, True), (NEARLY, 1000, True), (ILL, 40, True), (ILL | (CHANCE < 0.1), 1000, False), (ILL, 5, False)],
)
def test_a_source_that_is_the_target(source, labelled, leaky):
    labels = np.c_[source, np.where(np.arange(1000) < labelled, ILL, np.nan)].astype(np.float32)
    cohort = replace(COHORT, tasks=(Task("podagra", "source"), Task("gout", "target")), labels=labels)
    assert ["same disease" in problem for problem in leakage_problems(cohort, cohort.task_names)] == [True] * leaky


def test_a_source_with_the_target_s_codes():
    labels = np.where(np.c_[CHANCE < 0.5, CHANCE >= 0.5], ILL[:, None], np.nan).astype(np.float32)
    cohort = replace(COHORT, tasks=(Task("M10", "source"), Task("gout", "target", codes=("M10",))), labels=labels)
    assert "same disease" in leakage_problems(cohort, ["gout"])[0]


def test_leakage_by_an_event_code():
    counts = {
        "ONCE": ILL,
        "OFTEN": NEARLY * (1 + 30 * CHANCE),
        "HONEST": ILL & (CHANCE < 0.6),
        "MORE": 1 + 20 * ILL + 15 * CHANCE,
        "SPARES": ~ILL,
    }
    matrix = np.column_stack(list(counts.values())).astype(np.int32)
    person, code = matrix.nonzero()
    history = History(person, np.zeros(len(code), np.int16), code, matrix[person, code], tuple(counts))
    problems = leakage_problems(replace(COHORT, history=history), ["gout"])
    assert [problem.split("'")[1] for problem in problems] == ["ONCE", "OFTEN", "MORE", "SPARES"]


@pytest.mark.parametrize("seed", range(0, 201, 20))
def test_the_paper_s_generator_raises_no_alarm(seed):
    cohort = draw_world(Settings(), seed).cohort
    assert checked_cohort(cohort) is cohort


def test_a_cohort_needs_sources_and_features():
    problems = source_problems(COHORT.with_roles([], ["gout"]))
    assert [problem.split(".")[0] for problem in problems] == [
        "The cohort has no source task",
        "The cohort has neither predictors nor a history",
    ]


def test_every_problem_is_listed_at_once(tmp_path):
    ids = [f"secret{row}" for row in range(1000)]
    people = {"id": [*ids[:-2], ids[1], None], "drug": ILL, "dose": ["high", *map(str, NOISE[1:])]}
    people |= {"gout": ILL, "rare": 0, "odd": ILL * 2}
    kinds = dict.fromkeys(["drug", "dose", "absent"], "predictor") | dict.fromkeys(
        ["gout", "rare", "odd"], "task_label"
    )
    kinds |= {"id": "patient_id", "site": "centre"}
    events = {"PATIENT_ID": ids[::5], "EVENT_YEAR": ["soon", *["2009"] * 199], "ENDPOINT": "M10"}
    pl.DataFrame(people).write_csv(tmp_path / "tabular_data.csv")
    pl.DataFrame({"column_name": list(kinds), "column_type": kinds.values()}).write_csv(tmp_path / "col_metadata.csv")
    pl.DataFrame(events).write_csv(tmp_path / "longitudinal_data.csv")
    with pytest.raises(InputError) as error:
        checked_cohort(tmp_path)
    expected = ["unknown type", "identifier is blank", "duplicate", "not a number", "'absent' is missing", "not binary"]
    expected += ["not a whole year", "'rare' has no cases", "predictor 'drug'", "event code 'M10'"]
    for words, problem in zip(expected, error.value.problems, strict=True):
        assert words in problem
    assert "secret" not in str(error.value)
