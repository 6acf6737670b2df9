"""How well `assess` knows a predictor's AUROC from 300 labels at 2.5%, and how often its verdict is wrong.

python benchmarks/assess.py useful|useless|comorbid WORLDS
"""

import sys
import time
from pathlib import Path

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.evaluation.assessment import assess
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rare_worlds import comorbid, true_auroc, world

LABELS, FITTED_ON, NEW = 300, 3_000, 5_000


def trial(kind, seed):
    """The reported AUROC with its bounds, the true one, the two claims of a gain, and the AUROC without the refit."""
    whole = world(seed, FITTED_ON + NEW, useful=kind != "useless", features=40 if kind == "comorbid" else 10)
    whole = comorbid(whole, seed) if kind == "comorbid" else whole
    new, cohort = whole.part(np.s_[FITTED_ON:]), whole.part(np.s_[:FITTED_ON]).labelling(np.arange(LABELS))
    model = fit_model(cohort, whole.z, "causal_laplace", {}, 0)
    found = assess(model, cohort, "T", None, seed)
    own, claims = found.performance.scores[0], {row["topic"]: row["answer"] for row in found.performance.comparisons}
    truth = true_auroc(new.risk, risk_of(found.predictor, model.encode(new.cohort)))
    leaky = (
        assess(model, cohort, "T", None, seed, refit=False).performance.scores[0]["auroc"]
        if kind == "comorbid"
        else np.nan
    )
    gains = [claims[topic] == "yes" for topic in ("borrowing", "embedding")]
    return [own["auroc"], own["auroc_low"], own["auroc_high"], truth, *gains, leaky]


def main(kind, worlds):
    rows, start = [], time.process_time()
    for seed in range(worlds):
        try:
            rows.append(trial(kind, seed))
        except InputError as error:
            print(f"world {seed}: {error}")
    reported, low, high, truth, borrowing, embedding, leaky = np.array(rows).T
    error = reported - truth
    print(f"{len(rows)} worlds with {kind} sources, {(time.process_time() - start) / worlds:.1f} CPU s each")
    print(f"true AUROC {truth.mean():.3f}; error {error.mean():+.4f} (SE {error.std() / len(rows) ** 0.5:.4f})")
    print(f"coverage {np.mean((low <= truth) & (truth <= high)):.1%}; mean width {np.mean(high - low):.2f}")
    print(f"claims a gain from borrowing in {borrowing.mean():.1%}, from the embedding in {embedding.mean():.1%}")
    if kind == "comorbid":
        print(f"without the refit the AUROC would be higher by {np.mean(leaky - reported):.3f}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
