"""The default learner on simulated worlds, whose true risks are known.

python benchmarks/default_learner.py paper [--worlds 30] [--rivals hierarchical logistic hbm maml dkt bnn]
python benchmarks/default_learner.py nonlinear [--worlds 10]
"""

import argparse

import numpy as np
import polars as pl

from causalmeta.cohorts import nonlinear, synthetic
from causalmeta.core.progress import progress
from causalmeta.evaluation.holdout import label_draws
from causalmeta.evaluation.metrics import score
from causalmeta.evaluation.placements import from_rows
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import simulate
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns

OURS = "causal_laplace"


class Bench:
    """One world, split as in the workflow."""

    def __init__(self, generator, seed):
        world = generator.draw_world(generator.Settings(), seed)
        split = Split.draw(world.cohort, 0.3, seed)
        self.seed, self.z, self.true_risk = seed, world.embeddings, world.true_risk[split.test]
        self.train, self.test = world.cohort.take(split.train), world.cohort.take(split.test)

    def fit(self, learner, **settings):
        return fit_model(self.train, self.z, learner, settings, self.seed)

    def rows(self, name, model, budgets, origin="oracle", placements=None):
        placed = {entry.task: entry.placement for entry in from_rows(self.z, self.train, origin, self.seed)}
        encoded = model.encode(self.train)
        for task, placement in (placements or placed).items():
            counted = ~np.isnan(self.test.labels_of(task))
            people, true = self.test.take(counted), self.true_risk[counted]
            best = score(people.labels_of(task), true)
            for (budget, _), rows in label_draws(self.train, task, budgets, 1, self.seed).items():
                labels = self.train.outcomes_of(task)[rows]
                risks = risk_columns(
                    adapt_encoded(model, encoded.take(rows), labels, task, placement, self.seed), people
                )
                scores = score(people.labels_of(task), risks["risk"])
                covered = (risks["risk_low"] <= true) & (true <= risks["risk_high"])
                yield {
                    "method": name,
                    "labels": int(budget),
                    "world": self.seed,
                    "auroc": scores["auroc"],
                    "best_auroc": best["auroc"],
                    "log_loss": scores["log_loss"],
                    "excess": scores["log_loss"] - best["log_loss"],
                    "coverage": covered.mean(),
                    "coverage_1_to_99": covered[(true > 0.01) & (true < 0.99)].mean(),
                }


def paper(seed, rivals):
    bench = Bench(synthetic, seed)
    model = bench.fit(OURS)
    yield from bench.rows(OURS, model, [0, 10, 50, 175])
    for origin in ("shuffled", "flipped"):
        yield from bench.rows(f"{OURS}, {origin}", model, [50], origin)
    for rival in rivals:
        yield from bench.rows(rival, bench.fit(rival), [0, 10, 50, 175])
    runs = [(task, ExpertSettings(tau=2)) for task in bench.train.targets]
    interviews = dict(zip(bench.train.targets, simulate(model.sources, bench.z, runs, seed), strict=True))
    for questions in (0, 2, 5, 10, 20):
        placements = {task: interview.placements[questions] for task, interview in interviews.items()}
        yield from bench.rows(f"{OURS}, {questions} simulated answers", model, [0], placements=placements)


def with_interactions(seed, rivals):
    bench = Bench(nonlinear, seed)
    yield from bench.rows(OURS, bench.fit(OURS), [100])
    yield from bench.rows(f"{OURS}, linear", bench.fit(OURS, learned_features=0), [100])
    yield from bench.rows("boosting", bench.fit("boosting"), [100])


GENERATORS = {"paper": paper, "nonlinear": with_interactions}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("generator", choices=GENERATORS)
parser.add_argument("--worlds", type=int, default=30)
parser.add_argument("--rivals", nargs="*", default=["hierarchical", "logistic", "hbm", "maml", "dkt", "bnn"])
arguments = parser.parse_args()

worlds = progress(range(arguments.worlds), "Worlds")
results = pl.DataFrame([row for seed in worlds for row in GENERATORS[arguments.generator](seed, arguments.rivals)])
per_world = results.group_by("method", "labels", "world", maintain_order=True).mean()
summary = per_world.group_by("method", "labels", maintain_order=True).agg(
    pl.exclude("world").mean(), (pl.col("auroc", "excess").std() / pl.len().sqrt()).name.suffix("_se")
)
print(
    f"Simulated data: means over {arguments.worlds} worlds and 5 targets. `excess` is log-loss above the true risk's."
)
with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=60, float_precision=4):
    print(summary)
