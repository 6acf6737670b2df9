from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from worlds import clinic

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.errors import InputError
from causalmeta.io import history_tables, large_tables
from causalmeta.io.cohort_files import read_cohort, read_tasks, write_cohort
from causalmeta.io.cohort_tables import read_predictor
from causalmeta.io.history_tables import COLUMNS, read_history
from causalmeta.io.split import Split
from causalmeta.io.tables import read_table

NAN = np.nan
FILES = {
    "tabular_data": "pid,age,sex,gout,in_gout,stroke,site\n01,50,F,1,1,,A\n02,,M,0,1,yes,B\n03,61.5,,1,0,no,A\n",
    "col_metadata": "column_name,column_type,task_cohort\npid,patient_id\nage,predictor\nsex,Predictor\n"
    "stroke,target task\ngout,task_label\nin_gout,cohort,Gout\nsite,environment\n",
    "longitudinal_data": "PATIENT_ID,EVENT_YEAR,ENDPOINT\n03,2004,i10\n01,2009,E11\n03,2004.0,I10\n99,2010,E11\n",
}
EVENTS = st.lists(
    st.tuples(st.sampled_from(["1", "01", "x"]), st.integers(-3000, 3000) | st.just(2000), st.sampled_from("ZAÉM"))
)


def folder_of(folder, **changes):
    for name, text in FILES.items():
        (folder / f"my_{name}.csv").write_text(text.replace(*changes.get(name, ("", ""))))
    return folder


def entries(history):
    codes = [history.codes[code] for code in history.code]
    return list(zip(history.person, history.year, codes, history.count, strict=True))


def events_frame(events):
    return pl.DataFrame(events, schema=dict(zip(COLUMNS, (str, int, str), strict=True)), orient="row")


def test_a_cohort_typed_by_hand(tmp_path, caplog):
    cohort = read_cohort(folder_of(tmp_path))
    assert (list(cohort.ids), cohort.sources, cohort.targets) == (["01", "02", "03"], ["gout"], ["stroke"])
    assert_equal(cohort.predictors, {"age": np.array([50, NAN, 61.5]), "sex": np.array(["f", "m", ""], object)})
    assert_array_equal(cohort.labels, [[1, NAN], [0, 1], [NAN, 0]])
    assert list(cohort.environment) == ["a", "b", "a"]
    assert (entries(cohort.history), cohort.history.last_year) == ([(0, 2009, "E11", 1), (2, 2004, "I10", 2)], 2010)
    assert "are left out" in caplog.text


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tabular_data", "02,", "01,", "rows 2, 3: duplicate identifier"),
        ("tabular_data", "02,", ",", "row 3: the identifier is blank"),
        ("tabular_data", "02,", "1.23457E+11,", "row 3: the identifier is rounded"),
        ("longitudinal_data", "99,", "1.23457E+11,", "identifiers are rounded"),
        ("tabular_data", "age,", "years,", "column 'age' is missing"),
        ("tabular_data", "M,0", "M,2", r"column 'gout', row 3 \('2'\): not binary"),
        ("col_metadata", "patient_id", "predictor", "exactly one column"),
        ("col_metadata", "age,predictor", "age,feature", "row 3 .*unknown type"),
        ("col_metadata", "site,", "AGE,", "'age' is listed twice"),
        ("col_metadata", "Gout", "gut", "which is no task"),
        ("longitudinal_data", "01,", "1,", "leading zeros"),
        ("longitudinal_data", "\n0", "\nP", "3 identifiers are not in tabular_data"),
        ("longitudinal_data", "2009", "2009-05-01", "'2009-05-01' is not a whole year"),
        ("longitudinal_data", "2009", "", "'EVENT_YEAR': blank, first in event 2"),
        ("longitudinal_data", "ENDPOINT", "code", "column 'ENDPOINT' is missing"),
    ],
)
def test_one_fault_gives_one_problem(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=f"my_.*{message}") as error:
        read_cohort(folder_of(tmp_path, **{name: (old, new)}))
    assert len(error.value.problems) == 1


def test_files_that_are_missing_misnamed_or_doubled(tmp_path):
    folder_of(tmp_path)
    (tmp_path / "my_col_metadata.csv").rename(tmp_path / "tabular_data.tsv")
    (tmp_path / "my_longitudinal_data.csv").rename(tmp_path / "longitudinal_data (1).csv")
    with pytest.raises(InputError, match=r"several tabular_data.*\n.*ends in col_metadata.*\n.*\(1\).csv is not read"):
        read_cohort(tmp_path)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["No", "yes", None], [0, 1, NAN]),
        (["Y", "no", "N", "#NULL!"], [1, 0, 0, NAN]),
        (["1,5", "2"], [1.5, 2]),
        (["F", "f"], ["f", "f"]),
        (["<40", "40-49", "70+"], ["<40", "40-49", "70+"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        ([f"centre {n}" for n in range(22)], [f"centre {n}" for n in range(22)]),
        (["27.5", "31.2", "3o.1"], r"row 3 \('3o.1'\): not a number"),
        (["12%", "5%"], "not a number"),
        ([f"{n} kg" for n in range(60, 80)], "not a number"),
        (["2004-03-01", "01/02/2005"], "holds dates"),
        ([f"name{n}" for n in range(201)], "201 categories"),
    ],
)
def test_a_measurement_never_turns_into_categories(cells, expected):
    table = read_table(pl.DataFrame({"x": cells, "id": 1}))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_predictor(table, "x")
    else:
        assert_equal(read_predictor(table, "x").tolist(), expected)


@given(EVENTS)
def test_a_history_counts_the_events_whatever_their_order_and_batches(events):
    ids = ["x", "01", "1"]
    counts = Counter((ids.index(person), year, code) for person, year, code in events)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(history_tables, "BATCH_ROWS", 3)
        history = read_history(events_frame(events), np.array(ids, object))
    assert entries(history) == sorted((*event, count) for event, count in counts.items())


def test_a_large_longitudinal_file_is_streamed_to_the_same_result(tmp_path, monkeypatch):
    whole = read_cohort(folder_of(tmp_path, longitudinal_data=("E11\n", " E11 \n\n")))
    monkeypatch.setattr(large_tables, "HEAD_BYTES", 0)
    path = tmp_path / "my_longitudinal_data.csv"
    assert entries(read_history(path, whole.ids)) == entries(whole.history)
    path.write_text(FILES["longitudinal_data"] + "01,2001,E11,extra\n")
    with pytest.raises(InputError, match="more cells"):
        read_history(path, whole.ids)
    path.write_text(FILES["longitudinal_data"] + "01,2001,Sjögren\n", "cp1252")
    with pytest.raises(InputError, match="not in UTF-8"):
        read_history(path, whole.ids)


@pytest.mark.parametrize("name", ["Longitudinal Data.CSV", "2024 longitudinal-data.txt", "LongitudinalData.csv"])
def test_a_history_is_found_however_its_name_is_joined(tmp_path, name):
    (folder_of(tmp_path) / "my_longitudinal_data.csv").rename(tmp_path / name)
    assert len(read_cohort(tmp_path).history) == 2


def test_names_that_look_alike_are_alike():
    spellings = ["Sjögren syndrome", "Sjo\u0308gren\u00a0syndrome", "SJÖGREN  syndrome"]
    assert set(read_predictor(read_table(pl.DataFrame({"x": spellings})), "x")) == {"sjögren syndrome"}
    history = read_history(events_frame([("Zoe\u0308", 2000, code) for code in spellings]), np.array(["Zoë"]))
    assert entries(history) == [(0, 2000, "SJÖGREN SYNDROME", 3)]


def test_about_json_may_be_saved_by_notepad(tmp_path):
    write_cohort(replace(read_cohort(folder_of(tmp_path)), title="mine"), tmp_path / "out")
    about = tmp_path / "out/about.json"
    about.write_text(about.read_text(), "utf-8-sig")
    assert read_cohort(tmp_path / "out").title == "mine"


@pytest.mark.parametrize(("saved", "typed"), [("7.0", "7"), ("1e+05", "100000"), ("1.1e+07", "11000000")])
def test_identifiers_that_were_floats_still_match(saved, typed):
    assert entries(read_history(events_frame([(saved, 2000, "A")]), np.array(["6", typed]))) == [(1, 2000, "A", 1)]


@given(
    EVENTS,
    st.tuples(*[st.floats(allow_infinity=False)] * 3),
    st.tuples(*[st.sampled_from(["", "1", "2", "yes", "=a"])] * 3),
    st.tuples(*[st.sampled_from([0, 1, NAN])] * 6),
)
def test_a_written_cohort_is_read_back(tmp_path_factory, events, numbers, levels, labels):
    ids, folder = np.array(["x", "01", "1"], object), tmp_path_factory.getbasetemp() / "written over and over"
    cohort = Cohort(
        ids,
        {"dose": np.array(numbers), "kind": np.array(levels, object)},
        (Task("heart attack", "source", "Told of one", "heart", ("I21",)), Task("B", "target")),
        np.array(labels, np.float32).reshape(3, 2),
        replace(read_history(events_frame(events), ids), last_year=3000, last_year_inferred=False),
        np.array(["north", "", "south"], object),
        "eid",
        "three people",
        simulated=True,
    )
    write_cohort(cohort, folder)
    read = read_cohort(folder)
    assert_equal(vars(read) | {"history": vars(read.history)}, vars(cohort) | {"history": vars(cohort.history)})


def test_events_after_the_stated_last_year_are_refused(tmp_path):
    cohort = read_cohort(folder_of(tmp_path))
    write_cohort(replace(cohort, history=replace(cohort.history, last_year=2005)), tmp_path / "out")
    with pytest.raises(InputError, match="events in year 2009"):
        read_cohort(tmp_path / "out")


def test_a_split_file(tmp_path):
    cohort = read_cohort(folder_of(tmp_path))
    split = Split.read(
        pl.DataFrame({"PID": ["03", "02", "01", "9"], "split": ["Test", "query", "support", "train"]}), cohort
    )
    assert (list(split.train), list(split.adaptable)) == ([True, True, False], [True, False, False])
    with pytest.raises(InputError, match="leading zeros"):
        Split.read(pl.DataFrame({"pid": [1, 2, 3], "split": "test"}), cohort)
    with pytest.raises(InputError, match="unknown part"):
        Split.read(pl.DataFrame({"pid": cohort.ids, "split": "validation"}), cohort)


def test_a_drawn_split_depends_on_the_identifier_alone():
    cohort = Cohort(np.arange(4000).astype(str), {}, (), np.zeros((4000, 0)))
    test, some = Split.draw(cohort, 0.25, seed=1).test, np.arange(3999, 0, -3)
    assert test.mean() == pytest.approx(0.25, abs=0.02)
    assert_array_equal(Split.draw(cohort.take(some), 0.25, seed=1).test, test[some])
    assert (Split.draw(cohort, 0.25, seed=2).test & test).mean() == pytest.approx(0.25**2, abs=0.02)


def test_the_authors_example_is_read_unchanged(shared_data):
    folder = shared_data / "paper-example"
    cohort = read_cohort(folder)
    assert (len(cohort.sources), len(cohort.targets), cohort.history.count.sum()) == (20, 5, 30_627)
    assert set((~np.isnan(cohort.labels)).sum(axis=0)) == {500}
    assert Split.read(folder / "split.csv", cohort).test.sum() == 6_250


def test_the_tasks_alone_are_read_without_the_people(tmp_path):
    write_cohort(clinic(50)[0], tmp_path)
    whole = read_cohort(tmp_path)
    (tmp_path / "tabular_data.parquet").unlink()
    alone = read_tasks(tmp_path)
    assert (alone.tasks, alone.simulated, len(alone)) == (whole.tasks, whole.simulated, 0)
