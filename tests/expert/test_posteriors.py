from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr, ndtr, softmax

from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.expert.answers import Answer, Answers
from causalmeta.expert.belief import chance
from causalmeta.expert.outcome import conclude
from causalmeta.expert.place import place
from causalmeta.expert.prior import Prior, draw_reliability
from causalmeta.expert.questions import Chooser, Question
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import SimulatedExpert
from causalmeta.expert.space import Space

TARGET = "task_22"


def answered(z, count, tau=2.0, seed=0, expert=""):
    """A simulated expert's answers to random questions."""
    space = Space.of(z, TARGET)
    pairs = np.random.default_rng(seed).permutation(list(combinations(space.names, 2)))[:count].tolist()
    simulated = SimulatedExpert(space, z, tau, seed)
    return Answers(tuple(replace(simulated.answer(Question(*pair)), expert=expert) for pair in pairs))


def gaps(space, answers, points):
    """(answers, points) Δ, straight from Equation 8."""
    lengths = cdist(space.points, points)
    return np.array([lengths[farther] - lengths[closer] for closer, farther, _ in map(space.comparison, answers)])


def weighted(space, points, weights):
    return space.placement(weights @ points, np.cov(points.T, aweights=weights))


def test_the_answer_model_is_a_probit_with_slips():
    margin = np.linspace(-30, 30, 6001)
    np.testing.assert_allclose(chance(margin, 0.9), 0.05 + 0.9 * ndtr(margin), atol=2e-4)


def test_particles_agree_with_plain_importance_sampling(z):
    space, answers, rng = Space.of(z, TARGET), answered(z, 14, tau=4), np.random.default_rng(1)
    prior = Prior.of(space.points)
    points = prior.points(rng.normal(size=(400_000, 5))) @ prior.basis
    tau, care = draw_reliability(rng, (1, len(points)))
    weights = softmax(np.log((1 - care) / 2 + care * ndtr(tau * gaps(space, answers, points))).sum(axis=0))
    exact, found = weighted(space, points, weights), place(z, answers, TARGET)
    np.testing.assert_allclose(found.mean, exact.mean, atol=0.1 * exact.sd.max())
    np.testing.assert_allclose(found.covariance, exact.covariance, atol=0.1 * exact.sd.max() ** 2)


def test_the_papers_posterior_is_near_the_exact_one_of_its_model(z):
    space, answers = Space.of(z, TARGET), answered(z, 10)
    points = np.random.default_rng(1).normal(size=(100_000, 4))
    exact = weighted(space, points, softmax(log_ndtr(gaps(space, answers, points)).sum(axis=0)))
    found = place(z, answers, TARGET, ExpertSettings(posterior="paper"))
    assert np.linalg.norm(found.mean - exact.mean) < 0.35 * np.linalg.norm(exact.mean - space.scale.centre)
    np.testing.assert_allclose(found.sd, exact.sd, rtol=0.3)


def test_many_answers_find_a_planted_target_despite_slips(z):
    answers = list(answered(z, 190, tau=20))
    answers[::20] = [replace(a, closer=a.first if a.closer == a.second else a.second) for a in answers[::20]]
    found = place(z, Answers(tuple(answers)), TARGET)
    assert (np.abs(found.mean - z.placement(TARGET).mean) < 2 * found.sd).all()
    assert found.sd.mean() < 0.25


def test_a_random_answerer_is_found_out_and_discounted(z):
    good, guesser = answered(z, 60, 5, expert="careful"), answered(z, 60, 0, seed=1, expert="guesser")
    pooled = conclude(Chooser(Space.of(z, TARGET), "variance", 0), Answers((*good, *guesser)), "particles")
    assert pooled.experts[0].p_guessing < 0.01 < 0.5 < pooled.experts[1].p_guessing
    alone = place(z, good, TARGET)
    assert (np.abs(pooled.mean - alone.mean) < 0.3 * alone.sd).all()


def test_row_order_sides_and_rows_of_targets_change_nothing(z):
    answers = answered(z, 15)
    turned = Answers(tuple(replace(a, first=a.second, second=a.first) for a in reversed(answers.rows)))
    expected = place(z, answers, TARGET)
    unmarked = replace(z.select([*z.tasks[:20], TARGET]), roles=("",) * 21)
    for sources in (z.select(z.tasks[19::-1]), unmarked):
        found = place(sources, turned, TARGET.upper())
        np.testing.assert_array_equal(found.mean, expected.mean)
        np.testing.assert_array_equal(found.covariance, expected.covariance)


def test_blanks(z, caplog):
    values = np.column_stack([z.values, np.full(25, np.nan)])
    values[0, 0] = values[1] = np.nan
    blanked = Embeddings.of(z.tasks, [*z.axes, "empty"], values, roles=z.roles)
    found = place(blanked, answered(z, 40), TARGET)
    assert np.isnan(found.mean).tolist() == [False] * 4 + [True]
    assert np.isfinite(found.covariance).all()
    assert "embedding of task_1 is blank" in caplog.text


def test_directions_that_no_source_spans_keep_their_prior():
    values = np.random.default_rng(0).normal(size=(3, 10))
    found = place(Embeddings.of("abc", "0123456789", values), Answers((Answer("T", "", "a", "b", "a"),)), "T")
    outside = np.linalg.svd(values - values.mean(axis=0))[2][2:]
    np.testing.assert_allclose(outside @ (found.mean - values.mean(axis=0)), 0, atol=1e-3)
    assert np.diag(outside @ found.covariance @ outside.T).min() > 0.1
    assert (found.mean - values.mean(axis=0)) @ (values[0] - values[1]) > 0


def test_refusals(z):
    answers = Answers((Answer(TARGET, "", "task_0", "gout", "gout", "a.csv, row 7"),))
    with pytest.raises(InputError, match="row 7: 'gout' is not one of the sources"):
        place(z, answers, TARGET)
    with pytest.raises(InputError, match="None of the answers is about 'task_23'"):
        place(z, answers, "task_23")
    with pytest.raises(InputError, match="at least two sources"):
        place(z.select(["task_0", "task_21"]), answers, TARGET)
    with pytest.raises(InputError, match="at most 200 answers"):
        place(z, Answers(answers.rows * 201), TARGET, ExpertSettings(posterior="paper"))
