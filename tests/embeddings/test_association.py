"""chi2, correlation and given embeddings, and what every method that reads a cohort owes its users."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from worlds import SOURCES, TASKS, clinic

from causalmeta.core.cohort import History
from causalmeta.core.errors import InputError
from causalmeta.core.plugins import plugin_names
from causalmeta.embeddings.base import load_method
from causalmeta.embeddings.given import GivenSettings, perturb

COHORT, Z = clinic(1000)
FROM_COHORT = [name for name in plugin_names("embeddings") if load_method(name).USES_LABELS]


def embed(name, cohort=COHORT, tasks=TASKS):
    method = load_method(name)
    return method.embed(cohort, method.Settings(), 0, tasks)


@pytest.mark.parametrize("name", FROM_COHORT)
def test_every_method_keeps_the_contract(name):
    z = embed(name)
    assert (list(z.tasks), z.simulated) == (TASKS, True)
    assert z.labels_used[:, 0].tolist() == (~np.isnan(COHORT.labels)).sum(axis=0).tolist()
    assert np.isfinite(z.se).all() and np.isfinite(z.values[-1]).any()
    np.testing.assert_allclose(embed(name, tasks=["T"]).values, z.values[-1:], atol=1e-6)
    unlabelled = embed(name, COHORT.with_labels("T", np.full(1000, np.nan)))
    assert np.isnan(unlabelled.values[-1]).all()
    np.testing.assert_allclose(unlabelled.values[:-1], z.values[:-1], atol=1e-6)


def test_chi2_is_pearsons_statistic_with_a_blank_own_axis():
    z, labels = embed("chi2"), COHORT.labels_of("T")
    events = COHORT.event_counts(["A"]).toarray()[:, 0]
    observed = [events[labels == label].sum() for label in (0, 1)]
    expected = stats.chisquare(
        observed, events.sum() * np.array([1 - labels.mean(dtype=float), labels.mean(dtype=float)])
    )
    assert list(z.axes) == SOURCES
    assert z.values[-1, 0] == pytest.approx(expected.statistic)
    assert np.isnan(np.diag(z.values)).all()


def test_chi2_without_a_history_points_to_correlation():
    with pytest.raises(InputError, match="correlation"):
        embed("chi2", replace(COHORT, history=History()))


def test_correlation_is_pearsons_over_the_people_with_a_value():
    z, labels, marker = embed("correlation"), COHORT.labels_of("T"), COHORT.predictors["marker"]
    known = ~np.isnan(marker)
    expected = [
        stats.pearsonr(COHORT.predictors["sex"] == "male", labels)[0],
        stats.pearsonr(marker[known], labels[known])[0],
    ]
    np.testing.assert_allclose(z.with_axes(["sex=male", "marker"]).values[-1], expected, atol=1e-6)


def test_directional_noise_turns_an_embedding_and_keeps_its_length():
    turned = perturb(Z, GivenSettings(directional_noise=0.5), seed=0).values
    lengths = np.linalg.norm(Z.values, axis=1)
    np.testing.assert_allclose(np.linalg.norm(turned, axis=1), lengths)
    angles = np.arccos((turned * Z.values).sum(axis=1) / lengths**2)
    assert 0 < angles.min() <= angles.max() <= np.arcsin(0.5) + 1e-9
