"""The paper's generator (D.1): tasks whose effects are linear in a true embedding, and targets ever farther out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field, NonNegativeFloat
from scipy.special import expit, ndtr

from causalmeta.cohorts.base import Built
from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.randomness import stream
from causalmeta.core.settings import BaseSettings

SEEDED = True
PARENTS = 4
FEATURES = 10
SOURCE_SD = 0.8
OUTCOME_NOISE_SD = 0.6
PREVALENCE = 0.3
SHORTCUT_VANISHES_AT = 4.0


class Settings(BaseSettings):
    source_tasks: int = Field(20, ge=2, le=500)
    shifts: tuple[NonNegativeFloat, ...] = Field((0.1, 1.0, 2.0, 3.0, 4.0), min_length=1, max_length=100)
    """How far each target lies from the centre of the sources."""
    people_per_task: int = Field(500, ge=20, le=100_000)
    axes: int = Field(4, ge=1, le=1_000)


@dataclass(frozen=True)
class World:
    """A draw of the generator, with the truth behind it."""

    cohort: Cohort
    embeddings: Embeddings
    true_risk: np.ndarray
    """Each person's chance of their own task's disease, given all ten features."""


def task_names(settings: Settings) -> list[str]:
    return [f"task_{number}" for number in range(settings.source_tasks + len(settings.shifts))]


def input_files(settings: Settings) -> list[Path]:
    return []


def build(settings: Settings, seed: int) -> Built:
    world = draw_world(settings, seed)
    return Built(world.cohort, truth=world.embeddings)


def draw_world(settings: Settings, seed: int) -> World:
    rng = stream(seed, "synthetic")
    z = draw_embeddings(settings, rng)
    effects = draw_effects(z, PARENTS, 0.5, rng)
    fading = 0.5 * (1 - np.array(settings.shifts) / SHORTCUT_VANISHES_AT)
    shortcut = np.r_[np.full(settings.source_tasks, 0.3), fading][:, None]

    x = rng.normal(size=(len(z), settings.people_per_task, FEATURES))
    signal = np.einsum("tij,tj->ti", x[..., :PARENTS], effects)
    outcome = signal + rng.normal(0, OUTCOME_NOISE_SD, signal.shape)
    threshold = np.quantile(outcome, 1 - PREVALENCE, axis=1, keepdims=True)
    ill = outcome > threshold
    x[..., -1] += shortcut * (2 * ill - 1)
    causal_risk = ndtr((signal - threshold) / OUTCOME_NOISE_SD).clip(1e-15, 1 - 1e-15)
    true_risk = expit(np.log(causal_risk / (1 - causal_risk)) + 2 * shortcut * x[..., -1])
    return assemble(settings, z, x.reshape(-1, FEATURES), ill.ravel(), true_risk.ravel())


def draw_embeddings(settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """Sources around the origin, then targets along one random direction."""
    direction = rng.normal(size=settings.axes)
    sources = rng.normal(0, SOURCE_SD, (settings.source_tasks, settings.axes))
    return np.vstack([sources, np.outer(settings.shifts, direction / np.linalg.norm(direction))])


def draw_effects(z: np.ndarray, causes: int, slope_sd: float, rng: np.random.Generator) -> np.ndarray:
    """e = b + Wz + η, for each task."""
    effects = rng.uniform(0.5, 1.0, causes) + z @ rng.normal(0, slope_sd, (z.shape[1], causes))
    return effects + rng.normal(0, 0.15, effects.shape)


def assemble(settings: Settings, z: np.ndarray, x: np.ndarray, ill: np.ndarray, true_risk: np.ndarray) -> World:
    """People come task by task, and each counts for their own task alone."""
    names = task_names(settings)
    labels = np.full((len(ill), len(names)), np.nan, np.float32)
    labels[np.arange(len(ill)), np.repeat(np.arange(len(names)), settings.people_per_task)] = ill
    tasks = [Task(name, "source") for name in names[: settings.source_tasks]]
    tasks += [
        Task(name, "target", f"shift {s:g}") for name, s in zip(names[len(tasks) :], settings.shifts, strict=True)
    ]
    cohort = Cohort(
        ids=np.array([f"person{number}" for number in range(len(ill))], object),
        predictors={f"X{number}": values for number, values in enumerate(x.T.copy(), start=1)},
        tasks=tuple(tasks),
        labels=labels,
        title="the paper's generator",
        simulated=True,
    )
    axes = [str(axis) for axis in range(settings.axes)]
    embeddings = Embeddings.of(names, axes, z, roles=tuple(task.role for task in tasks), simulated=True)
    return World(cohort, embeddings, true_risk)
