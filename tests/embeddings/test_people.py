"""Rows allow for loss to follow-up, and give nobody away."""

from dataclasses import replace

import numpy as np
import pytest
from worlds import clinic

from causalmeta.core.cohort import History
from causalmeta.core.outcomes import FollowUp
from causalmeta.embeddings.base import load_method
from causalmeta.embeddings.people import People

COHORT = clinic(1000)[0]


def row(name, cohort):
    method = load_method(name)
    return method.embed(cohort, method.Settings(), 0, ["T"])


def with_cases(count):
    return COHORT.with_labels("T", (np.arange(1000) < count).astype(float))


def mean_of_cases(r, values, cases):
    """What anyone can work out from r, the predictor's published mean and spread, and the number of cases."""
    return values.mean() + r * values.std() * np.sqrt((len(values) - cases) / cases)


def test_the_cases_ages_follow_from_a_row_only_where_there_are_five():
    age = COHORT.predictors["age"]
    assert mean_of_cases(row("correlation", with_cases(5)).values[0, 0], age, 5) == pytest.approx(age[:5].mean())
    assert np.isnan(mean_of_cases(row("correlation", with_cases(1)).values[0, 0], age, 1))


@pytest.mark.parametrize("name", ["correlation", "chi2", "icp", "graph"])
@pytest.mark.parametrize("cases", [1, 4, 996, 999])
def test_a_row_from_few_cases_or_controls_is_blank(name, cases):
    z = row(name, with_cases(cases))
    assert np.isnan(z.values).all() and not z.se.any()
    assert "too few cases" in z.notes[0]


def test_a_predictor_that_singles_someone_out_is_blank():
    people, age = np.arange(1000), COHORT.predictors["age"]
    predictors = {"age": age, "one_case_measured": np.where((people > 0) & (people < 50), np.nan, age)}
    predictors["one_has_it"] = (people == 0).astype(float)
    z = row("correlation", replace(with_cases(50), predictors=predictors))
    assert np.isnan(z.values[0]).tolist() == [False, True, True]


@pytest.mark.parametrize("name", ["chi2", "icp"])
def test_an_event_that_two_people_had_does_not_tell_their_labels(name):
    history, code = COHORT.history, COHORT.history.code.copy()
    code[np.flatnonzero(code == 3)[1:-1]] = 2
    z = row(name, replace(with_cases(300), history=replace(history, code=code)))
    assert np.isnan(z.values[0]).tolist() == [False, False, False, True]


@pytest.fixture(scope="module")
def followed():
    """One population, seen to the end and under heavy loss among the old, who are also those with event A."""
    rng, people = np.random.default_rng(0), 30_000
    cohort, age = COHORT.take(np.zeros(0, int)), rng.normal(size=people)
    had = np.column_stack([rng.random(people) < 0.15 + 0.5 * (age > 0), rng.random(people) < 0.3])
    person, code = (places.astype(np.int32) for places in np.nonzero(had))
    onset, loss = rng.exponential(1 / (0.02 * np.exp([0.4 * age, 0.6 * age + 1.3])))
    cohort = replace(
        cohort.with_roles(["A", "B"], ["T"]),
        ids=np.arange(people).astype(str),
        predictors={"age": age},
        history=History(person, np.zeros_like(code), code, np.ones_like(code), ("A", "B")),
        environment=rng.choice(["north", "south"], people),
    )

    def seen_until(end):
        years = np.tile(np.minimum(onset, end)[:, None], 3).astype(np.float32)
        labels = np.tile((onset < end)[:, None], 3).astype(np.float32)
        return replace(cohort, labels=labels, follow_up=FollowUp(10, years, np.zeros(labels.shape, bool)))

    return seen_until(10), seen_until(np.minimum(loss, 10))


@pytest.mark.parametrize("name", ["correlation", "icp"])
def test_loss_that_depends_on_age_leaves_the_entry_where_it_was(followed, name):
    whole, censored = followed
    naive = replace(censored, follow_up=None)
    truth, weighted, unweighted = (row(name, cohort).values[0, 0] for cohort in (whole, censored, naive))
    assert weighted == pytest.approx(truth, rel=0.12)
    assert unweighted != pytest.approx(truth, rel=0.25)


def test_chi2_per_person_is_that_of_the_whole_population(followed):
    truth, weighted = (
        row("chi2", cohort).values[0, 0] / People(cohort).known("T").weights.sum() for cohort in followed
    )
    assert weighted == pytest.approx(truth, rel=0.25)
