"""The same people get the same risks, however their files are ordered."""

from dataclasses import replace

import numpy as np
import pytest

from causalmeta.cohorts import nonlinear
from causalmeta.evaluation.holdout import only_labelled
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.laplace.terms import Kind
from causalmeta.learners.predicting import risk_columns

WORLD = nonlinear.draw_world(nonlinear.Settings(shifts=(1,)), seed=0)
TARGET = WORLD.cohort.targets[0]
PEOPLE = np.flatnonzero(~np.isnan(WORLD.cohort.labels_of(TARGET)))
COHORT = only_labelled(WORLD.cohort, TARGET, PEOPLE[:100])


def adapted(cohort, seed=0):
    return adapt_cohort(fit_model(cohort, WORLD.embeddings, "causal_laplace", {}, seed), cohort, TARGET, None, seed)


def change(cohort, usual, seed=0):
    people = COHORT.take(PEOPLE)
    return np.abs(risk_columns(adapted(cohort, seed), people)["risk"] - risk_columns(usual, people)["risk"])


@pytest.fixture(scope="module")
def usual():
    return adapted(COHORT)


def test_the_planted_terms_are_found(usual):
    found = {term[:3] for term in usual.model.state.extra.terms}
    assert found >= {(Kind.PRODUCT, 0, 1), (Kind.PRODUCT, 2, 3), (Kind.ORDER, 8, 9), (Kind.ORDER, 10, 11)}


def test_rows_columns_and_identifiers_change_nothing(usual):
    mixed = COHORT.take(np.random.default_rng(0).permutation(len(COHORT))).with_roles(COHORT.sources[::-1], [TARGET])
    history = replace(mixed.history, codes=mixed.history.codes[::-1], code=5 - mixed.history.code)
    mixed = replace(mixed, ids=mixed.ids + "x", predictors=dict(reversed(mixed.predictors.items())), history=history)
    assert change(mixed, usual).max() < 1e-4


def test_another_seed_or_a_rounding_error_changes_little(usual):
    nudged = replace(
        COHORT, predictors={name: values + 1e-7 * np.sin(values * 1e4) for name, values in COHORT.predictors.items()}
    )
    assert change(nudged, usual).max() < 1e-4
    assert change(COHORT, usual, seed=1).mean() < 0.005
