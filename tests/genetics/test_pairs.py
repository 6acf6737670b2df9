import numpy as np
import polars as pl
import pytest
from genetics.gwas_samples import as_finngen, as_neale, instruments, write, write_panel
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import causalmeta as cm
from causalmeta.genetics import harmonise

EXPOSURE = instruments()
OUTCOME = EXPOSURE.with_columns(pl.col("beta") / 2)


def slope(exposure, outcome, **settings):
    found = cm.mr(exposure, outcome, **settings).estimates["ivw"]
    return round(found.b, 10), found.nsnp


def test_builds_are_joined_by_rsid_and_never_by_position(tmp_path):
    # On the other build, each variant stands where its neighbour stood.
    moved = OUTCOME.with_columns(pl.col("chr", "pos").reverse())
    finngen = write(as_finngen(moved.with_columns(snp="rs99," + pl.col("snp"))), tmp_path / "finngen.bgz")
    neale, panel = write(as_neale(EXPOSURE), tmp_path / "neale.bgz"), write_panel(EXPOSURE, tmp_path / "panel.bed")
    assert slope(EXPOSURE, finngen, exposure_study={"build": "GRCh37"}) == (0.5, 5)
    assert slope(neale, finngen, panel=panel) == (0.5, 5)
    assert slope(finngen, neale, panel=panel) == (2, 5)
    with pytest.raises(cm.InputError, match=r"GRCh37.*GRCh38"):
        cm.mr(neale, finngen)


def test_positions_are_joined_only_once_the_build_is_stated():
    with pytest.raises(cm.InputError, match="build unstated"):
        cm.mr(EXPOSURE, as_neale(OUTCOME))
    assert slope(EXPOSURE, as_neale(OUTCOME), exposure_study={"build": "GRCh37"}) == (0.5, 5)


def test_a_palindrome_near_one_half_in_one_study_is_dropped():
    result = cm.mr(instruments(1, other_allele="T", eaf=0.30), instruments(1, other_allele="T", eaf=0.55))
    assert result.dropped == {harmonise.AMBIGUOUS: 1} and not result.estimates


@pytest.mark.parametrize("order", [1, -1])
def test_of_one_rsids_rows_the_matching_one_counts_once(order):
    others = [OUTCOME.with_columns(effect_allele=pl.lit(a), other_allele=pl.lit(b), beta=9.0) for a, b in ("CG", "TC")]
    assert slope(pl.concat([EXPOSURE] * 2), pl.concat([OUTCOME, OUTCOME, *others])[::order]) == (0.5, 5)


def test_rows_that_contradict_each_other_are_dropped():
    second = pl.concat([OUTCOME, OUTCOME[:1].with_columns(beta=9.0)])
    assert cm.mr(EXPOSURE, second).dropped == {harmonise.CONFLICT: 1}
    assert cm.mr(second, EXPOSURE).dropped == {harmonise.CONFLICT: 2}


def test_a_column_of_minor_allele_frequencies_is_reported(tmp_path, caplog):
    true = instruments(6, eaf=[0.8, 0.8, 0.8, 0.3, 0.3, 0.3], other_allele=list("GGTGGG"))
    minor = true.with_columns(eaf=pl.min_horizontal("eaf", 1 - pl.col("eaf")))
    result = cm.mr(minor, true, panel=write_panel(true, tmp_path / "panel.bed"))
    assert result.dropped == {harmonise.FREQUENCIES: 2, harmonise.DISTRUSTED: 1}
    assert result.estimates["ivw"].b == pytest.approx(1)
    assert result.harmonised.unlike_panel == 2 and "minor allele" in caplog.text


@given(swapped=st.lists(st.booleans(), min_size=5, max_size=5), seed=st.integers(0, 99))
def test_allele_order_strand_and_row_order_change_nothing(swapped, seed):
    rng = np.random.default_rng(seed)
    exposure = instruments(other_allele=rng.choice(list("CGT"), 5))
    outcome = exposure.with_columns(beta=rng.normal(0, 0.05, 5))
    told = outcome.with_columns(
        effect_allele=pl.when(pl.Series(swapped)).then("other_allele").otherwise("effect_allele"),
        other_allele=pl.when(pl.Series(swapped)).then("effect_allele").otherwise("other_allele"),
        eaf=np.where(swapped, 0.7, 0.3),
        beta=pl.col("beta") * np.where(swapped, -1, 1),
    )
    flipped = pl.col("effect_allele", "other_allele").replace(list("ACGT"), list("TGCA"))
    told = pl.concat([told[: seed % 6].with_columns(flipped), told[seed % 6 :]])
    found, wanted = cm.mr(exposure[::-1], told).estimates, cm.mr(exposure, outcome).estimates
    assert found.keys() == wanted.keys()
    assert all(vars(found[method]) == pytest.approx(vars(wanted[method])) for method in wanted)


def test_strength_and_direction_follow_their_formulas():
    exposure, outcome = instruments(2, beta=0.1, n=1_002), instruments(2, beta=0.02, n=2_002)
    result = cm.mr(exposure, outcome)
    r2 = np.array([2 * 100 / 1_100, 2 * 4 / 2_004])
    z = -np.diff(np.arctanh(np.sqrt(r2)))[0] / np.sqrt(1 / 999 + 1 / 1_999)
    assert result.mean_f == pytest.approx(100)
    assert list(vars(result.steiger).values()) == pytest.approx([*r2, True, 2 * stats.norm.sf(z)], abs=0, rel=1e-9)
    assert not cm.mr(outcome, exposure).steiger.correct_direction
    disease = cm.mr(exposure, outcome, exposure_study={"cases": 100, "controls": 900, "scale": "log_odds"}).steiger
    assert disease.r2_exposure == pytest.approx(2 * 0.0021 / (0.0021 + np.pi**2 / 3))
    assert cm.mr(exposure.drop("n"), outcome).steiger is None


def test_the_command_refuses_what_it_cannot_estimate(cli, tmp_path):
    exposure = write(EXPOSURE, tmp_path / "x.tsv")
    outcome = write(OUTCOME.with_columns(other_allele=pl.lit("C")), tmp_path / "y.tsv")
    assert "Dropped 5: alleles differ" in cli("mr", exposure, outcome, status=2).stderr
    assert "would be lost" in cli("mr", exposure, exposure, "--harmonised", exposure, status=2).stderr
    assert "Name an LD panel" in cli("mr", exposure, exposure, "--set", "max_p=1e-8", status=2).stderr


def test_a_panel_on_another_build_than_stated_lends_no_positions(tmp_path):
    finngen, panel = as_finngen(EXPOSURE), write_panel(EXPOSURE, tmp_path / "grch38.bed")
    with pytest.raises(cm.InputError, match="share no identifiers"):
        cm.mr(finngen, as_neale(OUTCOME), panel=panel)
    assert slope(finngen, OUTCOME, panel=panel) == (0.5, 5)


def test_a_whole_gwas_is_not_taken_for_ready_instruments():
    with pytest.raises(cm.InputError, match="Name an LD panel"):
        cm.mr(instruments(20_001), OUTCOME)


def test_the_panel_tells_rare_variants_where_the_study_gives_no_frequency(tmp_path):
    panel = write_panel(instruments(eaf=[0.3, 0.002, 0.3, 0.998, 0.0]), tmp_path / "panel.bed")
    assert set(cm.mr(EXPOSURE.drop("eaf"), OUTCOME, panel=panel).harmonised.kept["variant"]) == {"rs1", "rs3"}


def test_a_panel_that_meets_a_study_by_chance_is_refused(tmp_path):
    study, sparse = instruments(100), instruments(30)
    by_chance = sparse.with_columns(other_allele=pl.Series(list("GT" * 15)))
    with pytest.raises(cm.InputError, match="as if the builds differed"):
        cm.mr(as_neale(study), as_neale(study), panel=write_panel(by_chance, tmp_path / "grch38.bed"))
    assert slope(as_neale(study), as_neale(study), panel=write_panel(sparse, tmp_path / "sparse.bed")) == (1, 30)


def test_an_outcome_that_meets_the_panels_positions_by_chance_is_refused(tmp_path):
    study = instruments(30)
    moved = study.with_columns(pos=pl.col("pos") + (pl.col("chr") > 1))
    with pytest.raises(cm.InputError, match="1 of the 30 instruments"):
        cm.mr(study, as_neale(moved), panel=write_panel(study, tmp_path / "grch38.bed"))
