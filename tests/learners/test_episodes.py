import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalmeta.core.outcomes import Outcomes
from causalmeta.learners.base import Inputs, Sources
from causalmeta.learners.episodes import Pool, SourcePools


@given(st.integers(1, 300), st.integers(1, 300), st.integers(4, 60), st.integers(0, 1_000))
def test_an_episode_keeps_support_and_query_apart_and_weighs_the_query_to_the_prevalence(cases, controls, size, seed):
    labels = np.repeat([1.0, np.nan, 0.0], [cases, 3, controls])
    support, query = Pool.of(labels).episode(size, np.random.default_rng(seed))
    used = np.concatenate([sample.rows[sample.weights > 0] for sample in (support, query)])
    assert len(set(used)) == len(used)
    for sample in (support, query):
        assert len(sample.rows) == size
        np.testing.assert_array_equal(sample.labels[sample.weights > 0], labels[sample.rows[sample.weights > 0]])
    assert query.weights.sum() == pytest.approx(1, rel=1e-5)
    assert query.weights @ query.labels == pytest.approx(cases / (cases + controls), rel=1e-5)


def test_weighted_samples_of_a_rare_disease_are_unbiased():
    rng = np.random.default_rng(0)
    labels = (rng.random(20_000) < 0.02).astype(float)
    value, pool = 1 + 9 * labels + rng.random(20_000), Pool.of(labels)
    drawn = [pool.draw(50, rng) for _ in range(300)]
    assert drawn[0].labels.sum() == 25
    assert np.mean([sample.weights @ value[sample.rows] for sample in drawn]) == pytest.approx(value.sum(), rel=0.01)
    supports = [pool.episode(50, rng)[0] for _ in range(1_000)]
    rate = sum(sample.weights @ sample.labels for sample in supports) / sum(sample.weights.sum() for sample in supports)
    assert rate == pytest.approx(labels.mean(), rel=0.06)


def test_validation_people_are_only_ever_validation_queries():
    rng = np.random.default_rng(0)
    labels, held_out, z = (rng.random((200, 3)) < 0.3).astype(float), np.arange(200) % 5 == 0, np.zeros((3, 0))
    pools = SourcePools(Sources(Inputs.of(np.zeros((200, 1))), Outcomes(labels), held_out, z, z, np.zeros((0, 1))), 40)
    training, validation = pools.draw(30, rng), pools.validation(rng)
    for sample in (training.support, training.query, validation.support, pools.balanced(30, rng)):
        assert not held_out[sample.rows[sample.weights > 0]].any()
    assert held_out[validation.query.rows].all()
    rates = (validation.query.weights * validation.query.labels).sum(axis=1)
    np.testing.assert_allclose(rates, labels[held_out].mean(axis=0)[validation.tasks], rtol=1e-5)
