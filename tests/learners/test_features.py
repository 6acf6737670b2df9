"""The preprocessor: wild cells, new people in other units and spellings, and what a manifest gives away."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causalmeta as cm
from causalmeta.core.checks import source_problems, wild_value_notes
from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.core.errors import InputError
from causalmeta.core.wild_values import measured
from causalmeta.learners.base import LearnerSettings
from causalmeta.learners.development import Development
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.predictor_features import Category, Measurement
from causalmeta.learners.sampling import Sample
from causalmeta.report.cohort_tables import characteristics

PEOPLE = 2_000
RNG = np.random.default_rng(0)
SEX = RNG.choice(["female", "male"], PEOPLE).astype(object)
PREDICTORS = {
    "age": RNG.integers(40, 70, PEOPLE).astype(float),
    "bmi": RNG.lognormal(3.3, 0.17, PEOPLE).round(1),
    "cholesterol": RNG.normal(5.5, 1.1, PEOPLE).round(2),
    "sbp": RNG.normal(135, 19, PEOPLE).round(),
    "weight": RNG.lognormal(4.3, 0.2, PEOPLE),
    "crp": RNG.lognormal(0.3, 1.2, PEOPLE),
    "body_fat": RNG.uniform(0, 45, PEOPLE),
    "statin": RNG.integers(0, 2, PEOPLE).astype(float),
    "children": RNG.poisson(0.7, PEOPLE).astype(float),
    "menarche": np.where(SEX == "female", RNG.normal(13, 1.5, PEOPLE), np.nan),
    "sex": SEX,
    "smoking": RNG.choice(["current", "former", "never"], PEOPLE).astype(object),
}
PERSON, CODE = np.nonzero(RNG.random((PEOPLE, 3)) < 0.3)
HISTORY = History(PERSON, RNG.integers(2001, 2011, len(CODE)), CODE, np.ones_like(CODE), ("E11", "I10", "I21.0"), 2010)
LABELS = (RNG.random((PEOPLE, 1)) < 0.2).astype(np.float32)
COHORT = Cohort(np.arange(PEOPLE).astype(str), PREDICTORS, (Task("gout", "source"),), LABELS, HISTORY)
FITTED = Preprocessor.fit(COHORT, LearnerSettings())
ONE = np.flatnonzero((COHORT.event_counts(["E11"]).toarray()[:, 0] > 0) & (PREDICTORS["statin"] == 1))[:1]
ALL = slice(None)


def changed(**predictors):
    return replace(COHORT, predictors=PREDICTORS | predictors)


def with_history(**changes):
    return replace(COHORT, history=replace(HISTORY, **{"last_year_inferred": True} | changes))


def numbers(cohort, people=ALL):
    inputs = FITTED.apply(cohort.take(people))
    return np.hstack([inputs.tabular, inputs.history.toarray()])


def test_new_people_are_scaled_and_imputed_by_the_training_people():
    known = [*range(1, 15), 31]
    (scaled,) = Measurement.fit("x", np.array([*known, np.nan])).apply(np.array([np.nan, 9]))
    np.testing.assert_allclose(scaled, [(8 - 9) / np.std([*known, 8]), 0])


def test_the_few_of_a_rare_level_count_as_average():
    column = Category.fit("x", np.array(["a"] * 15 + ["b"] * 5 + ["one person's own"], object))
    assert column.features == ["x=b"]
    np.testing.assert_allclose(*column.apply(np.array(["a", "b", "new"], object)), [-0.5, 1.5, 0])


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.permutations(list(PREDICTORS)), st.integers(0, 99))
def test_the_order_of_rows_and_columns_changes_nothing(names, seed):
    shuffled = replace(COHORT, predictors={name: PREDICTORS[name] for name in names})
    rows = np.random.default_rng(seed).permutation(PEOPLE)
    assert Preprocessor.fit(shuffled.take(rows), LearnerSettings()) == FITTED


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("bmi", [27_400]),
        ("bmi", [274, 3_100, 1e30]),
        ("bmi", [-1]),
        ("bmi", [0] * 100),
        ("bmi", [99.9] * 40),
        ("bmi", [999] * 1_200),
        ("age", [99] * 30 + [-9] * 50),
        ("sbp", [1.35]),
        ("statin", [9] * 50 + [7] * 3),
        ("children", [-9] * 100),
        ("statin", [8] * 30 + [9] * 30),
        ("crp", [9_999] * 10),
        ("cholesterol", RNG.normal(210, 30, 60)),
    ],
)
def test_what_cannot_be_a_measurement_is_named_and_counts_as_blank(name, cells):
    wild, blank = (np.r_[first, PREDICTORS[name][len(cells) :]] for first in (cells, [np.nan] * len(cells)))
    ours, clean = (list(Measurement.fit(name, values).apply(values)) for values in (wild, blank))
    np.testing.assert_allclose(ours, clean)
    (note,) = wild_value_notes(changed(**{name: wild}))
    assert f"'{name}'" in note and "row" in note


def drawn(name, people=1_000):
    rng = np.random.default_rng(1)
    return {
        "health": lambda: rng.integers(1, 6, people) * 1.0,
        "drinks": lambda: rng.negative_binomial(0.8, 0.15, people) * 1.0,
        "days": lambda: np.minimum(rng.negative_binomial(0.3, 0.06, people), 30) * 1.0,
        "triglycerides": lambda: rng.lognormal(4.8, 0.55, people).round(),
        "income": lambda: rng.lognormal(10.3, 0.7, people).round(-2),
        "saturation": lambda: 99.0 - rng.poisson(1.5, people),
        "egfr": lambda: np.minimum(rng.normal(85, 20, people).round(), 90),
    }[name]()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("health", [7, 9, 9]),
        ("health", [8, 9] * 50),
        ("health", [-1] * 5),
        ("drinks", [-1, -3] * 20),
        ("drinks", [-1] * 20),
        ("days", [77, 99]),
        ("triglycerides", [-9]),
        ("income", [-1, -7, -8] * 10),
    ],
)
def test_codes_close_to_the_answers_are_found(name, cells):
    values = np.r_[cells, drawn(name)]
    np.testing.assert_array_equal(np.isnan(measured(values)), np.arange(len(values)) < len(cells))


def test_the_very_ill_of_a_skewed_test_stay_high_and_flatten_nobody():
    rng = np.random.default_rng(0)
    well, ill = rng.lognormal(1.6, 0.6, 295), [900, 1_400, 2_600, 5_100, 12_000]
    (feature,) = Measurement.fit("troponin", np.r_[well, ill]).apply(np.r_[well, ill])
    assert feature[-5:].min() > feature[:-5].max() and feature[:-5].std() > 0.7
    assert "count as very high" in wild_value_notes(replace(COHORT, predictors={"troponin": np.r_[well, ill]}))[0]


@pytest.mark.parametrize(
    ("name", "real", "wrong"),
    [
        ("triglycerides", [25, 900], [1.4, 0, -9]),
        ("health", [1, 5], [0, 7, 9]),
        ("days", [0, 31], [77, 99]),
        ("saturation", [75, 100], [0.97]),
        ("egfr", [6, 120], [999]),
    ],
)
def test_one_patient_may_be_extreme_but_not_in_another_coding(name, real, wrong):
    column = Measurement.fit(name, drawn(name))
    for value in real:
        list(column.apply(np.array([value], float)))
    for value in wrong:
        with pytest.raises(InputError, match="same units"):
            list(column.apply(np.array([value], float)))


def test_in_a_large_table_whoever_would_be_refused_alone_gets_no_risk():
    tasks = (Task("gout", "source"), Task("rare", "target"))
    study = replace(COHORT, tasks=tasks, labels=np.c_[LABELS, LABELS[::-1]])
    predictor, row = cm.fit(study, learner="logistic").adapt(study, "rare"), np.arange(PEOPLE)
    slips = {
        "cholesterol": np.where(row < 2, 210, PREDICTORS["cholesterol"]),
        "smoking": np.where((row == 1) | (row == 2), "ex", PREDICTORS["smoking"]),
    }
    code = np.where(np.arange(len(CODE)) == len(CODE) - 1, 3, CODE)
    history = replace(HISTORY, code=code, codes=(*HISTORY.codes, "I21"))
    odd = replace(study, predictors=PREDICTORS | slips, history=history)
    clean, risks = predictor.predict(study), predictor.predict(replace(odd, labels=study.labels * np.nan))
    refused = np.isin(row, [0, 1, 2, PERSON[-1]])
    assert "note" not in clean.columns
    assert risks.filter(refused).drop(study.id_column, "note").null_count().row(0) == (4,) * 6
    assert risks["risk"].filter(~refused).equals(clean["risk"].filter(~refused))
    named = [note.split(" of ")[1] for note in risks["note"].drop_nulls()]
    assert named == ["cholesterol", "cholesterol, smoking", "smoking", "event codes"]
    in_study = predictor.predict(odd)
    assert not in_study["risk"].has_nulls() and in_study["note"][0] == "Counted as unknown: cholesterol"


@pytest.mark.parametrize("people", [30, 300, 3_000])
def test_long_tails_counts_and_doses_are_measurements(people):
    rng = np.random.default_rng(people)
    for _ in range(20):
        honest = {
            "normal": rng.normal(5, 1.5, people),
            "costs": rng.lognormal(5, 2, people) * (rng.random(people) < 0.6),
            "visits": rng.negative_binomial(1, 0.3, people) * 1.0,
            "dose": rng.choice([0.0, 10, 20, 40, 80], people),
            "days a week": rng.choice([0.0, 1, 2, 3, 7], people),
            "change": rng.choice([-1.0, 0, 1], people),
            "base excess": rng.normal(2, 2, people).round(),
            "score": rng.integers(-3, 10, people) * 1.0,
            "age": np.minimum(rng.integers(60, 105, people), 99) * 1.0,
        }
        assert not wild_value_notes(replace(COHORT, predictors=honest))


def test_a_column_in_two_units_is_refused():
    mixed = PREDICTORS["cholesterol"] * np.where(np.arange(PEOPLE) % 3, 1, 38.7)
    assert "'cholesterol' seems to be in two units" in source_problems(changed(cholesterol=mixed))[0]


def test_check_names_the_row_of_a_wild_cell(caplog):
    cm.check(changed(bmi=np.where(np.arange(PEOPLE) == 7, 27_400, PREDICTORS["bmi"])))
    assert "27400 in row 9" in caplog.text


@pytest.mark.parametrize("people", [ONE, slice(15), ALL])
@pytest.mark.parametrize(
    ("cohort", "cause"),
    [
        (changed(cholesterol=PREDICTORS["cholesterol"] * 38.7), "'cholesterol'.*same units"),
        (changed(age=PREDICTORS["age"] * 12), "'age'.*same units"),
        (changed(sbp=PREDICTORS["sbp"] / 7.5), "'sbp'.*same units"),
        (changed(statin=PREDICTORS["statin"] + 1), "'statin'.*coding"),
        (changed(smoking=np.full(PEOPLE, "not current", object)), "'not current'.*current, former, never"),
        (changed(sex=np.where(SEX == "male", 1.0, 2.0)), "'sex'.*female, male"),
        (with_history(codes=("250", "401", "410")), "another revision of ICD"),
        (with_history(codes=("I21", "I10", "J45")), "'I21' is less detailed"),
        (with_history(codes=("DIABETES", "HYPERTENSION", "MI")), "none of the model's"),
        (with_history(year=HISTORY.year - 2011, last_year=-1), "2010 is the last year"),
        (with_history(year=HISTORY.year - 2000, last_year=10), "2010 is the last year"),
        (with_history(year=HISTORY.year + 10, last_year=2020), "history ends with 2010"),
    ],
)
def test_other_units_and_codings_are_refused_for_one_patient_and_for_many(cohort, cause, people):
    with pytest.raises(InputError, match=cause):
        numbers(cohort, people)


@pytest.mark.parametrize(
    ("cohort", "cause"),
    [
        (changed(weight=PREDICTORS["weight"] * 2.2), "'weight'.*same units"),
        (changed(body_fat=PREDICTORS["body_fat"] / 100), "'body_fat'.*same units"),
        (changed(bmi=np.full(PEOPLE, np.nan)), "'bmi' is blank for everyone"),
        (changed(smoking=np.full(PEOPLE, np.nan)), "'smoking' is blank for everyone"),
        (changed(smoking=np.where(PREDICTORS["smoking"] == "former", "ex", PREDICTORS["smoking"])), "'ex'"),
        (with_history(year=HISTORY.year - 1, last_year=2009), "2010 is the last year"),
        (replace(COHORT, history=History()), "Give their history"),
    ],
)
def test_what_only_many_people_can_show(cohort, cause):
    with pytest.raises(InputError, match=cause):
        numbers(cohort)


@pytest.mark.parametrize("people", [ONE, ALL])
@pytest.mark.parametrize(
    "cohort",
    [
        changed(smoking=PREDICTORS["smoking"] + " smoker"),
        with_history(codes=("E11.9", "ICD10:I10", "I210")),
        with_history(codes=("E119", "I10X", "I21.09")),
        with_history(year=HISTORY.year - 2010, last_year=0, last_year_inferred=False),
    ],
)
def test_other_spellings_that_say_enough_give_the_same_numbers(cohort, people):
    np.testing.assert_array_equal(numbers(cohort, people), numbers(COHORT, people))


def test_stated_units_are_converted_or_refused():
    fitted = Preprocessor.fit(replace(COHORT, units={"sbp": "mmHg", "cholesterol": "mmol/L"}), LearnerSettings())
    in_kpa = replace(changed(sbp=PREDICTORS["sbp"] / 7.500617), units={"SBP": "kPa"})
    np.testing.assert_allclose(fitted.apply(in_kpa).tabular, fitted.apply(COHORT).tabular, atol=1e-5)
    with pytest.raises(InputError, match="in mg/dL, but the model was fitted on mmol/L"):
        fitted.apply(replace(COHORT, units={"cholesterol": "mg/dL"}))


def test_a_column_stored_without_a_range_still_tells_units_from_a_long_tail():
    sbp, crp = Measurement("sbp", 134, 135, 19, None), Measurement("crp", 1.3, 2.6, 4.3, None)
    np.testing.assert_allclose([*sbp.apply(np.array([97.0])), *crp.apply(np.array([70.0]))], [[-2], [8]])
    for column, value in ((sbp, 18.0), (sbp, 1350.0), (crp, 999.0)):
        with pytest.raises(InputError, match="same units"):
            list(column.apply(np.array([value])))


@pytest.mark.parametrize("tested", [8, 30])
def test_a_predictor_that_few_have_is_read_as_theirs_is(tested):
    values = np.where(np.arange(PEOPLE) < tested, PREDICTORS["sbp"], np.nan)
    column = Measurement.fit("sbp", values)
    list(column.apply(values)), list(column.apply(np.array([180.0])))
    with pytest.raises(InputError, match="same units"):
        list(column.apply(np.array([18.0])))


def test_subtracting_what_is_stored_gives_neither_a_sixth_person_nor_the_number_of_cases():
    row, six = np.arange(PEOPLE), np.array([611.4, 614.5, 623.8, 639.3, 661.0, 688.9])
    cohort = replace(changed(few=np.r_[six, np.full(PEOPLE - 6, np.nan)]), labels=np.float32(row == 0)[:, None])
    fitted = Preprocessor.fit(cohort, LearnerSettings())
    (few,) = (column for column in fitted.columns if column.name == "few")
    assert PEOPLE * few.mean - (PEOPLE - 6) * few.median - 5 * few.median == pytest.approx(six.mean())
    card = Development.of(cohort, Sample.of(cohort, "gout", None), fitted)
    assert (card.cases, card.controls, card.variables[-1].values) == ("fewer than 5", "about 2,000", "")
    assert card.describes_few


def test_table_3_and_the_card_describe_no_code_as_a_measurement():
    coded = changed(bmi=np.where(np.arange(PEOPLE) < 100, 999, PREDICTORS["bmi"]))
    row = characteristics(coded).filter(characteristic="bmi").row(0, named=True)
    assert (row["people"], row["mean"]) == (1_900, pytest.approx(PREDICTORS["bmi"][100:].mean(), abs=0.01))
    described = {each.name: each for each in Development.of(coded, Sample.of(coded, "gout", None), FITTED).variables}
    assert described["bmi"].blank_share == 0.05 and "999" not in described["bmi"].values


def test_a_history_read_from_a_table_has_no_stated_last_year(tmp_path):
    cm.write_cohort(with_history(year=HISTORY.year - 5, last_year=2005), tmp_path)
    np.testing.assert_array_equal(numbers(cm.read_cohort(tmp_path)), numbers(COHORT))
    (tmp_path / "about.json").unlink()
    with pytest.raises(InputError, match="2010 is the last year"):
        numbers(cm.read_cohort(tmp_path))


def test_unusual_people_and_groups_are_scored():
    fitted = Preprocessor.fit(COHORT.take(slice(1_500)), LearnerSettings())
    for row in range(1_500, 1_800):
        fitted.apply(COHORT.take(np.array([row])))
    for group in (SEX == "male", PREDICTORS["age"] > 66, PREDICTORS["crp"] > 8):
        fitted.apply(COHORT.take(group))


def test_a_manifest_holds_nobody_s_own_value():
    row = np.arange(PEOPLE)
    planted = changed(
        troponin=np.where(row == 0, 987.65, np.nan),
        dose=np.where(row == 1, 432.17, 0),
        few=np.where(row < 7, 731.19 + row**2, np.nan),
        crp=np.where(row == 2, 654.32, PREDICTORS["crp"]),
        smoking=np.where(row == 3, "opium", PREDICTORS["smoking"]),
    )
    fitted = Preprocessor.fit(planted, LearnerSettings())
    manifest = json.dumps(asdict(fitted))
    assert not [secret for secret in ("987.6", "432.1", "740.19", "654.3", "opium") if secret in manifest]
    assert [column.mean for column in fitted.columns if column.name in ("troponin", "dose")] == [0, 0]
