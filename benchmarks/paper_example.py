"""The authors' example with their split: accuracy, and the cost of the whole `causalmeta fit` command.

python benchmarks/paper_example.py FOLDER [LEARNER ...] [--seeds 3]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measure import CAUSALMETA, measured

import causalmeta as cm
from causalmeta.evaluation.holdout import hold_out
from causalmeta.evaluation.metrics import score
from causalmeta.io.split import Split
from causalmeta.learners.base import load_learner

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("learners", nargs="*", default=["causal_vi"])
parser.add_argument("--seeds", type=int, default=3)
arguments = parser.parse_args()

z = arguments.folder / "latent_embeddings_causal_noise0.0.csv"
cohort = cm.read_cohort(arguments.folder)
holdout = hold_out(cohort, Split.read(arguments.folder / "split.csv", cohort))
runs = [(learner, seed) for learner in arguments.learners for seed in range(arguments.seeds)]

with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    cm.write_cohort(holdout.train, scratch / "train")
    # Every fit comes first: a child's peak memory includes what its parent held when it began.
    costs = {}
    for learner, seed in runs:
        options = ["--learner", learner, "--seed", seed, *["--embeddings", z] * load_learner(learner).USES_EMBEDDINGS]
        costs[learner, seed] = measured(
            CAUSALMETA, "fit", scratch / "train", *options, "-o", scratch / f"{learner}{seed}"
        )

    print(f"The authors' simulated example; means over {len(cohort.targets)} targets.")
    for learner, seed in runs:
        model, scores = cm.load_model(scratch / f"{learner}{seed}"), []
        for task in cohort.targets:
            labels = holdout.outcomes[task].to_numpy()
            counted = ~np.isnan(labels)
            predictor = model.adapt(holdout.train, task, embeddings=z if model.fitted.uses_embeddings else None)
            scores.append(score(labels[counted], predictor.predict(holdout.test.take(counted))["risk"].to_numpy()))
        auroc, brier = (np.mean([row[metric] for row in scores]) for metric in ("auroc", "brier"))
        seconds, _, megabytes, _ = costs[learner, seed]
        print(
            f"{learner}, seed {seed}: AUROC {auroc:.4f}, Brier {brier:.4f}; fit {seconds:.1f} CPU s, {megabytes:.0f} MB"
        )
