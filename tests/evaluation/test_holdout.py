import numpy as np
from worlds import SOURCES, clinic

from causalmeta.data.split import Split
from causalmeta.evaluation.holdout import hold_out, in_fold, label_draws
from causalmeta.evaluation.placements import from_rows, placements_frame, placements_of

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
