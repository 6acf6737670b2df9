"""`discover graph` against the exact posterior, against PC and GES on held-out worlds, and on Sachs's cells.

python benchmarks/graphs.py [--worlds 30] [--sachs FOLDER]      (needs causal-learn)

--reference refits the description of the training sets by which a table is judged strange.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.GES import ges
from held_out_worlds import COHORT_PARENTS, KINDS, World, cohort
from safetensors.numpy import save_file
from sklearn.metrics import roc_auc_score

import causalmeta as cm
from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.exact import exact_edges, three_variable_datasets
from causalmeta.discovery.graph.examples import graph_examples
from causalmeta.discovery.graph.familiarity import REFERENCE, distance, rows_of

SEED = 8
FAMILIAR_SHARE = 0.97


def network(values):
    return cm.discover_graph(pl.DataFrame(values)).probabilities


def edge_scores(pattern):
    """An arrow counts 1, and an undirected edge a half each way."""
    tails = pattern.graph == -1
    return np.where(tails & tails.T, 0.5, tails) + 0.5 * ((pattern.graph == 1) & (pattern.graph.T == 1))


# One graph gives a ROC curve a single point, so each baseline also gets graded scores from several thresholds.
METHODS = {
    "network": network,
    "PC": lambda values: edge_scores(pc(values, show_progress=False).G),
    "PC, 4 levels": lambda values: np.mean(
        [edge_scores(pc(values, alpha, show_progress=False).G) for alpha in (0.001, 0.01, 0.05, 0.2)], axis=0
    ),
    "GES": lambda values: edge_scores(ges(values)["G"]),
    "GES, 4 penalties": lambda values: np.mean(
        [edge_scores(ges(values, lambda_value=penalty)["G"]) for penalty in (0.25, 0.5, 1, 2)], axis=0
    ),
    "empty graph": lambda values: np.zeros((values.shape[1],) * 2),
}


def scores(method, values, graph):
    start = time.process_time()
    edges = METHODS[method]((values - values.mean(axis=0)) / values.std(axis=0))
    seconds, pairs = time.process_time() - start, ~np.eye(len(graph), dtype=bool)
    return {
        "method": method,
        "auroc": roc_auc_score(graph[pairs], edges[pairs]),
        "skeleton_auroc": roc_auc_score((graph | graph.T)[pairs], (edges + edges.T)[pairs]),
        "expected_hamming": abs(edges - graph).sum(),
        "cpu_s": seconds,
    }


def exact():
    datasets = three_variable_datasets(300, stream(SEED, "benchmark: exact"))
    rows, pairs = [], ~np.eye(3, dtype=bool)
    for dataset in datasets:
        truth = exact_edges(dataset.values)[pairs]
        errors = {
            "error": abs(network(dataset.values)[pairs] - truth).mean(),
            "prior_error": abs(8 / 25 - truth).mean(),
        }
        rows.append({"rows": len(dataset.values), **errors})
    table = pl.DataFrame(rows)
    print("Simulated three-variable linear-Gaussian data: mean absolute error from the exact edge probabilities")
    print(table.group_by("rows").mean().sort("rows"), f"All: {table['error'].mean():.4f} (at most 0.05)", sep="\n")


def held_out(worlds):
    rows = []
    for number in range(worlds):
        rng, kind = stream(SEED, "benchmark: graphs", number), KINDS[number % len(KINDS)]
        world = World(kind, rng)
        values = world.rows(1000, rng)
        rows += [{"kind": kind, **scores(method, values, world.graph)} for method in METHODS]
    table = pl.DataFrame(rows)
    error = (pl.col("auroc").std() / pl.len().sqrt()).alias("auroc_se")
    print(f"{worlds} simulated worlds from outside the prior, 10 variables, 1,000 rows (AUROC at least 0.80)")
    print(table.drop("kind").group_by("method", maintain_order=True).agg(pl.all().mean(), error))
    print(table.pivot("kind", index="method", values="auroc", aggregate_function="mean"))


def independent(repeats=20):
    rng = stream(SEED, "benchmark: independent")
    for size in (3, 8):
        found = [network(rng.normal(size=(50, size))) for _ in range(repeats)]
        joined = np.array([(edges + edges.T)[np.triu_indices(size, 1)] for edges in found])
        print(f"{size} independent columns, 50 rows: mean p_adjacent {joined.mean():.2f}, largest {joined.max():.2f}")


def cohorts(repeats=5):
    rows, rng = [], stream(SEED, "benchmark: graphs of cohorts")
    for people in np.repeat([2000, 20_000], repeats):
        table = cohort(people, rng)[0]
        graph = np.array([[a in COHORT_PARENTS.get(b, ()) for b in table.columns] for a in table.columns])
        rows += [{"people": people, **scores(method, table.to_numpy().astype(float), graph)} for method in METHODS]
    print("Simulated cohorts", pl.DataFrame(rows).group_by("people", "method", maintain_order=True).mean())


def sachs(folder):
    cells = pl.read_csv(folder / "sachs.csv").filter(pl.col("condition") == "cd3cd28").drop("condition")
    rows = []
    for reference in ("graph_17_edges", "graph_20_edges"):
        graph = np.zeros((cells.width,) * 2, bool)
        for cause, effect in pl.read_csv(folder / f"{reference}.csv").iter_rows():
            graph[cells.columns.index(cause), cells.columns.index(effect)] = True
        for scale, values in (("log", np.log(cells.to_numpy())), ("raw", cells.to_numpy())):
            rows += [{"reference": reference, "scale": scale, **scores(method, values, graph)} for method in METHODS]
    print(f"Sachs's {len(cells)} observational cells", pl.DataFrame(rows), sep="\n")


def fit_reference(examples):
    """Of the variables' and the pairs' statistics: means, and precisions under which familiar tables lie within 1."""
    groups = [name.removesuffix("pairs") for name in examples if name.endswith("pairs")]
    tables = [
        rows_of(*each) for g in groups for each in zip(examples[g + "variables"], examples[g + "pairs"], strict=True)
    ]
    reference = {}
    for part in ("variables", "pairs"):
        rows = np.vstack([table[part] for table in tables])
        weights = np.concatenate([np.full(len(table[part]), 1 / len(table[part])) for table in tables])
        mean = np.average(rows, 0, weights)
        precision = np.linalg.inv(np.cov(rows.T, aweights=weights) + 1e-3 * np.eye(len(mean)))
        limit = np.quantile([distance(table[part], mean, precision) for table in tables], FAMILIAR_SHARE)
        reference |= {f"{part}.mean": mean, f"{part}.precision": np.ascontiguousarray(precision / limit)}
    return reference


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=30)
    parser.add_argument("--sachs", type=Path, help="a folder with sachs.csv and the two reference graphs")
    parser.add_argument("--reference", action="store_true")
    arguments = parser.parse_args()
    if arguments.reference:
        save_file(fit_reference(graph_examples(2000, stream(SEED, "reference"))), REFERENCE)
    pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=160, tbl_hide_column_data_types=True)
    exact()
    held_out(arguments.worlds)
    independent()
    cohorts()
    if arguments.sachs:
        sachs(arguments.sachs)
