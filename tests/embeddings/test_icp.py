from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from embeddings.icp_worlds import EFFECTS, planted
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from causalmeta.embeddings import icp, invariance
from causalmeta.embeddings.invariance import Problem, SetFit
from causalmeta.report.embedding_tables import icp_intervals


def finding_of(cohort, **settings):
    return icp.analyse(cohort, icp.Settings(**settings), 0, ["T"])["T"]


def test_every_accepted_set_holds_the_causes_and_the_intervals_cover_them():
    finding = finding_of(planted(20_000))
    assert finding.accepted and all({0, 1} <= set(members) for members in finding.accepted)
    truth = [*EFFECTS.values(), 0, 0]
    assert np.all((finding.low <= truth) & (truth <= finding.high))
    assert finding.values == pytest.approx(truth, abs=0.1)
    assert finding.note == ""


def test_a_set_matches_an_ungrouped_regression_and_welch_tests():
    cohort = planted()
    counts, labels = cohort.event_counts(cohort.sources), cohort.labels_of("T").astype(float)
    site = np.unique(cohort.environment, return_inverse=True)[1]
    fits = {fit.members: fit for fit in invariance.search(Problem(counts, labels, site), 10, 3)}
    assert len(fits) == 1 + 4 + 6 + 4
    x = counts.toarray()[:, [0, 1, 3]]
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(x, labels)
    residuals = labels - model.predict_proba(x)[:, 1]
    p = min(stats.ttest_ind(residuals[site == s], residuals[site != s], equal_var=False).pvalue for s in range(3))
    assert fits[0, 1, 3].coefficients == pytest.approx(model.coef_[0], abs=1e-6)
    assert fits[0, 1, 3].p == pytest.approx(min(1, 2 * p), rel=1e-4)


def test_a_site_that_acts_on_the_disease_rejects_every_set():
    cohort = planted(direct_shift=1.0)
    finding = finding_of(cohort)
    assert finding.rejected and np.isnan(finding.low).all() and finding.values[0] > 0.5
    assert icp.embed(cohort, icp.Settings(), 0, ["T"]).notes == ("not invariant",)


def test_means_are_over_the_sets_that_hold_a_predictor():
    def fit(members, p, *coefficients):
        return SetFit(members, p, np.array(coefficients), np.full(len(members), 0.1))

    fits = [fit((), 0.0), fit((0,), 0.5, 1.0), fit((0, 1), 0.2, 2.0, 4.0), fit((2,), 0.1, 9.0)]
    finding = icp.summarise(fits, 0.1, np.array([0.3, 0.3, 0.3, np.nan]))
    np.testing.assert_allclose(finding.values, [1.5, 4, 0, np.nan])
    np.testing.assert_allclose(finding.se, [np.hypot(0.1, 0.5), 0.1, 0.3, np.nan])
    np.testing.assert_allclose(finding.low, [1 - 0.196, 0, 0, np.nan], atol=1e-4)
    rejected = [fit((0,), 1e-3 / rank, float(rank)) for rank in range(1, 21)]
    assert icp.summarise(rejected, 0.1, np.ones(1)).values == [1.5]


def test_boosting_keeps_the_causes_among_many_predictors():
    finding = finding_of(planted(sources=30), preselect=3)
    assert finding.tested <= 8 and finding.values[:2] == pytest.approx(list(EFFECTS.values()), abs=0.15)
    assert (finding.values == 0).sum() >= 27 and (finding.se > 0).all()


def test_random_environments_are_called_not_causal():
    cohort = planted(2_000)
    asked, forced = finding_of(cohort, environments="random"), finding_of(replace(cohort, environment=None))
    assert asked.note == forced.note and asked.note.endswith("random environments: not causal")
    np.testing.assert_array_equal(asked.values, forced.values)


def test_the_order_of_people_and_the_other_tasks_change_nothing():
    cohort, settings = planted(2_000), icp.Settings(environments="random")
    together = icp.embed(cohort, settings, 3, ["S0", "T"])
    alone = icp.embed(cohort.take(np.arange(2_000)[::-1]), settings, 3, ["T"])
    np.testing.assert_allclose(together.values[1], alone.values[0])
    assert np.isnan(together.values[0, 0]) and not np.isnan(together.values[0, 1:]).any()


@pytest.mark.filterwarnings("error")
@given(labelled=st.integers(0, 300), seed=st.integers(0, 99))
def test_few_labels_give_blanks_or_wide_errors(labelled, seed):
    cohort = planted(300, sources=5, seed=seed, intercept=-3.5)
    labels = np.where(np.arange(300) < labelled, cohort.labels_of("T"), np.nan)
    row = icp.embed(cohort.with_labels("T", labels), icp.Settings(), 0, ["T"])
    known = ~np.isnan(row.values)
    assert (
        np.all(row.labels_used == labelled) and np.all(row.se[known] > 0.1) and np.all(np.abs(row.values[known]) < 10)
    )
    assert np.nansum(labels) >= 2 or not known.any()


def test_a_rejection_that_rests_on_a_site_without_cases_says_so():
    cohort = planted()
    site = cohort.environment.copy()
    site[np.flatnonzero(cohort.labels_of("T") == 0)[:30]] = "east"
    assert finding_of(replace(cohort, environment=site)).note.startswith("not invariant; too few cases per environment")


def test_environments_that_do_not_differ_identify_no_cause():
    cohort = planted(1_000)
    twice = np.tile(np.arange(1_000), 2)
    counts, labels = cohort.event_counts(cohort.sources)[twice], cohort.labels_of("T")[twice].astype(float)
    fits = invariance.search(Problem(counts, labels, np.repeat([0, 1], 1_000)), 10, 5)
    finding = icp.summarise(fits, 0.1, np.ones(4))
    assert len(finding.accepted) == 16 and "no cause is identified" in finding.note
    assert np.all((finding.low <= 0) & (finding.high >= 0))


def test_the_shared_table_hides_estimates_that_rest_on_few_people():
    cohort = planted(2_000, sources=3)
    with_event = cohort.event_counts(["S2"]).toarray()[:, 0] > 0
    labels = cohort.labels.copy()
    labels[np.flatnonzero(with_event & (labels[:, -1] == 1))[4:], -1] = np.nan
    evidence = icp.evidence(replace(cohort, labels=labels), icp.Settings(), 0, ["T"])
    assert evidence["coefficient"].null_count() == 0
    table = icp_intervals(None, evidence.with_columns(embedding=pl.lit("icp"), seed=0))
    hidden = table.numbers.select(pl.col("coefficient", "se").is_null()).rows()
    assert hidden == [(False, False), (False, False), (True, True)]
    assert (table.shown["Coefficient"] == "hidden").to_list() == [False, False, True]
