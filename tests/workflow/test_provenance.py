"""Tracing an output, and the report."""

import hashlib
import json
import os
import re
import shutil
import time
from dataclasses import replace

import pytest
import torch
from worlds import clinic

import causalmeta as cm

RESULTS = "results/mine"
FORGERY = "</script><b id=forged>{{ 7*7 }} *x*"
CONFIG = "cohort: {kind: folder, folder: my cohort}\nlearners: {hbm: {outer_steps: 5}, logistic: {}}\n"


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    cm.write_cohort(replace(clinic(600)[0], title=FORGERY), folder / "my cohort")
    (folder / "mine.yaml").write_text(CONFIG)
    cli("run", "all", "--cores", 2, "--configfile", "mine.yaml", cwd=folder)
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def faults(output):
    return dict(row for row in cm.trace(output).select("file", "status").rows() if row[1] != "ok")


def test_an_output_leads_back_to_the_users_files(cli, folder):
    files = json.loads(cli("trace", folder / RESULTS / "tables/table1.csv", "--json").stdout)
    assert {file["status"] for file in files} == {"ok"}
    assert {file["rule"] for file in files} == {"table", "gather", "score", "adapt", "fit", "split", "cohort", None}
    own = (folder / "my cohort").glob("*.parquet")
    expected = {f"my cohort/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest() for path in own}
    assert len(expected) > 1 and expected.items() <= {file["file"]: file["sha256"] for file in files}.items()


def test_a_change_to_any_file_on_the_way_is_found(cli, copy):
    table, model = f"{RESULTS}/tables/table1.csv", f"{RESULTS}/private/cohort/seed0/main/models/hbm-none"
    labels, own = f"{RESULTS}/private/cohort/seed0/test_labels.parquet", "my cohort/tabular_data.parquet"
    for path in (table, f"{model}/weights.safetensors", own):
        with (copy / path).open("ab") as file:
            file.write(b" ")
    (copy / labels).unlink()
    assert faults(copy / table) == {table: "changed", model: "changed", own: "changed", labels: "missing"}
    assert f"MISSING: {labels}" in cli("trace", table, cwd=copy, status=1).stdout


def test_a_result_whose_input_was_made_again_differently_is_found(cli, copy):
    model = f"{RESULTS}/private/cohort/seed0/main/models/hbm-none"
    (copy / "mine.yaml").write_text(CONFIG.replace("5", "6"))
    cli("run", model, "--configfile", "mine.yaml", cwd=copy)
    assert faults(copy / model) == {} and faults(copy / RESULTS / "tables/table1.csv") == {model: "changed"}


def test_a_lost_record_does_not_pass_for_the_start_of_the_chain(copy):
    (copy / RESULTS / "provenance/cohort/seed0/score.json").unlink()
    assert list(faults(copy / RESULTS / "tables/table1.csv").values()) == ["unrecorded"]


@pytest.mark.parametrize(("path", "cause"), [("mine.yaml", "not in a results"), (f"{RESULTS}/no.csv", "No job")])
def test_other_files_cannot_be_traced(cli, folder, path, cause):
    assert cause in cli("trace", path, cwd=folder, status=2).stderr


def test_results_can_be_traced_from_inside_a_link(cli, copy, tmp_path):
    (copy / "results").symlink_to((copy / "results").rename(tmp_path / "scratch"))
    tables = copy / RESULTS / "tables"
    cli("trace", "table1.csv", cwd=tables, env=os.environ | {"PWD": str(tables)})


def planned(cli, folder):
    said = cli("run", "table1", "--dry-run", "--configfile", "mine.yaml", cwd=folder)
    return set(re.findall(r"^ *(?:local)?rule (\w+):", said.stdout + said.stderr, re.MULTILINE))


FROM_FITTING = {"fit", "adapt", "score", "gather", "table", "table1"}


def test_results_without_snakemakes_notes_still_follow_their_settings(cli, copy):
    shutil.rmtree(copy / ".snakemake")
    assert planned(cli, copy) == set()
    (copy / "mine.yaml").write_text(CONFIG.replace("5", "6"))
    assert planned(cli, copy) == FROM_FITTING


@pytest.mark.parametrize("steps", ["6", "5"])
def test_a_job_that_ran_behind_snakemakes_back_is_noticed(cli, folder, copy, steps):
    """As when a job outlives a killed run. Dates and Snakemake's notes then show nothing."""
    model = f"{RESULTS}/private/cohort/seed0/main/models/hbm-none"
    (copy / "mine.yaml").write_text(CONFIG.replace("5", "6"))
    cli("run", model, "--configfile", "mine.yaml", cwd=copy)
    shutil.copytree(folder / ".snakemake", copy / ".snakemake", dirs_exist_ok=True)
    now = time.time()
    for path in (copy / RESULTS).rglob("*"):
        os.utime(path, (now, now), follow_symlinks=False)
    (copy / "mine.yaml").write_text(CONFIG.replace("5", steps))
    assert planned(cli, copy) == FROM_FITTING


def report_of(cli, folder):
    cli("run", "--report", "report.html", "--configfile", "mine.yaml", cwd=folder)
    return folder / "report.html"


def test_the_report_says_when_results_are_out_of_date(cli, copy):
    (copy / "mine.yaml").write_text(CONFIG + "resamples: 50\n")
    text = report_of(cli, copy).read_text()
    assert "Not verified" in text and "score" in text.partition("since these rules ran")[2][:300]


def test_the_report_opens_offline_with_everything_captioned(cli, folder, browser):
    report, fetched = report_of(cli, folder), []
    page = browser.new_context(offline=True).new_page()
    page.on("request", lambda request: fetched.append(request.url))
    page.on("pageerror", lambda error: fetched.append(str(error)))
    page.goto(report.as_uri())
    page.get_by_text("Verified.", exact=True).wait_for()
    page.locator(".vega-embed svg, .vega-embed canvas").first.wait_for()
    audit = page.locator(".prose").first.text_content()
    checksum = hashlib.sha256((folder / "my cohort/tabular_data.parquet").read_bytes()).hexdigest()
    assert all(fact in audit for fact in (checksum, torch.__version__, "causalmeta 0.", "outer_steps: 5"))

    entries = page.evaluate("results")
    made = {path.stem for part in ("figures", "tables") for path in (folder / RESULTS / part).iterdir()}
    assert {entry["labels"]["name"] for entry in entries.values()} == made
    for path in entries:
        page.evaluate("path => app.showResultInfo(path)", path)
        caption = (folder / path).with_suffix(".txt").read_text("utf-8").strip()
        assert FORGERY in caption
        page.get_by_text(caption).wait_for(timeout=5000)
    assert page.locator("#forged").count() == 0 and "Other" not in page.evaluate("categories")
    assert [url for url in fetched if not url.startswith(("file:", "data:", "blob:"))] == []
    assert "ID900" not in report.read_text() and "<b id" not in (folder / RESULTS / "tables/table1.html").read_text()
