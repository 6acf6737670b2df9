"""Mendelian randomisation: each disease's log odds per unit log odds of the source diseases (Appendix E.1)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from causalmeta.data.cohort import Cohort
from causalmeta.data.embeddings import Embeddings
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold
from causalmeta.data.randomness import stream
from causalmeta.embeddings.base import EndpointSettings, assemble, axes_of
from causalmeta.genetics.settings import Selection, StudyFile

if TYPE_CHECKING:
    from causalmeta.genetics.estimators import Regression
    from causalmeta.genetics.pairs import Harmonised, Result

DEFAULT = "default"
PLACEHOLDER = "{disease}"


class Estimation(Selection):
    engine: Literal["native", "r"] = "native"
    """`r` calls the package MendelianRandomization."""


class Settings(Estimation, EndpointSettings):
    gwas: dict[str, StudyFile | None] = {}
    """Each disease's file, or null if it has none. `default` serves the rest, with their names for `{disease}`."""


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    pairs = read_pairs(settings, axes_of(cohort, settings), tasks)
    return as_embeddings(cohort, settings, tasks, analyse(pairs, settings, seed))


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


def read_pairs(settings: Settings, axes: Sequence[str], tasks: Sequence[str]) -> "dict[tuple[str, str], Harmonised]":
    from causalmeta.genetics.pairs import harmonise_diseases

    studies = studies_of(settings, [*axes, *tasks])
    exposures, outcomes = ([name for name in names if name in studies] for names in (axes, tasks))
    return harmonise_diseases(studies, exposures, outcomes, settings)


def regression(settings: Estimation) -> "Regression":
    from causalmeta.embeddings import r_bridge
    from causalmeta.genetics import estimators

    return r_bridge.regress if settings.engine == "r" else estimators.regress


def analyse(
    pairs: "Mapping[tuple[str, str], Harmonised]", settings: Settings, seed: int
) -> "dict[tuple[str, str], Result]":
    from causalmeta.genetics.pairs import analyse

    return {names: analyse(pair, stream(seed, "mr", *names), regression(settings)) for names, pair in pairs.items()}


def as_embeddings(
    cohort: Cohort, settings: Settings, tasks: Sequence[str], results: "Mapping[tuple[str, str], Result]"
) -> Embeddings:
    axes = axes_of(cohort, settings)
    values, se = np.full((2, len(tasks), len(axes)), np.nan)
    notes = []
    for row, task in enumerate(tasks):
        found = {column: results[axis, task] for column, axis in enumerate(axes) if (axis, task) in results}
        for column, result in found.items():
            if result.main_method:
                estimate = result.estimates[result.main_method]
                values[row, column], se[row, column] = estimate.b, estimate.se
        bare = [axes[column] for column, result in found.items() if not result.estimates]
        caveats = {
            "no GWAS": not studies_of(settings, [task]),
            f"no instruments for {listing(bare, 3)}": bare,
            "overlapping samples": any(result.overlap == "same sample" for result in found.values()),
        }
        notes.append("; ".join(caveat for caveat, applies in caveats.items() if applies))
    return replace(assemble(cohort, tasks, axes, values, se), labels_used=np.zeros(len(tasks), int), notes=tuple(notes))
