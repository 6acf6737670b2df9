"""Predictors that version 0.1.0 stored, from simulated people. Never write them again: users hold such files."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import causalmeta as cm

STORED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("learner", ["causal_laplace", "causal_vi"])
def test_a_stored_predictor_gives_the_risks_that_it_gave_then(learner):
    """people.csv holds those risks, under each learner's name."""
    people, history = (pl.read_csv(STORED / name) for name in ("people.csv", "history.csv"))
    risks = cm.predict(STORED / learner, people, history=history)
    np.testing.assert_allclose(risks["risk"], people[learner], atol=1e-5)
