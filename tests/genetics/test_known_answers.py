"""TwoSampleMR's answers on public and invented variants."""

import json

import numpy as np
import polars as pl
import pytest

import causalmeta as cm

EXACT = 1e-8
METHODS = {"egger_slope": "egger", **{name: name for name in ("ivw", "wald_ratio", "egger_intercept")}}
# Where we depart from TwoSampleMR on purpose: whether the variant is kept.
QUIRKS = {("t03", 1): False, ("t04", 1): False} | {
    (snp, action): kept for action in (1, 2, 3) for snp, kept in (("t07", False), ("t30", False), ("t31", action > 1))
}


@pytest.fixture(scope="module")
def cases(shared_data):
    return shared_data / "mr-cases"


def expected(path, **conditions):
    table = pl.read_csv(path, separator="\t", null_values="NA", infer_schema_length=None)
    return table.filter(**conditions) if conditions else table


def assert_estimates(result, rows):
    checked = set()
    for row in rows.iter_rows(named=True):
        if row["method"] == "weighted_median":
            found = result.estimates["weighted_median"]
            assert (found.b, found.se) == (pytest.approx(row["b"], EXACT), pytest.approx(row["se"], 0.1))
            checked.add("weighted_median")
        elif method := METHODS.get(row["method"]):
            wanted = [row[name] for name in ("b", "se", "p", "nsnp", "Q", "Q_df", "Q_p")]
            found = list(vars(result.estimates[method]).values())
            np.testing.assert_allclose(np.array(found, float), np.array(wanted, float), rtol=EXACT)
            checked.add(method)
    assert checked == set(result.estimates)


@pytest.mark.parametrize(
    ("outcome", "action"), [("chd_outcome", 1), *((f"chd_outcome{s}", a) for s in ("", "_reoriented") for a in (2, 3))]
)
def test_bmi_on_heart_disease(cases, outcome, action):
    result = cm.mr(cases / "bmi_exposure.tsv", cases / f"{outcome}.tsv", action=action)
    assert_estimates(result, expected(cases / "bmi_chd_expected_estimates.tsv", action=action))
    columns = ["beta_exposure", "se_exposure", "eaf_exposure", "beta_outcome", "se_outcome", "eaf_outcome"]
    wanted = expected(cases / "bmi_chd_expected_harmonised.tsv", action=action, mr_keep=True).sort("snp")
    kept = result.harmonised.kept.sort("variant")
    assert kept["variant"].to_list() == wanted["snp"].to_list()
    assert kept[columns].to_numpy() == pytest.approx(wanted[columns].to_numpy(), EXACT)


@pytest.mark.parametrize("subset", ["one", "two", "three", "underdispersed"])
def test_few_instruments(cases, subset):
    rows = expected(cases / "bmi_chd_expected_subsets.tsv", subset=subset)
    exposure = expected(cases / "bmi_exposure.tsv").filter(pl.col("snp").is_in(rows["snps"][0].split(",")))
    assert_estimates(cm.mr(exposure.to_pandas(), cases / "chd_outcome.tsv"), rows)


@pytest.mark.parametrize("action", [1, 2, 3])
def test_tricky_alleles(cases, action):
    found = cm.mr(cases / "tricky_exposure.tsv", cases / "tricky_outcome.tsv", action=action).harmonised.variants
    rows = expected(cases / "tricky_expected.tsv", action=action)
    wanted = {row["snp"]: row["beta_outcome"] for row in rows.filter("mr_keep").iter_rows(named=True)}
    for (snp, when), kept in QUIRKS.items():
        if when == action:
            wanted = wanted | {snp: 0.05} if kept else {name: beta for name, beta in wanted.items() if name != snp}
    assert dict(found.filter(pl.col("dropped").is_null())["variant", "beta_outcome"].rows()) == wanted
    assert found["variant"].to_list() == [f"t{number:02}" for number in range(1, 42)]


def test_the_command_prints_json_and_writes_reasons(cases, cli, tmp_path):
    files = cases / "bmi_exposure.tsv", cases / "chd_outcome_reoriented.tsv"
    printed = json.loads(cli("mr", *files, "--json", "--action", 3, "--harmonised", tmp_path / "h.csv").stdout)
    assert printed["ivw"]["b"] == pytest.approx(0.43287691565624, EXACT)
    assert all({"b", "se", "p", "nsnp"} <= set(printed[method]) for method in ("ivw", "egger", "weighted_median"))
    assert pl.read_csv(tmp_path / "h.csv")["dropped"].drop_nulls().to_list() == ["palindromic"] * 4
