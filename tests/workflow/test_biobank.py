"""The workflow on a miniature export whose diseases are not the paper's."""

import re

import polars as pl
import pytest

import causalmeta as cm
from causalmeta.cohorts import biobank
from causalmeta.core.disclosure import HIDDEN, MIN_CELL

DISEASES = {"sources": ["N18", "K21", "J40"], "targets": {"hypertension": ["I10", "I11"]}}
CONFIG = f"""
cohort: {{kind: ukbb, folder: export, sources: {DISEASES["sources"]}, targets: {DISEASES["targets"]}}}
learners: [logistic, boosting]
resamples: 20
"""
TABLES = ("table1", "table3", "table4", "table6", "table7")
REPORTS = ("flow", "flow_by_disease", "mapping_loss", "near_coincident")
IDENTIFIER = re.compile(rb"(?<![\d.])900\d{4}(?!\d)")
COUNT_COLUMN = re.compile(r"^(n|count)$|people|cases|controls|counted|labelled", re.IGNORECASE)
SMALL = [str(count) for count in range(1, MIN_CELL)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("study")
    biobank.export(biobank.Settings(people=600, **DISEASES), 0, folder / "export", "rap")
    (folder / "mine.yaml").write_text(CONFIG)
    cli("run", "all", "--cores", 1, "--configfile", "mine.yaml", cwd=folder)
    return folder


def table(folder, name):
    return pl.read_csv(folder / f"results/mine/tables/{name}.csv", infer_schema=False)


def test_another_disease_set_gets_every_table(folder):
    assert table(folder, "table4")["task"].to_list() == ["N18", "K21", "J40", "hypertension"]
    assert set(table(folder, "table1")["task"]) == set(table(folder, "table6")["task"]) == {"hypertension"}
    assert table(folder, "table3")["people"][0] == "600"
    costs = table(folder, "table7")
    assert set(costs["learner"]) == {"logistic", "boosting"}
    assert costs["seconds"].cast(float).min() > 0
    for name in TABLES + REPORTS:
        text = (folder / f"results/mine/tables/{name}.md").read_text()
        assert "Simulated data" in text
        assert not re.search("E11|I21|J44", text)


def test_a_disease_of_one_sex_goes_through(tmp_path, cli):
    study = "cohort: {people: 2000, sources: [N18, K21], targets: [I10], only: {K21: female}}"
    (tmp_path / "mine.yaml").write_text(study)
    cli("run", "table4", "--configfile", "mine.yaml", cwd=tmp_path)
    everyone, women, _ = table(tmp_path, "table4")["counted"]
    assert 0 < int(women) < 0.7 * int(everyone)


def test_a_yaml_may_name_nothing_but_diseases(tmp_path, cli):
    (tmp_path / "mine.yaml").write_text("cohort: {sources: [N18, K21], targets: [F32]}")
    planned = cli("run", *TABLES, "--dry-run", "--configfile", "mine.yaml", cwd=tmp_path)
    assert all(f"results/mine/tables/{name}.csv" in planned.stdout + planned.stderr for name in TABLES)


def test_no_shareable_output_or_log_names_a_person_or_a_small_group(folder):
    cohort = cm.read_cohort(folder / "results/mine/private/cohort/cohort0/people")
    assert all(IDENTIFIER.fullmatch(eid.encode()) for eid in cohort.ids)
    assert 0 < (cohort.labels_of("J40") == 1).sum() < MIN_CELL, "the study must have a small cell to hide"
    everything = [*folder.glob("results/**/*"), *folder.glob(".snakemake/log/*")]
    files = [path for path in everything if path.is_file() and "private" not in path.relative_to(folder).parts]
    assert {".csv", ".md", ".tex", ".pdf", ".log"} <= {path.suffix for path in files}
    for path in files:
        assert not IDENTIFIER.search(path.read_bytes()), path
        if path.suffix in (".log", ".md", ".txt"):
            assert not re.search(r"(?<![\w.,-])[1-4] (people|participants?|cases?|controls?)", path.read_text()), path
        if path.suffix == ".csv":
            for column in pl.read_csv(path, infer_schema=False):
                if path.stem in REPORTS or COUNT_COLUMN.search(column.name):
                    assert not column.is_in(SMALL).any(), (path, column.name)

    assert table(folder, "table4").filter(task="J40").select("cases", "percent_of_cohort").row(0) == (None, None)
    total, *parts = table(folder, "flow")["people"]
    assert parts.count(HIDDEN) > 1
    assert int(total) - sum(int(part) for part in parts if part != HIDDEN) >= MIN_CELL
    for counted in table(folder, "table4")["counted"].drop_nulls():
        assert str(len(cohort) - int(counted)) not in SMALL


def test_a_withdrawal_rebuilds_what_follows_without_that_person(folder, cli):
    private = folder / "results/mine/private/cohort"
    leaver = cm.read_cohort(private / "seed0/train").ids[0]
    earlier = {path: path.stat().st_mtime_ns for path in private.glob("seed0/main/**/*.*")}
    with next(folder.glob("export/w0*.csv")).open("a") as withdrawals:
        withdrawals.write(f"{leaver}\n")
    cli("run", "table1", "table3", "--cores", 1, "--configfile", "mine.yaml", cwd=folder)
    assert table(folder, "table3")["people"][0] == "599"
    assert leaver not in {*cm.read_cohort(private / "seed0/train").ids, *cm.read_cohort(private / "seed0/test").ids}
    learnt = [path for path in earlier if {"models", "predictions"} & set(path.parts)]
    assert learnt
    assert all(path.stat().st_mtime_ns > earlier[path] for path in learnt)
