"""The layouts of GWAS summary statistics, and how each becomes our one table of variants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from causalmeta.data.columns import Table
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import column_key, fold
from causalmeta.genetics.settings import Build, Study

NUMBER_FIELDS = ("eaf", "beta", "se", "neg_log10_p", "n", "cases")
NO_TEXT = ["", "NA", "#NA", "N/A", "NAN", "NULL", "."]
NO_NUMBER = r"(?i)^(#NA|[+-]?inf(inity)?)$"
"""Programs print infinities where a fit fails, and for the logarithm of a p-value that underflows."""
UK_BIOBANK = "UK Biobank"


@dataclass(frozen=True)
class Format:
    name: str
    signature: str
    """Columns that tell this format from those after it."""
    columns: str
    """`field=column|other_spelling`, separated by spaces."""
    build: Build | None = None
    linear: bool = False
    """Whether a disease's betas are risk differences."""
    sample: str | None = None


NEALE = "locus=variant beta=beta se=se p=pval alt_count=AC"
PLINK = "id=ID chr=#CHROM pos=POS effect_allele=A1 other_allele=OMITTED ref=REF alt=ALT eaf=A1_FREQ n=OBS_CT p=P"
PLINK += " neg_log10_p=NEG_LOG10_P|LOG10_P test=TEST error=ERRCODE beta=BETA ratio=OR se=SE|LOG(OR)_SE"
SSF = "se=standard_error p=p_value neg_log10_p=neg_log_10_p_value n=n"
FORMATS = (
    Format(
        "Neale Lab round 2",
        "variant minor_allele minor_AF",
        f"{NEALE} id=rsid|variant minor_allele=minor_allele maf=minor_AF n=n_complete_samples"
        " case_alleles=expected_case_minor_AC unreliable=low_confidence_variant",
        "GRCh37",
        linear=True,
        sample=UK_BIOBANK,
    ),
    Format(
        "Neale Lab round 1",
        "variant nCompleteSamples",
        f"{NEALE} id=rsid|variant n=nCompleteSamples",
        "GRCh37",
        linear=True,
        sample=UK_BIOBANK,
    ),
    Format(
        "GWAS Catalog harmonised",
        "hm_effect_allele hm_other_allele",
        f"{SSF} id=hm_rsid|hm_variant_id chr=hm_chrom pos=hm_pos effect_allele=hm_effect_allele"
        " other_allele=hm_other_allele beta=hm_beta ratio=hm_odds_ratio eaf=hm_effect_allele_frequency",
        "GRCh38",
    ),
    Format(
        "GWAS-SSF",
        "base_pair_location effect_allele standard_error",
        f"{SSF} id=rsid|rs_id|variant_id chr=chromosome pos=base_pair_location effect_allele=effect_allele"
        " other_allele=other_allele beta=beta ratio=odds_ratio|hazard_ratio eaf=effect_allele_frequency",
    ),
    Format(
        "FinnGen",
        "#chrom rsids sebeta af_alt|maf",
        "id=rsids chr=#chrom pos=pos effect_allele=alt other_allele=ref beta=beta se=sebeta eaf=af_alt p=pval"
        " neg_log10_p=mlogp",
        "GRCh38",
        sample="FinnGen",
    ),
    Format(
        "PheWeb",
        "#chrom|chrom sebeta",
        "id=rsids|ID chr=#chrom|chrom pos=pos effect_allele=alt other_allele=ref beta=beta se=sebeta eaf=af|af_alt"
        " p=pval neg_log10_p=mlogp cases=num_cases controls=num_controls",
    ),
    Format(
        "Pan-UKBB",
        "ref alt beta_{population}",
        "id=rsid chr=chr pos=pos effect_allele=alt other_allele=ref beta=beta_{population} se=se_{population}"
        " eaf=af_{population}|af_controls_{population} p=pval_{population} neg_log10_p=neglog10_pval_{population}"
        " unreliable=low_confidence_{population}",
        "GRCh37",
        sample=UK_BIOBANK,
    ),
    Format(
        "REGENIE",
        "CHROM GENPOS ALLELE1 LOG10P",
        "id=ID chr=CHROM pos=GENPOS effect_allele=ALLELE1 other_allele=ALLELE0 beta=BETA se=SE eaf=A1FREQ n=N"
        " cases=N_CASES neg_log10_p=LOG10P test=TEST",
    ),
    Format("PLINK 2 logistic", "#CHROM A1 OR", PLINK),
    Format("PLINK 2 logistic", "#CHROM A1 Z_STAT|Z_OR_F_STAT", PLINK),
    Format("PLINK 2 linear", "#CHROM A1 BETA", PLINK, linear=True),
    Format(
        "BOLT-LMM",
        "SNP BP ALLELE1 ALLELE0",
        "id=SNP chr=CHR pos=BP effect_allele=ALLELE1 other_allele=ALLELE0 beta=BETA se=SE eaf=A1FREQ"
        " p=P_BOLT_LMM|P_BOLT_LMM_INF|P_LINREG",
        linear=True,
    ),
    Format(
        "SAIGE",
        "Allele1 Allele2 p.value",
        "id=rsid|SNPID|MarkerID chr=CHR pos=POS effect_allele=Allele2 other_allele=Allele1 beta=BETA se=SE"
        " eaf=AF_Allele2 p=p.value n=N cases=N_case controls=N_ctrl",
    ),
    Format(
        "instrument table",
        "effect_allele",
        "id=snp|rsid chr=chr pos=pos effect_allele=effect_allele other_allele=other_allele beta=beta se=se eaf=eaf"
        " p=p|pval n=n|samplesize",
    ),
)
SIGNATURES = " ".join(kind.signature for kind in FORMATS).replace("|", " ")
HEADER_WORDS = [*dict.fromkeys(SIGNATURES.split()), "beta", "se", "snp"]


@dataclass(frozen=True)
class Layout:
    format: Format
    columns: dict[str, str]
    """The file's column for each field that it has."""
    p_scale: str


def recognise(header: Sequence[str], study: Study, name: str) -> Layout:
    present = {column_key(column): column for column in header}

    def find(spellings: str) -> str | None:
        names = map(fold, spellings.replace("{population}", study.population).split("|"))
        return next((present[name] for name in names if name in present), None)

    kind = next((kind for kind in FORMATS if all(map(find, kind.signature.split()))), None)
    if kind is None:
        raise InputError(
            f"{name}: no known GWAS format has the columns {listing(header, 12)}. Name them snp, effect_allele, "
            f"other_allele, eaf, beta and se, or use one of {', '.join(dict.fromkeys(f.name for f in FORMATS[:-1]))}."
        )
    spellings = dict(entry.split("=") for entry in kind.columns.split())
    columns = {field: column for field, names in spellings.items() if (column := find(names))}
    for fields in (("beta", "ratio"), ("se",), ("id", "pos", "locus"), ("effect_allele", "locus")):
        if not columns.keys() & set(fields):
            missing = spellings[fields[0]].replace("{population}", study.population).split("|")[0]
            raise InputError(f"{name}: column '{missing}' is missing. It has {listing(header, 12)}.")
    p_scale = study.p_scale or "p"
    if "neg_log10_p" in columns:
        columns["p"], p_scale = columns.pop("neg_log10_p"), "neg_log10"
    return Layout(kind, columns, p_scale)


def neg_log10(values: pl.Expr, scale: str) -> pl.Expr:
    """Negative or NaN where a value is no p-value on that scale."""
    return {"p": -values.log10(), "ln": -values / np.log(10), "log10": -values, "neg_log10": values}[scale]


def chromosome(names: pl.Expr) -> pl.Expr:
    plain = names.str.to_uppercase().str.strip_prefix("CHR").str.strip_suffix(".0").str.strip_chars_start("0")
    return plain.replace({"23": "X", "24": "Y", "25": "X", "XY": "X", "26": "MT", "M": "MT"})


def standardise(table: Table, layout: Layout) -> pl.DataFrame:
    """Additive tests as `id`, `chr`, `pos`, two alleles, `NUMBER_FIELDS` and `unreliable`, with null for blank."""
    columns = layout.columns
    cells, floats = pl.col(pl.String), pl.col(pl.Float32, pl.Float64)
    known = pl.when(~cells.str.contains(NO_NUMBER)).then(cells), pl.when(floats.is_finite()).then(floats)
    table = Table(table.frame.with_columns(known), table.name, table.rows)

    def text(field: str) -> pl.Series:
        values = table.text(columns[field]) if field in columns else pl.Series([None] * len(table), dtype=pl.String)
        return values.set(values.str.to_uppercase().is_in(NO_TEXT).fill_null(False), None)

    def number(field: str, low: float = -np.inf, high: float = np.inf) -> pl.Series:
        if field not in columns:
            return pl.Series([None] * len(table), dtype=pl.Float64)
        values = pl.Series(table.numbers(columns[field]), nan_to_null=True)
        remedy = f"out of range. Give a number from {low:g} {'up' if high == np.inf else f'to {high:g}'}."
        table.refuse(~values.is_between(low, high), columns[field], remedy, values)
        return values

    effect, other = (text(field).str.to_uppercase() for field in ("effect_allele", "other_allele"))
    chr_, pos, eaf, cases = text("chr"), number("pos", 0, 1e10), number("eaf", 0, 1), number("cases", 0)
    if (grouped := text("n").str.contains(r"^\d{1,3}\.\d{3}$")).any() and grouped.all():
        table.refuse(grouped, columns["n"], "ambiguous. Write sample sizes without a thousands separator.", text("n"))
    n = number("n", 0).fill_null(cases + number("controls", 0))
    if "locus" in columns:
        shape = r"^(?<chr>\w+):(?<pos>\d+):(?<ref>[^:]+):(?<alt>[^:]+)$"
        parts = text("locus").str.to_uppercase().str.extract_groups(shape).struct.unnest()
        table.refuse(parts["pos"].is_null(), columns["locus"], "not chr:pos:ref:alt. Download the file again.")
        chr_, pos, other, effect = parts
        eaf = number("alt_count", 0) / (2 * n)
    if "maf" in columns:
        maf = number("maf", 0, 1)
        eaf = maf.zip_with(text("minor_allele").str.to_uppercase() == effect, 1 - maf)
        cases = (number("case_alleles", 0) / (2 * maf)).round()
    if "ref" in columns:
        ref, alt = (text(field).str.to_uppercase() for field in ("ref", "alt"))
        other = other.fill_null(alt.zip_with(effect == ref, ref))
    beta, se = number("beta").fill_null(number("ratio", 0).log()), number("se", 0)
    p = number("p").to_frame("p").select(neg_log10(pl.col("p"), layout.p_scale)).to_series()
    if "p" in columns:
        remedy = "not a p-value. If the column holds logarithms, set this study's p_scale to ln, log10 or neg_log10."
        table.refuse(p.is_nan() | (p < -1e-9), columns["p"], remedy, table.column(columns["p"]))
    # A p-value that is absent, or too small to print, follows from the effect and its error.
    from_z = pl.Series(-(special.log_ndtr(-(beta / se).abs().to_numpy()) + np.log(2)) / np.log(10))
    failed = text("error").is_not_null()
    variants = pl.DataFrame(
        {
            "id": text("id"),
            "chr": chr_,
            "pos": pos.cast(pl.Int64),
            "effect_allele": effect,
            "other_allele": other,
            "eaf": eaf,
            "beta": beta.set(failed, None),
            "se": se.set((se == 0).fill_null(False), None),
            "neg_log10_p": p.zip_with(p.is_finite().fill_null(False), from_z),
            "n": n,
            "cases": cases,
            "unreliable": table.flags(columns["unreliable"]) == 1 if "unreliable" in columns else [False] * len(table),
        },
        schema_overrides={"unreliable": pl.Boolean},
    )
    numbers = pl.col(NUMBER_FIELDS)
    return variants.filter(text("test").str.to_uppercase().fill_null("ADD") == "ADD").with_columns(
        pl.when(numbers.is_finite()).then(numbers), chromosome(pl.col("chr")), identifier(pl.col("id"))
    )


def identifier(names: pl.Expr) -> pl.Expr:
    """FinnGen lists several, separated by commas."""
    return names.str.replace_all(r"(?i)(^|,)\s*rs", "${1}rs")
