"""The tuning behind the shipped defaults, on simulated worlds whose seeds no reported result uses.

python benchmarks/tune_defaults.py [LEARNER ...] [--trials 12] [--journal FILE]
"""

import argparse
import time
from pathlib import Path

from causalmeta.cohorts import synthetic
from causalmeta.core.plugins import plugin_names
from causalmeta.evaluation import tuning
from causalmeta.io.split import Split

SEEDS = (1000, 1001)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("learners", nargs="*", default=plugin_names("learners"))
parser.add_argument("--trials", type=int, default=12)
parser.add_argument("--journal", type=Path, help="resume from, and record in, this file")
arguments = parser.parse_args()

folds = []
for seed in SEEDS:
    world = synthetic.draw_world(synthetic.Settings(), seed)
    folds += tuning.source_folds(world.cohort.take(Split.draw(world.cohort, 0.3, seed).train), world.embeddings, seed)

print("Simulated data. Loss is log-loss as a share of the base rate's.")
for learner in arguments.learners:
    start = time.process_time()
    trials = tuning.tune(learner, {}, folds, arguments.trials, arguments.journal)
    winner = tuning.best(trials)
    print(
        f"{learner}: {len(trials)} trials in {time.process_time() - start:.0f} CPU s; "
        f"loss {trials[0].loss:.4f} as it stands, {winner.loss:.4f} with {winner.values}; "
        f"at an edge: {', '.join(tuning.at_edge(learner, winner.values)) or 'none'}",
        flush=True,
    )
