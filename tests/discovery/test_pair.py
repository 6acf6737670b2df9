"""`discover pair`, from Python and from the command line."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalmeta as cm
from causalmeta.api.variables import ASSUMPTION, read_variables
from causalmeta.discovery.pair.benchmark import simulate_pair
from causalmeta.discovery.pair.sample import dequantise, prepare
from causalmeta.io.tables import read_table

ROWS = 300


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(0)
    x, other, noise = rng.normal(size=(3, ROWS))
    flat = rng.uniform(-2, 2, ROWS)
    named = {
        "curved": (x, np.cos(2 * x) + 0.2 * noise),
        "reversed": (flat**2 + 0.2 * (flat + 2.5) * noise, flat),
        "rounded": (np.round(4 * flat), np.round(4 * (flat**2 + 0.5 * noise))),
        "linear": (x, x + noise),
        "linear, one rounded": (np.round(3 * x), x + noise),
        "unrelated": (flat, np.exp(other / 2)),
        "copies": (x, 3 - 2 * x),
        "binaries": (1.0 * (x > 0), 1.0 * (x + noise > 1)),
    }
    return pl.concat(pl.DataFrame({"pair": name, "a": a, "b": b}) for name, (a, b) in named.items())


@pytest.fixture(scope="module")
def result(pairs):
    return cm.discover_pair(pairs, by="pair")


def test_planted_directions_are_found_and_the_rest_left_undecided(result):
    assert result["verdict"].to_list() == ["forward", "backward", "forward", *["undecided"] * 5]
    assert (result["p_forward"][3:] - 0.5).abs().max() < 0.25
    assert result["p_forward"][-2:].to_list() == [0.5, 0.5]
    assert np.sign(result["log_bayes_factor"][:3]).to_list() == [1, -1, 1]
    assert set(result["assumption"]) == {ASSUMPTION}


def test_swapping_gives_one_minus_whatever_the_batch(pairs, result):
    some = pairs.filter(pl.col("pair").is_in(["rounded", "linear"])).reverse()
    swapped = cm.discover_pair(some, by="pair", columns=["b", "a"]).join(result, on="pair")
    assert swapped["pair"].sort().to_list() == ["linear", "rounded"]
    for column in ("p_forward", "p_gplvm"):
        assert swapped[column].to_numpy() == pytest.approx(1 - swapped[f"{column}_right"].to_numpy(), abs=1e-6)


def test_pandas_frame_with_the_pure_gplvm(pairs, result):
    frame = pd.DataFrame({"a": pairs["a"][:ROWS], "b": pairs["b"][:ROWS]})
    alone = cm.discover_pair(frame, method="gplvm")
    assert alone["p_forward"].to_list() == [result["p_gplvm"][0]] != [result["p_forward"][0]]


@given(st.integers(0, 10_000), st.floats(-20, 20), st.sampled_from([1e-200, 0.3, 7.0, 1e200]))
def test_order_and_units_do_not_change_the_sample(number, origin, unit):
    pair = simulate_pair(5, number, rows=60)
    sample = prepare(pair, 0)
    other = prepare(((pair + origin) * [unit, 1])[::-1, ::-1], 0)
    assert other.orientation == -sample.orientation
    assert other.values == pytest.approx(sample.values, abs=1e-6)


def test_a_binary_outcome_is_not_called_the_cause():
    rng = np.random.default_rng(0)
    age = rng.uniform(40, 80, 500)
    table = pl.DataFrame({"age": age, "died": rng.logistic(size=500) < (age - 75) / 6})
    assert cm.discover_pair(table)["verdict"][0] == "undecided"


def test_ties_are_spread_over_their_own_cells_only():
    values = np.append(np.repeat([1.0, 2.0, 3.0], 100), 3.7)
    spread = dequantise(values, np.random.default_rng(0))
    assert len(np.unique(spread)) == len(values)
    assert 0.45 < np.abs(spread - values).max() <= 0.5
    assert spread[-1] == 3.7


def test_gross_outliers_are_dropped_but_rare_ones_of_a_binary_are_not():
    x = np.random.default_rng(0).normal(size=500)
    assert prepare(np.column_stack([x, np.append(x[2:] ** 2, [9999, 1e7])]), 0).values.shape[1] in range(495, 499)
    assert prepare(np.column_stack([x, np.arange(500) < 5]), 0).values.shape[1] == 500


def test_words_for_yes_and_no_are_read_as_binary():
    variables = read_variables(read_table(pl.DataFrame({"smokes": ["Yes", "no"] * 10, "age": range(20)})))
    assert variables.names == ["smokes", "age"]
    assert variables.values[:2].tolist() == [[1, 0], [0, 1]]


RAMP = list(range(40))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": RAMP, "b": [2] * 40}, {}, "column 'b' is constant"),
        ({"a": RAMP, "b": [1, None, *RAMP[2:]]}, {}, "column 'b', row 2: blank"),
        ({"a": ["tall", *map(str, RAMP[1:])], "b": RAMP}, {}, r"column 'a', row 1 \('tall'\): not a number"),
        ({"a": RAMP[:5], "b": RAMP[:5]}, {}, "has 5 rows.*at least 20"),
        ({"a": RAMP}, {}, "two variables"),
        ({"a": RAMP, "b": RAMP, "c": RAMP}, {}, "two columns, not 3"),
        ({"a": RAMP, "b": RAMP}, {"columns": ["a", "A"]}, "named twice"),
        ({"a": RAMP, "b": RAMP}, {"by": "site"}, "'site' is missing"),
        ({"a": RAMP, "b": RAMP}, {"method": "magic"}, "'inducing' or 'spline'"),
        ({"g": [1] * 30 + [2] * 10, "a": RAMP, "b": RAMP}, {"by": "g"}, r"\(g '2'\) has 10 rows"),
        ({"g": [1] * 20 + [2] * 20, "a": RAMP, "b": [0] * 21 + RAMP[21:]}, {"by": "g"}, "'1'.*'b' is constant"),
        ({"g": [None] + [1] * 39, "a": RAMP, "b": RAMP}, {"by": "g"}, "column 'g', row 1: blank"),
        ({"eid": RAMP, "a": RAMP, "b": RAMP}, {"by": "eid"}, "40 values in 40 rows"),
    ],
)
def test_bad_input_is_named(columns, options, message):
    with pytest.raises(cm.InputError, match=message):
        cm.discover_pair(pl.DataFrame(columns), **options)


def test_command_writes_what_python_returns(cli, tmp_path, pairs, result):
    table, output = tmp_path / "pairs.csv", tmp_path / "out.csv"
    pairs[: 2 * ROWS].select("a", "pair", "b").write_csv(table)
    done = cli("discover", "pair", table, "--by", "PAIR", "-o", output)
    assert done.stdout.splitlines() == ["Of 2 pairs: a causes b in 1, b causes a in 1, undecided in 0.", ASSUMPTION]
    written = pl.read_csv(output)
    assert written["pair"].to_list() == ["curved", "reversed"]
    assert written["p_forward"].to_numpy() == pytest.approx(result["p_forward"][:2].to_numpy(), abs=1e-12)

    assert "pairs.csv" in cli("discover", "pair", table, "--by", "pair", "-o", table, status=2).stderr
    assert len(pl.read_csv(table)) == 2 * ROWS
