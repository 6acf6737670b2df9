from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from causalmeta.core.embeddings import Embeddings
from causalmeta.evaluation.geometry import describe, recovery
from causalmeta.report import embedding_figures, embedding_tables
from causalmeta.report.run import Run

TASKS, SOURCES = ["a", "b", "c", "t", "u"], ["a", "b", "c"]
POINTS = np.array([[0, 0], [4, 0], [np.nan, 3], [5, 5], [2, 2]])
Z = Embeddings.of(TASKS, ["x", "y"], POINTS)


def test_distances_neighbours_and_components():
    found = describe(Z, TASKS, SOURCES)
    assert found.filter(task="t")["to_average", "to_nearest"].row(0) == pytest.approx((5, np.hypot(3, 2)))
    assert found.filter(task="t")["neighbours"][0].to_list() == ["c", "u", "b"]
    pca = PCA(2).fit(filled := np.nan_to_num(POINTS, nan=2))
    np.testing.assert_allclose(np.abs(found["pc1", "pc2"].to_numpy()), np.abs(pca.transform(filled)))
    assert found["pc1_share", "pc2_share"].row(0) == pytest.approx(pca.explained_variance_ratio_)


def test_recovery_ignores_units_and_matches_an_independent_auroc():
    rng = np.random.default_rng(0)
    truth = Embeddings.of(TASKS, "pqrs", rng.random((5, 4)) * (rng.random((5, 4)) < 0.5))
    assert list(recovery(replace(truth, values=1e4 * truth.values), truth, SOURCES).values()) == pytest.approx(
        [1, 1, 1, 0]
    )
    noisy = truth.values + rng.normal(0, 0.4, (5, 4))
    wanted = roc_auc_score(truth.values.ravel() != 0, np.abs(noisy).ravel())
    assert recovery(replace(truth, values=noisy), truth, SOURCES)["edge_auroc"] == pytest.approx(wanted)
    assert np.isnan(recovery(Z, truth, SOURCES)["edge_auroc"])


@pytest.mark.parametrize("z", [Z, Z.with_axes(["y"]), Z.select(["a", "t"]), replace(Z, values=POINTS * np.nan)])
def test_any_embedding_can_be_drawn_and_tabled(z, tmp_path):
    roles = ["source"] * 3 + ["target"] * 2
    run = Run("points", True, 1, pl.DataFrame({"task": TASKS, "role": roles, "description": "", "group": ""}))
    geometry = describe(z, TASKS, SOURCES).with_columns(embedding=pl.lit("z"), seed=0)
    graph = embedding_figures.neighbour_graphs(run, geometry)
    assert len(graph.numbers) == len(z.tasks) * min(3, len(z.tasks) - 1)
    assert embedding_figures.components(run, geometry).numbers["task"].to_list() == list(z.tasks)
    table = embedding_tables.target_distances(run, geometry)
    table.save(tmp_path / "table8", run)
    assert table.numbers.filter(task="t")["to_average_rank"][0] == 1
