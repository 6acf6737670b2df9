"""The baselines, the metrics, the calibration and the benchmark's target."""

import numpy as np
import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from causalmeta.api.pair_sets import read_pair_set
from causalmeta.data.errors import InputError
from causalmeta.discovery.pair.baselines import reci
from causalmeta.discovery.pair.calibration import Calibration, probability
from causalmeta.discovery.pair.direction import find_directions
from causalmeta.discovery.pair.examples import Examples, make_examples
from causalmeta.discovery.pair.metrics import auroc, auroc_error
from causalmeta.discovery.pair.settings import supplied_sets
from causalmeta.discovery.pair.simulate import FAMILIES
from causalmeta.discovery.pair.splines import entropy, fit_location_scale
from causalmeta.discovery.pair.training import fit_calibration, fit_weights, train_networks, unseen_log_odds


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
    forward, backward = find_directions([pair, pair[:, ::-1]], Calibration.load(), 0).p_forward["spline"]
    assert forward > 0.5 and forward + backward == pytest.approx(1)


def test_weights_recover_planted_odds_and_are_never_negative():
    terms = np.random.default_rng(0).normal(size=(2000, 2))
    assert fit_weights(terms, probability(terms @ [1.5, 0.4])) == pytest.approx([1.5, 0.4], abs=0.01)
    assert fit_weights(terms, probability(terms @ [1.5, -0.4]))[1] == 0


def test_a_network_never_learns_from_the_family_that_it_is_judged_on():
    family = np.resize(FAMILIES, 800)
    features = np.random.default_rng(0).normal(0, 0.1, (800, 2, 2))
    # One family shows its cause in the second feature alone, and contradicts the others in the first.
    features[:, 0] += np.where((family == "counts")[:, None], [-1, 3], [1, 0])
    examples = Examples(family, features, np.empty(0))
    networks = train_networks(examples, steps=60)
    unseen = unseen_log_odds(networks, examples)
    assert (unseen[family != "counts"] > 0).all()
    assert (unseen[family == "counts"] < 0).all()
    assert networks.log_odds(features[family == "counts"][0])[0] > 0


def test_a_refitted_calibration_survives_saving(tmp_path):
    make_examples(40, with_gplvm=False).save(tmp_path / "training.npz")
    held_out = make_examples(2, with_gplvm=True)
    fitted = fit_calibration(Examples.load(tmp_path / "training.npz"), held_out, steps=5)
    fitted.save(tmp_path / "fitted")
    loaded, features = Calibration.load(tmp_path / "fitted"), held_out.features[0]
    assert loaded.networks.log_odds(features[::-1]) == pytest.approx(-fitted.networks.log_odds(features))
    assert loaded.weights["combined"] == pytest.approx(fitted.weights["combined"])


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
    cli("run", "pair_benchmark", "--cores", 1, "--configfile", "pairs.yaml", cwd=toy.parent)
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
