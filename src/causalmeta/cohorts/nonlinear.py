"""Simulated tasks that no linear model fits: covariates interact, and the order of earlier events matters.

As in the paper's generator, each task's effects are linear in its true embedding and targets lie ever farther out.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import expit

from causalmeta.cohorts import synthetic
from causalmeta.cohorts.base import Built
from causalmeta.cohorts.synthetic import SEEDED, World, input_files, task_names
from causalmeta.core.cohort import History
from causalmeta.core.randomness import stream

__all__ = ["SEEDED", "input_files", "task_names"]

COVARIATES = 8
CODES = tuple("ABCDEF")
YEARS = 10
EVENT_CHANCE = 0.7
INTERCEPT = -1.5


class Settings(synthetic.Settings):
    people_per_task: int = Field(1000, ge=20, le=100_000)


def build(settings: Settings, seed: int) -> Built:
    world = draw_world(settings, seed)
    return Built(world.cohort, truth=world.embeddings)


def draw_world(settings: Settings, seed: int) -> World:
    rng = stream(seed, "nonlinear")
    z = synthetic.draw_embeddings(settings, rng)
    people = len(z) * settings.people_per_task
    x = rng.normal(size=(people, COVARIATES))
    has = rng.random((people, len(CODES))) < EVENT_CHANCE
    year = rng.integers(YEARS, size=has.shape)

    def order(first: int, second: int) -> np.ndarray:
        return has[:, first] * has[:, second] * np.sign(year[:, second] - year[:, first])

    terms = np.stack([*x.T[:3], has[:, 4], x[:, 0] * x[:, 1], x[:, 2] * x[:, 3], order(0, 1), order(2, 3)], axis=1)
    effects = synthetic.draw_effects(z, terms.shape[1], 0.2, rng)
    true_risk = expit(INTERCEPT + (terms * np.repeat(effects, settings.people_per_task, axis=0)).sum(axis=1))
    world = synthetic.assemble(settings, z, x, rng.random(people) < true_risk, true_risk)
    person, code = (places.astype(np.int32) for places in np.nonzero(has))
    history = History(person, year[has].astype(np.int16), code, np.ones_like(code), CODES, YEARS - 1)
    cohort = replace(world.cohort, history=history, title="a generator with interactions and ordered histories")
    return replace(world, cohort=cohort)
