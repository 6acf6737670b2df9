"""The learners of 0/1 labels, where people die, are lost, or were chosen by their outcome."""

from dataclasses import replace

import numpy as np
import pytest

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import FollowUp, Outcomes
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.base import Sampling
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of

HORIZON, PEOPLE = 10.0, 12_000
Z = Embeddings.of(list("ABCT"), ["u"], np.array([[0.0], [1], [-1], [0.5]]))


def followed():
    """A tenth are lost each year, the old more often. Returns the cohort and the target's true risks."""
    rng = np.random.default_rng(0)
    age, marker = rng.normal(size=(2, PEOPLE))
    hazard = 0.015 * np.exp(0.6 * age[:, None] + 0.4 * np.outer(marker, Z.values))
    dying, leaving = 0.02 * np.exp(0.8 * age), 0.1 * np.exp(0.4 * age)
    onset, (death, loss) = rng.exponential(1 / hazard), rng.exponential(1 / np.stack([dying, leaving]))[..., None]
    years = np.minimum(np.minimum(onset, HORIZON), np.minimum(death, loss))
    cohort = Cohort(
        np.arange(PEOPLE).astype(str),
        {"age": age, "marker": marker},
        tuple(Task(name, "target" if name == "T" else "source") for name in Z.tasks),
        (years == onset).astype(np.float32),
        follow_up=FollowUp(HORIZON, years.astype(np.float32), years == death),
    )
    either = hazard[:, -1] + dying
    return cohort, hazard[:, -1] / either * -np.expm1(-either * HORIZON)


COHORT, TRUTH = followed()


@pytest.fixture(scope="module", params=["causal_vi", "hbm", "bnn", "maml", "dkt", "boosting"])
def model(request):
    settings = {"bnn": {}, "boosting": {"rounds": 40}}.get(request.param, {"outer_steps": 30})
    return fit_model(COHORT, Z, request.param, settings, 0)


def mean_risk(model, rows, outcomes, sampling=None):
    encoded = model.encode(COHORT)
    predictor = adapt_encoded(model, encoded.take(rows), outcomes, "T", Z.placement("T"), 0, sampling=sampling)
    return risk_of(predictor, encoded.take(slice(4000))).mean()


def test_the_mean_risk_is_within_a_tenth_of_the_truth(model):
    assert COHORT.labels_of("T").mean() < 0.7 * TRUTH.mean()
    assert mean_risk(model, slice(None), COHORT.outcomes_of("T")) == pytest.approx(TRUTH.mean(), rel=0.1)


def test_a_case_control_sample_gives_the_stated_prevalence(model):
    ill = np.random.default_rng(1).random(PEOPLE) < TRUTH
    rows = np.r_[np.flatnonzero(ill)[:300], np.flatnonzero(~ill)[:300]]
    outcomes, sampling = Outcomes(ill[rows].astype(np.float32)), Sampling(TRUTH.mean(), np.ones(600))
    assert mean_risk(model, rows, outcomes, sampling) == pytest.approx(TRUTH.mean(), rel=0.15)
    with pytest.raises(InputError, match="both cases and controls"):
        mean_risk(model, rows[:300], outcomes[:300], replace(sampling, weights=np.ones(300)))
