"""What a GWAS file says of its study: the build, the numbers of cases and controls, and the scale of its betas."""

import logging
import re
from itertools import takewhile
from pathlib import Path

import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.genetics.gwas_formats import UK_BIOBANK, Layout
from causalmeta.genetics.settings import Study
from causalmeta.io.text_files import open_bytes, read_text

log = logging.getLogger(__name__)

LINEAR_VARIANCE, LOG_ODDS_VARIANCE = 0.3, 3.0
"""se² · 2f(1 − f) · n is at most 1/4 for a linear model of a disease, and at least 4 for log odds."""
BUILD_NAMES = {"GRCh37": ("grch37", "hg19", "b37", "g1k_v37"), "GRCh38": ("grch38", "hg38")}
OPENGWAS_SAMPLES = {"ukb": UK_BIOBANK, "finn": "FinnGen"}
LARGE_STUDY = 1_000_000
"""Stands in for an unknown n. Log odds then look linear only if there are millions of cases."""


def completed(study: Study, layout: Layout, head: pl.DataFrame, name: str, of_disease: bool) -> Study:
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


def with_metadata(study: Study, path: Path) -> tuple[Study, int]:
    """The build that GWAS-SSF states beside the file, and what to add to its positions to count from 1."""
    import yaml

    beside = metadata_file(path)
    try:
        stated = yaml.safe_load(read_text(beside)) if beside.exists() else {}
        build, zero_based = stated.get("genome_assembly"), stated.get("coordinate_system") == "0-based"
    except yaml.YAMLError, AttributeError:
        raise InputError(f"{beside} is not GWAS-SSF metadata. Download it again, or remove it.") from None
    known = build if build in ("GRCh37", "GRCh38") else None
    return study.model_copy(update={"build": study.build or known}), int(zero_based)


def with_vcf_header(study: Study, path: Path, trait: str) -> Study:
    """The build and the numbers of cases and controls, and the sample where OpenGWAS's identifier names it."""
    with open_bytes(path) as file:
        lines = [line.decode(errors="replace") for line in takewhile(lambda line: line.startswith(b"##"), file)]
    references = " ".join(line for line in lines if line.startswith(("##contig", "##reference"))).lower()
    builds = [build for build, names in BUILD_NAMES.items() if any(name in references for name in names)]
    samples = [dict(re.findall(r"(\w+)=([^,<>]+)", line)) for line in lines if line.startswith("##SAMPLE")]
    about = next((sample for sample in samples if sample.get("ID") == trait), {})
    facts: dict[str, object] = {
        "build": study.build or (builds[0] if len(builds) == 1 else None),
        "sample": study.sample or OPENGWAS_SAMPLES.get(trait.lower().split("-")[0]),
    }
    counts = [re.match(r"[1-9]\d*", about.get(key, "")) for key in ("TotalCases", "TotalControls")]
    if not study.cases and counts[0] and counts[1]:
        facts |= {"cases": int(counts[0][0]), "controls": int(counts[1][0])}
    return study.model_copy(update=facts)


def metadata_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-meta.yaml")
