"""`discover effect` against the marginal and plain regression, on simulated experiments and on Sachs's.

python benchmarks/effects.py [--worlds 100] [--sachs FOLDER]
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from held_out_worlds import COHORT_ORDER, KINDS, World, cohort
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import SplineTransformer

import causalmeta as cm
from causalmeta.core.randomness import stream
from causalmeta.discovery.effect.adjustment import is_binary
from causalmeta.discovery.graph.dags import ancestry
from causalmeta.discovery.graph.simulator import draw_dataset

SEED = 8
DOSES = 40


def network_log_density(predicted, observed, at):
    """Of one outcome at each dose, averaged over a window, since the scale bends at every observed value."""
    window = np.ptp(np.quantile(np.unique(observed), [0.25, 0.75])) * len(observed) ** -0.2
    shares = [predicted.scores.below(predicted.scale.to_scores(at + side * window / 2)) for side in (-1, 1)]
    return np.log(np.maximum(shares[1] - shares[0], 1e-15) / window)


def log_density(sample, at):
    """A kernel estimate with a heavy tail, whose bandwidth is cross-validated."""

    def estimate(known, asked, width):
        kernels = np.exp(-0.5 * ((asked[:, None] - known) / width) ** 2).mean(axis=1) / (width * (2 * np.pi) ** 0.5)
        return np.log(0.99 * kernels + 0.01 / (np.pi * sample.std() * (1 + (asked / sample.std()) ** 2)))

    def held_out(width):
        return sum(estimate(sample[known], sample[asked[:100]], width).sum() for known, asked in KFold(5).split(sample))

    return estimate(sample, at, max(sample.std() * np.geomspace(0.05, 0.7, 7), key=held_out))


def regression(x, y, doses, outcomes):
    """p(y | x): a cross-validated ridge on splines, with the density of its residuals."""
    splines = SplineTransformer(n_knots=7, knots="uniform" if len(set(x)) < 30 else "quantile").fit(x[:, None])
    fit = RidgeCV(np.geomspace(1e-3, 1e3, 7)).fit(splines.transform(x[:, None]), y)
    fitted, predicted = (fit.predict(splines.transform(values[:, None])) for values in (x, doses))
    return log_density(y - fitted, outcomes - predicted)


def trial(values, treatment, outcome, doses, outcomes, **knowledge):
    """Log densities are of the standardised outcome."""
    centre, unit = values[:, outcome].mean(), values[:, outcome].std()
    values, outcomes = values.copy(), (outcomes - centre) / unit
    values[:, outcome] = (values[:, outcome] - centre) / unit
    x, y, table = values[:, treatment], values[:, outcome], pl.DataFrame(values)
    doses = np.clip(doses, x.min(), x.max())
    found = cm.discover_effect(table, table.columns[treatment], table.columns[outcome], at=doses, **knowledge)
    return found, {
        "network": network_log_density(found.distribution.outcomes, y, outcomes).mean(),
        "marginal": log_density(y, outcomes).mean(),
        "regression": regression(x, y, doses, outcomes).mean(),
        "coverage": ((found.table["low"].to_numpy() <= outcomes) & (outcomes <= found.table["high"].to_numpy())).mean(),
    }


def summary(rows, by):
    gains = {f"over_{name}": pl.col("network") - pl.col(name) for name in ("marginal", "regression")}
    errors = [(gain.std() / pl.len().sqrt()).alias(f"{name}_se") for name, gain in gains.items()]
    table = pl.DataFrame(rows)
    table = pl.concat([table.with_columns(pl.lit("all").alias(by)), table])
    return table.group_by(by, maintain_order=True).agg(pl.len(), pl.all().mean(), *errors)


def prior(worlds):
    rows, rng = [], stream(SEED, "benchmark: effects in the prior")
    while len(rows) < worlds:
        dataset = draw_dataset(int(rng.integers(3, 13)), rng, np.zeros(DOSES, int))
        y = dataset.values[:, 1]
        if len(np.unique(y)) > len(y) / 2 and not is_binary(y):
            figures = trial(dataset.values, 0, 1, *dataset.experiments[:, :2].T)[1]
            rows.append({"truth": "effect" if ancestry(dataset.graph)[0, 1] else "no effect", **figures})
    print("Fresh simulated worlds from the prior; a random treatment and continuous outcome", summary(rows, "truth"))


def held_out(worlds):
    rows = []
    for number in range(worlds):
        rng = stream(SEED, "benchmark: effects", number)
        world = World(KINDS[number % len(KINDS)], rng)
        values, (treatment, outcome) = world.rows(500, rng), rng.permutation(10)[:2]
        doses = rng.choice(values[:, treatment], DOSES)
        outcomes = world.rows(DOSES, rng, treatment, doses)[:, outcome]
        found, figures = trial(values, treatment, outcome, doses, outcomes)
        means = world.rows(5 * 10_000, rng, treatment, np.repeat(doses[:5], 10_000))[:, outcome].reshape(5, -1)
        means = (means.mean(axis=1) - values[:, outcome].mean()) / values[:, outcome].std()
        inside = (found.table["mean_low"][:5].to_numpy() <= means) & (means <= found.table["mean_high"][:5].to_numpy())
        truth = "effect" if ancestry(world.graph)[treatment, outcome] else "no effect"
        rows.append({"truth": truth, **figures, "mean_coverage": inside.mean()})
    print("Simulated worlds from outside the prior, 10 variables, 500 rows", summary(rows, "truth"))


def confounder(repeats=10):
    """z → x, z → y and x → y. The effect of x is 0.5 a unit; z's path makes the plain slope negative."""
    rows, rng = [], stream(SEED, "benchmark: confounder")
    shapes = {
        "linear Gaussian": (lambda z: z, lambda: rng.normal(size=1000)),
        "linear, uniform noise": (lambda z: z, lambda: rng.uniform(-1.7, 1.7, 1000)),
        "non-linear Gaussian": (lambda z: 1.5 * np.tanh(1.5 * z), lambda: rng.normal(size=1000)),
    }
    for (name, (curve, noise)), _ in ((shape, repeat) for shape in shapes.items() for repeat in range(repeats)):
        z = noise()
        x = curve(z) + 0.7 * noise()
        table = pl.DataFrame({"z": z, "x": x, "y": 0.5 * x - 1.5 * curve(z) + 0.5 * noise()})
        runs = {
            "discovered": cm.discover_effect(table, "x", "y", at=[-1, 1]),
            "time order given": cm.discover_effect(table, "x", "y", at=[-1, 1], order=["z", "x", "y"]),
            "z hidden": cm.discover_effect(table.drop("z"), "x", "y", at=[-1, 1], order=["x", "y"]),
        }
        slopes = {run: found.table["mean"].diff()[1] / 2 for run, found in runs.items()}
        found = runs["discovered"]
        slopes |= {"p_reverse": found.p_reverse, "if there is an effect": found.table["mean_if_effect"].diff()[1] / 2}
        rows.append({"world": name, "plain slope": np.polyfit(x, table["y"], 1)[0], **slopes})
    print(
        "Simulated confounding; the true slope is 0.5", pl.DataFrame(rows).group_by("world", maintain_order=True).mean()
    )


def cohorts(repeats=5):
    """BMI set to 22 and to 35, with the time order given, in cohorts where it does harm and where it does none."""
    rows, rng = [], stream(SEED, "benchmark: effects in cohorts")
    for harm in (1, 0):
        experiments = [cohort(2_000_000, stream(SEED, "experiment"), harm, bmi) for bmi in (22, 35)]
        truth = pl.concat(table.with_columns(mi=risk).mean() for table, risk in experiments)
        for people, _ in product((2000, 100_000), range(repeats)):
            table = cohort(people, rng, harm)[0]
            for outcome in ("mi", "sbp", "crp"):
                found = cm.discover_effect(table, "bmi", outcome, at=[22, 35], order=COHORT_ORDER).table
                figures = {"true_gap": truth[outcome].diff()[1], "gap": found["mean"].diff()[1]}
                figures["coverage"] = truth[outcome].is_between(found["mean_low"], found["mean_high"]).mean()
                rows.append({"harm": harm, "people": people, "outcome": outcome, **figures, "p": found["p_effect"][0]})
    table = pl.DataFrame(rows).group_by("harm", "people", "outcome", maintain_order=True).mean()
    with pl.Config(float_precision=4):
        print(f"Simulated cohorts; the intervals of the mean cover {table['coverage'].mean():.0%}", table)


def sachs(folder):
    """Each condition is taken to set its target to the measured log level, within the observed range."""
    cells, rows, rng = pl.read_csv(folder / "sachs.csv"), [], stream(SEED, "benchmark: sachs")
    names = cells.drop("condition").columns
    logs = {key[0]: np.log(part.drop("condition").to_numpy()) for key, part in cells.group_by("condition")}
    for condition, target in pl.read_csv(folder / "conditions.csv").select("condition", "target").drop_nulls().rows():
        treatment, treated = names.index(target), rng.permutation(logs[condition])[:100]
        for outcome in set(range(len(names))) - {treatment}:
            figures = trial(logs["cd3cd28"], treatment, outcome, treated[:, treatment], treated[:, outcome])[1]
            rows.append({"condition": condition, **figures})
    print("Sachs's interventions, predicted from the observational cells", summary(rows, "condition"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=100)
    parser.add_argument("--sachs", type=Path, help="a folder with sachs.csv and conditions.csv")
    arguments = parser.parse_args()
    pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=180, tbl_hide_column_data_types=True)
    prior(arguments.worlds)
    held_out(arguments.worlds)
    confounder()
    cohorts()
    if arguments.sachs:
        sachs(arguments.sachs)
