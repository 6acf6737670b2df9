"""The verbs, as a user types them and as Python calls them."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from worlds import clinic

import causalmeta as cm
from causalmeta.evaluation.holdout import hold_out
from causalmeta.evaluation.metrics import score
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import simulate
from causalmeta.io.embedding_files import embeddings_frame
from causalmeta.io.split import Split
from causalmeta.io.tables import write_table

LINEAR = ("--set", "learned_features=0")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("my study")
    cm.write_cohort(clinic()[0], folder / "cohort")
    cli("embed", "cohort", "--method", "correlation", "-o", "z.csv", cwd=folder)
    cli("fit", "cohort", "--embeddings", "z.csv", *LINEAR, "-o", "model", cwd=folder)
    cli("adapt", "model", "cohort", "--task", "t", "--embeddings", "z.csv", "-o", "predictor", cwd=folder)
    cli("predict", "predictor", "cohort", "-o", "risks.csv", cwd=folder)
    return folder


def test_python_with_pandas_frames_gives_what_the_commands_give(folder):
    tables = [
        pd.read_parquet(folder / f"cohort/{name}.parquet")
        for name in ("tabular_data", "col_metadata", "longitudinal_data")
    ]
    cohort = cm.cohort_from_tables(*tables)
    model = cm.fit(cohort, cm.embed(cohort, "correlation").to_pandas(), learned_features=0)
    ours = model.adapt(cohort, "T").predict(tables[0][["PATIENT_ID", "marker", "sex", "age"]], tables[2])
    written = pl.read_csv(folder / "risks.csv")
    assert written.columns[:4] == ["PATIENT_ID", "risk", "risk_low", "risk_high"]
    assert (written["PATIENT_ID"].to_list(), written["data"][0]) == (list(cohort.ids), "simulated")
    np.testing.assert_allclose(ours["risk"], written["risk"], atol=1e-6)


def test_a_simulated_experts_answers_place_a_target(cli, tmp_path):
    cli("cohort", "synthetic", "--truth", "z.csv", "-o", "cohort", cwd=tmp_path)
    cli("fit", "cohort", "--embeddings", "z.csv", *LINEAR, "-o", "model", cwd=tmp_path)
    cli("elicit", "z.csv", "--target", "task_23", "--simulate", "z.csv", "--tau", "10", "-o", "a.csv", cwd=tmp_path)
    cli("adapt", "model", "cohort", "--task", "task_23", "--answers", "a.csv", "-o", "predictor", cwd=tmp_path)
    explanation = json.loads(cli("explain", "predictor", "--json", cwd=tmp_path).stdout)
    truth = pl.read_csv(tmp_path / "z.csv").filter(task="task_23").select("^z_.*$").row(0)
    assert explanation["prior_weights"]["embedding"] > 0.9
    assert np.linalg.norm(np.subtract(list(explanation["refined_embedding"].values()), truth)) < 1.5


def test_a_simulated_experts_answers_mark_the_risks_of_real_people(tmp_path):
    cohort, z = clinic()
    cohort, frame = replace(cohort, simulated=False), embeddings_frame(z)
    model = cm.fit(cohort, frame, learned_features=0)
    write_table(simulate(z, z, [("T", ExpertSettings(budget=3))], seed=0)[0].answers.frame(), tmp_path / "a.csv")
    assert "data" not in model.adapt(cohort, "T").predict(cohort).columns
    assert model.adapt(cohort, "T", answers=tmp_path / "a.csv").predict(cohort)["data"][0] == "simulated"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit cohort --learner causal_vi", "needs embeddings"),
        ("fit cohort --learner laplace", "Did you mean 'causal_laplace'"),
        ("fit cohort --set depth=3", "unknown key 'depth'"),
        ("fit cohort --set seed=3", "unknown key 'seed'"),
        ("fit nowhere", "nowhere is not a folder"),
        ("embed cohort --method pca", "Unknown embedding method"),
        ("adapt model cohort --task U", "Unknown task 'U'"),
        ("adapt cohort cohort --task T", "is not a model"),
        ("predict model cohort", "not a predictor"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(cli, folder, command, message):
    assert message in cli(*command.split(), "-o", "out", cwd=folder, status=2).stderr
    assert not (folder / "out").exists()


def test_a_corrupt_model_is_refused(cli, folder, tmp_path):
    weights = shutil.copytree(folder / "model", tmp_path / "model") / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x07")
    failure = cli("adapt", weights.parent, folder / "cohort", "--task", "T", "-o", tmp_path / "out", status=2)
    assert "is corrupt" in failure.stderr


def test_help_loads_no_scientific_library():
    code = "import sys, causalmeta.cli.main; print(*{'numpy', 'polars', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_the_authors_example_is_read_unchanged_and_learned(shared_data):
    example = shared_data / "paper-example"
    cohort = cm.read_cohort(example)
    holdout = hold_out(cohort, Split.read(example / "split.csv", cohort))
    model = cm.fit(holdout.train, example / "latent_embeddings_causal_noise0.0.csv", learned_features=0)
    labels = holdout.outcomes["task_24"].to_numpy()
    risk = model.adapt(holdout.train, "task_24").predict(holdout.test)["risk"].to_numpy()
    assert score(labels[~np.isnan(labels)], risk[~np.isnan(labels)])["auroc"] > 0.98
