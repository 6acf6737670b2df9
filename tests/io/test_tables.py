import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from causalmeta.core.errors import InputError
from causalmeta.io import tables
from causalmeta.io.large_tables import scan_table
from causalmeta.io.tables import read_table, reading, write_table

CLEAN = "person_id,town,dose\n007,Malmö,1.5\n8,New York,\n"
ROWS = [("007", "Malmö", "1.5"), ("8", "New York", None)]
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "separate accent": CLEAN.replace("ö", "o\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": 'person_id   town   dose\n007   Malmö   1.5\n8   "New York"  ""\n',
    "padded and quoted": CLEAN.replace(",", ", ").replace("New York", '"New York"'),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,\n",
    "saved index": ",person_id,town,dose\n0,007,Malmö,1.5\n1,8,New York,\n",
    "titles": '"Dose by\ntown",,\nExported, with a 5" margin\n\n' + CLEAN,
    "notes": CLEAN + "\nSource: the registry\n,,\nSecond note,,\n",
    "header in words": CLEAN.replace("person_id", " Person ID "),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(saved, form):
    table = read_table(saved(SAVED[form]), ["person_id", "town", "dose"])
    assert table.frame.rows() == ROWS
    assert table.text("PERSON_ID")[0] == "007"


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("id;dose (mg, daily)\n1;1,5\n", ["id", "dose (mg, daily)"]),
        ("id,dose (mg; daily)\n1,2\n", ["id", "dose (mg; daily)"]),
        ("Participant ID\n1\n", ["Participant ID"]),
        ("Doses,,\n,,\nid,a,b\n1,2,3\n", ["id", "a", "b"]),
    ],
)
def test_the_expected_columns_tell_the_separator_where_the_rows_shape_misleads(saved, content, columns):
    assert read_table(saved(content), columns[:1]).columns == columns


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-5], "row 3: only 2 of 3 cells"),
        (CLEAN + "Source: the registry\n", "row 4: only 1 of 3 cells"),
        (CLEAN.replace("1.5", "1,5"), "row 2: more cells"),
        (CLEAN.replace("1.5", '"1.5'), "quotation mark is not closed"),
        (CLEAN + "\nTotal,,1.5\n", "row 5: a row of totals"),
        ("dose,Dose\n1,2\n", "'dose' appears twice"),
        ("", "is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
        (b"PK\3\4\0\0\0\0\x81\xff", "is not text"),
    ],
)
def test_a_broken_file_is_refused_by_place(saved, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read_table(saved(content), ["dose"])


@pytest.mark.parametrize("name", ["table.parquet", "table.xlsx"])
def test_text_under_another_format_s_name_is_refused(saved, name):
    with pytest.raises(InputError, match="not a readable"):
        read_table(saved(CLEAN, name))


def test_a_file_past_the_limit_is_refused_also_when_compressed(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="Save it as Parquet"):
        read_table(saved(gzip.compress(b"a\n" * 1000), "table.csv.gz"))


def test_errors_give_the_row_that_a_spreadsheet_shows(saved):
    table = read_table(saved('Title\n\nnote,x\n"two\nlines",1\n\n5" tall,oops\n'), ["x"])
    assert table.text("note").to_list() == ["two\nlines", '5" tall']
    with pytest.raises(InputError, match=r"column 'x', row 6 \('oops'\)"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("cells", "beside", "numbers"),
    [
        (["1.5", "−2e3", "NA", "."], "a", [1.5, -2000, np.nan, np.nan]),
        (["1,5", "1,234"], "a", [1.5, 1.234]),
        (["1.234,5", "1.234"], "a", [1234.5, 1234]),
        (["1,234.5", "1,234"], "a", [1234.5, 1234]),
        (["1\u00a0234\u00a0567,5", "1'234"], "a", [1234567.5, 1234]),
        (["1.234", "5"], "a", [1.234, 5]),
        (["1,234", "5"], "0.5", [1234, 5]),
        (["1,234", "5"], "0,5", [1.234, 5]),
        (["1,234", "5"], "a", None),
        (["1.234", "5"], "0,5", None),
        (["1.234", "2,5"], "a", None),
        (["1.5", "2,5"], "a", None),
        (["inf"], "a", None),
        (["12%"], "a", None),
    ],
)
def test_numbers_are_read_or_refused_but_never_guessed(saved, cells, beside, numbers):
    table = read_table(saved("x\ty\n" + "".join(f"{cell}\t{beside}\n" for cell in cells)))
    if numbers is None:
        with pytest.raises(InputError, match="column 'x', row"):
            table.numbers("x")
    else:
        assert_array_equal(table.numbers("x"), numbers)


def test_flags():
    table = read_table(pl.DataFrame({"good": ["Yes", "FALSE", "1.0", "n/a"], "bad": [0, 1, 2, None]}))
    assert_array_equal(table.flags("good"), [1, 0, 1, np.nan])
    with pytest.raises(InputError, match=r"row 3 .*not binary"):
        table.flags("bad")


def test_a_workbook_keeps_every_digit_and_is_searched_for_its_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write_row(0, 0, ["About", "this"])
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        for row, cells in enumerate([["Title"], [], ["id", "p"], ["007", 1.234567891e-40], [8, 0.1], [], ["A note"]]):
            sheet.write_row(row, 1, cells)
    table = read_table(tmp_path / "book.xlsx", ["id", "p"])
    assert (table.text("id").to_list(), list(table.rows)) == (["007", "8"], [4, 5])
    assert list(table.numbers("p")) == [1.234567891e-40, 0.1]
    assert read_table(tmp_path / "book.xlsx", sheet="notes").columns == ["About", "this"]


def test_sheets_with_the_same_columns_are_not_chosen_between(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name in ("draft", "final"):
            pl.DataFrame({"id": [name]}).write_excel(book, name)
    with pytest.raises(InputError, match="sheets draft, final have the same columns"):
        read_table(tmp_path / "book.xlsx", ["id"])
    assert read_table(tmp_path / "book.xlsx", ["id"], sheet="final").frame.item() == "final"


def test_pandas_frames_keep_their_index_and_categories():
    frame = pd.DataFrame({"mixed": [1, "a"], 3: pd.Categorical([7, None])}, index=pd.Index([1.0, 2.0], name="id"))
    table = read_table(frame)
    assert [table.text(name).to_list() for name in ("id", "mixed", "3")] == [["1", "2"], ["1", "a"], ["7", None]]
    assert table.column("3").dtype == pl.Categorical
    with pytest.raises(InputError, match="appears twice"):
        read_table(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(InputError, match="neither numbers nor text"):
        read_table(pl.DataFrame({"a": [[1]]})).text("a")


@pytest.mark.parametrize("form", ["byte-order mark", "UTF-16", "gzip", "CRLF", "CR", "semicolons", "titles"])
def test_a_lazy_scan_finds_the_same_table(saved, form):
    assert scan_table(saved(SAVED[form]), ["town", "dose"], quoted=False).collect().rows() == ROWS


def test_a_failed_scan_quotes_no_cell(saved):
    path = saved(CLEAN + "secret,b,c,d\n")
    with pytest.raises(InputError, match="more cells") as error, reading(path):
        scan_table(path, ["town"], quoted=False).collect()
    assert "secret" not in str(error.value)


def test_formulas_stay_text(tmp_path):
    frame = pl.DataFrame({"=name": pl.Series(["@SUM(A1)"], dtype=pl.Enum(["@SUM(A1)"])), "text": "-1.5", "number": -2})
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "'=name,text,number\n'@SUM(A1),-1.5,-2\n"
    assert read_table(tmp_path / "out.csv").frame.row(0, named=True)["=name"] == "@SUM(A1)"


@given(
    st.lists(
        st.tuples(
            st.text("a1é−,;|\t\n \"'=-@", min_size=1).map(str.strip).filter(bool), st.floats(allow_infinity=False)
        ),
        min_size=1,
    ),
    st.sampled_from(["out.csv", "out.tsv", "out.parquet"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, rows, name):
    path = tmp_path_factory.mktemp("table") / name
    frame = pl.DataFrame(rows, schema=["text", "number"], orient="row")
    write_table(frame, path)
    table = read_table(path, ["text", "number"])
    assert table.text("text").equals(frame["text"])
    assert_array_equal(table.numbers("number"), frame["number"])


@pytest.mark.parametrize("above", ["My study\n\n", "My study,,\n", "sep=,\n", "# Made on Monday, at noon\n"])
def test_a_title_is_skipped_even_when_no_column_is_expected(tmp_path, above):
    (tmp_path / "t.csv").write_text(above + "a,b,c\n1,2,3\n")
    assert read_table(tmp_path / "t.csv").columns == ["a", "b", "c"]


def test_a_row_of_numbers_is_never_taken_for_the_header_below_a_title(tmp_path):
    (tmp_path / "t.csv").write_text(",dose\n0,1.5\n1,2.5\n")
    assert read_table(tmp_path / "t.csv").columns == ["dose"]
