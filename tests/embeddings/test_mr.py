import shlex
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from embeddings.icp_worlds import planted
from genetics.experiment import true_effects
from genetics.gwas_samples import as_neale, instruments, write, write_panel

import causalmeta as cm
from causalmeta.api.mr import evidence
from causalmeta.cohorts import biobank, biobank_gwas
from causalmeta.genetics import gwas_files
from causalmeta.io import large_tables

VARIANTS = instruments(8)
OWN = {"S0": range(5), "S1": [5], "S2": [], "S3": [6, 7], "T": []}
"""Each disease's strong variants. Those of S3 are not in the panel."""
EFFECTS = [0.2, -0.1]


@pytest.fixture
def settings(tmp_path):
    betas = {name: np.where(np.isin(range(8), own), VARIANTS["beta"], 0.0) for name, own in OWN.items()}
    betas["T"] = EFFECTS[0] * betas["S0"] + EFFECTS[1] * betas["S1"]
    for (name, beta), cases in zip(betas.items(), [20_000, 500, 3_000, 3_000, 100], strict=True):
        write(as_neale(VARIANTS.with_columns(beta=beta), cases), tmp_path / f"{name}.tsv.bgz")
    return {"gwas": {"default": tmp_path / "{disease}.tsv.bgz"}, "panel": write_panel(VARIANTS[:6], tmp_path / "p.bed")}


def test_no_one_and_five_instruments_give_a_blank_a_ratio_and_ivw(settings):
    row = cm.embed(planted(200), "mr", **settings).filter(task="T")
    assert row["z_S0", "z_S1", "z_S2", "z_S3"].row(0) == pytest.approx((*EFFECTS, None, None))
    assert row["se_S1"][0] == pytest.approx(0.01 / 0.16)
    assert row["labels_used", "note"].row(0) == (0, "no instruments for S2, S3; overlapping samples")
    quality = evidence(planted(200), "mr", **settings).filter(outcome="T")
    assert quality["method", "instruments"].rows() == [("ivw", 5), ("wald_ratio", 1), (None, 0), (None, 0)]
    assert quality["exposure_cases", "outcome_cases", "overlap"].row(0) == ("20000", "100", "same sample")
    assert (
        "thresholds" in quality["note"][2] and "none of its 2 strong variants is in the LD panel" in quality["note"][3]
    )


def test_gwas_of_the_cohort_s_own_people_must_be_asked_for_and_are_marked(settings, tmp_path):
    cohort = replace(planted(200), title="UK Biobank, risk over 6 years from 2011-01-01")
    with pytest.raises(cm.InputError, match="saw the diagnoses of this cohort's test people"):
        cm.embed(cohort, "mr", **settings)
    z = cm.embed(cohort, "mr", overlapping_gwas=True, **settings)
    assert z["note"].str.contains("saw the test people").all()
    cm.fit(cohort, z).adapt(cohort, "T").save(tmp_path / "predictor")
    assert "saw the test people" in (tmp_path / "predictor/card.html").read_text("utf-8")
    assert "saw_test_people" in (tmp_path / "predictor/equation.csv").read_text("utf-8")
    assert cm.predict(tmp_path / "predictor", cohort)["saw_test_people"].all()
    of_others = cm.fit(cohort, z.drop("note"))
    assert "saw_test_people" not in of_others.adapt(cohort, "T").predict(cohort).columns
    assert of_others.adapt(cohort, "T", embeddings=z).explain()["saw_test_people"]
    assert evidence(cohort, "mr", overlapping_gwas=True, **settings)["saw_test_people"].all()


def test_no_file_is_read_more_than_twice(settings, monkeypatch):
    passes, read = Counter(), gwas_files.read_blocks
    monkeypatch.setattr(large_tables, "HEAD_BYTES", 0)
    monkeypatch.setattr(gwas_files, "read_blocks", lambda path, *rest: passes.update([path.name]) or read(path, *rest))
    cm.embed(planted(200), "mr", **settings)
    assert passes == {f"{name}.tsv.bgz": 1 if name == "T" else 2 for name in OWN}


def test_each_disease_can_have_its_own_file_or_none(settings, tmp_path):
    (tmp_path / "T.tsv.bgz").rename(tmp_path / "other.bgz")
    with pytest.raises(cm.InputError, match=r"T\.tsv\.bgz, the GWAS of T, is not a file"):
        cm.embed(planted(200), "mr", **settings)
    settings["gwas"] |= {
        "t": {"file": tmp_path / "other.bgz", "sample": "others", "cases": 3, "controls": 9},
        "S1": None,
    }
    z = cm.embed(planted(200), "mr", **settings)
    assert z["z_S1"].null_count() == 5 and z.filter(task="S1")["note"][0] == "no pair of GWAS files"
    assert evidence(planted(200), "mr", **settings).filter(outcome="T")["outcome_cases", "overlap"].row(0) == (
        "hidden",
        "none",
    )
    with pytest.raises(cm.InputError, match="no GWAS file for S0"):
        cm.embed(planted(200), "mr")


def test_the_simulated_gwas_gives_the_effects_of_an_experiment(cli, tmp_path):
    diseases = {"sources": ["E11", "I25"], "targets": ["I20"]}
    printed = cli("simulate-gwas", "--sources", "E11,I25", "--targets", "I20", "-o", "gwas", cwd=tmp_path).stdout
    cm.write_cohort(cm.cohort("biobank", people=500, **diseases), tmp_path / "COHORT")
    cli(*shlex.split(printed.splitlines()[1])[1:], cwd=tmp_path)
    z = pl.read_csv(tmp_path / "z.csv")
    world = biobank.draw_world(biobank.Settings(**diseases), 0)
    truth = true_effects(world, ["I25"], 200_000)[:, 0]
    for task in ("E11", "I20"):
        estimate, se = z.filter(task=task)["z_I25", "se_I25"].row(0)
        assert se < 0.04 and abs(estimate - truth[world.codes.index(task)]) < 2.5 * se
    assert truth[world.codes.index("I20")] > 0.2 and set(z["data"]) == {"simulated"}


def test_simulating_again_leaves_no_file_of_the_earlier_diseases(tmp_path):
    biobank_gwas.write_genetics(biobank.Settings(sources=["E11"], targets=["K50"]), 0, tmp_path, 1_000)
    assert (tmp_path / "simulated_K50.tsv.gz").exists()
    (tmp_path / "notes.txt").write_text("mine")
    design = biobank.Settings(sources=["E11"], targets=["I10"])
    for folder in (tmp_path, tmp_path / "fresh"):
        biobank_gwas.write_genetics(design, 0, folder, 1_000)
    again, fresh = ({file.name for file in folder.iterdir()} for folder in (tmp_path, tmp_path / "fresh"))
    assert again == fresh | {"notes.txt", "fresh"} and "simulated_K50.tsv.gz" not in again
