"""`discover graph` and `discover effect` with the shipped networks, on planted worlds."""

import numpy as np
import polars as pl
import pytest
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from stand_in_gpu import GPU, stand_in_gpu

import causalmeta as cm
from causalmeta.discovery.effect.regression import FIXED, regress
from causalmeta.discovery.graph.exact import exact_edges, three_variable_datasets
from causalmeta.report.discovery_plots import short_labels


@pytest.fixture(scope="module")
def world():
    """a → c ← b and c → d, with d binary; e stands alone."""
    rng = np.random.default_rng(0)
    a, b, e, noise = rng.normal(size=(4, 800))
    c = np.tanh(2 * a) + 0.5 * b**2 + 0.4 * noise
    return pl.DataFrame({"d": rng.random(800) < expit(2 * c - 1), "a": a, "e": e, "c": c, "b": b})


@pytest.fixture(scope="module")
def confounded():
    """x raises y by 0.5 a unit, but z makes them fall together."""
    z, first, second = np.random.default_rng(0).uniform(-1.7, 1.7, (3, 1500))
    x = z + 0.7 * first
    return pl.DataFrame({"y": 0.5 * x - 1.5 * z + 0.5 * second, "x": x, "z": z})


def test_planted_graph_is_found(world):
    edges = cm.discover_graph(world).edges
    assert set(edges.filter(pl.col("probability") > 0.5).select("cause", "effect").rows()) == {
        ("a", "c"),
        ("b", "c"),
        ("c", "d"),
    }


def test_posterior_is_near_the_exact_one():
    datasets = three_variable_datasets(45, np.random.default_rng(1))
    errors = [cm.discover_graph(pl.DataFrame(d.values)).probabilities - exact_edges(d.values) for d in datasets]
    assert np.abs(errors).sum() / (6 * 45) < 0.05


def test_result_ignores_row_order_and_units_and_follows_the_columns(world):
    found, columns = cm.discover_graph(world, order=["a", "d"]), [3, 0, 4, 1, 2]
    moved = cm.discover_graph(world[::-1, columns].to_pandas(), order=["a", "d"])
    assert (moved.probabilities == found.probabilities[np.ix_(columns, columns)]).all()
    assert (moved.samples == found.samples[:, columns][:, :, columns]).all()
    renamed = world.with_columns(c=1e6 - 40 * pl.col("c")).rename(dict(zip("abcde", "zyxwv", strict=True)))
    np.testing.assert_allclose(
        cm.discover_graph(renamed).probabilities, cm.discover_graph(world).probabilities, atol=0.005
    )


def test_copied_column_is_named_and_gives_probabilities(world, caplog):
    probabilities = cm.discover_graph(world.with_columns(copy=pl.col("c"))).probabilities
    assert "'c' and 'copy' hold the same information" in caplog.text
    assert probabilities[3, 5] + probabilities[5, 3] > 0.5
    assert (probabilities + probabilities.T <= 1 + 1e-9).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.with_columns(e=1), "'e' is constant"),
        (lambda table: table.with_columns(e=pl.col("e").shift()), "'e', row .*blank"),
        (lambda table: table.with_columns(e=pl.lit("tall")), "'e' holds text, not a number. Code"),
        (lambda table: table.with_columns(e=pl.Series(["1.5", "tall"] * 400)), "'e', rows 2, 4.*not a number"),
        (lambda table: table.head(29), "at least 30"),
        (lambda table: table.with_columns(**{f"x{n}": pl.col("a") + n for n in range(16)}), "at most 20"),
    ],
)
def test_bad_tables_are_refused(world, change, message):
    with pytest.raises(cm.InputError, match=message):
        cm.discover_graph(change(world))


@pytest.mark.parametrize("order", [(), ("z", "x", "y")])
def test_effect_adjusts_for_a_confounder(confounded, order):
    found = cm.discover_effect(confounded, "x", "y", at=[-1, 1], order=order)
    assert np.polyfit(confounded["x"], confounded["y"], 1)[0] < -0.4
    np.testing.assert_allclose(found.table["mean"], [-0.5, 0.5], atol=0.15 if order else 0.3)
    assert found.adjusted_for["z"] > 0.7
    _, noise, z = np.random.default_rng(1).uniform(-1.7, 1.7, (3, 5000))
    experiment = 0.5 - 1.5 * z + 0.5 * noise
    assert 0.85 < ((found.table["low"][1] < experiment) & (experiment < found.table["high"][1])).mean() < 0.95


@pytest.mark.parametrize("copy", [pl.col("x") / 2.54, (-pl.col("y")).exp()])
def test_a_copy_of_the_treatment_or_outcome_is_refused(confounded, copy):
    with pytest.raises(cm.InputError, match=r"'copy' and '[xy]' hold the same information"):
        cm.discover_effect(confounded.with_columns(copy=copy), "x", "y")


def test_a_direction_that_the_data_cannot_tell_is_reported_as_doubt():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    found = cm.discover_effect(pl.DataFrame({"x": x, "y": x + noise}), "x", "y", at=[-1, 1])
    assert 0.3 < found.p_reverse < 0.7 and 0.3 < found.p_effect < 0.7
    np.testing.assert_allclose(found.table["mean_if_effect"], [-1, 1], atol=0.15)


@pytest.mark.parametrize("log_odds", [0.2, 0])
def test_a_large_cohort_shows_a_weak_effect_through_weak_confounding(log_odds):
    rng = np.random.default_rng(0)
    causes, noise = rng.normal(size=(3, 100_000)), rng.normal(size=100_000)
    x, background = 0.1 * causes.sum(axis=0) + noise, 0.2 * causes.sum(axis=0) - 3.5
    ill = rng.random(100_000) < expit(background + log_odds * x)
    table = pl.DataFrame(
        {**dict(zip("abc", causes, strict=True)), "x": x, "y": ill, "later": x + rng.normal(size=100_000)}
    )
    found = cm.discover_effect(table, "x", "y", at=[-1, 1], order=[["a", "b", "c"], "x", ["y", "later"]])
    assert found.adjusted_for == pytest.approx({"a": 1, "b": 1, "c": 1, "later": 0})
    assert found.p_effect > 0.9 if log_odds else found.p_effect < 0.5
    np.testing.assert_allclose(
        found.table["mean"], [expit(background + log_odds * x).mean() for x in (-1, 1)], rtol=0.07
    )


def test_intervals_of_a_positive_outcome_stay_positive():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    found = cm.discover_effect(pl.DataFrame({"x": x, "y": np.exp(x + 1.5 * noise)}), "x", "y", order=["x", "y"])
    assert 0 <= found.table["low"].min() < 0.05


def test_a_title_above_the_header_changes_no_effect(confounded, tmp_path):
    (tmp_path / "t.csv").write_text("Report,,\n,,\n" + confounded.write_csv())
    assert cm.discover_effect(tmp_path / "t.csv", "x", "y").table.equals(cm.discover_effect(confounded, "x", "y").table)


def test_long_names_stay_distinct_in_a_plot():
    names = [f"Systolic blood pressure, {kind} reading | Instance {visit}" for kind, visit in ("a0", "a1", "m1")]
    labels = short_labels(names)
    assert len(set(labels)) == 3 and labels[0] == "Systolic blood\n…ding | Instance 0"


def test_another_device_gives_the_same_graphs_and_effects(world):
    def answers(device):
        graphs = cm.discover_graph(world, order=["a", "d"], device=device)
        return graphs.probabilities, graphs.samples, cm.discover_effect(world, "a", "c", device=device).table["high"]

    expected = answers("cpu")
    with stand_in_gpu() as products:
        found = answers("cuda")
    assert products[GPU]
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


def test_cuda_without_a_gpu_fails_before_the_table_is_read(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(cm.InputError, match="no GPU"):
        cm.discover_graph("absent.csv", device="cuda")


def test_an_effect_cannot_move_its_cause(confounded):
    found = cm.discover_effect(confounded, "y", "z", at=[-1, 1], order=["z", "y"])
    assert found.p_effect == 0 and found.table["mean_if_effect"].is_null().all()
    np.testing.assert_allclose(found.table["mean"], confounded["z"].mean(), atol=1e-5)


def test_binary_outcome_gives_risks_and_each_dose_stands_alone(world):
    found = cm.discover_effect(world, "c", "d", at=[-0.5, 0.5, 1.5]).table
    np.testing.assert_allclose(found["mean"], expit(np.array([-2, 0, 2])), atol=0.07)
    assert found["low"].is_null().all() and (found["mean_low"] < found["mean"]).all()
    assert cm.discover_effect(world[::-1], "c", "d", at=[0.5]).table["mean"][0] == pytest.approx(found["mean"][1])


@pytest.mark.parametrize(
    ("arguments", "at", "message"),
    [(("c", "c"), None, "both"), (("c", "a"), [99], "say nothing"), (("d", "a"), [0.5], "only ever 0 or 1")],
)
def test_bad_questions_are_refused(world, arguments, at, message):
    with pytest.raises(cm.InputError, match=message):
        cm.discover_effect(world, *arguments, at=at)


def test_logistic_regression_matches_scikit_learn(world):
    design, outcome = world.select(pl.lit(1.0), "a", "c").to_numpy(), world["d"].to_numpy()
    fit = regress(design, outcome.astype(float), np.full(3, 2.0), np.full(3, FIXED), binary=True)
    reference = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9).fit(design, outcome)
    np.testing.assert_allclose(fit.mean, reference.coef_[0], atol=1e-3)


def test_commands_write_everything_or_nothing(cli, world, tmp_path):
    world.write_csv(tmp_path / "t.csv")
    options = ["--order", "a=b,c", "--require", "e,d", "--samples", "s.csv", "--draws", 7, "--plot", "g.png"]
    assert "no hidden confounding" in cli("discover", "graph", "t.csv", "-o", "e.csv", *options, cwd=tmp_path).stdout
    expected = cm.discover_graph(world, order=[["a", "b"], "c"], require=[("e", "d")], samples=7)
    np.testing.assert_allclose(pl.read_csv(tmp_path / "e.csv")["probability"], expected.edges["probability"])
    assert pl.read_csv(tmp_path / "s.csv").rows() == expected.sampled_edges.rows()

    options = ["--treatment", "a", "--outcome", "c", "-o", "effect.csv", "--plot", "effect.gif"]
    assert "Cannot draw effect.gif" in cli("discover", "effect", "t.csv", *options, status=2, cwd=tmp_path).stderr
    assert "t.csv" in cli("discover", "graph", "t.csv", "-o", "t.csv", status=2, cwd=tmp_path).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "e.csv", "s.csv", "g.png"}
