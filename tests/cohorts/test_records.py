from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import causalmeta as cm
from causalmeta.api.cohorts import build
from causalmeta.evaluation.metrics import observed_risk
from causalmeta.io import large_tables

NAN = np.nan
TABLES = {
    "people": """id,index_date,end_date,death_date,environment,sex
a,2010-01-01,2020-01-01,,north,F
b,2012-07-01,2014-07-01,2014-07-01,north,M
c,2110-01-01,2111-01-01,,south,M
d,2010-01-01,2020-01-01,,south,M
""",
    "events": """id,date,code
a,2009-12-31,E11.9
a,2007-06-01,e119
a,2012-01-01,I21.4
b,2012-07-01,E11
c,2108-03-01,gout
d,2015-01-01,I21
d,2013-01-01,C61
""",
    "measurements": """id,date,name,value,unit
a,2008-01-01,LDL,9,mmol/L
a,2009-01-01,LDL,3,mmol/L
a,2009-01-01,ldl,4,mmol/l
a,2010-01-01,LDL,7,mmol/L
b,2011-01-01,smoking,Never,
""",
    "codes": "code,description\ngout,Gout in any joint\n",
}


def built(folder, change=("", ""), tables=TABLES, **given):
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text.replace(*change))
    return build("records", folder=folder, **{"horizon_years": 5, "sources": "E11,gout", "targets": "I21,C61"} | given)


def test_each_person_is_followed_from_their_own_index_date(tmp_path):
    cohort = built(tmp_path).cohort
    assert_array_equal(cohort.labels, [[NAN, 0, 1, NAN], [1, 0, 0, 0], [0, NAN, 0, 0], [0, 0, 0, 1]])
    heart = cohort.outcomes_of("I21")
    assert_allclose(heart.follow_up.years, [2, 2, 1, 5], atol=0.005)
    assert (heart.follow_up.died.tolist(), heart.lost.tolist()) == ([0, 1, 0, 0], [0, 0, 1, 0])
    history = cohort.history
    events = zip(cohort.ids[history.person], history.year, np.array(history.codes)[history.code], strict=True)
    assert list(events) == [("a", -2, "E11"), ("a", 0, "E11"), ("c", -1, "GOUT")]
    assert_array_equal(cohort.predictors["LDL"], [3.5, NAN, NAN, NAN])
    assert (list(cohort.predictors), cohort.units, cohort.vocabulary) == (
        ["sex", "LDL", "smoking"],
        {"LDL": "mmol/l"},
        "icd10",
    )
    assert (cohort.task("gout").description, list(cohort.environment)[1:3]) == ("Gout in any joint", ["north", "south"])
    assert cohort.id_column == "id"
    later = built(tmp_path, index_day_is_history=True).cohort
    assert (later.predictors["LDL"][0], np.isnan(later.labels_of("E11")[1])) == (7, True)


def test_only_the_assessed_have_a_label_and_an_unseen_target_has_none(tmp_path):
    tables = TABLES | {"assessed": "id,task\nb,Heart\nd,heart\n"}
    cohort = built(tmp_path, tables=tables, targets="heart=I21+I22,J84").cohort
    assert_array_equal(cohort.labels[:, 2:].T, [[NAN, 0, NAN, 0], [NAN] * 4])
    with pytest.raises(cm.InputError, match=r"assessed\.csv, column 'task', row 2.*not the name of a task"):
        built(tmp_path, ("b,Heart", "b,I21"), tables, targets="heart=I21+I22")


@pytest.mark.parametrize(
    ("change", "message", "people"),
    [
        (("a,2010-01-01,2020", "a,2010-01-01,2009"), "people.csv, row 2: follow-up ends before it starts", 3),
        (("b,2012-07-01,E11", "b,2012-07-01,E11\nb,2015-01-01,I21"), "events.csv, row 6: after death", 4),
        (("c,2108", "c,2112-01-01,I21\nc,2108"), "events.csv, row 6: after the last contact", 4),
        (("c,2108", "z,2012-01-01,I21\nc,2108"), "events.csv, row 6: not among the people", 4),
    ],
)
def test_impossible_rows_are_named_counted_and_left_out(tmp_path, caplog, change, message, people):
    result = built(tmp_path, change)
    assert message in caplog.text
    assert len(result.reports["noted_rows"]) >= 1
    assert (len(result.cohort), result.cohort.labels_of("I21")[-3:].tolist()) == (people, [0, 0, 0])


@pytest.mark.parametrize(
    ("change", "given", "message"),
    [
        (("", ""), {"horizon_years": 11}, "Nobody was followed for 11 years; the longest is about 10"),
        (("", ""), {"sources": "gaut"}, "Did you mean 'GOUT'"),
        (("\nd,2015", "\nD,2015"), {}, "row 7: not among the people. Spell"),
        (("2015-01-01", "2015-02-30"), {}, "row 7 .'2015-02-30'.: not a date"),
        (("2015-01-01", "02/03/2015"), {}, "row 7 .'02/03/2015'.: could be day or month first"),
        (("index_date", "visit"), {}, "there is no index date"),
        (("end_date", "seen"), {}, "set people={end_date: NAME}"),
        (("2111-01-01", ""), {}, "'end_date', row 4: blank"),
        (("4,mmol/l", "150,mg/dL"), {}, "several units: mg/dL, mmol/L"),
        (("2015-01-01", "01-Jan-15"), {}, "row 7 .'01-Jan-15'.: a year of two digits"),
        (("", ""), {"targets": "heart=I21+122"}, "Unknown event code '122'"),
        (("", ""), {"sources": "E11", "targets": "gout in any joint"}, "is a description, not a code"),
        (("I21.4", "J44; I21.4"), {}, "holds more than I21.4"),
        (("I21.4", "I21.4 Acute infarction"), {}, "holds more than I21.4"),
        (("smoking", "sex"), {}, "both a column of the people and a measurement"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, change, given, message):
    with pytest.raises(cm.InputError, match=message):
        built(tmp_path, change, **given)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%Y%m%d", "%d%b%Y", "%FT09:30"])
def test_dates_may_be_spelt_in_any_usual_way(tmp_path, spelling):
    clean = built(tmp_path, ("2020-01-01", "2020-01-25")).cohort
    for name in ("people", "events"):
        frame = pl.read_csv(tmp_path / f"{name}.csv", try_parse_dates=True)
        frame.with_columns(pl.col(pl.Date).dt.strftime(spelling)).write_csv(tmp_path / f"{name}.csv")
    assert built(tmp_path, tables={}).cohort.checksum() == clean.checksum()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_large_tables_are_read_in_blocks_to_the_same_cohort(tmp_path, monkeypatch, suffix):
    whole = built(tmp_path).cohort
    for name in ("events", "measurements") if suffix == "parquet" else ():
        pl.read_csv(tmp_path / f"{name}.csv", try_parse_dates=True).write_parquet(tmp_path / f"{name}.parquet")
        (tmp_path / f"{name}.csv").unlink()
    for name, size in {"WHOLE_BYTES": 0, "HEAD_BYTES": 40, "BLOCK_BYTES": 40, "BLOCK_ROWS": 2}.items():
        monkeypatch.setattr(large_tables, name, size)
    assert built(tmp_path, tables={}).cohort.checksum() == whole.checksum()


def test_local_codes_that_look_like_icd_stay_whole(tmp_path):
    tables = {"people": "id,end_days\n1,900\n2,900\n", "events": "id,days,code\n1,5,D001\n2,5,D002\n2,9,D010\n"}
    cohort = built(tmp_path, tables=tables, horizon_years=2, sources="auto", targets="D010", min_cases=1).cohort
    assert (cohort.sources, cohort.vocabulary) == (["D001", "D002"], "")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_outcomes_equal_those_worked_out_person_by_person(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("records")
    ends, dead = np.r_[800, rng.integers(0, 800, 11)], np.r_[False, rng.random(11) < 0.4]
    events = [(0, 5, "x")] + [(rng.integers(12), rng.integers(-90, 800), rng.choice(["x", "xy"])) for _ in range(14)]
    rows = "".join(f"{who},{date(2013, 5, 1) + timedelta(int(day))},{code}\n" for who, day, code in events)
    people = "".join(f"{who},{end},{int(died)}\n" for who, (end, died) in enumerate(zip(ends, dead, strict=True)))
    tables = {"people": "id,end_days,died\n" + people, "events": "id,date,code\n" + rows}
    given = {"index_date": "2013-05-01", "horizon_years": 1, "sources": "x", "targets": None}
    found = built(folder, tables=tables, **given).cohort.outcomes_of("x")
    for who, end in enumerate(ends):
        onset = min((day for whose, day, code in events if (whose, code) == (who, "x")), default=9999)
        case, days = onset <= min(end, 364), min(onset, end, 364) + 1
        expected = (NAN, NAN, False) if onset < 0 else (case, days / 365, dead[who] and end < 365 and not case)
        assert_allclose([found.labels[who], found.follow_up.years[who], found.follow_up.died[who]], expected, 1e-6)


def test_nafld_is_read_by_settings_alone(shared_data):
    cohort = cm.cohort(
        "records",
        folder=shared_data / "nafld",
        horizon_years=10,
        targets="heart failure",
        people={"file": "nafld1.csv.gz", "end_date": "futime", "died": "status", "ignore": "case.id"},
        events={"file": "nafld3.csv.gz", "code": "event"},
        measurements={"file": "nafld2.csv.gz", "name": "test", "ignore": ["chol", "dbp"]},
    )
    assert (len(cohort), len(cohort.sources), len(cohort.predictors)) == (17_549, 9, 9)
    # Aalen-Johansen on the raw files. Those who were recruited for NAFLD are no new cases of it.
    risks = [observed_risk(cohort.outcomes_of(name)) for name in ("heart failure", "stroke", "diabetes", "nafld")]
    assert_allclose(risks, [0.052, 0.057, 0.095, 0.033], atol=0.0005)


@pytest.mark.parametrize(("events", "codes"), [("1,2020-03-01,E11.9\n", ("E11",)), ("", ())])
def test_todays_patients_need_no_follow_up(tmp_path, events, codes):
    tables = {"people": "id,sex\n1,F\n", "events": "id,date,code\n" + events}
    cohort = built(tmp_path, tables=tables, index_date="2026-01-01", score_only=True).cohort
    assert (cohort.history.codes, cohort.follow_up, np.isnan(cohort.labels).all()) == (codes, None, True)


@pytest.mark.parametrize(("typed", "recorded"), [("I20-I25", "I21.4"), ("I21.x+I22.x", "I21.4†"), ("I21*", "I21.-")])
def test_icd_codes_may_be_written_as_in_papers(tmp_path, typed, recorded):
    cohort = built(tmp_path, ("I21.4", recorded), targets=f"heart={typed}").cohort
    assert cohort.labels_of("heart").tolist() == [1, 0, 0, 0]


def clinic(folder, change=lambda people: people, events_until=2000, examined=400, **given):
    """400 people in days, of whom every fourth dies, the men get C61, and J43 copies J44."""
    rng, number = np.random.default_rng(0), np.arange(400)
    end = np.where(number % 4, 2000, rng.integers(100, 1800, 400))
    people = pl.DataFrame({"id": number, "end_day": end, "death_day": np.where(number % 4, NAN, end)}).fill_nan(None)
    change(people.with_columns(sex=pl.Series(1 + number % 2))).write_csv(folder / "people.csv")
    ill = {"C61": number % 6 == 0, "I10": rng.random(400) < 0.5, "J43": number % 10 == 1, "J44": number % 10 == 1}
    events = [(who, rng.integers(min(end[who] - 5, 1900)), code) for code in ill for who in np.flatnonzero(ill[code])]
    pl.DataFrame([row for row in events if row[1] < events_until], ["id", "day", "code"], orient="row").write_csv(
        folder / "events.csv"
    )
    pl.DataFrame({"id": number[(number < examined) | ~ill["J44"]], "task": "J44"}).write_csv(folder / "assessed.csv")
    return cm.cohort("records", folder=folder, **{"horizon_years": 5.25, "targets": "J44,C61"} | given)


DEATH, END = pl.col("death_day"), pl.col("end_day")


@pytest.mark.parametrize(
    "column",
    [DEATH.is_null(), END / 365.25, DEATH % 97, pl.when(DEATH.is_not_null()).then(pl.lit("cancer"))],
)
def test_no_predictor_tells_how_follow_up_ended(tmp_path, column):
    with pytest.raises(cm.InputError, match="'extra' gives away who died or how long"):
        clinic(tmp_path, lambda people: people.with_columns(extra=column))


def test_a_flag_of_death_is_not_taken_for_a_predictor(tmp_path):
    def flagged(people):
        return people.with_columns(status=DEATH.is_not_null()).drop("death_day")

    with pytest.raises(cm.InputError, match=r"set people=\{died: status}"):
        clinic(tmp_path, flagged)
    assert clinic(tmp_path, flagged, people={"died": "status"}).checksum() == clinic(tmp_path).checksum()


def test_deaths_still_compete_where_the_end_is_the_last_visit_alive(tmp_path):
    visits = clinic(tmp_path, lambda people: people.with_columns(END - 5))
    assert visits.checksum() == clinic(tmp_path).checksum()


def test_events_that_stop_before_follow_up_does_are_named_and_if_many_refused(tmp_path, caplog, monkeypatch):
    clinic(tmp_path)
    assert "stops at" not in caplog.text
    clinic(tmp_path, events_until=700, min_cases=5)
    assert "stops at" in caplog.text
    monkeypatch.setattr("causalmeta.cohorts.plain.events.SURELY_CUT", 50)
    with pytest.raises(cm.InputError, match=r"stops at day \d+, though people are followed"):
        clinic(tmp_path, events_until=700)


@pytest.mark.parametrize("name", ["sex", "Patient sex (1/2)", "GenderCode"])
def test_one_sex_is_found_under_usual_names_and_beside_an_unknown_value(tmp_path, name):
    unknown = pl.when(pl.col("id") == 1).then(9).otherwise("sex").alias("sex")
    cohort = clinic(tmp_path, lambda people: people.with_columns(unknown).rename({"sex": name}))
    assert_array_equal(cohort.outcomes_of("C61").counted, np.arange(400) % 2 == 0)


def test_the_copy_of_a_target_with_four_cases_is_no_automatic_source(tmp_path):
    cohort = clinic(tmp_path, examined=40)
    assert (np.nansum(cohort.labels_of("J44")), cohort.sources) == (4, ["I10"])
