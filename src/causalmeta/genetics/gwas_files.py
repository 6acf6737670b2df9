"""Passes over a GWAS file, which hold one block of it in memory at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.core.paths import as_path
from causalmeta.core.progress import progress
from causalmeta.genetics import faults
from causalmeta.genetics.gwas_formats import HEADER_WORDS, VCF, Layout, named_columns, recognise
from causalmeta.genetics.settings import Selection, Study
from causalmeta.genetics.study_facts import completed, with_metadata, with_vcf_header
from causalmeta.genetics.variant_tables import INTERVAL_WIDTH, NO_TEXT, PLACE_IN_ID, neg_log10, standardise, unpacked
from causalmeta.io.large_tables import block_table, read_blocks, streaming_header
from causalmeta.io.tables import TableLike, read_table
from causalmeta.io.text_files import Header

MAX_READY = 20_000
MAX_KEPT = 2_000_000
ROWS_FOR_FACTS = 2_000
BLOCKS_AT_ONCE = 4
"""Converting costs much the same for the few rows that one block keeps as for those of several."""


@dataclass(frozen=True)
class Gwas:
    """Some of a study's variants, with betas of a disease on the log-odds scale."""

    name: str
    format: str
    study: Study
    """Completed with what the file says of itself."""
    variants: pl.DataFrame
    """One with a `fault` is never an instrument."""
    has_rsids: bool
    rejected: pl.DataFrame
    """Variants that would have passed the thresholds but for a fault."""


def read_all(source: TableLike, study: Study) -> Gwas:
    """Ready instruments."""
    return _scan(source, study, lambda layout: pl.lit(True), of_disease=False, most=MAX_READY)


def read_strong(source: TableLike, study: Study, selection: Selection, *, of_disease: bool = False) -> Gwas:
    """The variants that pass the thresholds on p and frequency. `of_disease` refuses betas that are not log odds."""
    threshold = -np.log10(selection.max_p) - 1e-12  # inclusive, whatever the rounding

    def maybe_strong(layout: Layout) -> pl.Expr:
        if "p" not in layout.columns:
            return _large_z(layout, threshold, pl.lit(True)).fill_null(True)
        weak = neg_log10(_number(layout, "p"), layout.p_scale).is_between(0, threshold)
        blank = pl.col(layout.columns["p"]).is_in([*NO_TEXT, "NaN", "nan"]).fill_null(True)
        # Cells that are no p-value are kept, to be refused.
        return (~weak.fill_null(False) & ~blank) | _large_z(layout, threshold, blank).fill_null(False)

    gwas = _scan(source, study, maybe_strong, of_disease)
    common = pl.min_horizontal("eaf", 1 - pl.col("eaf")).fill_null(0.5) > selection.min_maf
    complete = pl.all_horizontal(pl.col("beta", "se").is_not_null())
    strong = faults.with_conflicts(gwas.variants).filter(pl.col("neg_log10_p") > threshold, common, complete)
    sound = pl.col("fault").is_null()
    return replace(gwas, variants=strong.filter(sound), rejected=strong.filter(~sound))


def read_matching(
    source: TableLike, study: Study, ids: pl.Series, positions: pl.Series, *, of_disease: bool = False
) -> Gwas:
    """At least the variants with one of these identifiers or positions."""
    wanted_ids, wanted_positions = ids.drop_nulls().str.to_lowercase().implode(), positions.drop_nulls()
    wanted_positions = pl.concat([wanted_positions, wanted_positions - 1]).implode()  # some files count from 0

    def maybe_wanted(layout: Layout) -> pl.Expr:
        columns, tests = layout.columns, []
        if "id" in columns and columns["id"] != columns.get("locus"):
            names = pl.col(columns["id"]).str.strip_chars().str.to_lowercase()
            listed = pl.when(names.str.contains(",", literal=True)).then(names).str.split(",")
            tests += [names.is_in(wanted_ids), listed.list.eval(pl.element().is_in(wanted_ids)).list.any()]
        if "locus" in columns:
            position = pl.col(columns["locus"]).str.splitn(":", 3).struct[1]
            tests.append(position.cast(pl.Int64, strict=False).is_in(wanted_positions))
        elif "pos" in columns:
            position = _number(layout, "pos").cast(pl.Int64, strict=False)
            # A position such as 1,234,567 is kept, to be parsed in full.
            tests.append(position.is_in(wanted_positions).fill_null(~pl.col(columns["pos"]).is_in(NO_TEXT)))
        else:
            position = pl.col(columns["id"]).str.extract(PLACE_IN_ID, 2)
            tests.append(position.cast(pl.Int64, strict=False).is_in(wanted_positions))
        return pl.any_horizontal(tests)

    return _scan(source, study, maybe_wanted, of_disease)


def _number(layout: Layout, field: str) -> pl.Expr:
    return pl.col(layout.columns[field]).cast(pl.Float64, strict=False)


def _large_z(layout: Layout, threshold: float, rows: pl.Expr) -> pl.Expr:
    """Whether the effect and its error could put −log10 p above `threshold`. Null outside `rows`, to save parsing."""
    beta, ratio, se, z, low, high = (
        pl.when(rows).then(layout.columns[field]).cast(pl.Float64, strict=False).fill_nan(None)
        if field in layout.columns
        else pl.lit(None, pl.Float64)
        for field in ("beta", "ratio", "se", "z", "ci_low", "ci_high")
    )
    # Whether an interval is of the effect or of its ratio is not known yet, so the narrower reading counts.
    from_interval = pl.min_horizontal(high - low, (high / low).log().abs().fill_nan(None)) / INTERVAL_WIDTH
    z = (beta.fill_null(ratio.log()) / se.fill_null(from_interval)).fill_null(z)
    return z**2 + 1 > threshold  # z² + 1 always exceeds −log10 p


def _scan(
    source: TableLike, study: Study, prefilter: Callable[[Layout], pl.Expr], of_disease: bool, most: int = MAX_KEPT
) -> Gwas:
    """`prefilter` thins a large file's raw text, so that only the rows it keeps are checked and converted."""
    path = as_path(source) if isinstance(source, str | Path) else None
    words = [*named_columns(study).values(), *HEADER_WORDS]
    if path and (header := streaming_header(path, words)):
        name = str(path)
        layout = recognise([column.strip() for column in header.columns], study, name)
        head, variants = _stream(path, header, layout, prefilter(layout), most)
    else:
        table = read_table(source, words)
        name, layout = table.name, recognise(table.columns, study, table.name)
        head = variants = standardise(replace(table, frame=unpacked(table.frame, layout)), layout)
    if head.is_empty() and variants.is_empty():
        raise InputError(f"{name} holds no variants. Give a row for each.")
    seen = variants if head is variants else pl.concat([head, variants]).unique()
    has_errors = bool(layout.columns.keys() & {"se", "ci_high"}) and seen["se"].is_not_null().any()
    head, variants, seen = map(faults.cross_checked, (head, variants, seen))
    faults.refuse_systematic(seen, layout, study, name, has_errors)
    if path and layout.format.name == VCF:
        study = with_vcf_header(study, path, layout.columns["trait"])
    study = completed(study, layout, head, name, of_disease)
    if path and layout.format.name == "GWAS-SSF":
        study, shift = with_metadata(study, path)
        variants = variants.with_columns(pl.col("pos") + shift)
    if study.cases and study.controls:
        people = study.cases + study.controls
        variants = variants.with_columns(pl.col("n").fill_null(people))
        if study.scale == "linear":
            variants = variants.with_columns(pl.col("beta", "se") / (study.cases * study.controls / people**2))
    has_rsids = pl.concat([head["id"], variants["id"]]).str.starts_with("rs").any()
    variants = variants.drop("cases", "z_of_p")
    return Gwas(name, layout.format.name, study, variants, has_rsids, variants.clear())


def _stream(path: Path, header: Header, layout: Layout, wanted: pl.Expr, most: int) -> tuple[pl.DataFrame, ...]:
    """The file's first variants, and the wanted ones."""
    blocks = progress(read_blocks(path, header, layout.stored_columns), f"Reading {path.name}, blocks")
    heads: list[pl.DataFrame] = []
    kept: list[pl.DataFrame] = []

    def thinned(block: pl.DataFrame) -> pl.DataFrame:
        block = unpacked(block, layout)
        if not heads:
            heads.append(standardise(block_table(block.head(ROWS_FOR_FACTS), path), layout))
        return block.filter(wanted)

    for batch in batched(map(thinned, blocks), BLOCKS_AT_ONCE, strict=False):
        kept.append(standardise(block_table(pl.concat(batch), path), layout))
        if sum(map(len, kept)) > most:
            raise InputError(
                f"{path}: more than {most:,} variants are selected. "
                "Name an LD panel, so that instruments are chosen, or lower max_p."
            )
    return heads[0], pl.concat(kept)
