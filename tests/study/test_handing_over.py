"""What a colleague gets: the card, the equation, risks for a plain table, and the estimator."""

import io
import re
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import causalmeta as cm
from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.core.eligibility import Restriction
from causalmeta.core.outcomes import FollowUp
from causalmeta.expert.answers import naming
from causalmeta.io import cells
from causalmeta.learners.laplace.terms import Kind, Term, Terms
from causalmeta.pipeline.config import PredictorSettings
from causalmeta.pipeline.final import final_predictors
from causalmeta.report import equation_script
from causalmeta.report.explanation import describe

HOSTILE = "=<script>alert(1)</script>"
PEOPLE = 3_000


def clinic(timed=False):
    """Being a smoker doubles the odds of every disease, and the blood group `b` triples them against `o`."""
    rng = np.random.default_rng(0)
    predictors = {
        "age": rng.normal(55, 10, PEOPLE).round(),
        "smoker": (rng.random(PEOPLE) < 0.1).astype(float),
        "sex": rng.choice(["f", "m"], PEOPLE).astype(object),
        "blood": rng.choice(["o", "a", "b", ""], PEOPLE, p=[0.5, 0.2, 0.2, 0.1]).astype(object),
        HOSTILE: np.where(rng.random(PEOPLE) < 0.2, np.nan, rng.normal(size=PEOPLE)),
    }
    person, code, year = (values.astype(np.int32) for values in np.nonzero(rng.random((PEOPLE, 3, 4)) < 0.08))
    history = History(person, (2007 + year).astype(np.int16), code, 1 + person % 2, ("E11", "I10", "J45"), 2010)
    logits = (predictors["age"] - 85) / 20 + np.log(2) * predictors["smoker"] + np.log(3) * (predictors["blood"] == "b")
    labels = (rng.random((PEOPLE, 5)) < expit(logits)[:, None]).astype("f")
    tasks = (*(Task(f"task_{n}", "source") for n in range(3)), Task("T", "target", HOSTILE), Task("U/..", "target"))
    died = (labels == 0) & (rng.random((PEOPLE, 1)) < 0.1)
    times = FollowUp(5, np.where((labels == 1) | died, rng.uniform(0, 5, (PEOPLE, 1)), 5).astype("f"), died)
    ids = np.arange(7, 7 + PEOPLE).astype(str).astype(object)
    return Cohort(ids, predictors, tasks, labels, history, id_column="pid", follow_up=times if timed else None)


def frames(cohort):
    history = cohort.history
    events = {"PATIENT_ID": cohort.ids[history.person].astype(int), "EVENT_YEAR": history.year}
    events = pd.DataFrame(events | {"ENDPOINT": np.array(history.codes)[history.code]})
    return pd.DataFrame({"pid": cohort.ids.astype(int), **cohort.predictors}), events.loc[
        events.index.repeat(history.count)
    ]


COHORT = clinic()
TABLE, EVENTS = frames(COHORT)


@pytest.fixture(scope="module")
def model():
    return cm.fit(COHORT, learner="hierarchical")


@pytest.fixture(scope="module")
def predictor(model):
    return model.adapt(COHORT, "T")


@pytest.mark.parametrize("timed", [False, True])
def test_the_equation_gives_the_risks_with_every_kind_of_term(timed, tmp_path, monkeypatch):
    def every_kind(inputs, linear, *_):
        e11 = inputs.tabular.shape[1]
        terms = (*linear.terms, Term(Kind.HINGE, 2, knot=0.5), Term(Kind.PRODUCT, 2, e11), Term(Kind.PRODUCT, 0, 4))
        terms += (Term(Kind.RECENCY, e11, knot=0.7), Term(Kind.ORDER, e11, e11 + 1))
        return Terms(terms, np.r_[np.full((1 + e11 + inputs.codes, len(terms)), 0.05), np.eye(len(terms))])

    monkeypatch.setattr("causalmeta.learners.laplace.learner.screened", every_kind)
    cohort = clinic(timed)
    adapted = cm.fit(cohort, learner="hierarchical").adapt(cohort.take(np.arange(60)), "T")
    predictor = cm.Predictor(replace(adapted.fitted, recalibration=(-0.4, 1.2)))
    predictor.save(tmp_path)
    equation = equation_script.read_equation(tmp_path / "equation.csv")
    assert {"above", "product", "recency", "order", "conditions"} <= set(equation["kind"])
    people = TABLE.assign(sex=TABLE["sex"].mask(TABLE.index % 50 == 0, ""))
    found = equation_script.risks(equation, people, EVENTS.assign(YEARS_BEFORE=2010 - EVENTS["EVENT_YEAR"]))
    np.testing.assert_allclose(found, predictor.predict(people, EVENTS)["risk"], rtol=1e-4)
    assert not re.search("(from|import) causalmeta", (tmp_path / "equation.py").read_text())


def test_the_equations_script_reads_a_typed_table_as_predict_does(tmp_path, monkeypatch, capsys):
    blood = np.where(COHORT.predictors["blood"] == "a", "none", COHORT.predictors["blood"])
    cohort = replace(COHORT, predictors=COHORT.predictors | {"blood": blood})
    cm.fit(cohort, learner="hierarchical", learned_features=0).adapt(cohort, "T").save(tmp_path / "p")
    people = TABLE.assign(smoker=np.where(TABLE["smoker"], "Yes", "no"), blood=np.where(blood == "", "n/a", blood))
    people["blood"] = people["blood"].str.title()
    people.loc[0, "blood"], people.loc[1, "age"] = "x", 5_000
    people.to_csv(tmp_path / "people.csv", index=False)
    EVENTS.assign(YEARS_BEFORE=2010 - EVENTS["EVENT_YEAR"]).to_csv(tmp_path / "history.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["equation.py", "p/equation.csv", "people.csv", "history.csv"])
    runpy.run_path("p/equation.py", run_name="__main__")
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))["risk"]
    assert found.isna().tolist() == [True, True] + [False] * (PEOPLE - 2)
    np.testing.assert_allclose(found, cm.predict("p", "people.csv", EVENTS)["risk"], rtol=1e-4)
    assert (equation_script.BLANKS, equation_script.FLAGS) == (cells.BLANKS, cells.FLAGS)
    with pytest.raises(ValueError, match="earlier events"):
        equation_script.risks(equation_script.read_equation("p/equation.csv"), people)


@pytest.mark.parametrize("only", [Restriction("blood", ("a", "o")), Restriction("smoker", ("1",))])
def test_the_equation_gives_no_risk_to_those_who_cannot_get_the_disease(predictor, only, tmp_path):
    restricted = cm.Predictor(replace(predictor.fitted, only=only))
    restricted.save(tmp_path)
    equation = equation_script.read_equation(tmp_path / "equation.csv")
    typed = TABLE.assign(smoker=np.where(TABLE["smoker"], "Yes", "no"), blood=TABLE["blood"].str.upper())
    for people in (TABLE, typed):
        found = equation_script.risks(equation, people, EVENTS.assign(YEARS_BEFORE=2010 - EVENTS["EVENT_YEAR"]))
        assert 0 < np.isnan(found).mean() < 1
        np.testing.assert_allclose(found, restricted.predict(people, EVENTS)["risk"], rtol=1e-4)


@pytest.mark.parametrize("expert", ["model-labelled", "a clinician"])
def test_the_card_and_the_explanation_say_when_answers_are_model_labelled(model, expert, tmp_path):
    model.adapt(COHORT, "T", answers=naming("T", ["task_0"], expert).frame()).save(tmp_path)
    for text in ((tmp_path / "card.html").read_text(), describe(cm.load_predictor(tmp_path).explain())):
        assert ("model-labelled" in text) == (expert == "model-labelled")


@pytest.mark.parametrize("expert", ["model-labelled", "simulated expert"])
def test_a_studys_final_predictor_says_who_answered(model, expert):
    unlabelled = COHORT.with_roles(COHORT.sources, ["T"]).with_labels("T", np.full(PEOPLE, np.nan))
    (final,), _ = final_predictors(model.fitted, unlabelled, naming("T", ["task_0"], expert), PredictorSettings(), None)
    assert (final.model_labelled, final.simulated) == (expert == "model-labelled", expert == "simulated expert")


def test_ratios_are_per_natural_unit_and_yes_against_no(predictor):
    ratios = dict(predictor.equation().select("term", "ratio").iter_rows())
    drivers = {driver["feature"]: driver for driver in predictor.explain()["drivers"]}
    assert np.log(ratios["age"]) == pytest.approx(0.05, rel=0.2)
    assert [ratios["smoker"], ratios["blood=b"], ratios["blood=o"]] == pytest.approx([2, 3, 1], rel=0.15)
    assert drivers["smoker"]["odds_ratio"] == pytest.approx(ratios["smoker"], rel=1e-3)
    assert [drivers[name]["per"] for name in ("smoker", "blood=b")] == ["yes against no", "against o"]


def test_the_card_keeps_text_as_text_needs_no_network_and_fits_a_phone(predictor, browser, tmp_path):
    cm.validate(predictor, COHORT).save(tmp_path)
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "card.html").as_uri())
    assert page.inner_text("h1") == f"Risk of {HOSTILE}" and not page.locator("script").count()
    assert len(requests) == 1 and page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]


def test_a_table_a_file_and_one_patient_get_the_cohorts_risks(predictor, tmp_path):
    whole = predictor.predict(COHORT)
    assert whole["pid"].to_list() == TABLE["pid"].tolist()
    assert predictor.predict(TABLE, EVENTS).equals(whole)
    row = int(np.flatnonzero(~TABLE["pid"].isin(EVENTS["PATIENT_ID"]) & (TABLE["sex"] == "f"))[0])
    patient = TABLE.drop(columns="pid").iloc[[row]]
    patient.rename(columns=str.upper).to_csv(tmp_path / "one.csv", sep=";", index=False)
    for given in (patient, tmp_path / "one.csv", patient.iloc[0].to_dict(), patient.iloc[0]):
        found = predictor.predict(given)
        assert found.columns[0] == "row" and found["risk"][0] == pytest.approx(whole["risk"][row], rel=1e-5)
    assert predictor.predict(patient.reindex([-1, row, -2]))["risk"][1] == pytest.approx(found["risk"][0])
    listed = predictor.predict(patient.iloc[0].to_dict() | {"history": ["e11.9", "I10"]})
    dated = pd.DataFrame({"PATIENT_ID": "007", "EVENT_YEAR": 2010, "ENDPOINT": ["E11", "I10"]})
    by_table = predictor.predict(patient.assign(pid="007"), dated)
    assert by_table["pid"][0] == "007" and listed["risk"][0] == by_table["risk"][0] != whole["risk"][row]


def test_many_targets_in_one_call_are_those_of_one_call_each(model, predictor, cli, tmp_path):
    model.save(tmp_path / "model")
    cm.write_cohort(COHORT, tmp_path / "cohort")
    cli("adapt", "model", "cohort", "-o", "all", cwd=tmp_path)
    for predictors in (tmp_path / "all", model.adapt_many(COHORT)):
        risks = cm.predict(predictors, COHORT)
        assert risks["task"].unique().sort().to_list() == ["T", "U/.."]
        np.testing.assert_allclose(risks.filter(pl.col("task") == "T")["risk"], predictor.predict(COHORT)["risk"], 1e-4)


def test_sampled_labels_give_no_risk_at_another_horizon():
    cohort = clinic(timed=True)
    model = cm.fit(cohort, learner="logistic")
    early, whole = (model.adapt(cohort, "T").predict(cohort, horizon_years=years)["risk"].mean() for years in (2.5, 5))
    assert early == pytest.approx(whole / 2, rel=0.1)
    with pytest.raises(cm.InputError, match="5 years alone"):
        model.adapt(cohort, "T", prevalence=0.1).predict(cohort, horizon_years=2.5)


@pytest.mark.filterwarnings("ignore")
def test_the_estimator_passes_scikit_learns_checks():
    assert len(check_estimator(cm.RiskClassifier())) > 40


def test_the_estimator_gives_adapts_risks_and_works_in_cross_validation_and_pipelines(model, predictor):
    y, estimator = COHORT.labels_of("T"), cm.RiskClassifier(model, "T", history=EVENTS)
    np.testing.assert_allclose(
        estimator.fit(TABLE, y).predict_proba(TABLE)[:, 1], predictor.predict(COHORT)["risk"], 1e-4
    )
    assert cross_validate(estimator, TABLE[:600], y[:600], cv=2, scoring="roc_auc")["test_score"].mean() > 0.62
    pipeline = make_pipeline(StandardScaler(), cm.RiskClassifier())
    sources = {"riskclassifier__sources": COHORT.labels[:, :3]}
    found = cross_validate(pipeline, TABLE[["age", "smoker"]], y, cv=2, scoring="roc_auc", params=sources)
    assert found["test_score"].mean() > 0.6


def test_the_estimator_allows_for_the_lost():
    rng = np.random.default_rng(0)
    onset, loss = rng.exponential(20, 2_000), rng.exponential(5, 2_000)
    x = rng.normal(size=(2_000, 2))
    fitted = cm.RiskClassifier(horizon_years=5).fit(x, onset < loss, years=np.minimum(onset, loss))
    assert fitted.predict_proba(x)[:, 1].mean() == pytest.approx(1 - np.exp(-5 / 20), rel=0.1)
