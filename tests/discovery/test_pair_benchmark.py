"""The baselines, the metrics, the calibration and the benchmark's target."""

import numpy as np
import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from causalmeta.api.pair_sets import read_pair_set
from causalmeta.core.errors import InputError
from causalmeta.discovery.pair.calibration import Calibration, fit_weights
from causalmeta.discovery.pair.direction import gather_evidence, reci
from causalmeta.discovery.pair.metrics import auroc, auroc_error
from causalmeta.discovery.pair.settings import supplied_sets
from causalmeta.discovery.pair.splines import entropy, fit_location_scale


def parabola(seed, rows=200):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, rows)
    return np.column_stack([x, x**2 + rng.normal(0, 0.05, rows)])


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=20))
def test_auroc_is_that_of_the_pairs_with_their_mirror_images(scores):
    scores = np.array(scores)
    assert auroc(scores) == pytest.approx(roc_auc_score(np.repeat([1, 0], len(scores)), np.append(scores, -scores)))


def test_standard_error_is_the_spread_over_samples():
    samples = np.random.default_rng(0).normal(0.6, 1, (500, 100))
    assert np.mean([auroc_error(s) for s in samples]) == pytest.approx(np.std([auroc(s) for s in samples]), rel=0.1)


def test_entropy_matches_closed_forms():
    rng = np.random.default_rng(0)
    assert entropy(rng.normal(0, 2, 4000)) == pytest.approx(0.5 * np.log(8 * np.pi * np.e), abs=0.04)
    assert entropy(rng.exponential(size=4000)) == pytest.approx(1, abs=0.04)


def test_splines_recover_a_planted_location_and_scale():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 2000)
    fit = fit_location_scale(x, np.sin(2 * x) + 0.2 * np.exp(x / 2) * rng.normal(size=2000))
    assert np.abs(fit.location - np.sin(2 * x)).mean() < 0.03
    assert np.abs(fit.log_scale - np.log(0.2 * np.sqrt(2 / np.pi)) - x / 2).mean() < 0.06


def test_baselines_orient_a_parabola_and_mirror():
    pair = parabola(0)
    assert reci(pair) == -reci(pair[:, ::-1]) > 0
    forward, backward = Calibration.load().p_forward(gather_evidence([pair, pair[:, ::-1]], 0))["spline"]
    assert forward > 0.5 and forward + backward == pytest.approx(1)


def test_weights_recover_planted_odds_and_are_never_negative():
    rng = np.random.default_rng(0)
    terms, noise = rng.normal(size=(20_000, 3)), rng.logistic(size=20_000)
    towards_truth = terms * np.sign(terms @ [1.5, 0.4, -0.1] + noise)[:, None]
    assert fit_weights(towards_truth, np.ones(20_000)) == pytest.approx([1.5, 0.4, 0], abs=0.06)


def test_a_refitted_calibration_survives_saving_and_lacks_what_was_not_run(tmp_path):
    evidence = gather_evidence([parabola(0, 60), parabola(1, 60)], 0)
    fitted = Calibration.fit(evidence, np.ones(2), {})
    fitted.save(tmp_path / "fitted")
    found = Calibration.load(tmp_path / "fitted").p_forward(evidence)
    assert set(found) == {"combined", "gplvm", "spline"}
    assert found["combined"] == pytest.approx(fitted.p_forward(evidence)["combined"])
    assert (found["combined"] > 0.5).all()


@pytest.fixture
def toy(tmp_path):
    pairs = {1: parabola(1), 2: parabola(2)[:, ::-1], 3: parabola(3)}
    frames = [pl.DataFrame({"pair": pair, "x": values[:, 0], "y": values[:, 1]}) for pair, values in pairs.items()]
    pl.concat(frames).write_parquet(tmp_path / "toy.parquet")
    (tmp_path / "toy_truth.csv").write_text("pair,direction,in_gplvm_paper\n2,-1,1\n3,-1,0\n1,1,1\n")
    return tmp_path / "toy.parquet"


def test_bad_sets_are_named(toy):
    with pytest.raises(InputError, match="another set named 'toy'"):
        supplied_sets([toy.parent, toy])
    with pytest.raises(InputError, match="needs a NAME_truth"):
        supplied_sets([toy.with_name("toy_truth.csv")])
    with pytest.raises(InputError, match="no such pair"):
        read_pair_set(toy, pl.DataFrame({"pair": [4], "direction": [1]}))
    with pytest.raises(InputError, match="write 1 where"):
        read_pair_set(toy, pl.DataFrame({"pair": [1], "direction": [0]}))


def test_workflow_target_tabulates_the_supplied_set(cli, toy):
    settings = {"sets": str(toy), "simulated_pairs": 2, "prior_pairs": 2, "prior_rows": 50}
    (toy.parent / "pairs.yaml").write_text(yaml.safe_dump({"pair_benchmark": settings}))
    cli("run", "pair_benchmark", "pair_calibration", "--cores", 1, "--configfile", "pairs.yaml", cwd=toy.parent)
    tables = toy.parent / "results/pairs/tables"
    ranking = pl.read_csv(tables / "pair_benchmark.csv").filter(set="toy")
    assert ranking.select("method", "pairs", "auroc").rows() == [
        (method, 2, 100) for method in ("reci", "spline", "gplvm", "combined")
    ]
    assert pl.read_csv(tables / "pair_errors.csv")["set"].unique().sort().to_list() == [
        "gplvm_prior",
        "own_simulator",
        "toy",
    ]
    assert "which are simulated" in (tables / "pair_benchmark.md").read_text()
    assert Calibration.load(tables.with_name("pair_calibration")).record == {"toy": 2}
