import shutil

import numpy as np
import polars as pl
import pytest
from genetics.gwas_samples import instruments, write_panel
from genetics.plink_choice import panel_table, plink_choice

import causalmeta as cm
from causalmeta.genetics.clumping import r_squared
from causalmeta.genetics.panel import Panel


@pytest.fixture(scope="module")
def plink():
    return shutil.which("plink1.9") or pytest.skip("plink1.9 is not installed")


def chosen(table, panel, **settings):
    return set(cm.mr(table, table, panel=panel, **settings).harmonised.variants["variant"])


@pytest.mark.parametrize(("r2", "kb"), [(0.01, 10_000), (0.5, 250), (0.1, 20)])
@pytest.mark.parametrize("name", ["1kg_eur_lct", "1kg_phase1_thinned"])
def test_agrees_with_plink_on_1000_genomes(name, r2, kb, plink, shared_data, tmp_path):
    panel = shared_data / "genetics" / name
    table = panel_table(panel, 0).head(2_000)
    wanted = plink_choice(panel, table, tmp_path, r2, kb)
    for program in ("native", "plink"):
        assert chosen(table, panel, clump_r2=r2, clump_kb=kb, clump_with=program) == wanted


def test_agrees_with_plink_on_x_with_relatives_and_missing_calls(plink, tmp_path):
    rng = np.random.default_rng(1)
    haplotypes = np.cumsum(rng.normal(size=(2, 120, 150)), axis=2)[:, :, 50:] % 8 < 3
    male = np.arange(120) % 2 == 0
    genotypes = np.where(male[:, None], 2 * haplotypes[0], haplotypes.sum(axis=0))
    genotypes[rng.random(genotypes.shape) < 0.05] = -127
    table = instruments(100, chr="X", eaf=0.4, p=10 ** -rng.uniform(6, 9, 100), beta=0.055)
    people = {"sex": np.where(male, 1, 2).tolist(), "father": ["0"] * 100 + ["iid1"] * 20}
    panel = write_panel(table, tmp_path / "x.bed", genotypes, **people).with_suffix("")
    for r2 in (0.02, 0.1, 0.3):
        wanted = plink_choice(panel, table, tmp_path, r2, 30)
        assert all(chosen(table, panel, clump_r2=r2, clump_kb=30, clump_with=w) == wanted for w in ("native", "plink"))


def test_r_squared_is_that_of_haplotypes():
    # Haplotypes 11, 10, 01 and 00 at 0.4, 0.1, 0.1 and 0.4, paired in exact proportion: D is 0.15.
    haplotypes = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [4, 1, 1, 4], axis=0)
    first, second = (haplotypes[:, None] + haplotypes).reshape(-1, 2).T
    found = r_squared(first, np.array([second, 2 - first, 0 * first]), np.ones(100))
    np.testing.assert_allclose(found, [0.15**2 / 0.5**4, 1, np.nan])


def test_the_strongest_variant_claims_only_those_inside_its_window(tmp_path):
    table = instruments(4, chr=[1, 1, 1, 2], pos=[1_000, 10_999, 11_000, 1_000], beta=[0.5, 0.4, 0.3, 0.2])
    panel = write_panel(table, tmp_path / "panel.bed", np.tile(np.arange(60)[:, None] % 3, 4))
    assert chosen(table, panel, clump_kb=10) == {"rs1", "rs3", "rs4"}


def test_a_panel_that_matches_nothing_or_is_cut_short_is_refused(tmp_path):
    panel = write_panel(instruments(), tmp_path / "panel.bed")
    with pytest.raises(cm.InputError, match=r"No instruments: none .* is in the LD panel"):
        chosen(instruments().with_columns(pl.col("snp") + "0"), panel)
    panel.write_bytes(panel.read_bytes()[:-1])
    with pytest.raises(cm.InputError, match="cut short"):
        Panel.open(panel)
