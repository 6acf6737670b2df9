"""An output that cannot be written is refused before the inputs are even read: here, none of them is valid."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from genetics.gwas_samples import instruments, write, write_panel
from typer.testing import CliRunner
from worlds import clinic

import causalmeta as cm
from causalmeta.cli.main import app
from causalmeta.cli.outputs import Commands, EmbeddingsOutput
from causalmeta.core.errors import InputError
from causalmeta.embeddings.mr import Settings as MrSettings
from causalmeta.io.store import write_store
from causalmeta.pipeline.launch import snakemake_command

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
    "evidence cohort --method icp -o cohort/tabular_data.csv": "would be lost",
    "mr other.csv variants.csv --harmonised cohort/../variants.csv": "overwrite an input",
    "embed cohort -o answers.csv": "holds no embeddings",
    "embed cohort -o ~/answers.csv": "holds no embeddings",
    "predict model cohort -o z.csv": "holds no risks",
    "mr a.csv b.csv --harmonised gwas.csv": "holds no variants",
    "cohort synthetic -o new --truth answers.csv": "holds no embeddings",
    "discover pair a.csv -o answers.csv": "holds no directions",
    "discover graph a.csv -o z.csv": "holds no edges",
    "discover graph a.csv --plot paper.pdf": "is no such figure",
    "elicit z.csv --target T --questionnaire q.pdf -o new.csv": "name an .xlsx or .csv",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cohort").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "answers.csv").write_text("target,first,second,closer\nT,A,B,A\n")
    (tmp_path / "z.csv").write_text("task,z_age\nT,1\n")
    (tmp_path / "variants.csv").write_text("beta_exposure,beta_outcome,dropped\n1,1,\n")
    for name in ("gwas.csv", "paper.pdf", "cohort/tabular_data.csv"):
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
    def copy(source: Path, output: EmbeddingsOutput, also: list[Path] | None = None) -> None:
        output.write_text("new")

    assert CliRunner().invoke(commands, ["cohort", "-o", "cohort/z.csv"]).exit_code == 0
    refused = CliRunner().invoke(commands, ["cohort", "-o", "z.csv", "--also", "a", "--also", "~/z.csv"])
    assert "overwrite an input" in str(refused.exception) and Path("z.csv").read_text().startswith("task")


def test_an_output_replaces_an_earlier_one_of_its_kind():
    write(instruments(), Path("instruments.tsv"))
    pl.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), ["x", "y"]).write_csv("pair.csv")
    commands = [
        "cohort synthetic -o ~/simulated --truth z.csv --set people_per_task=100",
        "embed ~/simulated --method correlation -o ~/z.csv",
        "fit ~/simulated --learner logistic -o ~/model",
        "adapt ~/model ~/simulated --task task_24 -o ~/predictor",
        "predict ~/predictor ~/simulated -o ~/risks.parquet",
        "mr ~/instruments.tsv ~/instruments.tsv --harmonised ~/variants.csv",
        "discover pair ~/pair.csv --method spline -o ~/direction.tsv",
    ]
    for command in commands * 2:
        assert CliRunner().invoke(app, command.split(), catch_exceptions=False).exit_code == 0
    assert not Path("~").exists()


def test_a_tilde_is_the_home_folder_in_python_and_in_settings(folder):
    cm.write_cohort(clinic()[0], "~/clinic")
    cm.fit("~/clinic", learner="logistic").save("~/model")
    cm.adapt("~/model", "~/clinic", "T").save("~/predictor")
    assert len(cm.predict("~/predictor", "~/clinic")) == len(cm.cohort("folder", folder="~/clinic"))
    write_panel(instruments(), folder / "panel.bed")
    write(instruments(), folder / "instruments.tsv")
    assert cm.mr("~/instruments.tsv", "~/instruments.tsv", panel="~/panel").estimates["ivw"].nsnp == 5
    assert MrSettings(gwas={"T": "~/t.tsv"}).gwas["T"].file == folder / "t.tsv"
    assert snakemake_command(["--configfile=~/z.csv"])[-1] == f"--configfile={folder}/z.csv"
    assert not Path("~").exists()
