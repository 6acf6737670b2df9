"""Tables of what each MR estimate rests on."""

from collections.abc import Mapping

import polars as pl

from causalmeta.core.disclosure import cell
from causalmeta.genetics import harmonise
from causalmeta.genetics.pairs import Harmonised, Result
from causalmeta.genetics.settings import Study

NUMBERS = {
    "b": ("main", "b"),
    "se": ("main", "se"),
    "p": ("main", "p"),
    "q": ("main", "q"),
    "q_p": ("main", "q_p"),
    "egger_b": ("egger", "b"),
    "egger_se": ("egger", "se"),
    "egger_intercept_p": ("egger_intercept", "p"),
    "median_b": ("weighted_median", "b"),
    "median_se": ("weighted_median", "se"),
}
SCHEMA = {
    **dict.fromkeys(["exposure", "outcome", "exposure_cases", "outcome_cases", "overlap", "method"], pl.String),
    **dict.fromkeys(["exposure_sample", "outcome_sample"], pl.String),
    **dict.fromkeys(["instruments", "unlike_panel"], pl.Int64),
    **dict.fromkeys([*NUMBERS, "mean_f", "steiger_p"], pl.Float64),
    "steiger_correct": pl.Boolean,
    **dict.fromkeys(["dropped", "note"], pl.String),
}


def quality_table(results: Mapping[tuple[str, str], Result]) -> pl.DataFrame:
    """A row per (exposure, outcome). `b` is the IVW estimate or the Wald ratio, as `method` says."""
    rows = []
    for (exposure, outcome), result in results.items():
        pair, main = result.harmonised, result.main_method
        estimates = result.estimates | ({"main": result.estimates[main]} if main else {})
        rows.append(
            {
                "exposure": exposure,
                "outcome": outcome,
                "exposure_cases": _cases(pair.exposure),
                "outcome_cases": _cases(pair.outcome),
                "overlap": result.overlap,
                "method": main,
                "exposure_sample": pair.exposure.sample,
                "outcome_sample": pair.outcome.sample,
                "instruments": len(pair.kept),
                "unlike_panel": pair.unlike_panel,
                **{name: getattr(estimates.get(method), field, None) for name, (method, field) in NUMBERS.items()},
                "mean_f": result.mean_f,
                "steiger_p": result.steiger and result.steiger.p,
                "steiger_correct": result.steiger and result.steiger.correct_direction,
                "dropped": "; ".join(f"{count} {reason}" for reason, count in result.dropped.items()) or None,
                "note": result.why_none or None,
            }
        )
    return pl.DataFrame(rows, schema=SCHEMA)


def variants_table(pairs: Mapping[tuple[str, str], Harmonised]) -> pl.DataFrame:
    """Every pair's harmonised variants, with the reason for each that was dropped."""
    empty = pl.DataFrame(schema={"exposure": pl.String, "outcome": pl.String, **harmonise.SCHEMA})
    named = (
        pair.variants.select(pl.lit(exposure).alias("exposure"), pl.lit(outcome).alias("outcome"), pl.all())
        for (exposure, outcome), pair in pairs.items()
    )
    return pl.concat([empty, *named])


def _cases(study: Study) -> str | None:
    return cell(study.cases, study.controls) if study.cases and study.controls else None
