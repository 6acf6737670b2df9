"""On a machine with a GPU: every learner's risks and times on CUDA against the CPU. Exits with 1 if any disagree.

python benchmarks/gpu_agreement.py [LEARNER ...] [--people-per-task 1000] [--rounding]
"""

import argparse
import sys
import time
from dataclasses import replace

import numpy as np

from causalmeta.cohorts import nonlinear
from causalmeta.core.device import choose_device, running_on
from causalmeta.core.errors import InputError
from causalmeta.core.plugins import plugin_names
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.base import load_learner
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns

PREDICTION_TOLERANCE = 1e-4
"""The largest difference in anyone's risk, from one predictor."""
TRAINING_TOLERANCE = 0.02
"""The mean difference in risk after fitting and adapting on each device."""
LOOSER = dict.fromkeys(["causal_laplace", "hierarchical"], 0.06)
"""Training their learned features amplifies rounding, as --rounding shows."""


def timed(device, work, *arguments):
    """Results are NumPy arrays, so the GPU has finished when they return."""
    start = time.perf_counter()
    with running_on(device):
        return work(*arguments), time.perf_counter() - start


def run(learner, world, device, settings=None):
    cohort, task = world.cohort, world.cohort.targets[0]
    model, fit_s = timed(device, fit_model, cohort, world.embeddings, learner, settings, 0)
    predictor, adapt_s = timed(device, adapt_cohort, model, cohort, task, None, 0)
    risks, predict_s = timed(device, risk_columns, predictor, cohort)
    return predictor, risks["risk"], f"{fit_s:.2f}, {adapt_s:.2f}, {predict_s:.2f}"


def nudged(world):
    """Every predictor moves by about the last digit of single precision."""
    rng = np.random.default_rng(0)
    predictors = {name: x * rng.normal(1, 1e-7, len(x)) for name, x in world.cohort.predictors.items()}
    return replace(world, cohort=replace(world.cohort, predictors=predictors))


def agrees(learner):
    # Imports and the GPU's start are not timed.
    brief = {"outer_steps": 2} if "outer_steps" in load_learner(learner).Settings.model_fields else None
    for device in ("cpu", other_device):
        run(learner, small_world, device, brief)
    _, expected, cpu_times = run(learner, world, "cpu")
    predictor, found, other_times = run(learner, other_world, other_device)
    moved, _ = timed("cpu", risk_columns, predictor, other_world.cohort)
    prediction, training = np.abs(moved["risk"] - found).max(), np.abs(expected - found)
    tolerance = LOOSER.get(learner, TRAINING_TOLERANCE)
    within = prediction <= PREDICTION_TOLERANCE and training.mean() <= tolerance
    print(
        f"{learner}: {'agrees' if within else 'DIFFERS'}\n"
        f"  one predictor: at most {prediction:.1e} (tolerance {PREDICTION_TOLERANCE:g})\n"
        f"  trained twice: mean {training.mean():.1e} (tolerance {tolerance:g}), at most {training.max():.1e}\n"
        f"  seconds to fit, adapt and predict: cpu {cpu_times}; {other_device} {other_times}",
        flush=True,
    )
    return within


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("learners", nargs="*", default=plugin_names("learners"))
parser.add_argument("--people-per-task", type=int, default=1000)
parser.add_argument("--rounding", action="store_true", help="Use no GPU: compare with the CPU on nudged predictors.")
arguments = parser.parse_args()
other_device = "cpu" if arguments.rounding else "cuda"
try:
    choose_device(other_device)
except InputError as error:
    parser.error(str(error))

world, small_world = (
    nonlinear.draw_world(nonlinear.Settings(people_per_task=people), 0) for people in (arguments.people_per_task, 20)
)
other_world = nudged(world) if arguments.rounding else world
print(f"Differences in risk, on {len(world.cohort):,} simulated people.")
verdicts = [agrees(learner) for learner in arguments.learners]
sys.exit(not all(verdicts))
