"""The paper's networks on many rare codes, of which one matters to the target and none to the sources."""

import numpy as np
import pytest
from scipy.special import expit, logit

from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns
from causalmeta.learners.recalibration import recalibrate

CODES = 120


def world(seed, people=5000):
    rng = np.random.default_rng(seed)
    age, had = rng.normal(size=people), rng.random((people, CODES)) < np.r_[0.1, np.full(CODES - 1, 0.03)]
    logits = -3 + 0.5 * age[:, None] + np.outer(had[:, 0], [0, 0, 1.8])
    person, code = (places.astype(np.int32) for places in np.nonzero(had))
    history = History(person, np.zeros_like(code), code, np.ones_like(code), tuple(f"c{n}" for n in range(CODES)))
    tasks = (Task("A", "source"), Task("B", "source"), Task("T", "target"))
    labels = (rng.random(logits.shape) < expit(logits)).astype(np.float32)
    return Cohort(np.arange(people).astype(str), {"age": age}, tasks, labels, history), had[:, 0]


@pytest.mark.parametrize(("learner", "least"), [("hbm", 0.4), ("dkt", 0.15), ("maml", 0.4), ("bnn", 0.4)])
def test_the_targets_own_code_is_learned_and_the_others_are_not(learner, least):
    (train, _), (test, marked) = world(0), world(1)
    model = fit_model(train, None, learner, {} if learner == "bnn" else {"outer_steps": 40}, 0)
    logits = logit(risk_columns(adapt_cohort(model, train, "T", None, 0), test)["risk"])
    slope, _ = recalibrate(logits, test.labels_of("T"), np.array([1.0, 0.0]), np.array([10.0, 10.0]))
    assert logits[marked].mean() - logits[~marked].mean() > least
    assert 0.7 < slope < 2


def test_bnn_ranks_nobody_without_labels():
    cohort, _ = world(0, people=500)
    unlabelled = cohort.with_labels("T", np.full(500, np.nan))
    risk = risk_columns(adapt_cohort(fit_model(cohort, None, "bnn", {}, 0), unlabelled, "T", None, 0), cohort)["risk"]
    assert np.ptp(risk) == 0
