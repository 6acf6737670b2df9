import numpy as np
import polars as pl
import pytest
from followed import sample
from sklearn import metrics as theirs

from causalmeta.evaluation.intervals import mean_with_intervals
from causalmeta.evaluation.scoring import Scorer
from causalmeta.report.methods import finished, named


def scored(labels, risks, sex=None, resamples=1000):
    people = pl.DataFrame({"row": np.arange(len(labels))} | ({} if sex is None else {"sex": sex}))
    scorer = Scorer(pl.DataFrame({"T": labels}), people, resamples)
    for learner, risk in risks.items():
        trial = pl.DataFrame({"task": "T", "budget": "10", "repeat": 0, "questions": None, "risk": [risk.tolist()]})
        scorer.add({"learner": learner, "embedding": "none", "origin": "none", "seed": 0}, trial)
    return scorer.tables()


def test_the_paired_interval_is_that_of_the_per_person_differences():
    labels, risk = sample(0, people=3000)
    tables = scored(labels, {"good": risk, "worse": risk * 0.9})
    row = mean_with_intervals(finished(tables["metrics"]), named(tables["resamples"]), "good").row(0, named=True)
    differences = (risk - labels) ** 2 - (risk * 0.9 - labels) ** 2
    margin = 1.96 * differences.std() / len(labels) ** 0.5
    assert row["brier"] == pytest.approx(differences.mean())
    assert (row["brier_low"], row["brier_high"]) == pytest.approx(
        row["brier"] + np.array([-1, 1]) * margin, abs=0.15 * margin
    )


def test_true_risks_come_out_calibrated():
    labels, risk = sample(0, people=100_000)
    bins = scored(labels, {"true": risk}, resamples=2)["calibration"]
    np.testing.assert_allclose(bins["observed_rate"], bins["mean_risk"], atol=0.02)
    assert bins["pooled_slope"][0] == pytest.approx(1, abs=0.05)


def test_subgroups_are_scored_apart_unless_one_is_small():
    labels, risk = sample(0)
    men = np.arange(200) < 100
    groups = scored(labels, {"x": risk}, np.where(men, "male", "female"))["subgroups"]
    assert groups.filter(group="male")["auroc"][0] == pytest.approx(theirs.roc_auc_score(labels[men], risk[men]))
    assert scored(labels, {"x": risk}, np.where(np.arange(200) < 6, "male", "female"))["subgroups"].is_empty()
