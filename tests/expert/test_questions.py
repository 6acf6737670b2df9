from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import entropy

from causalmeta.core.embeddings import Embeddings
from causalmeta.expert import questions
from causalmeta.expert.answers import Answer, Answers
from causalmeta.expert.place import start
from causalmeta.expert.questions import Chooser, greedy_variance_reduction, information_gain
from causalmeta.expert.space import Comparison, Space

CROSS = Embeddings.of(["west", "east", "south", "north"], "xy", np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]))


def ask(sources, criterion="variance", seed=0, metric=None, asked=(), count=1):
    space = Space.of(sources, "T")
    draws = start(space, "particles", seed).draws(0)
    return Chooser(space, criterion, seed, metric).choose(draws, Answers(tuple(asked)), count)


def test_scores_equal_their_definitions():
    rng = np.random.default_rng(0)
    chances, weights, points = rng.random((5, 50)), rng.dirichlet(np.ones(50)), rng.normal(size=(50, 3))

    def variance(joint):
        return np.trace(np.cov(points.T, aweights=joint, ddof=0))

    joints = [np.array([weights * p, weights * (1 - p)]) for p in chances]
    removed = [variance(weights) - sum(side.sum() * variance(side) for side in joint) for joint in joints]
    order, gain = greedy_variance_reduction(chances, weights, points - weights @ points, np.ones(5), 1)
    assert (order, gain) == ([np.argmax(removed)], pytest.approx(max(removed)))
    mutual = [entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint.ravel()) for joint in joints]
    np.testing.assert_allclose(information_gain(chances, weights), mutual)


def test_a_batch_passes_over_a_question_that_repeats_another():
    points = np.array([[2, 1], [2, -1], [-2, 1], [-2, -1]], float)
    chances = np.array([points[:, 0] > 0, points[:, 0] < 0, points[:, 1] > 0], float)
    assert greedy_variance_reduction(chances, np.full(4, 0.25), points, np.ones(3), 2)[0] == [0, 2]


@pytest.mark.parametrize(("weights", "pair"), [([1, 0], {"west", "east"}), ([0, 1e-9], {"south", "north"})])
def test_questions_aim_at_what_changes_predictions(weights, pair):
    (question,) = ask(CROSS, "predictions", metric=np.diag(weights))
    assert {question.first, question.second} == pair


def test_sides_are_randomised():
    firsts = [ask(CROSS, "predictions", seed, np.diag([1, 0]))[0].first for seed in range(40)]
    assert 10 <= firsts.count("west") <= 30


def test_cannot_tell_steers_away_from_both_diseases(z):
    (before,) = ask(z)
    (after,) = ask(z, asked=[Answer("T", "", before.first, before.second, None)])
    assert not {before.first, before.second} & {after.first, after.second}


@pytest.mark.parametrize("criterion", ["variance", "bald"])
def test_the_shortlist_keeps_the_best_pair(criterion, monkeypatch):
    values = np.random.default_rng(0).normal(size=(60, 8))
    space = Space.of(Embeddings.of([f"s{row}" for row in range(60)], "abcdefgh", values), "T")
    belief = start(space, "particles", 0)
    for row in range(0, 12, 2):
        belief = belief.updated(Comparison(row, row + 1))
    chooser = Chooser(space, criterion, 0)
    screened = chooser.choose(belief.draws(0), Answers())
    monkeypatch.setattr(questions, "SHORTLIST", space.pairs)
    assert chooser.choose(belief.draws(0), Answers()) == screened


def test_questions_stop_helping_once_the_expert_is_known_to_guess(z):
    space = Space.of(z, "T")
    chooser, draws = Chooser(space, "variance", 0), start(space, "particles", 0).draws(0)
    first_gain = chooser.gain(draws, Answers())
    assert not chooser.settled(draws, Answers(), first_gain)
    assert chooser.settled(replace(draws, care=0.05 * draws.care), Answers(), first_gain)
