"""Studies from what a user really has: a few labels, names, an expert, and a survey's public files."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from cohorts.test_meps import zipped

import causalmeta as cm
from causalmeta.evaluation.metrics import observed_risk

CONFIGS = Path(__file__).parents[2] / "config"


def run(cli, folder, config, *targets):
    (folder / "mine.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    done = cli("run", *targets, "--cores", 2, "--configfile", "mine.yaml", cwd=folder)
    return done.stdout + done.stderr


def test_300_labels_with_8_cases_end_in_an_assessed_predictor(cli, tmp_path, monkeypatch):
    cohort = cm.cohort("biobank", people=3000, sources="E11,I10,I20,I25", targets="I21", yearly_loss=0.05)
    known, labels = cohort.labels_of("I21"), np.full(len(cohort), np.nan)
    chosen = [*np.flatnonzero(known == 1)[:8], *np.flatnonzero(known == 0)[:292]]
    labels[chosen] = known[chosen]
    cm.write_cohort(cohort.with_labels("I21", labels), tmp_path / "home/cohort")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    config = {
        "cohort": {"kind": "folder", "folder": "~/cohort"},
        "like": {"i21": "I20, I25"},
        "predictors": {"repeats": 1},
    }

    said = run(cli, tmp_path, config, "all")
    assert "too few to hold test people out" in said and "tables/assessment.html" in said and said.count("\n") < 40
    results = tmp_path / "results/mine"
    table = pl.read_csv(results / "tables/assessment.csv")
    assert set(table["method"]) == {"causal_laplace", "hierarchical", "logistic", "age_sex"}
    assert (table["auroc_low"] < table["auroc_high"]).all() and table["question"].str.contains("the expert").any()
    assert (results / "predictors/I21/card.html").exists() and not (results / "tables/table1.csv").exists()
    people = cohort.take(~np.isnan(labels))
    early, whole = (cm.predict(results / "predictors/I21", people, horizon_years=years)["risk"] for years in (3, 6))
    assert (early < whole).all() and whole.mean() == pytest.approx(observed_risk(people.outcomes_of("I21")), rel=0.5)


def serve_panels(folder):
    """Two panels of 500 people, in which each diagnosis of the first year raises the risk of the next code."""
    rng, codes = np.random.default_rng(0), np.array(["250", "272", "401", "414"])
    years = {"h87": [], "h96": [], "h104": []}
    for panel, files in {9: ("h87", "h96"), 10: ("h96", "h104")}.items():
        first = rng.random((500, 4)) < 0.25
        for file, had in zip(files, (first, rng.random((500, 4)) < 0.08 + 0.5 * np.roll(first, 1, 1)), strict=True):
            years[file] += [(panel, str(one), code) for one, row in enumerate(had) for code in ["V70", *codes[row]]]
    folder.mkdir()
    for name, rows in years.items():
        (folder / f"{name}ssp.zip").write_bytes(zipped(rows))
    return HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))


def test_meps_is_downloaded_and_every_disease_is_scored_at_another_site(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    config = yaml.safe_load((CONFIGS / "meps.yaml").read_text())
    config |= {"folds": 2, "learners": "causal_laplace", "embeddings": "names,chi2", "split": {"site": "panel 10"}}
    config |= {"label_budgets": ["5 cases"], "repeats": 2}
    with serve_panels(tmp_path / "served") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{{name}}ssp.zip"
        config["cohort"] |= {"panels": [9, 10], "min_cases": 20, "url": url}
        run(cli, tmp_path, config, "metrics")
        server.shutdown()
    trials = pl.read_csv(tmp_path / "results/mine/tables/metrics.csv")
    assert sorted(trials["task"]) == sorted([250, 272, 401, 414] * 2)
    assert set(trials["embedding", "origin", "budget"].rows()) == {("names+chi2", "own", "5 cases")}
    tested = cm.read_cohort(tmp_path / "results/mine/private/cohort/seed0/test")
    assert len(tested) == 500 and set(tested.environment) == {"panel 10"}
