import numpy as np
import polars as pl
import pytest
from scipy import stats

from causalmeta.paper import cohort_claims, synthetic_claims
from causalmeta.paper.claims import Claim, Estimate, People, Range, Worlds, judge
from causalmeta.paper.claims_table import claims
from causalmeta.paper.design import PAPER, Variant
from causalmeta.paper.worlds import over_worlds, sd_pseudovalues, with_change
from causalmeta.report.run import Run

ICP, MR = PAPER.oracle("icp"), PAPER.oracle("mr")
PLANTED = {PAPER.no_transfer: 0.60, PAPER.global_prior: 0.65, Variant("maml"): 0.72, ICP: 0.70, MR: 0.70}


def results(planted=PLANTED, seeds=8, index="seed"):
    """Worlds differ far more than methods do, so only a paired interval can tell the methods apart."""
    rng = np.random.default_rng(0)
    rows = [
        variant._asdict()
        | {index: seed, "task": task, "budget": "all", "repeat": 0, "questions": None}
        | dict.fromkeys(("auroc", "auprc", "mcc"), value + luck + rng.normal(0, 0.002))
        for seed, luck in enumerate(rng.normal(0, 0.1, seeds))
        for task in ("a", "b")
        for variant, value in planted.items()
    ]
    return pl.DataFrame(rows, schema_overrides={"questions": pl.Int32})


def by_claim(rows):
    return {row["claim"]: row for row in rows}


@pytest.mark.parametrize(
    ("true_if", "interval", "verdict"),
    [
        (Range(low=0), (0.1, 0.3), "holds"),
        (Range(low=0), (-0.1, 0.3), "unclear"),
        (Range(low=0), (-0.3, -0.1), "does not hold"),
        (Range(low=0), (0.0, 0.0), "does not hold"),
        (Range(low=0), (np.nan, np.nan), "unclear"),
        (Range(-1, 1), (-0.5, 0.5), "holds"),
        (Range(-1, 1), (-2, 2), "unclear"),
        (Range(-1, 1), (1.5, 2), "does not hold"),
    ],
)
def test_a_verdict_needs_the_whole_interval(true_if, interval, verdict):
    assert true_if.verdict(Estimate(0.2, *interval)) == verdict


def test_intervals_over_worlds_are_the_paired_t_tests():
    metrics = results()
    worlds = Worlds(metrics, "all")
    one, other = worlds.score("auroc", ICP), worlds.score("auroc", PAPER.global_prior)
    expected = tuple(stats.ttest_rel(one, other).confidence_interval())
    assert worlds.estimate(one - other)[1:] == pytest.approx(expected)
    changes = with_change(metrics, "auroc", PAPER.global_prior, "lead").filter(**ICP._asdict())
    assert over_worlds(changes, ["learner"], "lead").select("low", "high").row(0) == pytest.approx(expected)


def test_an_interval_for_an_sd_is_as_wide_as_theory_says():
    values = np.random.default_rng(0).normal(0, 2, 1000)
    found = Worlds(results(), "all").estimate(sd_pseudovalues(values))
    assert found.value == pytest.approx(values.std(ddof=1), rel=0.001)
    assert found.high - found.value == pytest.approx(1.96 * 2 / np.sqrt(2 * 1000), rel=0.1)
    assert np.isnan(sd_pseudovalues(values[:2])).all()


def test_planted_differences_get_their_verdicts_and_absent_methods_get_none():
    rows = judge(cohort_claims.CLAIMS, Worlds(results(), "all"))
    found = by_claim(rows)
    transfer = found["Transfer beats no transfer"]
    assert (transfer["verdict"], transfer["compared"], transfer["weakest"]) == ("holds", "maml, hbm", "hbm")
    assert transfer["estimate"] == pytest.approx(0.05, abs=0.003)
    baselines = found["ICP embeddings with the oracle beat the meta-learning baselines"]
    assert (baselines["verdict"], baselines["weakest"]) == ("does not hold", "maml")
    assert found["ICP embeddings beat MR with the oracle"]["verdict"] == "unclear"
    assert {row["method"] for row in rows} == {"paper"}
    assert not [claim for claim in found if "CHI2" in claim or "expert" in claim or "DKT" in claim]


def test_one_world_decides_nothing():
    assert {row["verdict"] for row in judge(cohort_claims.CLAIMS, Worlds(results(seeds=1), "all"))} == {"unclear"}


def test_seeds_of_one_cohort_are_not_taken_for_replicates():
    resamples = results(seeds=100, index="resample").drop("auprc", "mcc")
    found = by_claim(judge(cohort_claims.CLAIMS, People(results(), "all", resamples)))
    assert found["Transfer beats no transfer"]["verdict"] == "holds"
    unresampled = [row for claim, row in found.items() if "AUPRC" in claim or "every target" in claim]
    assert [row["verdict"] for row in unresampled] == ["unclear", "unclear"]


def test_a_new_claim_is_one_entry():
    claim = Claim("0", "ICP is useful", "AUROC", lambda r, f: r.score("auroc", f.oracle("icp")), Range(low=0.5))
    assert [row["verdict"] for row in judge([claim], Worlds(results(), "all"))] == ["holds"]


def test_the_table_names_the_cohort_and_follows_renamed_embeddings(tmp_path):
    metrics = results().with_columns(pl.col("embedding").replace("icp", "mine"))
    run = Run("a toy cohort", True, 8, pl.DataFrame())
    cohort = {"budget": "all", "seeded": True, "names": {"mine": "icp"}}
    claims(run, cohort=cohort, cohort_metrics=metrics, cohort_resamples=metrics).save(tmp_path / "claims", run)
    assert set(pl.read_csv(tmp_path / "claims.csv")["measured_on"]) == {"a toy cohort (simulated)"}
    text = (tmp_path / "claims.md").read_text()
    assert "ICP embeddings beat MR" in text
    assert "UK Biobank" not in text


def test_one_broken_bound_refutes_proposition_4():
    theory = pl.DataFrame({"seed": range(8), "mismatch": [1.5] + [0.01] * 7, "bound": 1.0})
    experiments = synthetic_claims.Experiments(results(), "all", {}, pl.DataFrame(), theory)
    (row,) = judge([claim for claim in synthetic_claims.CLAIMS if "Proposition 4" in claim.statement], experiments)
    assert (row["verdict"], row["estimate"]) == ("does not hold", 1.5)


def test_answers_are_judged_over_the_diseases_that_they_are_about_and_called_model_labelled():
    rng = np.random.default_rng(0)
    level, gain = rng.normal(0.7, 0.1, 30), np.r_[rng.normal(0.02, 0.01, 20), np.zeros(10)]
    planted = {
        (Variant("causal_laplace", "names", "model_labelled"), "0"): level + gain,
        (Variant("causal_laplace", "names", "own"), "0"): level,
        (Variant("logistic"), "5 cases"): level - 0.05,
        (Variant("logistic"), "80 cases"): level + 0.05,
    }
    metrics = pl.DataFrame(
        variant._asdict()
        | {"seed": 0, "repeat": 0, "task": f"D{task}", "budget": budget, "labels": int(budget.split()[0])}
        | {"questions": None, "resample": 0, "log_loss": -value}
        | dict.fromkeys(("auroc", "auprc", "mcc"), value)
        for (variant, budget), values in planted.items()
        for task, value in enumerate(values)
    )
    cohort = {"budget": "0", "seeded": False, "names": {}}
    table = claims(
        Run("a survey", False, 1, pl.DataFrame()), None, cohort, cohort_metrics=metrics, cohort_resamples=metrics
    )
    found = {
        claim.removeprefix("With no labels, model-labelled answers "): row
        for claim, row in by_claim(table.numbers.to_dicts()).items()
    }
    own = found["improve on names alone"]
    assert (own["low"], own["high"]) == pytest.approx(tuple(stats.ttest_1samp(gain[:20], 0).confidence_interval()))
    assert [found[f"beat no transfer on {k} cases"]["verdict"] for k in (5, 80)] == ["holds", "does not hold"]
    assert "over 20 diseases" in table.caption and "not from a clinician" in table.caption
