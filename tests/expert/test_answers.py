from dataclasses import replace

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from causalmeta.core.errors import InputError
from causalmeta.expert.answers import Answer, Answers, naming, read_answers
from causalmeta.io.tables import write_table

HEADER = "target,expert,first,second,closer\n"


def saved(folder, rows, name="answers.csv", header=HEADER):
    (folder / name).write_text(header + rows, encoding="utf-8")
    return folder / name


def test_closer_as_people_type_it(tmp_path):
    rows = "T,,a,b, B \nT,,a,c,1\nT,,a,d,Second\nT,,a,e,Can’t tell\nT,,a,f,\nT,,a,g,N/A\nT,,a,NA,NA\n"
    assert [answer.closer for answer in read_answers(saved(tmp_path, rows))] == ["b", "a", "d", None, "NA"]


def test_a_spreadsheet_export_and_a_frame_read_alike(tmp_path):
    export = saved(tmp_path, "T;a;b;b\r\n;;;\r\n", header="\ufeffMy answers;;;\r\nTarget;First;Second;Closer\r\n")
    frame = pd.DataFrame({"target": ["T"], "first": ["a"], "second": ["b"], "closer": [2]})
    assert read_answers(export) == read_answers(frame) == Answers((Answer("T", "", "a", "b", "b"),))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("T,,a,b,c", "row 2: closer is 'c'. Write 'a', 'b'"),
        ("T,,a,A,a", "row 2: .* three different diseases"),
        ("T,,a,t,a", "three different diseases"),
        ("T,,,b,b", "column 'first', row 2: blank"),
        ("T,,2,7,1", "closer is '1'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read_answers(saved(tmp_path, row))


def test_repeats_count_once_and_contradictions_cancel(tmp_path, caplog):
    rows = "T,x,a,b,a\nT,X,b,a,a\nT,x,a,c,a\nT,x,c,a,c\nT,y,a,c,c\nT,x,b,c,?\nT,x,b,c,b\n"
    answers = read_answers(saved(tmp_path, rows))
    assert [(answer.expert, answer.closer) for answer in answers] == [("x", "a"), ("x", None), ("y", "c"), ("x", "b")]
    assert "row 4 against" in caplog.text


def test_each_pooled_file_is_its_own_expert(tmp_path):
    one, other = saved(tmp_path, "T,,a,b,a", "one.csv"), saved(tmp_path, "T,,a,b,b", "other.csv")
    pooled = read_answers([one, other, tmp_path / ".." / tmp_path.name / "one.csv"])
    assert [(answer.expert, answer.closer) for answer in pooled] == [(str(one), "a"), (str(other), "b")]


def test_named_sources_and_the_labels_behind_an_answer_survive_a_round_trip(tmp_path):
    answers = Answers((*naming("T", ["a", " A", "NA"], "x"), Answer("T", "x", "a", "b", "b")))
    assert answers.closest == ["A", "NA"]
    answers = Answers(tuple(replace(answer, labels_used=1200) for answer in answers))
    write_table(answers.frame(), tmp_path / "a.csv")
    assert read_answers(tmp_path / "a.csv") == answers


names = st.text('ab12=+-@,;"<é ', min_size=1, max_size=5).map(lambda name: " ".join(name.split())).filter(bool)


@given(st.lists(names, min_size=4, max_size=4, unique=True), st.sampled_from([2, 3, None]))
def test_any_names_survive_a_round_trip(tmp_path_factory, names, side):
    answers = Answers((Answer(*names, side and names[side]),))
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_table(answers.frame(), path)
    assert read_answers(path) == answers


def test_a_damaged_questionnaire_is_refused_by_name(tmp_path):
    (tmp_path / "filled.xlsx").write_text("not a workbook")
    with pytest.raises(InputError, match=r"filled\.xlsx is not a readable workbook"):
        read_answers(tmp_path / "filled.xlsx")


@pytest.mark.parametrize(("row", "blank"), [([None, "B", "yes"], "target"), (["T", None, "yes"], "source")])
def test_a_mark_in_a_half_filled_row_of_a_questionnaire_is_refused_by_place(tmp_path, row, blank):
    with xlsxwriter.Workbook(tmp_path / "filled.xlsx") as book:
        closest, questions = book.add_worksheet("closest"), book.add_worksheet("questions")
        for number, cells in enumerate([["target", "source", "closest"], ["T", "A", "yes"], row]):
            closest.write_row(number, 0, cells)
        for number, cells in enumerate([["target", "first", "second", "closer"], ["T", "A", "B", "A"]]):
            questions.write_row(number, 0, cells)
    with pytest.raises(InputError, match=f"column '{blank}', row 3: blank"):
        read_answers(tmp_path / "filled.xlsx")
