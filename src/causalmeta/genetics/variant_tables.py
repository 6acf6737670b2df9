"""From any layout's cells to our one table of variants, with what follows from the other columns filled in."""

import numpy as np
import polars as pl
from scipy import special

from causalmeta.genetics import faults
from causalmeta.genetics.gwas_formats import PACKED, Layout
from causalmeta.io.columns import Table

NUMBER_FIELDS = ("eaf", "beta", "se", "neg_log10_p", "n", "cases")
NO_TEXT = ["", "NA", "#NA", "N/A", "NAN", "NULL", "."]
NO_NUMBER = r"(?i)^(#NA|[+-]?inf(inity)?)$"
"""Programs print infinities where a fit fails, and for the logarithm of a p-value that underflows."""
PLACE_IN_ID = r"(?i)^(?:chr)?(?<chr>\d{1,2}|X|Y|MT?)[:_](?<pos>\d+)"
INTERVAL_WIDTH = 2 * special.ndtri(0.975)


def unpacked(cells: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """With a column for each key of a GWAS-VCF. The keys, and their order, may differ from row to row."""
    if "trait" not in layout.columns:
        return cells
    keys, trait = layout.columns["keys"], layout.columns["trait"]
    orders = {order: order.split(":") for order in cells[keys].drop_nulls().unique()}
    parts = cells[trait].str.split_exact(":", max(map(len, orders.values()), default=1)).struct.unnest()

    def values(key: str) -> pl.Expr:
        found = [
            pl.when(pl.col(keys) == text).then(parts[:, order.index(key)])
            for text, order in orders.items()
            if key in order
        ]
        return pl.coalesce(*found, pl.lit(None, pl.String)).replace(".", None)

    return cells.with_columns(values(key).alias(column) for column, key in PACKED.items())


def neg_log10(values: pl.Expr, scale: str) -> pl.Expr:
    """Negative or NaN where a value is no p-value on that scale."""
    return {"p": -values.log10(), "ln": -values / np.log(10), "log10": -values, "neg_log10": values}[scale]


def chromosome(names: pl.Expr) -> pl.Expr:
    plain = names.str.to_uppercase().str.strip_prefix("CHR").str.strip_suffix(".0").str.strip_chars_start("0")
    return plain.replace({"23": "X", "24": "Y", "25": "X", "XY": "X", "26": "MT", "M": "MT"})


def standardise(table: Table, layout: Layout) -> pl.DataFrame:
    """Additive tests as `id`, `chr`, `pos`, two alleles, `NUMBER_FIELDS` and `fault`, with null for blank.

    `z` is the file's own test statistic, and `neg_log10_p` its own p-value; see `faults.cross_checked`.
    """
    columns = layout.columns
    untested = table.values(columns["p"]).is_null() if layout.format.prints_p and "p" in columns else False
    words, floats = pl.col(pl.String), pl.col(pl.Float32, pl.Float64)
    known = pl.when(~words.str.contains(NO_NUMBER)).then(words), pl.when(floats.is_finite()).then(floats)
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
    p = number("p").to_frame("p").select(neg_log10(pl.col("p"), layout.p_scale)).to_series()
    if "p" in columns:
        remedy = "not a p-value. If the column holds logarithms, set this study's p_scale to ln, log10 or neg_log10."
        table.refuse(p.is_nan() | (p < -1e-9), columns["p"], remedy, table.column(columns["p"]))
    if "pos" not in columns and "locus" not in columns:
        chr_, pos = text("id").str.extract_groups(PLACE_IN_ID).struct.unnest()
    flags = {field: table.flags(columns[field]) for field in ("unreliable", "converged") if field in columns}
    cells = pl.DataFrame(
        {
            **{"id": text("id"), "chr": chr_, "pos": pos.cast(pl.Int64), "eaf": eaf, "n": n, "cases": cases},
            **{"effect_allele": effect, "other_allele": other, "neg_log10_p": p, "se": number("se", 0)},
            **{field: number(field) for field in ("beta", "z", "ci_low", "ci_high", "given_beta")},
            **{field: number(field, 0).log() for field in ("ratio", "given_ratio")},
            **{field: text(field).str.to_uppercase() for field in ("given_allele", "given_other", "error", "test")},
        }
    )
    failed = (pl.col("error") != "PASS") | untested | pl.lit(flags.get("converged", 1) == 0)
    rises, falls = (pl.lit(text("direction").str.contains(sign, literal=True)) for sign in "+-")
    against = (rises != falls) & (rises == (pl.col("beta") < 0)) & (pl.col("beta") != 0)
    fault = pl.coalesce(
        pl.when(failed).then(pl.lit(faults.FAILED)),
        pl.when(pl.lit(flags.get("unreliable", 0) == 1)).then(pl.lit(faults.UNRELIABLE)),
        pl.when(faults.disagree(pl.col("beta"), pl.col("ratio"))).then(pl.lit(faults.TWO_EFFECTS)),
        pl.when(against).then(pl.lit(faults.DIRECTION)),
    )
    cells = cells.with_columns(fault=fault).filter(pl.col("test").fill_null("ADD") == "ADD")
    numbers = pl.col(*NUMBER_FIELDS, "z", "interval_se")
    return (
        _derived(cells)
        .select("id", "chr", "pos", "effect_allele", "other_allele", numbers, "fault")
        .with_columns(pl.when(numbers.is_finite()).then(numbers), chromosome(pl.col("chr")), identifier(pl.col("id")))
    )


def _derived(cells: pl.DataFrame) -> pl.DataFrame:
    """`beta` from a ratio, a z-score or the authors' own columns; `se` from an interval or a z-score."""
    beta, se, z, low, high = map(pl.col, ("beta", "se", "z", "ci_low", "ci_high"))
    ours, theirs = (
        pl.col(a) + "/" + pl.col(b) for a, b in (("effect_allele", "other_allele"), ("given_allele", "given_other"))
    )
    same = pl.col("effect_allele") == pl.col("given_allele")
    swapped = ours == pl.col("given_other") + "/" + pl.col("given_allele")
    # The letters of A/T and C/G variants do not show whether the harmoniser turned them round.
    sign = pl.when(ours.is_in(["A/T", "T/A", "C/G", "G/C"])).then(None).when(same & (ours == theirs)).then(1)
    given = pl.coalesce("given_beta", "given_ratio") * sign.when(swapped).then(-1)
    cells = cells.with_columns(beta=pl.coalesce("beta", "ratio", z * se, given), se=pl.when(se > 0).then(se))
    on_ratios, on_betas = (low.log(), high.log()), (low, high)
    off_centre = [((ends[0] + ends[1]) / 2 - beta).abs().fill_nan(np.inf) for ends in (on_ratios, on_betas)]
    width = pl.when(off_centre[0] < off_centre[1]).then(high.log() - low.log()).otherwise(high - low).abs()
    cells = cells.with_columns(interval_se=pl.when(width > 0).then(width / INTERVAL_WIDTH))
    outside = pl.min_horizontal(off_centre) > pl.col("interval_se") * INTERVAL_WIDTH / 2
    return cells.with_columns(
        se=pl.coalesce(se, "interval_se", pl.when(beta != 0).then((beta / z).abs())),
        fault=pl.col("fault").fill_null(pl.when(outside).then(pl.lit(faults.INTERVAL))),
    )


def identifier(names: pl.Expr) -> pl.Expr:
    """FinnGen lists several, separated by commas."""
    return names.str.replace_all(r"(?i)(^|,)\s*rs", "${1}rs")
