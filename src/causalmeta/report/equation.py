"""equation.csv: a row for each term, and a column for each posterior draw."""

from dataclasses import asdict
from itertools import pairwise

import numpy as np
import polars as pl

from causalmeta.learners.fits import TargetFit
from causalmeta.learners.laplace.hazards import EDGES
from causalmeta.learners.natural_units import NaturalEquation, NaturalTerm


def equation_table(predictor: TargetFit, equation: NaturalEquation) -> pl.DataFrame:
    scaled, terms = equation.scaled, list(equation.terms)
    parts = {"disease": (terms, equation.draws)}
    if scaled.baseline is not None:
        years = [round(float(edge) * (predictor.horizon or 1), 6) for edge in EDGES]
        pieces = [NaturalTerm(f"years {a:g} to {b:g}", "piece", least=a, most=b) for a, b in pairwise(years)]
        parts["disease baseline"] = pieces, scaled.baseline
        if equation.death_draws is not None and scaled.death_baseline is not None:
            parts |= {"death": (terms, equation.death_draws), "death baseline": (pieces, scaled.death_baseline)}
        line = [NaturalTerm(name, name) for name in ("intercept", "slope")]
        parts["recalibration"] = line, np.tile(predictor.recalibration, (len(equation.draws), 1))
    if only := predictor.only:
        admitted = [NaturalTerm(str(only), "only", first=only.predictor, second=value) for value in only.values]
        parts["only"] = admitted, np.zeros((len(equation.draws), len(admitted)))
    rows = [{"part": part, **asdict(term)} for part, (own, _) in parts.items() for term in own]
    draws = np.hstack([values for _, values in parts.values()]).T
    ratios = np.full((len(rows), 3), np.nan)
    ratios[1 : len(terms)] = equation.ratios()[1:]
    summary = np.column_stack([draws.mean(axis=1), ratios])
    described = pl.DataFrame(rows, infer_schema_length=None)
    table = pl.concat(
        [
            described.select("part", "term"),
            pl.DataFrame(summary, ["coefficient", "ratio", "ratio_low", "ratio_high"], orient="row").fill_nan(None),
            described.select("per", pl.exclude("part", "term", "per")),
            pl.DataFrame(draws, [f"draw_{number + 1}" for number in range(draws.shape[1])], orient="row"),
        ],
        how="horizontal",
    ).with_columns(pl.col("^(draw_.*|coefficient)$").round_sig_figs(8), pl.col("^ratio.*$").round_sig_figs(4))
    table = table.with_columns(saw_test_people=True) if predictor.saw_test_people else table
    return table.with_columns(data=pl.lit("simulated")) if predictor.simulated else table
