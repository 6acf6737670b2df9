"""A GWAS file against itself. A row that contradicts itself gets a `fault`, and a file full of them is refused."""

import numpy as np
import polars as pl
from scipy import special

from causalmeta.core.errors import InputError
from causalmeta.genetics.gwas_formats import Layout
from causalmeta.genetics.settings import Study

FAILED = "test failed"
UNRELIABLE = "low confidence"
TWO_EFFECTS = "beta contradicts the odds ratio"
INTERVAL = "effect or error contradicts the confidence interval"
P_VALUE = "effect and error contradict the p-value"
STATISTIC = "effect and error contradict the test statistic"
DIRECTION = "effect contradicts every study's direction"
NO_VARIANT = "one allele throughout"
CONFLICT = "several different rows"
CONTRADICTIONS = (TWO_EFFECTS, INTERVAL, P_VALUE, STATISTIC, DIRECTION)

TELLING_Z = 4.0
APART = 2.0
"""Rounding, genomic control and other tests of the same effect move a z-score by less than this factor."""
CORRECTED = 2.5
"""A p-value corrected for few cases, beside an uncorrected error, may be further off and still be significant."""
SYSTEMATIC_SHARE = 0.5
UNDERFLOW = 300
"""As −log10 p."""


def disagree(one: pl.Expr, other: pl.Expr, least: float = 0.02) -> pl.Expr:
    """Whether two figures that should be equal differ in sign or by the factor `APART`, and by more than `least`."""
    return ((one - other).abs() > pl.max_horizontal(one.abs(), other.abs()) * (1 - 1 / APART)) & (
        (one - other).abs() > least
    )


def cross_checked(variants: pl.DataFrame) -> pl.DataFrame:
    """Faults are marked, and a missing error or p-value follows from the other."""
    beta, se, p = pl.col("beta"), pl.col("se"), pl.col("neg_log10_p")
    # Programs and authors clip small p-values. Those at the floor are only a bound, which the effect may pass.
    least = (p == p.max()) & (p >= 5) & pl.col("fault").is_null()
    clipped = (least & (least.sum() > 1)) | p.is_between(UNDERFLOW, 324)
    bound = clipped | (least & ((p - p.round()).abs() < 1e-9))
    z_of_p = -special.ndtri_exp(-variants["neg_log10_p"].to_numpy() * np.log(10) - np.log(2))
    variants = variants.with_columns(z_of_p=pl.Series(z_of_p, nan_to_null=True))
    z, from_p = beta / se, pl.col("z_of_p")
    variants = variants.with_columns(
        se=se.fill_null(pl.when(~clipped, from_p > 0.01, beta != 0).then(beta.abs() / from_p))
    )
    sizes = variants.select(z.abs()).to_series().to_numpy()
    from_z = pl.lit(pl.Series(-(special.log_ndtr(-sizes) + np.log(2)) / np.log(10), nan_to_null=True))
    corrected = (from_p > TELLING_Z) & (z.abs() < CORRECTED * from_p)
    found = {
        NO_VARIANT: (pl.col("effect_allele") == pl.col("other_allele")) | pl.col("eaf").is_in([0.0, 1.0]),
        INTERVAL: disagree(se, pl.col("interval_se"), 0.005),
        STATISTIC: disagree(z, pl.col("z"), 1.0),
        P_VALUE: disagree(z.abs(), from_p, TELLING_Z / 2) & ~((bound | corrected) & (z.abs() > from_p)),
    }
    return variants.with_columns(
        fault=pl.coalesce("fault", *(pl.when(test).then(pl.lit(fault)) for fault, test in found.items())),
        neg_log10_p=pl.when(clipped, from_z > p + 1).then(from_z).otherwise(p.fill_null(from_z)),
    ).drop("z", "interval_se")


def refuse_systematic(variants: pl.DataFrame, layout: Layout, study: Study, name: str, has_errors: bool) -> None:
    """Of cross-checked variants: what is wrong with a whole column makes its remaining rows wrong too.

    Unless the file `has_errors` of its own, they follow from the effects, and so cannot confirm them.
    """
    beta, columns = pl.col("beta"), layout.columns
    effect = columns.get("beta") or columns.get("ratio") or columns["z"]
    if variants["beta"].is_null().all():
        raise InputError(f"{name}: column '{effect}' is blank. MR needs each variant's effect.")
    if variants["se"].is_null().all():
        raise InputError(
            f"{name}: column '{columns.get('se', 'se')}' is blank, and no exact p-value, z-score or interval stands "
            "in for it. MR needs each effect's standard error."
        )
    rows = variants.drop_nulls(["beta", "se"]).with_columns(size=(beta / pl.col("se")).abs())
    confirmed = rows.select((~disagree(pl.col("size"), pl.col("z_of_p"))).fill_null(False).mean() > 0.5).item()
    like_ratios = (beta > 0).all() & beta.median().is_between(0.8, 1.35) & (beta.is_between(0.5, 2).mean() > 0.8)
    # Effects of about 1 may be real, as in mmHg, but not so many errors from zero.
    far = ((pl.col("size").median() > 15) | (not has_errors)) & (pl.len() >= 3) & (study.scale != "continuous")
    if "ratio" not in columns and not (confirmed and has_errors) and rows.select(like_ratios & far).item():
        raise InputError(
            f"{name}: column '{effect}' seems to hold odds ratios, not their logarithms. If so, set this study's "
            f"columns to {{odds_ratio: {effect}}}; if the trait is a measurement, set its scale to continuous."
        )
    telling = rows.filter(pl.max_horizontal("size", "z_of_p") > TELLING_Z)["fault"]
    wrong = telling.filter(telling.is_in(CONTRADICTIONS))
    if len(wrong) >= 2 and len(wrong) >= SYSTEMATIC_SHARE * len(telling):
        raise InputError(
            f"{name} contradicts itself: in {len(wrong):,} of {len(telling):,} strong variants read, "
            f"{wrong.mode().sort()[0]}. Check what the columns '{effect}' and '{columns.get('se', 'se')}' hold, and "
            "whether p-values are logarithms; this study's settings columns and p_scale say so."
        )


def with_conflicts(variants: pl.DataFrame) -> pl.DataFrame:
    """Rows that give one variant different effects are all at fault."""
    effect, other = pl.col("effect_allele"), pl.col("other_allele")
    alleles = pl.min_horizontal(effect, other).alias("first"), pl.max_horizontal(effect, other).alias("second")
    oriented = pl.when(effect > other).then(-pl.col("beta")).otherwise("beta")
    findings = oriented.filter(pl.col("fault").is_null()).n_unique().over("id", "chr", "pos", *alleles)
    return variants.with_columns(pl.col("fault").fill_null(pl.when(findings > 1).then(pl.lit(CONFLICT))))
