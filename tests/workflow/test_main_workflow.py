"""The spine of the workflow, on a miniature cohort of the user's own."""

import os
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from cohorts.test_nhanes import write_cycle
from worlds import clinic

import causalmeta as cm
from causalmeta.io.split import Split

ROOT = Path(__file__).parents[2]
COHORT, _ = clinic(600)
CONFIG = {
    "cohort": {"kind": "folder", "folder": "my cohort"},
    "learners": {"causal_laplace": {"learned_features": 0}, "logistic": {}},
    "embeddings": ["correlation"],
    "target_embeddings": ["oracle", "simulated", "answers", "labels"],
    "answers": "answers.csv",
    "expert": {"budget": 3},
    "label_budgets": [0, 50],
    "repeats": 2,
    "subgroups": {"marker": [0]},
}
OUTPUTS = (
    "table1",
    "summary",
    "paired",
    "subgroups",
    "learning_curves",
    "question_curves",
    "calibration",
    "decision_curves",
    "comparison",
)
SCORED = {"score", "gather", "table", "table1"}


def run(cli, folder, *arguments, config=CONFIG, status=0):
    (folder / "mine.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    done = cli("run", *arguments, "--cores", 2, "--configfile", "mine.yaml", cwd=folder, status=status)
    return done.stdout + done.stderr


def jobs(dry_run):
    return sorted(re.findall(r"^ *(?:local)?rule (\w+):", dry_run, re.MULTILINE))


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    cm.write_cohort(COHORT, folder / "my cohort")
    cli("embed", "my cohort", "--method", "correlation", "-o", "z.csv", cwd=folder)
    cli("elicit", "z.csv", "--target", "T", "--simulate", "z.csv", "--budget", 4, "-o", "answers.csv", cwd=folder)
    run(cli, folder, *OUTPUTS)
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def test_every_method_is_scored_and_nobody_is_named(folder):
    results = folder / "results/mine"
    summary = pl.read_csv(results / "tables/summary.csv").filter(budget=50)
    assert summary["origin"].to_list() == [*CONFIG["target_embeddings"], "none"]
    *borrowing, alone = summary["auroc"]
    assert min(borrowing) > max(alone, 0.7) and alone > 0.65
    assert (summary["auroc_low"] < summary["auroc_high"]).all()
    assert pl.read_csv(results / "figures/question_curves.csv")["questions"].to_list() == [0, 1, 2, 3]
    assert set(pl.read_csv(results / "tables/subgroups.csv")["variable"]) == {"marker"}
    shared = [path for part in ("tables", "figures", "logs") for path in (results / part).rglob("*") if path.is_file()]
    assert not [path for path in shared if b"ID900" in path.read_bytes()]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"expert": {"budget": 4}}, ["adapt", "elicit", *SCORED]),
        ({"learners": CONFIG["learners"] | {"logistic": {"base_rate_sd": 1}}}, ["adapt", "fit", *SCORED]),
        ({"headline_budget": 0}, ["table", "table1"]),
    ],
)
def test_a_changed_setting_runs_its_stage_and_what_follows(cli, copy, change, expected):
    assert jobs(run(cli, copy, "table1", "--dry-run", config=CONFIG | change)) == sorted(expected)


def test_answers_replaced_by_an_older_file_are_read_again(cli, copy):
    (copy / "answers.csv").write_text("".join((copy / "answers.csv").read_text().splitlines(True)[:-1]))
    os.utime(copy / "answers.csv", (0, 0))
    assert jobs(run(cli, copy, "table1", "--dry-run")) == sorted(["place", "adapt", *SCORED])


def test_embeddings_that_have_seen_the_test_people_are_refused(cli, copy):
    config = CONFIG | {"embeddings": {"mine": {"file": "z.csv"}}}
    model = "results/mine/private/cohort/seed0/main/models/causal_laplace-mine"
    assert "has seen the test people" in run(cli, copy, model, config=config, status=2)


def test_a_deleted_figure_is_only_drawn_again(cli, copy):
    (copy / "results/mine/figures/calibration.png").unlink()
    assert jobs(run(cli, copy, *OUTPUTS, "--dry-run")) == ["calibration", "figure"]


def test_changed_code_runs_its_stage_and_what_follows(copy, tmp_path, monkeypatch):
    source = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (source / "causalmeta/learners/baselines/logistic.py").open("a") as file:
        file.write("CHANGED = True\n")
    monkeypatch.setenv("PYTHONPATH", str(source))
    (copy / "mine.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False))
    command = [sys.executable, "-m", "snakemake", "table1", "-n", "-s", ROOT / "Snakefile", "--configfile", "mine.yaml"]
    dry_run = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=True).stdout
    assert jobs(dry_run) == sorted(["adapt", "fit", *SCORED])


def test_test_labels_change_the_scores_and_nothing_before_them(cli, folder, copy):
    test = Split.draw(COHORT, 0.3, seed=0).test
    labels = np.where(test[:, None], 1 - COHORT.labels, COHORT.labels)
    cm.write_cohort(replace(COHORT, labels=labels), copy / "my cohort")
    assert "fit" in jobs(run(cli, copy, "table1", "--printshellcmds"))
    before, after = (place / "results/mine" for place in (folder, copy))
    fitted = [path for path in before.glob("private/cohort/seed0/main/**/*") if path.is_file()]
    assert {path.suffix for path in fitted} >= {".csv", ".safetensors", ".parquet"}
    assert [path for path in fitted if path.read_bytes() != (after / path.relative_to(before)).read_bytes()] == []
    aurocs = [pl.read_csv(results / "tables/table1.csv")["auroc"].to_numpy() for results in (before, after)]
    np.testing.assert_allclose(sum(aurocs), 1)


def test_leaving_one_out_makes_every_disease_a_target(cli, tmp_path):
    cm.write_cohort(COHORT.with_roles(["A", "B"], ["T"]), tmp_path / "my cohort")
    run(cli, tmp_path, "table1", config={"cohort": CONFIG["cohort"], "learners": "logistic", "leave_one_out": True})
    assert pl.read_csv(tmp_path / "results/mine/tables/table1.csv")["task"].to_list() == ["A", "B", "T"]


def test_an_unknown_key_stops_the_run_by_name(cli, tmp_path):
    assert "unknown key 'lerners'" in run(cli, tmp_path, "all", config={"lerners": ["hbm"]}, status=2)
    assert not (tmp_path / "results").exists()


def test_only_missing_nhanes_files_are_downloaded(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served, own = tmp_path / "served", tmp_path / "own"
    served.mkdir()
    write_cycle(served, [{}])
    shutil.copytree(served, own)
    missing = next(own.glob("MCQ*"))
    missing.unlink()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cohort = {
            "kind": "nhanes",
            "folder": "own",
            "cycles": ["I"],
            "url": f"http://127.0.0.1:{server.server_port}/{{name}}.xpt",
        }
        planned = jobs(run(cli, tmp_path, "table1", "--dry-run", config={"cohort": cohort}))
        run(cli, tmp_path, f"own/{missing.name}", config={"cohort": cohort})
        server.shutdown()
    assert planned.count("download") == 1
    assert missing.read_bytes() == (served / missing.name).read_bytes()
