import numpy as np
import pytest

from causalmeta.cohorts import nonlinear, synthetic
from causalmeta.cohorts.base import load_source
from causalmeta.core.plugins import plugin_names
from causalmeta.evaluation.metrics import score


def test_the_world_is_the_papers():
    world = synthetic.draw_world(synthetic.Settings(people_per_task=4000), seed=0)
    cohort, z = world.cohort, world.embeddings.values
    assert (len(cohort.sources), len(cohort.targets), len(cohort.predictors)) == (20, 5, 10)
    np.testing.assert_allclose(np.nanmean(cohort.labels, axis=0), 0.3, atol=0.001)
    np.testing.assert_allclose(z[20:], np.outer([0.1, 1, 2, 3, 4], z[21]))
    assert np.linalg.norm(z[21]) == pytest.approx(1)
    shortcut = [cohort.predictors["X10"][labels == 1].mean() for labels in cohort.labels.T[19:]]
    np.testing.assert_allclose(shortcut, [0.3, 0.4875, 0.375, 0.25, 0.125, 0], atol=0.08)


@pytest.mark.parametrize("generator", [synthetic, nonlinear])
def test_the_true_risk_is_calibrated(generator):
    world = generator.draw_world(generator.Settings(people_per_task=2000), seed=0)
    scores = score(np.nansum(world.cohort.labels, axis=1), world.true_risk)
    assert scores["calibration_slope"] == pytest.approx(1, abs=0.04)
    assert scores["mean_risk"] == pytest.approx(scores["observed_rate"], abs=0.005)


@pytest.mark.parametrize("kind", plugin_names("cohorts"))
def test_every_source_of_cohorts_keeps_the_contract(kind):
    source = load_source(kind)
    assert isinstance(source.SEEDED, bool) and callable(source.input_files)
    if "folder" in source.Settings.model_fields:  # these are built from files in their own tests
        assert callable(source.build) and callable(source.task_names)
        return
    settings = source.Settings(**({"people": 2000} if "people" in source.Settings.model_fields else {}))
    first, again = (source.build(settings, 1).cohort for _ in range(2))
    assert (first.task_names, first.simulated) == (source.task_names(settings), True)
    assert first.checksum() == again.checksum()
