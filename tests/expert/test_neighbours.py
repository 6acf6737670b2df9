from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from causalmeta.core.embeddings import Embeddings
from causalmeta.expert.answers import Answer, Answers, naming
from causalmeta.expert.neighbours import NOISE, SHRINKAGE, Closeness
from causalmeta.expert.outcome import conclude
from causalmeta.expert.place import pool
from causalmeta.expert.questions import Chooser
from causalmeta.expert.space import MOST_OTHERS, Space

FAMILIES = "abcdefghij"


def by_names(part="@names"):
    """Ten families of six sources. The target's name is that of family a."""
    tasks = [f"{family}{member}" for family in FAMILIES for member in range(6)]
    values = np.eye(10)[[*np.repeat(range(10), 6), 0]] + 0.15 * np.random.default_rng(0).normal(size=(61, 10))
    return Embeddings.of([*tasks, "T"], [axis + part for axis in FAMILIES], values)


SPACE = Space.of(by_names(), "T")


def heard(*answers):
    return pool(SPACE, Answers(tuple(answer for some in answers for answer in some)), "particles", 0)[0]


@pytest.mark.parametrize("farther", [2, MOST_OTHERS])
def test_an_update_has_the_moments_of_the_exact_posterior(farther):
    rng = np.random.default_rng(0)
    before = Closeness.of(rng.normal(size=4), np.corrcoef(rng.normal(size=(4, 6))))
    draws = rng.multivariate_normal(before.mean, before.covariance, 200_000)
    weights = ndtr((draws[:, 1] - (before.bar if farther == MOST_OTHERS else draws[:, farther])) / NOISE)
    after = before.updated(1, farther)
    np.testing.assert_allclose(after.mean, np.average(draws, axis=0, weights=weights), atol=0.02)
    np.testing.assert_allclose(after.covariance, np.cov(draws.T, aweights=weights), atol=0.02)


def test_plausible_names_are_trusted_and_scattered_or_misplaced_ones_are_not():
    named = (["a0", "a1", "a2"], ["f0", "f1", "f2"], ["c0", "f1", "h2"])
    plausible, misplaced, scattered = (heard(naming("T", like)).pooled()[1] for like in named)
    assert plausible > 0.9
    assert max(misplaced, scattered) < 1 / 3


def test_a_wrong_expert_hardly_bends_a_right_one():
    right, wrong = naming("T", ["a0", "a1"], "right"), naming("T", ["c0", "f1", "h2"], "wrong")
    alone, pooled = heard(right).pooled(), heard(wrong, right).pooled()
    assert abs(pooled[0] - alone[0]).sum() < 0.2 * abs(alone[0]).sum()
    assert heard(right, naming("T", ["a0", "a1"], "another")).pooled()[1] > alone[1]


sources = st.sampled_from(SPACE.names)


@given(st.lists(sources, max_size=8), st.lists(st.lists(sources, min_size=2, max_size=2, unique=True), max_size=40))
def test_no_answers_carry_the_target_far_beyond_the_sources(named, pairs):
    answers = [Answer("T", "", "", "", name) for name in named] + [Answer("T", "", *pair, pair[0]) for pair in pairs]
    weights, trust = heard(answers).pooled()
    assert weights.sum() < 1
    assert weights.clip(max=0).sum() >= -1 - 1e-9
    assert bool(trust) == bool(answers)


@given(st.lists(sources, min_size=1, max_size=8, unique=True))
def test_named_sources_outweigh_those_that_the_targets_name_favours(named):
    weights, chosen = heard(naming("T", named)).pooled()[0], np.isin(SPACE.names, named)
    assert weights[chosen].min() > 1.99 * weights[~chosen].max()
    assert weights.sum() == pytest.approx(SHRINKAGE)


def test_later_pairs_can_overrule_a_naming():
    others = SPACE.names[1:6]
    weights = heard(naming("T", ["f0"]), [Answer("T", "", "a0", name, "a0") for name in ("f0", *others)]).pooled()[0]
    assert SPACE.names[weights.argmax()] == "a0"


def test_a_trusted_naming_heads_the_ranking():
    few = by_names().select(["a0", "a1", "b0", "c0", "d0", "T"])
    for name in ("a0", "a1"):
        outcome = conclude(Chooser(Space.of(few, "T"), "variance", 0), naming("T", name), "particles")
        assert outcome.nearest[0] == name
        assert outcome.ranking[0].chance >= 1 - outcome.experts[0].p_guessing


def test_questions_concern_the_neighbours_by_name_and_those_named():
    def asked_about(answers):
        questions = Chooser(SPACE, "variance", 0).choose(heard(answers).draws(0), answers, 5)
        return {name for question in questions for name in (question.first, question.second)}

    by_name = [SPACE.names[row] for row in np.argsort(-SPACE.points @ SPACE.locate(SPACE.by_name))]
    assert asked_about(Answers()) <= set(by_name[:15])
    assert by_name[-1] in asked_about(naming("T", by_name[-1:]))


def test_the_targets_own_row_counts_only_where_it_comes_from_its_name():
    for part, counts in (("@names", True), ("@icp", False)):
        z = by_names(part)
        moved = replace(z, values=np.vstack([z.values[:-1], z.values[30]]))
        one, other = (pool(Space.of(rows, "T"), Answers(), "particles", 0)[0].placement().mean for rows in (z, moved))
        assert np.allclose(one, other) != counts
