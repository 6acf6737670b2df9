"""ICP and MR in the workflow, on a user's own cohort and GWAS files."""

import os
import re

import polars as pl
import pytest
import yaml
from embeddings.icp_worlds import planted
from genetics.gwas_samples import as_neale, instruments, write, write_panel

import causalmeta as cm


@pytest.fixture
def run(cli, tmp_path):
    cm.write_cohort(planted(2_000, sources=2), tmp_path / "cohort")
    variants = instruments(3)
    for name, beta in {"S0": [0.2, 0, 0], "S1": [0, 0.2, 0], "T": [0.03, -0.01, 0.2]}.items():
        write(as_neale(variants.with_columns(beta=pl.Series(beta, strict=False))), tmp_path / f"{name}.bgz")
    write_panel(variants, tmp_path / "ld.bed")
    embeddings = {"icp": None, "mr": {"panel": "ld", "gwas": {"default": "{disease}.bgz"}}}

    def run(*arguments, **changes):
        config = {"cohort": {"kind": "folder", "folder": "cohort"}, "embeddings": embeddings} | changes
        (tmp_path / "own.yaml").write_text(yaml.safe_dump(config))
        done = cli("run", *arguments, "--cores", 1, "--configfile", "own.yaml", cwd=tmp_path)
        return done.stdout + done.stderr

    return run


def test_one_job_reads_the_gwas_files_for_all_seeds_folds_and_references(run):
    plan = run("all", "--dry-run", seeds=2, leave_one_out=True, target_embeddings=["oracle", "simulated", "labels"])
    jobs = dict(re.findall(r"^(\w+) +(\d+)$", plan, re.MULTILINE))
    assert (jobs["mr"], jobs["embed"]) == ("1", str(2 * 2 * (3 * 2 + 1)))


def test_the_embeddings_reach_their_figures_and_tables(run, tmp_path):
    placed = "results/own/private/cohort/seed0/main/placements/mr-own.parquet"
    run("figure7", "table8", "mr_quality", placed, target_embeddings=["labels"])
    results = tmp_path / "results/own"
    z = pl.read_csv(results / "private/cohort/seed0/main/embeddings/mr.csv")
    assert z.filter(task="T")["z_S0", "z_S1", "labels_used"].row(0) == pytest.approx((0.15, -0.05, 0))
    distances = pl.read_csv(results / "tables/table8.csv")
    assert distances.filter(embedding="mr")["to_average"][0] == pytest.approx((0.15**2 + 0.05**2) ** 0.5, abs=1e-4)
    assert len(pl.read_csv(results / "figures/figure7.csv")) == 2 * 3
    assert pl.read_csv(results / "tables/mr_quality.csv")["method"].to_list() == ["wald_ratio"] * 6


def test_a_file_replaced_by_an_older_one_is_noticed(run, tmp_path):
    (tmp_path / "z.csv").write_text("task,z_a\nS0,1\nS1,2\nT,3\n")
    embeddings = {"mine": {"file": "z.csv"}, "mr": {"panel": "ld", "gwas": {"default": "{disease}.bgz"}}}
    targets = [f"results/own/private/cohort/{end}" for end in ("mr/mr.parquet", "seed0/main/embeddings/mine.csv")]
    run(*targets, embeddings=embeddings)
    assert "Nothing to be done" in run(*targets, "--dry-run", embeddings=embeddings)
    for name in ("S0.bgz", "z.csv"):
        os.utime(tmp_path / name, (1e9, 1e9))
    plan = run(*targets, "--dry-run", embeddings=embeddings)
    assert {"mr", "embed_given"} <= set(re.findall(r"^(\w+) +1$", plan, re.MULTILINE))
