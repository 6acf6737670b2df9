"""MR of one outcome on one exposure, and of many diseases on many."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.core.progress import progress
from causalmeta.genetics import estimators
from causalmeta.genetics.estimators import Estimate, Instruments, Regression, Steiger
from causalmeta.genetics.gwas_files import Gwas, read_strong
from causalmeta.genetics.harmonise import harmonise
from causalmeta.genetics.instruments import Exposure, choose, look_up
from causalmeta.genetics.panel import Panel
from causalmeta.genetics.settings import Selection, Study, StudyFile


@dataclass(frozen=True)
class Harmonised:
    """All that the estimators need of two GWAS files."""

    variants: pl.DataFrame
    exposure: Study
    outcome: Study
    why_none: str = ""
    unlike_panel: int = 0

    @property
    def kept(self) -> pl.DataFrame:
        return self.variants.filter(pl.col("dropped").is_null())


@dataclass(frozen=True)
class Result:
    estimates: dict[str, Estimate]
    """By method: `ivw` (or `wald_ratio` for one instrument), `egger`, `egger_intercept` and `weighted_median`."""
    mean_f: float | None
    steiger: Steiger | None
    harmonised: Harmonised

    @property
    def main_method(self) -> str | None:
        return next(iter(self.estimates), None)

    @property
    def dropped(self) -> dict[str, int]:
        return dict(Counter(self.harmonised.variants["dropped"].drop_nulls()).most_common())

    @property
    def why_none(self) -> str:
        if self.estimates:
            return ""
        return self.harmonised.why_none or "no instruments: none with an effect is left after harmonising"

    @property
    def overlap(self) -> str:
        first, second = self.harmonised.exposure.sample, self.harmonised.outcome.sample
        return ("same sample" if fold(first) == fold(second) else "none") if first and second else "unknown"

    def as_dict(self) -> dict[str, Any]:
        return {
            **{method: asdict(estimate) for method, estimate in self.estimates.items()},
            "strength": {"mean_f": self.mean_f},
            "steiger": self.steiger and asdict(self.steiger),
            "dropped": self.dropped,
        }


def pair_up(exposure: Exposure, outcome: Gwas, rows: pl.DataFrame, action: int) -> Harmonised:
    variants = harmonise(pl.concat([exposure.gwas.variants, exposure.gwas.rejected]), rows, action)
    return Harmonised(variants, exposure.gwas.study, outcome.study, exposure.why_none, exposure.unlike_panel)


def analyse(pair: Harmonised, rng: np.random.Generator, fit: Regression = estimators.regress) -> Result:
    kept = pair.kept
    instruments = Instruments.of(kept)
    direction = estimators.steiger(kept, pair.exposure, pair.outcome)
    return Result(estimators.estimate(instruments, rng, fit), estimators.mean_f(instruments), direction, pair)


def harmonise_diseases(
    studies: Mapping[str, StudyFile], exposures: Sequence[str], outcomes: Sequence[str], selection: Selection
) -> dict[tuple[str, str], Harmonised]:
    """By (exposure, outcome). A file is read once if it is an exposure's, and once if it is an outcome's."""
    if selection.panel is None:
        raise InputError("mr needs an LD panel to choose instruments. Name its PLINK files in the setting panel.")
    panel = Panel.open(selection.panel)
    if missing := [name for name in (*exposures, *outcomes) if not studies[name].file.is_file()]:
        raise InputError(*(f"{studies[name].file}, the GWAS of {name}, is not a file." for name in set(missing)))
    # Diseases that share a file share its passes.
    distinct = {studies[name].model_dump_json(): studies[name] for name in exposures}
    strong = {
        key: read_strong(study.file, study, selection, of_disease=True)
        for key, study in progress(distinct.items(), "Choosing instruments")
    }
    if not strong:
        return {}
    chosen = choose(strong, panel, selection)
    instruments = [chosen[studies[name].model_dump_json()] for name in exposures]
    pairs: dict[tuple[str, str], Harmonised] = {}
    for study in progress(dict.fromkeys(studies[name] for name in outcomes), "Looking up instruments"):
        gwas, found = look_up(instruments, study.file, study, of_disease=True)
        for name, exposure, rows in zip(exposures, instruments, found, strict=True):
            if studies[name].file != study.file:
                pair = pair_up(exposure, gwas, rows, selection.action)
                pairs |= {(name, outcome): pair for outcome in outcomes if studies[outcome] == study}
    return pairs
