"""Both engines in one miniature workflow, which builds the R environment if it is not there yet."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from embeddings.icp_worlds import planted
from polars.testing import assert_frame_equal

from causalmeta.embeddings import icp

ICP = {
    "real": {"largest_set": 2, "alpha": 0.01},
    "real_preselected": {"preselect": 3, "alpha": 0.01},
    "random": {"largest_set": 2, "environments": "random"},
    "random_preselected": {"preselect": 3, "environments": "random"},
}
COHORT = {"kind": "biobank", "people": 4_000, "sources": ["E11", "I10", "I25", "I48", "J18"], "targets": ["I21"]}
TOLERANCE = {"abs_tol": 1e-5, "rel_tol": 1e-5}


@pytest.fixture(scope="module")
def environments():
    if "SNAKEMAKE_CONDA_PREFIX" not in os.environ:
        pytest.skip("SNAKEMAKE_CONDA_PREFIX does not name a folder for the R environment (2 GB)")
    return Path(os.environ["SNAKEMAKE_CONDA_PREFIX"])


@pytest.fixture(scope="module")
def results(environments, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    methods = {name: {"method": "icp", **settings} for name, settings in ICP.items()} | {"mr": {"method": "mr"}}
    embeddings = {
        f"{name}_{engine}": method | {"engine": engine}
        for name, method in methods.items()
        for engine in ("native", "r")
    }
    config = {
        "cohort": COHORT,
        "embeddings": embeddings,
        "target_embeddings": ["labels"],
        "label_budgets": [0, 30, 300],
        "repeats": 1,
    }
    (folder / "engines.yaml").write_text(yaml.safe_dump(config))
    placed = [f"results/engines/private/cohort/seed0/main/placements/real_{e}-labels.parquet" for e in ("native", "r")]
    cli(
        "run",
        "icp_quality",
        "icp_intervals",
        "mr_quality",
        *placed,
        "--cores",
        1,
        "--configfile",
        "engines.yaml",
        cwd=folder,
    )
    return folder / "results/engines"


def both(results, table, name):
    rows = pl.read_csv(results / f"tables/{table}.csv", infer_schema_length=None)
    return [rows.filter(embedding=f"{name}_{engine}").drop("embedding") for engine in ("native", "r")]


@pytest.mark.parametrize("name", ICP)
def test_icp_accepts_the_same_sets_with_the_same_coefficients(results, name):
    native, r = both(results, "icp_quality", name)
    assert len(native) == 6 and native["sets_accepted"].sum() > 0
    assert_frame_equal(native, r, **TOLERANCE)
    assert_frame_equal(*both(results, "icp_intervals", name), **TOLERANCE)


def test_icp_agrees_on_a_target_with_few_labels(results):
    placements = results / "private/cohort/seed0/main/placements"
    assert_frame_equal(
        *(pl.read_parquet(placements / f"real_{e}-labels.parquet") for e in ("native", "r")), **TOLERANCE
    )


def test_mr_agrees_on_ivw_and_egger(results):
    native, r = both(results, "mr_quality", "mr")
    assert len(native) == 30 and native["egger_b"].null_count() == 0
    assert_frame_equal(native, r, rel_tol=1e-8, abs_tol=0)


def in_r_environment(environments, program, *arguments):
    folder = max(environments.glob("*/bin/Rscript"), key=lambda path: path.stat().st_ctime).parent
    variables = os.environ | {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(icp.__file__).parents[2]),
    }
    return subprocess.run(
        [folder / program, *arguments], env=variables, check=True, capture_output=True, text=True
    ).stdout


@pytest.mark.parametrize("sources", [4, 14])
def test_native_icp_gives_what_the_package_itself_reports(results, environments, sources, tmp_path):
    cohort = planted(3_000, sources)
    site = np.unique(cohort.environment, return_inverse=True)[1]
    np.savetxt(
        tmp_path / "x", np.column_stack([cohort.labels_of("T"), site, cohort.event_counts(cohort.sources).toarray()])
    )
    script = f"""
    d <- as.matrix(read.table("{tmp_path / "x"}"))
    fit <- InvariantCausalPrediction::ICP(d[, -(1:2)], factor(d[, 1]), d[, 2], alpha = 0.1, selection = "boosting",
      maxNoVariables = 6, maxNoVariablesSimult = 4, showAcceptedSets = FALSE, showCompletion = FALSE)
    means <- sapply(fit$Coeff, function(x) if (length(x)) mean(x) else 0)
    for (x in c(list(means, fit$ConfInt[2, ], fit$ConfInt[1, ]), fit$acceptedSets)) cat("[", toString(x), "]\\n")
    """
    (tmp_path / "icp.R").write_text(script)
    means, low, high, *sets = map(
        json.loads, in_r_environment(environments, "Rscript", tmp_path / "icp.R").splitlines()
    )
    found = icp.analyse(cohort, icp.Settings(preselect=6, largest_set=4), 0, ["T"])["T"]
    assert sets and sorted(found.accepted) == sorted(tuple(member - 1 for member in members) for members in sets)
    np.testing.assert_allclose([found.values, found.low, found.high], [means, low, high], atol=1e-5)


def test_the_r_engine_meets_the_known_answers_for_few_instruments(results, environments, shared_data):
    """The environment alone must suffice here: nothing is lent to it."""
    cases = shared_data / "mr-cases"
    script = f"""
import json, polars as pl, causalmeta as cm, causalmeta.evaluation.placements, causalmeta.cohorts.biobank_gwas
exposure = pl.read_csv("{cases}/bmi_exposure.tsv", separator="\\t", null_values="NA")
for snps in pl.read_csv("{cases}/bmi_chd_expected_subsets.tsv", separator="\\t")["snps"].unique():
    found = cm.mr(exposure.filter(pl.col("snp").is_in(snps.split(","))), "{cases}/chd_outcome.tsv", engine="r")
    print(json.dumps([snps, found.as_dict()]))
"""
    found = dict(map(json.loads, in_r_environment(environments, "python", "-c", script).splitlines()))
    wanted = pl.read_csv(cases / "bmi_chd_expected_subsets.tsv", separator="\t")
    for snps, method, b, se in wanted.filter(pl.col("method").str.contains("^(ivw$|wald|egger)"))[
        "snps", "method", "b", "se"
    ].rows():
        estimate = found[snps][method.removesuffix("_slope")]
        assert (estimate["b"], estimate["se"]) == pytest.approx((b, se), rel=1e-8)


def test_without_conda_the_workflow_says_what_to_install(cli, tmp_path):
    (tmp_path / "r.yaml").write_text("embeddings: {icp: {engine: r}}")
    folders = [Path(folder) for folder in os.get_exec_path()]
    path = [str(f) for f in folders if not any((f / name).exists() for name in ("conda", "mamba", "micromamba"))]
    bare = {"cwd": tmp_path, "env": os.environ | {"PATH": os.pathsep.join(path)}}
    cli("run", "table8", "--dry-run", "--configfile", "r.yaml", **bare)
    assert "Install Miniforge or micromamba" in cli("run", "table8", "--configfile", "r.yaml", status=2, **bare).stderr
