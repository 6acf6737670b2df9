from dataclasses import replace

import numpy as np
import pytest
from worlds import SOURCES, clinic

from causalmeta.evaluation.holdout import disease_folds, hold_out, in_fold, label_draws, parse_budget, truth_of
from causalmeta.evaluation.placements import from_rows, placements_frame, placements_of
from causalmeta.evaluation.shareable import publishable
from causalmeta.io.split import Split

COHORT, Z = clinic()


def test_test_people_and_their_labels_are_kept_apart():
    split = Split.draw(COHORT, 0.3, seed=0)
    holdout = hold_out(COHORT, split)
    assert not set(holdout.train.ids) & set(holdout.test.ids)
    assert np.nansum(holdout.test.labels) == 0
    np.testing.assert_array_equal(holdout.outcomes.to_numpy(), COHORT.labels[split.test])


def test_query_people_train_the_sources_but_not_the_targets():
    rows = np.arange(len(COHORT))
    train = hold_out(COHORT, Split(test=rows >= 300, adaptable=rows < 100)).train
    np.testing.assert_array_equal(~np.isnan(train.labels_of("T")), rows[:300] < 100)
    np.testing.assert_array_equal(train.labels_of("A"), COHORT.labels_of("A")[:300])


def test_a_held_out_disease_is_the_only_target():
    fold = in_fold(COHORT, "b")
    assert (fold.sources, fold.targets) == (["A", "C", "D", "T"], ["B"])
    np.testing.assert_array_equal(fold.labels_of("B"), COHORT.labels_of("B"))


def test_budgets_are_nested_draws_of_labelled_people():
    draws = label_draws(COHORT, "A", [0, 10, 50, "all"], repeats=2, seed=0)
    labelled = set(np.flatnonzero(~np.isnan(COHORT.labels_of("A"))))
    assert [len(draws[budget, 0]) for budget in ("0", "10", "50", "all")] == [0, 10, 50, len(labelled)]
    assert set(draws["10", 1]) < set(draws["50", 1]) < labelled
    assert set(draws["10", 0]) != set(draws["10", 1])


def test_controls_misplace_the_target_and_survive_their_table():
    oracle, shuffled, flipped = (
        placements_of(placements_frame(from_rows(Z, COHORT, origin, 0)))[0].placement.mean
        for origin in ("oracle", "shuffled", "flipped")
    )
    sources = Z.select(SOURCES).values
    np.testing.assert_array_equal(oracle, Z.values[-1])
    assert shuffled.tolist() in sources.tolist()
    np.testing.assert_allclose((flipped + oracle) / 2, sources.mean(axis=0))


def test_a_budget_in_cases_ends_on_that_case_or_takes_everyone():
    budgets = [parse_budget(text) for text in ("0 cases", "1case", "5 Cases", "1,000 cases")]
    draws = label_draws(COHORT, "A", budgets, repeats=1, seed=0)
    labels = COHORT.labels_of("A")
    assert [labels[rows].sum() for rows in draws.values()] == [0, 1, 5, np.nansum(labels)]
    one_fewer = label_draws(COHORT, "A", [len(draws["5 cases", 0]) - 1], repeats=1, seed=0)
    assert [labels[rows].sum() for rows in one_fewer.values()] == [4]
    with pytest.raises(ValueError, match="5 cases"):
        parse_budget("-3")


def test_folds_make_every_disease_a_target_once():
    folds = [in_fold(COHORT, fold) for fold in disease_folds(COHORT.task_names, 2)]
    assert [(fold.targets, fold.sources) for fold in folds] == [(list("ACT"), list("BD")), (list("BD"), list("ACT"))]


def test_one_site_can_be_the_test_if_it_has_enough_cases():
    cohort = replace(COHORT, environment=np.where(np.arange(len(COHORT)) < 8, "Oban", "Leeds"))
    assert Split.by_site(cohort, "oban").test.sum() == 8
    tests = (hold_out(cohort, Split.by_site(cohort, site)) for site in ("Oban", "Leeds"))
    assert [publishable(truth_of("T", test.outcomes, test.people)) for test in tests] == [False, True]
