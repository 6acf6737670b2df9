"""Mendelian randomisation: each disease's log odds per unit log odds of the source diseases (Appendix E.1)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import SAW_TEST_PEOPLE, Embeddings
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.core.randomness import stream
from causalmeta.embeddings import r_bridge
from causalmeta.embeddings.base import EndpointSettings, assemble, axes_of
from causalmeta.genetics import estimators
from causalmeta.genetics.estimators import Regression
from causalmeta.genetics.pairs import Harmonised, analyse, harmonise_diseases
from causalmeta.genetics.panel import panel_files
from causalmeta.genetics.quality import quality_table, variants_table
from causalmeta.genetics.settings import Selection, StudyFile
from causalmeta.genetics.study_facts import metadata_file

USES_LABELS = False
DEFAULT = "default"
PLACEHOLDER = "{disease}"


class Estimation(Selection):
    engine: Literal["native", "r"] = "native"
    """`r` calls the package MendelianRandomization."""


class Settings(Estimation, EndpointSettings):
    gwas: dict[str, StudyFile | None] = {}
    """Each disease's file, or null if it has none. `default` serves the rest, with their names for `{disease}`."""
    overlapping_gwas: bool = False
    """Accept GWAS that saw the cohort's own people, as the paper's did. Every result is then marked."""


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    return from_evidence(cohort, settings, tasks, evidence(cohort, settings, seed, tasks))


def evidence(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> pl.DataFrame:
    """A row per exposure and outcome, with every estimate and what it rests on."""
    estimates = estimate_pairs(read_pairs(settings, axes_of(cohort, settings), tasks), settings, seed)
    _refuse_own_people(cohort, settings, estimates)
    return estimates


def prepare(settings: Settings, axes: Sequence[str], tasks: Sequence[str], seed: int) -> dict[str, pl.DataFrame]:
    """The costly work, which needs no cohort: the `evidence`, and the `variants` behind it."""
    pairs = read_pairs(settings, axes, tasks)
    return {"evidence": estimate_pairs(pairs, settings, seed), "variants": variants_table(pairs)}


def studies_of(settings: Settings, diseases: Sequence[str]) -> dict[str, StudyFile]:
    """Those of the diseases that have a GWAS."""
    named = {fold(disease): study for disease, study in settings.gwas.items()}
    if DEFAULT not in named and (missing := [disease for disease in diseases if fold(disease) not in named]):
        raise InputError(
            f"mr has no GWAS file for {listing(dict.fromkeys(missing))}. Name each under the setting gwas (null if "
            f"there is none), or give a pattern such as gwas: {{default: 'folder/{PLACEHOLDER}.tsv.bgz'}}."
        )
    if (default := named.get(DEFAULT)) and PLACEHOLDER not in str(default.file):
        raise InputError(f"mr: the default GWAS file {default.file} must hold {PLACEHOLDER} where the name goes.")
    return {
        disease: study.model_copy(update={"file": Path(str(study.file).replace(PLACEHOLDER, disease))})
        for disease in diseases
        if (study := named.get(fold(disease), default))
    }


def input_files(settings: Settings, diseases: Sequence[str]) -> list[Path]:
    """The files that `read_pairs` reads, so that the workflow runs again when one changes."""
    files = [study.file for study in studies_of(settings, diseases).values()]
    described = [path for path in map(metadata_file, files) if path.exists()]
    return [*files, *described, *(panel_files(settings.panel) if settings.panel else [])]


def read_pairs(settings: Settings, axes: Sequence[str], tasks: Sequence[str]) -> dict[tuple[str, str], Harmonised]:
    studies = studies_of(settings, [*axes, *tasks])
    exposures, outcomes = ([name for name in names if name in studies] for names in (axes, tasks))
    return harmonise_diseases(studies, exposures, outcomes, settings)


def regression(settings: Estimation) -> Regression:
    return r_bridge.regress if settings.engine == "r" else estimators.regress


def estimate_pairs(pairs: Mapping[tuple[str, str], Harmonised], settings: Settings, seed: int) -> pl.DataFrame:
    fit = regression(settings)
    table = quality_table({names: analyse(pair, stream(seed, "mr", *names), fit) for names, pair in pairs.items()})
    return table.with_columns(saw_test_people=True) if settings.overlapping_gwas else table


def _refuse_own_people(cohort: Cohort, settings: Settings, estimates: pl.DataFrame) -> None:
    samples = {*estimates["exposure_sample"], *estimates["outcome_sample"]} - {None}
    own = [sample for sample in samples if fold(cohort.title.split(",")[0]) == fold(sample)]
    if own and not settings.overlapping_gwas:
        raise InputError(
            f"mr: these GWAS studied {own[0]}, so they saw the diagnoses of this cohort's test people. Use GWAS of "
            "other people, such as FinnGen's, or set overlapping_gwas to true and read the results as an upper bound."
        )


def from_evidence(cohort: Cohort, settings: Settings, tasks: Sequence[str], estimates: pl.DataFrame) -> Embeddings:
    """From the table of `evidence`, which may hold further pairs."""
    _refuse_own_people(cohort, settings, estimates)
    axes = axes_of(cohort, settings)
    by_pair = {(fold(pair["exposure"]), fold(pair["outcome"])): pair for pair in estimates.iter_rows(named=True)}
    values, se = np.full((2, len(tasks), len(axes)), np.nan)
    notes = []
    for row, task in enumerate(tasks):
        found = {place: pair for place, axis in enumerate(axes) if (pair := by_pair.get((fold(axis), fold(task))))}
        for place, pair in found.items():
            values[row, place], se[row, place] = pair["b"], pair["se"]
        bare = [axes[place] for place, pair in found.items() if pair["b"] is None]
        caveats = {
            SAW_TEST_PEOPLE: settings.overlapping_gwas,
            "no pair of GWAS files": not found,
            f"no instruments for {listing(bare, 3)}": bare,
            "overlapping samples": any(pair["overlap"] == "same sample" for pair in found.values()),
        }
        notes.append("; ".join(caveat for caveat, applies in caveats.items() if applies))
    return assemble(cohort, tasks, axes, values, se, notes, from_labels=False)
