"""What a GWAS file says of its study: the build, the numbers of cases and controls, and the scale of its betas."""

import logging
from pathlib import Path

import polars as pl

from causalmeta.data.errors import InputError
from causalmeta.data.text_files import read_text
from causalmeta.genetics.gwas_formats import Layout
from causalmeta.genetics.settings import Study

log = logging.getLogger(__name__)

LINEAR_VARIANCE, LOG_ODDS_VARIANCE = 0.3, 3.0
"""se² · 2f(1 − f) · n is at most 1/4 for a linear model of a disease, and at least 4 for log odds."""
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
    except (yaml.YAMLError, AttributeError):
        raise InputError(f"{beside} is not GWAS-SSF metadata. Download it again, or remove it.") from None
    known = build if build in ("GRCh37", "GRCh38") else None
    return study.model_copy(update={"build": study.build or known}), int(zero_based)


def metadata_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-meta.yaml")
