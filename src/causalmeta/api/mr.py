"""`mr` and `evidence`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from causalmeta.api.cohorts import CohortLike, as_cohort
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.randomness import stream
from causalmeta.core.settings import parse_settings
from causalmeta.embeddings.base import load_method
from causalmeta.embeddings.mr import Estimation, regression
from causalmeta.genetics import instruments
from causalmeta.genetics.gwas_files import read_all, read_strong
from causalmeta.genetics.pairs import Result, analyse, pair_up
from causalmeta.genetics.panel import Panel
from causalmeta.genetics.settings import Study
from causalmeta.io.tables import TableLike

CAUSAL = ("icp", "mr")
THRESHOLDS = {"max_p", "min_maf", "clump_kb", "clump_r2", "clump_with", "panel_build"}


def mr(
    exposure: TableLike,
    outcome: TableLike,
    *,
    exposure_study: Mapping[str, Any] | None = None,
    outcome_study: Mapping[str, Any] | None = None,
    seed: int = 0,
    **settings: Any,
) -> Result:
    """Two-sample Mendelian randomisation, from two tables or GWAS files.

    Every row of `exposure` is an instrument, unless `panel` names an LD panel to filter and clump them against.
    The studies hold what the files do not say, as in `outcome_study={"cases": 787, "controls": 360_407}`.
    """
    chosen = parse_settings(Estimation, settings, "Settings of mr")
    cause = parse_settings(Study, exposure_study, "exposure_study")
    effect = parse_settings(Study, outcome_study, "outcome_study")
    if chosen.panel:
        panel = Panel.open(chosen.panel)
        selected = instruments.choose({"": read_strong(exposure, cause, chosen)}, panel, chosen)[""]
    elif idle := sorted(THRESHOLDS & chosen.model_fields_set):
        raise InputError(f"{idle[0]} applies only when instruments are chosen. Name an LD panel, or leave it out.")
    else:
        selected = instruments.ready(read_all(exposure, cause))
    gwas, (rows,) = instruments.look_up([selected], outcome, effect)
    return analyse(pair_up(selected, gwas, rows, chosen.action), stream(seed, "mr"), regression(chosen))


def evidence(cohort: CohortLike, method: str, *, seed: int = 0, **settings: Any) -> pl.DataFrame:
    """A row for each entry of the embeddings that `embed` gives with the same arguments, saying what it rests on."""
    module: Any = load_method(CAUSAL[position(method, CAUSAL, "causal embedding method")])
    parsed, cohort = parse_settings(module.Settings, settings, f"Settings of {method}"), as_cohort(cohort)
    table = module.evidence(cohort, parsed, seed, cohort.task_names)
    return table.with_columns(data=pl.lit("simulated")) if cohort.simulated else table
