import gzip

import numpy as np
import polars as pl
import pytest
from genetics.gwas_samples import as_finngen, as_neale, bgzf_blocks, instruments, write

from causalmeta.core.errors import InputError
from causalmeta.genetics.gwas_files import read_all, read_matching, read_strong
from causalmeta.genetics.settings import Selection, Study
from causalmeta.io import large_tables

# One finding in every layout: allele T, at frequency 0.7 on X, adds 0.2 (0.02) to the log odds; p is 1e-8.
# The linear models have a case fraction of 0.2, so their effects are 0.16 times as large.
OR = np.exp(0.2)
LAYOUTS = {
    "Neale Lab round 2": "variant minor_allele minor_AF expected_case_minor_AC low_confidence_variant "
    "n_complete_samples AC ytx beta se tstat pval\nX:100:C:T C 0.3 120 FALSE 1000 1400 1 0.032 0.0032 10 1e-8",
    "Neale Lab round 1": "variant rsid nCompleteSamples AC ytx beta se tstat pval\n"
    "X:100:C:T rs7 1000 1400 1 0.032 0.0032 10 1e-8",
    "GWAS-SSF": "chromosome base_pair_location effect_allele other_allele odds_ratio standard_error "
    f"effect_allele_frequency neg_log_10_p_value rsid n\n23 100 T C {OR} 0.02 0.7 8 rs7 #NA",
    "GWAS Catalog harmonised": "hm_rsid hm_chrom hm_pos hm_other_allele hm_effect_allele hm_beta hm_odds_ratio "
    "hm_effect_allele_frequency base_pair_location effect_allele other_allele beta standard_error p_value\n"
    "rs7 X 100 C T 0.2 NA 0.7 55 C T -0.2 0.02 1e-8",
    "FinnGen": "#chrom pos ref alt rsids pval mlogp beta sebeta af_alt\n23 100 C T rs7 1e-8 8 0.2 0.02 0.7",
    "PheWeb": "#CHROM POS ID REF ALT ac af num_cases num_controls beta sebeta Tstat pval pval_SAIGE_NoSPA\n"
    "X 100 rs7 C T 126000 0.7 9000 81000 0.2 0.02 10 1e-8 1e-9",
    "Pan-UKBB": "chr pos ref alt af_cases_EUR af_controls_EUR beta_AFR beta_EUR se_EUR neglog10_pval_EUR "
    "low_confidence_EUR\nX 100 C T 0.74 0.7 9 0.2 0.02 8 false",
    "REGENIE": "CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ N TEST BETA SE CHISQ LOG10P EXTRA\n"
    "23 100 rs7 C T 0.7 90000 ADD 0.2 0.02 100 8 NA\n23 100 rs7 C T 0.7 90000 DOM 0.9 0.02 100 9 NA",
    "PLINK 2 logistic": "#CHROM POS ID REF ALT A1 A1_FREQ TEST OBS_CT OR LOG(OR)_SE Z_STAT P ERRCODE\n"
    f"chrX 100 rs7 T C T 0.7 ADD 90000 {OR} 0.02 10 1e-8 .\nchrX 100 rs7 T C T 0.7 SEX 90000 3 0.02 10 1e-9 .\n"
    "chrX 200 rs8 T C T 0.7 ADD 90000 3 0.02 10 1e-9 UNFINISHED",
    "PLINK 2 linear": "#CHROM POS ID REF ALT A1 OMITTED A1_FREQ TEST BETA SE T_STAT LOG10_P\n"
    "X 100 rs7 C T T C 0.7 ADD 0.032 0.0032 10 8",
    "BOLT-LMM": "SNP CHR BP GENPOS ALLELE1 ALLELE0 A1FREQ BETA SE P_BOLT_LMM_INF P_BOLT_LMM\n"
    "rs7 23 100 0 T C 0.7 0.032 0.0032 1e-7 1e-8",
    "GWAS-VCF": "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT trait\n"
    "X 100 rs7 C T . PASS . ES:SE:LP:AF:ID 0.2:0.02:8:0.7:rs7\nX 200 rs8 C T . PASS . LP:SE:ES:SS 0.3:0.02:0.01:.\n"
    "X 300 rs9 C T . LowQual . ES:SE:LP 0.2:0.02:8",
    "METAL": "MarkerName Allele1 Allele2 Freq1 Effect StdErr log(P) Direction\nchrX:100 t c 0.7 0.2 0.02 -8 ++?",
    "fastGWA": "CHR SNP POS A1 A2 N AF1 BETA SE P\n23 rs7 100 T C 1000 0.7 0.032 0.0032 1e-8",
    "fastGWA-GLMM": "CHR SNP POS A1 A2 N AF1 T SE_T P_noSPA BETA SE P CONVERGE\n"
    "23 rs7 100 T C 90000 0.7 500 50 1e-9 0.2 0.02 1e-8 1\n23 rs8 200 T C 90000 0.7 500 50 1e-9 0.2 0.02 1e-8 0",
    "SAIGE": "CHR POS MarkerID Allele1 Allele2 AF_Allele2 BETA SE p.value\nX 100 rs7 C T 0.7 0.2 0.02 1e-8",
}
NEEDS_COUNTS = ("Neale Lab round 1", "PLINK 2 linear", "BOLT-LMM", "fastGWA")


@pytest.fixture(autouse=True, params=["whole", "streamed"])
def way_of_reading(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(large_tables, "HEAD_BYTES", 0)


def text_of(name):
    return (LAYOUTS[name] if name == "REGENIE" else LAYOUTS[name].replace(" ", "\t")).encode() + b"\n"


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_finding(name, tmp_path):
    (path := tmp_path / "gwas.txt").write_bytes(gzip.compress(text_of(name)))
    study = Study(cases=200, controls=800) if name in NEEDS_COUNTS else Study()
    gwas = read_strong(path, study, Selection(), of_disease=True)
    assert gwas.format == name
    assert gwas.variants["chr", "pos", "effect_allele", "other_allele"].rows() == [("X", 100, "T", "C")]
    assert gwas.variants["eaf", "beta", "se", "neg_log10_p"].row(0) == pytest.approx((0.7, 0.2, 0.02, 8))
    by_position = read_matching(path, study, pl.Series([], dtype=pl.String), pl.Series([100]))
    assert by_position.variants.filter(pos=100).equals(gwas.variants)


@pytest.mark.parametrize("name", NEEDS_COUNTS)
def test_a_linear_model_of_a_disease_needs_its_counts(name, tmp_path):
    (path := tmp_path / "gwas.tsv").write_bytes(text_of(name))
    with pytest.raises(InputError, match="cases and controls"):
        read_strong(path, Study(), Selection(), of_disease=True)


def test_linear_betas_become_log_odds():
    gwas = read_all(instruments(1, beta=0.001), Study(scale="linear", cases=100, controls=9_900))
    assert gwas.variants["beta"][0] == pytest.approx(0.101, abs=1e-4)


@pytest.mark.parametrize(
    ("columns", "study", "of_disease"),
    [({"n": 100_000}, Study(), True), ({}, Study(), True), ({}, Study(cases=1_000, controls=99_000), False)],
)
def test_linear_betas_in_a_layout_of_log_odds_are_noticed(columns, study, of_disease):
    linear = instruments(se=(0.01 * 0.99 / (0.42 * 100_000)) ** 0.5, **columns)
    with pytest.raises(InputError, match="too small for log odds"):
        read_strong(linear, study, Selection(), of_disease=of_disease)


def test_log_odds_in_a_linear_layout_are_not_converted_again(tmp_path):
    (path := tmp_path / "bolt.tsv").write_bytes(text_of("BOLT-LMM").replace(b"0.032\t0.0032", b"0.2\t0.02"))
    counts = {"cases": 6_000, "controls": 354_000}
    with pytest.raises(InputError, match="too large for a linear model"):
        read_all(path, Study(**counts))
    assert read_all(path, Study(scale="log_odds", **counts)).variants["beta"][0] == 0.2


def test_a_file_that_resembles_finngens_gets_neither_its_build_nor_its_sample(tmp_path):
    (path := tmp_path / "ukb_saige.tsv").write_bytes(text_of("PheWeb"))
    gwas = read_all(path, Study())
    assert (gwas.study.build, gwas.study.sample, gwas.study.cases, gwas.has_rsids) == (None, None, 9_000, True)


@pytest.mark.parametrize("suffix", [".bgz", None])
def test_blank_and_infinite_p_values_follow_from_the_effect_and_failed_fits_are_skipped(suffix, tmp_path):
    table = instruments(4, beta=[0.1, 0.1, 0.01, 0.0], se=[0.01, 0.01, 0.01, np.inf], mlogp=[np.inf, np.nan, np.nan, 0])
    source = write(as_finngen(table), tmp_path / f"gwas{suffix}") if suffix else as_finngen(table)
    found = read_strong(source, Study(), Selection()).variants
    assert found["id"].to_list() == ["rs1", "rs2"] and found["neg_log10_p"].to_numpy() == pytest.approx(22.8, abs=0.1)


def test_a_file_without_standard_errors_says_so(tmp_path):
    with pytest.raises(InputError, match="column 'se' is blank"):
        read_strong(write(instruments(se="NA", p=1e-9), tmp_path / "gwas.bgz"), Study(), Selection())


def test_a_real_round_1_file(shared_data):
    path = shared_data / "genetics/neale_round1_3063_fev1_slc26a9.tsv"
    raw = pl.read_csv(path, separator="\t").with_columns(f=pl.col("AC") / pl.col("nCompleteSamples") / 2)
    wanted = raw.filter(pl.col("pval") < 0.01, pl.col("f").is_between(0.01, 0.99))
    found = read_strong(path, Study(), Selection(max_p=0.01)).variants
    assert len(found) > 0 and found["id", "beta"].rows() == wanted["rsid", "beta"].rows()


def test_every_member_and_block_is_read(tmp_path, monkeypatch):
    table = as_neale(instruments(22))
    monkeypatch.setattr(large_tables, "BLOCK_BYTES", 300)
    found = read_all(write(table, tmp_path / "gwas.tsv.bgz"), Study()).variants
    assert found["id"].to_list() == table["variant"].to_list()
    assert found["beta"].to_list() == pytest.approx(instruments(22)["beta"].to_list())


@pytest.mark.parametrize("cut", ["within a block", "between blocks", "plain gzip", "between members"])
def test_a_file_cut_short_is_refused(cut, tmp_path):
    text = as_neale(instruments(20)).write_csv(separator="\t").encode()
    line_end = text.index(b"\n", 400) + 1
    damaged = {
        "within a block": b"".join(bgzf_blocks(text))[:-60],
        "between blocks": next(bgzf_blocks(text, line_end)),
        "plain gzip": gzip.compress(text)[:-30],
        "between members": gzip.compress(text[: line_end + 20]),
    }
    (path := tmp_path / "cut.tsv.bgz").write_bytes(damaged[cut])
    with pytest.raises(InputError, match=r"cut\.tsv\.bgz"):
        read_strong(path, Study(), Selection())


def test_a_logarithm_is_never_taken_for_a_p_value(tmp_path):
    table = pl.DataFrame({"pos": [1, 2], "pval_EUR": [-18.4, -0.5]})
    table = table.with_columns(chr=1, ref=pl.lit("A"), alt=pl.lit("G"), beta_EUR=0.1, se_EUR=0.02)
    path = write(table, tmp_path / "pan.tsv")
    with pytest.raises(InputError, match=r"'pval_EUR', rows 2, 3 .*p_scale"):
        read_strong(path, Study(), Selection())
    found = read_strong(path, Study(p_scale="ln"), Selection()).variants
    assert (10 ** -found["neg_log10_p"]).to_list() == pytest.approx([np.exp(-18.4)])


def test_weak_rare_unreliable_and_blank_rows_are_no_instruments(tmp_path):
    table = as_neale(instruments(6, eaf=[0.3, 0.3, 0.005, 0.3, 0.3, 0.3], beta=[0.11] + [0.05] * 5)).with_columns(
        pval=pl.Series([0.0, 2e-5, 1e-9, 1e-9, np.nan, 9e-6]),
        low_confidence_variant=pl.Series([False, False, False, True, False, False]),
        beta=pl.when(pl.int_range(6) == 4).then(np.nan).otherwise("beta"),
    )
    found = read_strong(write(table, tmp_path / "gwas.bgz"), Study(), Selection()).variants
    assert found["chr"].to_list() == ["1", "6"] and found["neg_log10_p"][0] == pytest.approx(27.4, abs=0.1)


def test_gwas_ssf_metadata_give_the_build_and_the_first_position(tmp_path):
    (path := tmp_path / "study.tsv").write_bytes(text_of("GWAS-SSF"))
    (tmp_path / "study.tsv-meta.yaml").write_text("genome_assembly: GRCh38\ncoordinate_system: 0-based\n")
    path.write_bytes(gzip.compress(path.read_bytes()))
    gwas = read_matching(path, Study(), pl.Series([], dtype=pl.String), pl.Series([101]))
    assert (gwas.study.build, gwas.variants["pos"].to_list()) == ("GRCh38", [101])


def test_an_unknown_layout_is_refused_with_the_columns_to_use():
    with pytest.raises(InputError, match="no known GWAS format"):
        read_all(instruments().rename({"effect_allele": "a1"}), Study())
    with pytest.raises(InputError, match="column 'se' is missing"):
        read_all(instruments().drop("se"), Study())


def test_an_impossible_position_is_refused():
    with pytest.raises(InputError, match=r"'pos'.*out of range"):
        read_all(instruments(pos=1e30), Study())


SAVED = {
    "aligned": lambda text: "".join(" " + line.replace(",", "   ") + " \n" for line in text.splitlines()).encode(),
    "padded": lambda text: text.replace(",", " , ").replace("\nrs2", "\n  \nrs2").encode(),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "German": lambda text: ("Zürich\n\n" + text.replace(",", ";").replace(".", ",")).encode("cp1252"),
    "floats": lambda text: text.replace(",2,2000", ",2.0,2000.0").encode(),
    "thousands": lambda text: text.replace(",2000", ",2 000").encode(),
}


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_variants(form, compress, tmp_path):
    table = instruments(3, p=[1e-9, 0.5, 2.5e-8], beta=[0.061, 0.007, 0.056])
    (path := tmp_path / "gwas [2] é.txt.gz").write_bytes(compress(SAVED[form](table.write_csv())))
    expected = read_all(table, Study()).variants
    assert read_all(path, Study()).variants.equals(expected)
    assert read_strong(path, Study(), Selection()).variants.equals(expected[[0, 2]])
    assert "rs2" in read_matching(path, Study(), pl.Series(["rs9"]), pl.Series([2000])).variants["id"]
