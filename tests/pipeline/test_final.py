"""The predictors that a study hands over."""

import numpy as np
import pytest
from worlds import clinic

from causalmeta.core.errors import InputError
from causalmeta.expert.answers import Answers
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns
from causalmeta.pipeline.answers import answers_for
from causalmeta.pipeline.config import PredictorSettings
from causalmeta.pipeline.final import final_predictors, gives_people_away

COHORT, _ = clinic(600)


def handed_over(cases, controls, **settings):
    known, labels = COHORT.labels_of("T"), np.full(len(COHORT), np.nan)
    chosen = np.r_[np.flatnonzero(known == 1)[:cases], np.flatnonzero(known == 0)[:controls]]
    labels[chosen] = known[chosen]
    model, cohort = fit_model(COHORT, None, "hierarchical", {}, 0), COHORT.with_labels("T", labels)
    (predictor,), table = final_predictors(model, cohort, Answers(), PredictorSettings(repeats=1, **settings), None)
    return risk_columns(predictor, COHORT)["risk"].mean(), table


@pytest.mark.parametrize(("cases", "note"), [(0, "Too few labels"), (3, "hidden")])
def test_with_few_cases_there_is_a_predictor_and_no_score_to_share(cases, note):
    risk, table = handed_over(cases, 20)
    assert 0 < risk < 1 and note in table["note"][0]
    assert "auroc" not in table or table["auroc"].is_null().all()


@pytest.mark.parametrize(("cases", "private"), [(0, False), (1, True), (4, True), (5, False)])
def test_a_predictor_of_one_to_four_cases_is_private(cases, private):
    assert gives_people_away(COHORT.with_labels("T", np.arange(len(COHORT)) < cases), "T") == private


def test_cases_alone_need_the_prevalence():
    with pytest.raises(InputError, match="In a configuration"):
        handed_over(40, 0)
    assert handed_over(40, 0, prevalence={"t": 0.3})[0] == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize("like", [{"TT": ["A"]}, {"T": ["AA"]}])
def test_a_misspelt_disease_under_like_is_refused(like):
    with pytest.raises(InputError, match="Did you mean"):
        answers_for(COHORT, like, [])
