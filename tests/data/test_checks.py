from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.data.audit import checked_cohort
from causalmeta.data.checks import leakage_problems, source_problems
from causalmeta.data.cohort import Cohort, History, Task
from causalmeta.data.errors import InputError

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


def test_leakage_needs_fifty_of_each_class():
    assert leaks(ILL * 1.0, slice(250))
    assert not leaks(ILL * 1.0, slice(245))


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
