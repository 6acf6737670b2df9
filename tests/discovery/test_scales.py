"""Graphs and effects ignore scales, and doubt what they have not been trained on."""

import numpy as np
import polars as pl
import pytest

import causalmeta as cm
from causalmeta.discovery.graph.familiarity import strangeness
from causalmeta.discovery.graph.posterior import distinct_rows
from causalmeta.discovery.graph.statistics import statistics
from causalmeta.discovery.ranks import additive_scales, plain_scales, rescaled


@pytest.fixture(scope="module")
def table():
    z, a, b, other = np.random.default_rng(0).uniform(-1.7, 1.7, (4, 600))
    x = z + 0.7 * a
    return pl.DataFrame({"z": z, "x": x, "y": 0.5 * x - 1.5 * z + 0.5 * b, "other": other.round()})


def test_monotone_changes_of_scale_leave_the_graph_alone(table):
    bent = table.with_columns(pl.col("z").exp(), -(pl.col("x") ** 3), (pl.col("y") + 5).log(), pl.col("other").exp())
    found = cm.discover_graph(table).probabilities
    assert cm.discover_graph(bent).probabilities == pytest.approx(found, abs=1e-4)
    assert (found + found.T)[[0, 0, 1], [1, 2, 2]].min() > 0.9


def test_an_effect_follows_its_variables_through_a_logarithm(table):
    doses = table["x"].sort()[[100, 500]].to_numpy()
    logged = cm.discover_effect(table, "x", "y", at=doses)
    raw = cm.discover_effect(table.select(pl.all().exp()), "x", "y", at=np.exp(doses))
    quantiles = ["low", "median", "high"]
    assert raw.p_effect == pytest.approx(logged.p_effect, abs=1e-4)
    assert np.log(raw.table[quantiles].to_numpy()) == pytest.approx(logged.table[quantiles].to_numpy(), abs=0.01)


def test_the_additive_scale_recovers_the_planted_one(table):
    planted = table.to_numpy()[:, :3]
    found = rescaled(np.exp(planted), additive_scales(np.exp(planted)))
    assert min(np.corrcoef(*pair)[0, 1] for pair in zip(found.T, planted.T, strict=True)) > 0.99


def test_a_rounded_column_gets_its_recorded_shape_back_and_copied_rows_are_not_rounding():
    rng = np.random.default_rng(0)
    age, marker = rng.uniform(40, 70, 500).round(), rng.normal(size=500)
    bent = np.tile(np.column_stack([np.log(age - 39), np.exp(marker)]), (2, 1))
    found = rescaled(bent[:500], plain_scales(*distinct_rows(bent)))
    assert found[:, 0] == pytest.approx(age - 40)
    assert np.corrcoef(found[:, 1], marker)[0, 1] > 0.995


def test_age_in_years_is_seen_to_cause_a_weak_effect_even_as_a_logarithm():
    rng, found = np.random.default_rng(0), []
    for _ in range(3):
        age, (noise, *others) = rng.uniform(40, 70, 2000).round(), rng.normal(size=(4, 2000))
        table = pl.DataFrame(np.column_stack([np.log(age - 39), 0.05 * age + noise, *others]))
        found.append(cm.discover_graph(table).probabilities[0, 1])
    assert np.mean(found) > 0.8


def test_a_non_linear_confounder_is_adjusted_for_without_a_time_order():
    z, a, b = np.random.default_rng(0).normal(size=(3, 1000))
    x = 1.5 * np.tanh(1.5 * z) + 0.7 * a
    table = pl.DataFrame({"z": np.exp(z), "x": x, "y": 0.5 * x - 2.25 * np.tanh(1.5 * z) + 0.5 * b})
    found = cm.discover_effect(table, "x", "y", at=[-1, 1])
    assert found.adjusted_for["z"] > 0.95
    assert found.table["mean_if_effect"].diff()[1] / 2 == pytest.approx(0.5, abs=0.1)


def test_independent_columns_of_fifty_rows_do_not_look_joined():
    rng = np.random.default_rng(0)
    joined = [cm.discover_graph(pl.DataFrame(rng.normal(size=(50, 6)))).edges["p_adjacent"] for _ in range(10)]
    assert np.mean(joined) < 0.1
    assert np.mean(np.array(joined) > 0.5) < 0.02


def test_intervals_widen_at_a_dose_with_few_rows_beyond_it(table):
    table = table.with_columns(y=pl.col("y").shuffle(0))
    found = cm.discover_effect(table, "x", "y", at=[0, table["x"].max()]).table
    middle, edge = found["high"] - found["low"]
    assert edge > 1.2 * middle


def test_a_table_unlike_any_simulated_one_is_strange(table):
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 3000)
    ring = np.column_stack([np.sin(angle), np.cos(angle), np.sin(2 * angle)])
    assert strangeness(*statistics(table.to_numpy(), np.ones(len(table)))) == 1
    assert strangeness(*statistics(ring, np.ones(len(ring)))) > 1.5


def test_an_outcome_heaped_at_zero_gets_the_quantiles_of_an_experiment():
    x, noise, size = np.random.default_rng(0).normal(size=(3, 2000))
    table = pl.DataFrame({"x": x, "y": (x + noise > 1) * np.exp(size)})
    found = cm.discover_effect(table, "x", "y", at=[1], order=["x", "y"]).table
    assert found["low"][0] == 0
    assert found["high"][0] == pytest.approx(np.quantile((noise > 0) * np.exp(size), 0.95), rel=0.3)
