"""Passes over a GWAS file, which hold one block of it in memory at a time."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from causalmeta.data.errors import InputError
from causalmeta.data.progress import progress
from causalmeta.data.tables import Table, TableLike, read_table, reading
from causalmeta.data.text_files import find_header, read_text
from causalmeta.genetics.gwas_formats import HEADER_WORDS, NO_TEXT, Layout, neg_log10, recognise, standardise
from causalmeta.genetics.settings import Selection, Study

log = logging.getLogger(__name__)

BLOCK_BYTES = 16 * 2**20
MAX_KEPT = 2_000_000
ROWS_FOR_FACTS = 2_000
GZIP_MARK = b"\x1f\x8b"
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
LINEAR_VARIANCE, LOG_ODDS_VARIANCE = 0.3, 3.0
"""se² · 2f(1 − f) · n is at most 1/4 for a linear model of a disease, and at least 4 for log odds."""
LARGE_STUDY = 1_000_000
"""Stands in for an unknown n. Log odds then look linear only if there are millions of cases."""


@dataclass(frozen=True)
class Gwas:
    """Some of a study's variants, with betas of a disease on the log-odds scale."""

    name: str
    format: str
    study: Study
    """Completed with what the file says of itself."""
    variants: pl.DataFrame
    has_rsids: bool


def read_all(source: TableLike, study: Study) -> Gwas:
    return _scan(source, study, lambda layout: pl.lit(True), of_disease=False)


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
    strong = gwas.variants.filter(pl.col("neg_log10_p") > threshold, common, complete, ~pl.col("unreliable"))
    return replace(gwas, variants=strong)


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
            tests.append(_number(layout, "pos").cast(pl.Int64, strict=False).is_in(wanted_positions))
        return pl.any_horizontal(tests)

    return _scan(source, study, maybe_wanted, of_disease)


def _number(layout: Layout, field: str) -> pl.Expr:
    return pl.col(layout.columns[field]).cast(pl.Float64, strict=False)


def _large_z(layout: Layout, threshold: float, rows: pl.Expr) -> pl.Expr:
    """Whether the effect and its error could put −log10 p above `threshold`. Null outside `rows`, to save parsing."""
    beta, ratio, se = (
        pl.when(rows).then(layout.columns[field]).cast(pl.Float64, strict=False).fill_nan(None)
        if field in layout.columns
        else pl.lit(None, pl.Float64)
        for field in ("beta", "ratio", "se")
    )
    return (beta.fill_null(ratio.log()) / se) ** 2 + 1 > threshold  # z² + 1 always exceeds −log10 p


def _scan(source: TableLike, study: Study, prefilter: Callable[[Layout], pl.Expr], of_disease: bool) -> Gwas:
    """`prefilter` thins a large file's raw text, so that only the rows it keeps are checked and converted."""
    path = Path(source) if isinstance(source, str | Path) else None
    if path and _is_streamed(path):
        name = str(path)
        kept: list[pl.DataFrame] = []
        with reading(path):
            for layout, block in progress(_blocks(path, study), f"Reading {path.name}, blocks"):
                if not kept:
                    head = standardise(_table(block.head(ROWS_FOR_FACTS), name), layout)
                kept.append(standardise(_table(block.filter(prefilter(layout)), name), layout))
                if sum(map(len, kept)) > MAX_KEPT:
                    raise InputError(
                        f"{name}: more than {MAX_KEPT:,} variants are selected. "
                        "Name an LD panel, so that instruments are chosen, or lower max_p."
                    )
        variants = pl.concat(kept)
    else:
        table = read_table(source, HEADER_WORDS)
        name, layout = table.name, recognise(table.columns, study, table.name)
        head = variants = standardise(table, layout)
    if head.is_empty() and variants.is_empty():
        raise InputError(f"{name} holds no variants. Give a row for each.")
    if head["se"].is_null().all() and variants["se"].is_null().all():
        raise InputError(f"{name}: column '{layout.columns['se']}' is blank. MR needs each effect's standard error.")
    study = _completed(study, layout, head, name, of_disease)
    if path and layout.format.name == "GWAS-SSF":
        study, shift = _with_metadata(study, path)
        variants = variants.with_columns(pl.col("pos") + shift)
    if study.cases and study.controls:
        people = study.cases + study.controls
        variants = variants.with_columns(pl.col("n").fill_null(people))
        if study.scale == "linear":
            variants = variants.with_columns(pl.col("beta", "se") / (study.cases * study.controls / people**2))
    has_rsids = pl.concat([head["id"], variants["id"]]).str.starts_with("rs").any()
    return Gwas(name, layout.format.name, study, variants.drop("cases"), has_rsids)


def _completed(study: Study, layout: Layout, head: pl.DataFrame, name: str, of_disease: bool) -> Study:
    kind = layout.format
    facts: dict[str, object] = {"build": study.build or kind.build, "sample": study.sample or kind.sample}
    cases, people = head.select(pl.col("cases", "n").median()).row(0)
    if not study.cases and cases and people and cases < people:
        facts |= {"cases": round(cases), "controls": round(people - cases)}
    counted = bool(study.cases or "cases" in facts)
    if study.scale is None and (of_disease or study.cases):
        _check_scale(study, layout, head, name)
    scale = study.scale or ("linear" if kind.linear and (counted or of_disease) else None)
    if kind.linear and scale is None:
        log.warning("%s: linear betas are used as they are. For a disease, give its cases and controls.", name)
    if scale == "linear" and not counted:
        raise InputError(
            f"{name}: its betas come from a linear model. Give this study's cases and controls, so that they "
            "become log odds, or set its scale to continuous if the trait is a measurement."
        )
    return study.model_copy(update=facts | {"scale": scale or ("log_odds" if counted or of_disease else None)})


def _check_scale(study: Study, layout: Layout, head: pl.DataFrame, name: str) -> None:
    """A layout only hints at a disease's scale: the GWAS Catalog holds linear models, and authors convert BOLT's."""
    n = pl.col("n").fill_null(study.cases + study.controls) if study.cases and study.controls else pl.col("n")
    unit = pl.col("se") ** 2 * 2 * pl.col("eaf") * (1 - pl.col("eaf"))
    least, most = head.select(least=(unit * n).median(), most=(unit * n.fill_null(LARGE_STUDY)).median()).row(0)
    if not layout.format.linear and most and most < LINEAR_VARIANCE:
        raise InputError(
            f"{name}: its standard errors are too small for log odds. If it comes from a linear model, set this "
            "study's scale to linear, with its cases and controls; otherwise set scale to log_odds."
        )
    if layout.format.linear and "case_alleles" not in layout.columns and least and least > LOG_ODDS_VARIANCE:
        raise InputError(
            f"{name}: its standard errors are too large for a linear model of a disease. Set this study's scale: "
            "log_odds if its betas were converted already, continuous for a measurement, or else linear."
        )


def _with_metadata(study: Study, path: Path) -> tuple[Study, int]:
    """The build that GWAS-SSF states beside the file, and what to add to its positions to count from 1."""
    import yaml

    beside = metadata_file(path)
    try:
        stated = yaml.safe_load(read_text(beside)) if beside.exists() else {}
        build, zero_based = stated.get("genome_assembly"), stated.get("coordinate_system") == "0-based"
    except (yaml.YAMLError, AttributeError):
        raise InputError(f"{beside} is not GWAS-SSF metadata. Download it again, or remove it.") from None
    known = build if build in ("GRCh37", "GRCh38") else None
    return study.model_copy(update={"build": study.build or known}), int(zero_based)


def metadata_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-meta.yaml")


def _is_streamed(path: Path) -> bool:
    with reading(path), path.open("rb") as file:
        compressed, large = file.read(2) == GZIP_MARK, path.stat().st_size > BLOCK_BYTES
    misnamed = path.suffix.lower() in (".gz", ".bgz")
    return compressed or misnamed or (large and path.suffix.lower() not in (".parquet", ".xlsx"))


def _text_stream(file: IO[bytes], path: Path) -> IO[bytes]:
    from xopen import xopen

    start = file.read(len(BGZF_END))
    # Each block of a BGZF file is a whole gzip file, so only its closing block shows that none is missing.
    if start[:4] == BGZF_END[:4] and start[12:14] == BGZF_END[12:14]:
        file.seek(max(0, path.stat().st_size - len(BGZF_END)))
        if file.read() != BGZF_END:
            raise InputError(f"{path} is cut short: its closing block is missing. Download it again.")
    file.seek(0)
    return xopen(file, "rb", threads=0, format="gz") if start[:2] == GZIP_MARK else file


def _blocks(path: Path, study: Study) -> Iterator[tuple[Layout, pl.DataFrame]]:
    """Whole lines as text columns, with their numbers in `#row`."""
    with path.open("rb") as file, _text_stream(file, path) as text:
        block = text.read(BLOCK_BYTES) + text.readline(BLOCK_BYTES)
        header = find_header(block[: 2**20].decode("utf-8-sig", errors="replace").splitlines(), HEADER_WORDS)
        names = [column.strip() for column in header.columns]
        layout = recognise(names, study, str(path))
        places = sorted({names.index(column) for column in layout.columns.values()})
        *above, block = block.split(b"\n", header.line + 1)
        if len(above) <= header.line or not block.strip():
            raise InputError(f"{path} holds no variants. Download it again.")
        heading, row = above[-1] + b"\n", header.line + 2
        while block:
            last_line = block[block.rfind(b"\n") + 1 :]
            if last_line.strip() and last_line.count(header.separator.encode()) < len(names) - 1:
                raise InputError(f"{path} is cut short: its last row is incomplete. Download it again.")
            cells = pl.read_csv(
                heading + block, separator=header.separator, columns=places, infer_schema=False, encoding="utf8-lossy"
            )
            cells.columns = [names[place] for place in places]
            yield layout, cells.with_row_index("#row", row)
            row += len(cells)
            block = text.read(BLOCK_BYTES) + text.readline(BLOCK_BYTES)


def _table(block: pl.DataFrame, name: str) -> Table:
    filled = block.filter(pl.any_horizontal(pl.exclude("#row").is_not_null()))
    return Table(filled.drop("#row"), name, filled["#row"].to_numpy())
