"""What the paper's learners and the baselines owe to a fair comparison."""

import numpy as np
import pytest
from learners.planted import planted, risks

from causalmeta.core.embeddings import Placement
from causalmeta.learners.base import load_learner
from causalmeta.learners.fitting import fit_model

TRANSFERRING = ["causal_vi", "hbm", "maml", "dkt", "boosting"]


@pytest.fixture(scope="module")
def rare():
    """The sources are over twice as common as the target."""
    return planted(people=12_000, sources=6, intercepts=(-3.0, -4.0))


@pytest.mark.parametrize("learner", [*TRANSFERRING, "bnn"])
def test_risks_of_a_rare_disease_are_calibrated_and_near_the_truth(rare, learner):
    quick = {"outer_steps": 40} if "outer_steps" in load_learner(learner).Settings.model_fields else {}
    model = fit_model(rare.cohort, rare.z, learner, quick, 0)
    risk = risks(model, rare, len(rare.cohort))
    assert risk.mean() == pytest.approx(rare.cohort.labels_of("target").mean(), rel=0.15)
    assert np.corrcoef(risk, rare.risk)[0, 1] > 0.8
    if learner in TRANSFERRING:
        assert 0.01 < risks(model, rare, 0).mean() < 0.2, "balanced sampling must not show in the risks"


def test_boosting_reads_the_embedding():
    world = planted(sources=30, people=500)
    model = fit_model(world.cohort, world.z, "boosting", {}, 0)
    assert model.state.trees.dtype == np.uint8
    flipped = Placement(-world.z.values[-1], np.zeros((2, 2)))
    right, wrong = (np.abs(risks(model, world, 0, placement) - world.risk).mean() for placement in (None, flipped))
    assert right < wrong / 2
