"""Failed tests and contradictions never become instruments, and what follows from other columns is derived."""

import numpy as np
import polars as pl
import pytest
from genetics.gwas_samples import instruments, write, write_panel
from scipy import stats

import causalmeta as cm
from causalmeta.core.errors import InputError
from causalmeta.io import large_tables

BETA = (0.1 + np.arange(12) / 100) * np.resize([1, -1], 12)
EXPOSURE = instruments(12, beta=BETA, se=0.02, p=2 * stats.norm.sf(abs(BETA) / 0.02))
OUTCOME = instruments(12, beta=BETA / 2)
FIRST = pl.int_range(pl.len()) == 0
beta, se = pl.col("beta"), pl.col("se")


def first_row(table, **cells):
    return table.with_columns(pl.when(FIRST).then(pl.lit(v)).otherwise(name).alias(name) for name, v in cells.items())


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    return write_panel(EXPOSURE, tmp_path_factory.mktemp("panel") / "panel.bed")


@pytest.fixture(params=["ready", "chosen from a stream"])
def mr(request, panel, tmp_path, monkeypatch):
    monkeypatch.setattr(large_tables, "HEAD_BYTES", 10**6 if request.param == "ready" else 0)

    def run(exposure, outcome=OUTCOME, **settings):
        files = write(exposure, tmp_path / "x.tsv"), write(outcome, tmp_path / "y.tsv")
        return cm.mr(*files, panel=None if request.param == "ready" else panel, **settings)

    return run


def as_regenie(table):
    names = {"snp": "ID", "chr": "CHROM", "pos": "GENPOS", "effect_allele": "ALLELE1", "other_allele": "ALLELE0"}
    return table.rename(names).with_columns(LOG10P=-pl.col("p").log10()).drop("p")


METAL = EXPOSURE.rename(
    {"snp": "MarkerName", "effect_allele": "Allele1", "other_allele": "Allele2", "p": "P-value"}
).with_columns(Direction=pl.Series(["+?+", "-+-"] * 6))
WITH_INTERVAL = EXPOSURE.with_columns(ci_lower=beta - 1.959964 * se, ci_upper=beta + 1.959964 * se)


@pytest.mark.parametrize(
    ("exposure", "reason"),
    [
        (first_row(as_regenie(EXPOSURE), LOG10P=None, beta=1.9), "test failed"),
        (first_row(as_regenie(EXPOSURE).with_columns(EXTRA=pl.lit("NA")), EXTRA="TEST_FAIL"), "test failed"),
        (first_row(EXPOSURE, beta=1.9), "contradict the p-value"),
        (first_row(EXPOSURE, beta=0.01), "contradict the p-value"),
        (first_row(EXPOSURE.with_columns(z=beta / se), beta=-0.1), "contradict the test statistic"),
        (first_row(EXPOSURE.with_columns(odds_ratio=beta.exp()), beta=-0.1), "contradicts the odds ratio"),
        (first_row(WITH_INTERVAL, beta=-0.1), "contradicts the confidence interval"),
        (first_row(METAL, beta=-0.1), "contradicts every study's direction"),
        (first_row(EXPOSURE, other_allele="A"), "one allele"),
        (first_row(EXPOSURE, chr=20), "place it differently"),
        (first_row(EXPOSURE, pos=77_000), "place it differently"),
        (pl.concat([EXPOSURE, first_row(EXPOSURE, beta=-0.1)]), "several different rows"),
    ],
)
def test_a_faulty_variant_is_dropped_with_its_reason(mr, exposure, reason):
    result = mr(exposure)
    assert (result.estimates["ivw"].nsnp, result.estimates["ivw"].b) == (11, pytest.approx(0.5))
    assert [reason in text for text in result.dropped] == [True]


def test_an_outcome_s_failed_test_is_dropped(mr):
    outcome = first_row(as_regenie(OUTCOME.with_columns(p=pl.lit(1e-7))), LOG10P=None, beta=1.9)
    assert mr(EXPOSURE, outcome).dropped == {"test failed in the outcome": 1}


def as_harmonised(table):
    names = {"snp": "hm_rsid", "se": "standard_error", "p": "p_value"}
    return table.rename(names).with_columns(hm_effect_allele=pl.lit("G"), hm_other_allele=pl.lit("A"), hm_beta=None)


@pytest.mark.parametrize(
    ("exposure", "columns"),
    [
        (EXPOSURE.drop("se"), {}),
        (EXPOSURE.with_columns(z=beta / se).drop("se", "p"), {}),
        (EXPOSURE.with_columns(z=beta / se).drop("beta", "p"), {}),
        (WITH_INTERVAL.drop("se", "p"), {}),
        (WITH_INTERVAL.with_columns(pl.col("^ci_.*$").exp(), OR=beta.exp()).drop("beta", "se", "p"), {}),
        (as_harmonised(EXPOSURE), {}),
        (EXPOSURE.with_columns(beta.exp()), {"odds_ratio": "beta"}),
        (
            EXPOSURE.rename({"snp": "Marker ID", "effect_allele": "Tested", "beta": "B", "se": "Err"}),
            {"snp": "marker id", "effect_allele": "Tested", "beta": "B", "se": "Err"},
        ),
    ],
)
def test_what_follows_from_other_columns_is_derived(mr, exposure, columns):
    result = mr(exposure, exposure_study={"columns": columns})
    assert (result.estimates["ivw"].nsnp, result.estimates["ivw"].b) == (12, pytest.approx(0.5))
    assert result.harmonised.kept["se_exposure"].to_numpy() == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (EXPOSURE.with_columns(beta.exp()), "'beta' seems to hold odds ratios"),
        (EXPOSURE.with_columns(beta.exp()).drop("p"), "'beta' seems to hold odds ratios"),
        (EXPOSURE.with_columns(beta.exp()).drop("se"), "'beta' seems to hold odds ratios"),
        (EXPOSURE.with_columns(beta.exp(), se=None), "'beta' seems to hold odds ratios"),
        (EXPOSURE.with_columns(se**2), "contradicts itself"),
        (EXPOSURE.with_columns(z=-beta / se), "contradicts itself"),
        (as_harmonised(EXPOSURE).drop("effect_allele"), "'hm_beta' is blank"),
        (EXPOSURE.with_columns(z=beta / se).drop("beta", "se"), "Z-scores alone"),
    ],
)
def test_a_wrong_column_is_refused_in_either_study(mr, table, cause):
    for studies in ((table, OUTCOME), (EXPOSURE, table)):
        with pytest.raises(InputError, match=cause):
            mr(*studies)


def test_swapped_allele_columns_leave_no_instrument(mr):
    eaf = pl.Series([0.3] * 9 + [0.48] * 3)
    swapped = OUTCOME.with_columns(eaf=eaf, effect_allele="other_allele", other_allele="effect_allele")
    result = mr(EXPOSURE.with_columns(eaf=eaf), swapped)
    assert not result.estimates and "allele columns were swapped" in str(result.dropped)


@pytest.mark.parametrize("floor", [0.0, 5e-324, 1e-300, 1e-200, 2.2e-16])
def test_of_clipped_p_values_the_larger_effect_leads(floor, tmp_path):
    exposure = instruments(2, chr=1, beta=[0.4, 0.45], p=floor)
    genotypes = np.random.default_rng(0).binomial(2, 0.3, (500, 1)).repeat(2, axis=1)
    result = cm.mr(exposure, exposure, panel=write_panel(exposure, tmp_path / "panel.bed", genotypes))
    assert result.harmonised.kept["variant"].to_list() == ["rs2"]


def test_a_vcf_s_header_gives_its_facts_however_long_it_is(tmp_path):
    lines = [f"##contig=<ID={n},assembly=HG19/GRCh37>" for n in range(3_000)]
    lines += ["##SAMPLE=<ID=UKB-b-1,TotalControls=9000,TotalCases=1000,StudyType=CaseControl>"]
    lines += [
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT other UKB-b-1",
        "1 1000 rs1 G A . PASS . ES:SE 9:1 0.1:0.02",
    ]
    (path := tmp_path / "study.vcf").write_text("\n".join(lines).replace(" ", "\t"))
    with pytest.raises(InputError, match="traits other, UKB-b-1"):
        cm.mr(path, OUTCOME)
    result = cm.mr(path, OUTCOME, exposure_study={"columns": {"trait": "ukb-b-1"}})
    study = result.harmonised.exposure
    assert (study.build, study.cases, study.sample) == ("GRCh37", 1_000, "UK Biobank")
    assert result.estimates["wald_ratio"].b == pytest.approx(0.5)
