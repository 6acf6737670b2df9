"""The commands give one result, whether their files are clean or saved as spreadsheets and Windows save them."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from genetics.gwas_samples import instruments
from typer.testing import CliRunner

from causalmeta.cli.main import app

RNG, PEOPLE = np.random.default_rng(0), 60
TASKS = ["gout", "Sjögren", "heart attack", "stroke"]
EARLIER = np.r_[RNG.choice(TASKS, 30), [""] * 30]
TABLES = {
    "tabular_data": pl.DataFrame(
        {
            "id": [f"{number:03}" for number in range(PEOPLE)],
            "bmi": RNG.normal(27, 4, PEOPLE).round(1),
            "town": RNG.choice(["Malmö", "New York"], PEOPLE),
        }
        | {task: (RNG.random(PEOPLE) < 0.4) & (task != EARLIER) for task in TASKS}
    ),
    "col_metadata": pl.DataFrame(
        {
            "column_name": ["id", "bmi", "town", *TASKS],
            "column_type": ["patient_id", "predictor", "predictor", *["task_label"] * 3, "target_task"],
        }
    ),
    "longitudinal_data": pl.DataFrame(
        {"PATIENT_ID": [f"{n:03}" for n in range(30)], "EVENT_YEAR": 2004, "ENDPOINT": EARLIER[:30]}
    ),
    "z": pl.DataFrame({"task": TASKS, "z_a": [0.5, -1.25, 2.0, 0.1], "z_b": [1.5, 0.125, -1.0, 0.2]}),
    "answers": pl.DataFrame({"target": "stroke", "first": TASKS[:2], "second": TASKS[1:3], "closer": TASKS[1]}),
    "exposure": instruments(beta=[0.11, 0.12, 0.13, 0.14, 0.15]),
    "outcome": instruments(beta=[0.01, 0.03, 0.02, 0.05, 0.04]),
}


def untidy(table):
    """Rows with a title, an empty row, headings in capitals, stray spaces and yes/no."""

    def cell(value):
        return ["No", "Yes"][value] if isinstance(value, bool) else f" {value} " if isinstance(value, str) else value

    rows = [list(map(cell, row)) for row in table.rows()]
    return [["Exported for the study"], [], [name.upper() for name in table.columns], rows[0], [], *rows[1:]]


def as_text(separator, mark, encoding):
    def save(table, stem):
        lines = (separator.join(str(cell).replace(".", mark) for cell in row) + "\r\n" for row in untidy(table))
        stem.with_suffix(".CSV").write_bytes("".join(lines).encode(encoding))

    return save


def as_workbook(table, stem):
    with xlsxwriter.Workbook(stem.with_suffix(".xlsx")) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(untidy(table)):
            sheet.write_row(number, 0, row)


def results(folder, save):
    folder.mkdir()
    for name, table in TABLES.items():
        save(table, folder / name)
    file, out = {path.stem: path for path in folder.iterdir()}, folder / "out.csv"

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    found = [run("check", folder), run("mr", file["exposure"], file["outcome"], "--json")]
    found.append(run("elicit", file["z"], "--target", "stroke", "--answers", file["answers"], "--json").lower())
    for method in ("correlation", "chi2"):
        run("embed", folder, "--method", method, "-o", out)
        found.append(out.read_bytes())
    return found


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    def save(table, stem):
        table.cast({pl.Boolean: pl.Int8}).write_csv(stem.with_suffix(".csv"))

    found = results(tmp_path_factory.mktemp("tables") / "clean", save)
    assert all(found)
    return found


@pytest.mark.parametrize(
    "save",
    [as_text(";", ",", "cp1252"), as_text(",", ".", "utf-8-sig"), as_text("\t", ".", "utf-16"), as_workbook],
    ids=["German CSV", "CSV UTF-8", "Unicode text", "workbook"],
)
def test_the_way_of_saving_changes_no_result(save, clean, tmp_path):
    assert results(tmp_path / "Étude [2] (копия) *", save) == clean
