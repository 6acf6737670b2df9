import numpy as np
import pytest
from followed import HORIZON, followed, sample
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics as theirs
from sklearn.linear_model import LogisticRegression
from sksurv import metrics as survival
from sksurv.nonparametric import cumulative_incidence_competing_risks
from sksurv.util import Surv

from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import Outcomes
from causalmeta.evaluation import metrics, shareable
from causalmeta.evaluation.influence import WITH_INTERVALS, differences, with_intervals
from causalmeta.evaluation.truth import Truth
from causalmeta.report.risk_plots import plot_calibration, plot_net_benefit


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([1, 2, 8]))
def test_scores_match_scikit_learn_also_with_ties(seed, digits):
    labels, risk = sample(seed, digits=digits)
    scores = metrics.score(labels, risk, threshold=0.3)
    assert expit(logit(risk) + scores.pop("calibration_intercept")).mean() == pytest.approx(labels.mean())
    expected = {
        "auroc": theirs.roc_auc_score(labels, risk),
        "auprc": theirs.average_precision_score(labels, risk),
        "mcc": theirs.matthews_corrcoef(labels, risk > scores["observed_rate"]),
        "log_loss": theirs.log_loss(labels, risk),
        "brier": theirs.brier_score_loss(labels, risk),
        "sensitivity": theirs.recall_score(labels, risk >= 0.3),
        "ppv": theirs.precision_score(labels, risk >= 0.3),
        "calibration_slope": LogisticRegression(C=1e12, tol=1e-10).fit(logit(risk)[:, None], labels).coef_[0, 0],
        "mean_risk": risk.mean(),
        "observed_rate": labels.mean(),
    }
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_censored_auroc_and_brier_match_scikit_survival(seed):
    outcomes, risk, _, _ = followed(seed, death=0)
    years = outcomes.follow_up.years.astype(float)
    data = Surv.from_arrays(outcomes.labels == 1, np.where(years == HORIZON, HORIZON + 1, years))
    auroc = survival.cumulative_dynamic_auc(data, data, risk, HORIZON)[0][0]
    assert metrics.auroc(outcomes, risk) == pytest.approx(auroc, abs=1e-5)
    assert metrics.brier(outcomes, risk) == pytest.approx(
        survival.brier_score(data, data, 1 - risk, HORIZON)[1][0], 1e-4
    )


@pytest.mark.parametrize("digits", [0, 1, 6])
def test_observed_risk_matches_scikit_survivals_aalen_johansen_also_with_tied_times(digits):
    outcomes = followed(0)[0]
    outcomes.follow_up.years[:] = np.ceil(outcomes.follow_up.years * 10**digits) / 10**digits
    endings = (outcomes.labels + 2 * outcomes.follow_up.died).astype(int)
    incidence = cumulative_incidence_competing_risks(endings, outcomes.follow_up.years.astype(float))[1]
    assert metrics.observed_risk(outcomes) == pytest.approx(incidence[1, -1], rel=1e-4)


def test_with_death_and_loss_by_age_the_scores_are_those_of_full_follow_up():
    outcomes, risk, complete, age = followed(0, people=60_000, loss_by_age=0.6)
    expected = metrics.score(complete, risk)
    assert metrics.score(outcomes, risk, covariates=age) == pytest.approx(expected, rel=0.03, abs=0.02)
    assert metrics.observed_risk(outcomes, covariates=age) == pytest.approx(complete.mean(), rel=0.02)
    assert metrics.observed_risk(outcomes) < 0.95 * complete.mean()


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_sampling_weights_act_as_repeated_people(seed):
    outcomes, risk, _, _ = followed(seed, people=300)
    weights = np.random.default_rng(seed).poisson(1, len(risk))
    repeated = metrics.score(outcomes[np.arange(len(risk)).repeat(weights)], risk.repeat(weights))
    assert metrics.score(outcomes, risk, weights=weights) == pytest.approx(repeated, abs=1e-5)


def test_people_who_cannot_get_the_disease_are_left_out():
    labels, risk = sample(0)
    padded = [np.r_[values, np.nan, np.nan] for values in (labels, risk)]
    assert metrics.score(Outcomes(padded[0]), padded[1]) == metrics.score(labels, risk)
    with pytest.raises(InputError, match="no risk"):
        metrics.score(np.r_[labels, 0, 1], padded[1])
    with pytest.raises(InputError, match="percentages"):
        metrics.brier(labels, 100 * risk)


def test_net_benefit_by_hand():
    benefit = metrics.net_benefit([1, 1, 0, 0, 0], [0.9, 0.1, 0.5, 0.2, 0.1], [0.2])
    assert benefit == pytest.approx((1 - 2 * 0.25) / 5)


def test_a_constant_risk_finds_a_tenth_of_the_cases_and_one_class_has_no_auroc():
    labels = sample(0)[0]
    scores = metrics.score(labels, np.full(200, 0.2))
    assert (scores["sensitivity"], scores["ppv"], scores["auroc"]) == pytest.approx((0.1, labels.mean(), 0.5))
    assert np.isnan(with_intervals(np.zeros(9), np.full(9, 0.2))["auroc"].value)


def test_intervals_cover_the_truth_under_censoring():
    _, risk, complete, _ = followed(999, people=200_000)
    true = metrics.score(complete, risk, threshold=0.2)
    worlds = [with_intervals(*followed(seed, people=600)[:2], threshold=0.2) for seed in range(150)]
    for name in WITH_INTERVALS:
        assert 0.9 <= np.mean([world[name].low <= true[name] <= world[name].high for world in worlds]) < 1, name


def test_the_paired_interval_is_that_of_the_per_person_differences():
    labels, risk = sample(0, people=3000)
    each = (risk - labels) ** 2 - (risk * 0.9 - labels) ** 2
    margin = 1.96 * each.std() / len(labels) ** 0.5
    expected = (each.mean(), each.mean() - margin, each.mean() + margin)
    assert differences(labels, risk, risk * 0.9)["brier"] == pytest.approx(expected, abs=0.01 * margin)


def test_true_risks_lie_on_the_diagonal_and_the_shared_decision_curve_is_close_to_the_exact_one():
    outcomes, risk, _, _ = followed(1, people=40_000)
    for curve in (
        shareable.calibration_bins(Truth.of(outcomes), risk),
        shareable.calibration_curve(Truth.of(outcomes), risk),
    ):
        assert len(curve) >= 10
        np.testing.assert_allclose(curve["observed"], curve["predicted"], rtol=0.15, atol=0.004)
    curve = shareable.decision_curve(Truth.of(outcomes), risk)
    np.testing.assert_allclose(curve["net_benefit"], metrics.net_benefit(outcomes, risk, curve["threshold"]), atol=3e-4)


def test_eight_cases_still_give_curves_and_four_give_none():
    risk = np.linspace(0.005, 0.08, 300)
    labels = np.isin(np.arange(300), [40, 120, 170, 210, 240, 270, 280, 295]).astype(float)
    assert len(plot_calibration(labels, risk).lines[0].get_xdata()) > 10
    assert len(set(plot_net_benefit(labels, {"a": risk, "b": risk / 2}).lines[0].get_ydata())) > 10
    assert not plot_calibration(labels[:220], risk[:220]).lines
