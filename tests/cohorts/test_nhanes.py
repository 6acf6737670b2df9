import gzip

import numpy as np
import pytest
from cohorts.surveys import serve, xpt
from numpy.testing import assert_array_equal

from causalmeta.cohorts import nhanes
from causalmeta.cohorts.nhanes_files import download, read_xpt
from causalmeta.core.errors import InputError
from causalmeta.core.leakage import leakage_problems
from causalmeta.core.settings import parse_settings
from causalmeta.io.cohort_files import read_cohort

NAN = np.nan
HEALTHY = {"RIDAGEYR": 60, "RIAGENDR": 2, "RIDRETH1": 3, "DMDBORN4": 1, "SMQ020": 2, "SDDSRVYR": 9}
HEALTHY |= {disease.told: 2 for disease in nhanes.DISEASES.values()}


def write_cycle(folder, answers, cycle="I", first_id=1):
    people = [HEALTHY | {"SEQN": first_id + row} | person for row, person in enumerate(answers)]
    for component, variables in nhanes.VARIABLES.items():
        columns = ["SEQN", "SDDSRVYR", *map(str.lower, variables)]
        (folder / f"{component}_{cycle}.xpt").write_bytes(xpt(columns, people))


def settings(**values):
    return parse_settings(nhanes.Settings, values, "settings")


def build(folder, answers=None, **values):
    if answers:
        write_cycle(folder, answers)
    return nhanes.build(settings(folder=folder, **values), 0)


def events(cohort):
    history = cohort.history
    return [(p, y, history.codes[c]) for p, y, c in zip(history.person, history.year, history.code, strict=True)]


def test_a_diagnosis_is_history_up_to_the_index_age_and_a_label_after_it(tmp_path):
    answers = [{"DIQ010": 1, "DID040": age} for age in (50, 51, 60, 666, 0, 999, 61, None)]
    answers += [{"DIQ010": told} for told in (2, 3, 7, 9, None)]
    built = build(tmp_path, [*answers, {"RIDAGEYR": 29}, {"RIDAGEYR": 80}])
    assert_array_equal(built.cohort.labels_of("diabetes"), [NAN, 1, 1, NAN, NAN, NAN, NAN, NAN, 0, 0, NAN, NAN, NAN])
    assert events(built.cohort) == [(0, 0, "DIABETES"), (3, -50, "DIABETES"), (4, -50, "DIABETES")]
    assert not built.cohort.labels_of("stroke").any()
    assert built.reports["flow"].row(0) == ("diabetes", 15, 2, 6, 3, 2, 2)
    assert tuple(built.reports) == nhanes.REPORTS


@pytest.mark.parametrize(
    ("started", "quit", "unit", "status", "years"),
    [
        (20, None, None, "current", 30),
        (20, 15, 4, "former", 25),
        (20, 10, 4, "former", 30),
        (20, 9, 4, "current", 30),
        (20, 15, 3, "current", 30),
        (20, 99999, None, "current", 30),
        (8, 66666, None, "former", 2),
        (51, None, None, "never", 0),
        (0, None, None, "never", 0),
        (999, None, None, "", NAN),
    ],
)
def test_smoking_is_that_of_the_index_age(tmp_path, started, quit, unit, status, years):
    person = {"SMQ020": 1, "SMD030": started, "SMQ040": 3 if quit else 1, "SMQ050Q": quit, "SMQ050U": unit}
    predictors = build(tmp_path, [person]).cohort.predictors
    assert (predictors["age"][0], predictors["sex"][0], predictors["smoking"][0]) == (50, "female", status)
    assert_array_equal(predictors["years_smoked"], [years])


def test_records_after_the_index_date_change_no_feature(tmp_path):
    before = [{"SMQ020": 1, "SMD030": 18, "SMQ040": 1, "BPQ020": 1, "BPD035": 44}, {}]
    later = [
        {"SMQ040": 3, "SMQ050Q": 2, "SMQ050U": 4, "MCQ160E": 1, "MCQ180E": 58, "MCQ160F": 1, "MCQ180F": 99999},
        {"SMQ020": 1, "SMD030": 55, "SMQ040": 1, "DIQ010": 1, "DID040": 51},
    ]
    old = build(tmp_path, before).cohort
    new = build(tmp_path, [person | more for person, more in zip(before, later, strict=True)]).cohort
    assert (np.nansum(old.labels), np.nansum(new.labels)) == (0, 2)
    assert events(old) == events(new) == [(0, -6, "HYPERTENSION")]
    np.testing.assert_equal(new.predictors, old.predictors)


def test_tasks_are_named_loosely_and_the_history_keeps_every_disease(tmp_path):
    cohort = build(tmp_path, [{"MCQ160N": 1, "MCQ180N": 40}], sources=["Stroke", "heart  Failure"]).cohort
    assert (cohort.sources, cohort.targets) == (["stroke", "heart_failure"], ["heart_attack", "emphysema", "asthma"])
    assert (len(cohort.history.codes), events(cohort)) == (14, [(0, -10, "GOUT")])
    assert len(nhanes.task_names(settings(targets="gout"))) == 14
    with pytest.raises(InputError, match="Did you mean 'stroke'"):
        settings(targets=["strok"])
    with pytest.raises(InputError, match="named twice"):
        settings(sources=["gout"], targets=["Gout"])


def test_the_cycles_at_hand_are_used_unless_others_are_named(tmp_path):
    write_cycle(tmp_path, [{}])
    write_cycle(tmp_path, [{"SDDSRVYR": 5}], "E", first_id=7)
    plain, zipped = tmp_path / "MCQ_E.xpt", tmp_path / "mcq_e.XPT.gz"
    zipped.write_bytes(gzip.compress(plain.read_bytes()))
    plain.rename(tmp_path / "P_MCQ.xpt")
    assert list(build(tmp_path).cohort.environment) == ["2007-2008", "2015-2016"]
    assert list(build(tmp_path, cycles=["2015-2016", "i"]).cohort.ids) == ["1"]
    files = nhanes.input_files(settings(folder=tmp_path))
    assert len(files) == 30
    assert {zipped, tmp_path / "DEMO_J.xpt"} <= set(files)
    with pytest.raises(InputError, match="lacks DEMO_J"):
        build(tmp_path, cycles="I,J")
    with pytest.raises(InputError, match="holds no NHANES files"):
        build(tmp_path / "absent")


def test_a_renamed_pooled_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="not from cycle 2015-2016"):
        build(tmp_path, [{"SDDSRVYR": 66}])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw: b"\n<!DOCTYPE html>Page not found", "web page"),
        (lambda raw: b"", "damaged"),
        (lambda raw: raw[:500], "damaged"),
        (lambda raw: raw[:-1], "damaged"),
        (lambda raw: raw[:-80], "damaged"),
        (lambda raw: raw.replace(b"mcq180e", b"mcq999e"), "lacks MCQ180E"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    write_cycle(tmp_path, [{}] * 5)
    path = tmp_path / "MCQ_I.xpt"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"MCQ_I.xpt .*{message}"):
        build(tmp_path)


@pytest.fixture
def server(monkeypatch):
    yield from serve(monkeypatch, "/2017/MCQ_J.xpt", xpt(["SEQN"], [{"SEQN": 4}]))


def test_download(tmp_path, server):
    download(tmp_path / "new/MCQ_J.xpt", server + "/{year}/{name}.xpt")
    assert read_xpt(tmp_path / "new/MCQ_J.xpt").rows() == [(4,)]


@pytest.mark.parametrize(
    ("place", "message"),
    [("/page/{year}", "web page"), ("/cut/{year}", "cut short"), ("/1999", "404"), ("/silent", "timed out")],
)
def test_a_failed_download_leaves_nothing(tmp_path, server, place, message):
    with pytest.raises(InputError, match=message):
        download(tmp_path / "MCQ_J.xpt", server + place + "/{name}.xpt", timeout=0.2 if "silent" in place else 30)
    assert not list(tmp_path.iterdir())


def test_the_six_real_cycles(tmp_path, shared_data, cli):
    import pandas as pd

    cli("cohort", "nhanes", shared_data / "nhanes", "-o", tmp_path / "cohort")
    cohort = read_cohort(tmp_path / "cohort")
    assert (len(cohort), len(cohort.tasks), len(set(cohort.environment))) == (26_697, 14, 6)
    assert (cohort.history.last_year, cohort.task("asthma").group) == (0, "respiratory")
    assert not leakage_problems(cohort, cohort.task_names)
    assert np.isnan(cohort.labels[cohort.event_counts(cohort.task_names).toarray() > 0]).all()

    ages, conditions = (pd.read_sas(shared_data / f"nhanes/{name}_J.xpt.gz") for name in ("DEMO", "MCQ"))
    strokes = ages.merge(conditions).query("30 <= RIDAGEYR < 80 and RIDAGEYR - 10 < MCD180F < 100")
    cases = (cohort.labels_of("stroke") == 1) & (cohort.environment == "2017-2018")
    assert sorted(map(float, cohort.ids[cases])) == sorted(strokes["SEQN"])
