"""An output that cannot be written is refused before the inputs are even read: here, none of them is valid."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from causalmeta.cli.main import app
from causalmeta.cli.outputs import Commands, TableOutput
from causalmeta.data.errors import InputError
from causalmeta.data.store import write_store

REFUSED = {
    "embed cohort --method chi2 -o z.xlsx": "name a .csv",
    "predict model cohort -o cohort": "is a folder",
    "predict model cohort -o gwas.csv/risks.csv": "is a file, not a folder",
    "fit cohort -o cohort": "not written by this command",
    "fit cohort -o gwas.csv": "is a file, not a folder",
    "adapt other cohort --task T -o model": "holds a model",
    "cohort ukbb export -o model": "not written by this command",
    "cohort synthetic -o new --truth z.csv.gz": "name a .csv",
    "cohort synthetic -o new --truth new/tabular_data.parquet": "named twice",
    "cohort biobank -o new --export new": "named twice",
    "cohort biobank -o new --reports gwas.csv": "is a file, not a folder",
    "evidence cohort --method icp -o cohort/tabular_data.csv": "overwrite an input",
    "mr other.csv gwas.csv --harmonised cohort/../gwas.csv": "overwrite an input",
    "elicit z.csv --target T --questionnaire q.pdf -o new.csv": "name an .xlsx or .csv",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cohort").mkdir()
    for name in ("gwas.csv", "cohort/tabular_data.csv"):
        (tmp_path / name).write_text("mine")
    write_store("model", "model", {}, {})
    return tmp_path


@pytest.mark.parametrize("command", REFUSED)
def test_an_output_is_refused_first(command, folder):
    before = sorted(folder.rglob("*"))
    with pytest.raises(InputError, match=REFUSED[command]):
        CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert sorted(folder.rglob("*")) == before


def test_an_output_may_lie_in_an_input_folder_but_not_be_one_of_several_inputs():
    commands = Commands()

    @commands.command()
    def copy(source: Path, output: TableOutput, also: list[Path] | None = None) -> None:
        output.write_text("new")

    assert CliRunner().invoke(commands, ["cohort", "-o", "cohort/z.csv"]).exit_code == 0
    refused = CliRunner().invoke(commands, ["cohort", "-o", "gwas.csv", "--also", "a", "--also", "gwas.csv"])
    assert "overwrite an input" in str(refused.exception) and Path("gwas.csv").read_text() == "mine"
