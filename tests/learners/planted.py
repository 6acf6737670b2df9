"""Logistic worlds whose effects are θ + Wz exactly."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.embeddings import Embeddings
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.predicting import risk_of

THETA = np.array([1.0, -0.5, 0.0])
W = np.array([[0.8, 0.0], [0.0, -0.7], [0.5, 0.5]])
TARGET_Z = np.array([-1.0, 1.0])


class Planted(NamedTuple):
    cohort: Cohort
    z: Embeddings
    x: np.ndarray
    risk: np.ndarray
    """Everyone's true risk of the task named "target"."""


def planted(people=1_500, sources=10, intercepts=(0.0, 0.0)):
    """Everyone has a label for every task. `intercepts` are the sources' and the target's."""
    rng = np.random.default_rng(7)
    z = np.vstack([rng.normal(size=(sources, 2)), TARGET_Z])
    x = rng.normal(size=(people, 3))
    risk = expit(x @ (THETA + z @ W.T).T + np.repeat(intercepts, [sources, 1]))
    tasks = (*(Task(f"source{number}", "source") for number in range(sources)), Task("target", "target"))
    cohort = Cohort(
        ids=np.array([f"p{number}" for number in range(people)], object),
        predictors={f"x{column}": x[:, column] for column in range(3)},
        tasks=tasks,
        labels=(rng.random(risk.shape) < risk).astype(np.float32),
    )
    return Planted(cohort, Embeddings.of(cohort.task_names, ["a", "b"], z), x, risk[:, -1])


def risks(model, world, labels, placement=None):
    """Everyone's predicted risk of the target, after adapting to the first `labels` people."""
    predictor = adapt_cohort(
        model, world.cohort.take(np.arange(labels)), "target", placement or world.z.placement("target"), 0
    )
    return risk_of(predictor, model.encode(world.cohort))
