"""An adapted head's equation in the units of the data, with each category against a reference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from causalmeta.learners.abilities import Equation
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.laplace.terms import Kind, Term
from causalmeta.learners.predictor_features import CLIP_SD, INDICATOR_SCALE, Category, Measurement
from causalmeta.learners.risks import INTERVAL

REFERENCE_LEVELS = ("no", "never", "none", "false", "0")
RATIO = ("odds_ratio", "low", "high")
YES_NO, REFERENCE = "yes against no", "the reference"


@dataclass(frozen=True)
class NaturalTerm:
    """A row of equation.csv, whose kinds `report/equation_script.py` defines."""

    term: str
    kind: str
    per: str = ""
    """What its ratio compares."""
    first: str | None = None
    second: str | None = None
    first_at: float | None = None
    second_at: float | None = None
    if_blank: float | None = None
    least: float | None = None
    most: float | None = None
    blank_below: float | None = None
    blank_above: float | None = None
    blank_codes: str | None = None


class Scaled(NamedTuple):
    """One of the learner's columns is (`term` − `centre`) / `scale`."""

    term: NaturalTerm
    centre: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class NaturalEquation:
    terms: tuple[NaturalTerm, ...]
    draws: np.ndarray
    """(draws, terms). The first term is the constant."""
    death_draws: np.ndarray | None
    scaled: Equation

    def ratios(self) -> np.ndarray:
        """(terms, 3): each odds or hazard ratio, and its 90% interval."""
        logs = np.column_stack([self.draws.mean(axis=0), *np.quantile(self.draws, INTERVAL, axis=0)])
        return np.exp(np.clip(logs, -700, 700))


def in_natural_units(equation: Equation, preprocessor: Preprocessor) -> NaturalEquation:
    linear = [scaled for column in preprocessor.columns for scaled in _of_predictor(column)]
    linear += [
        Scaled(NaturalTerm(f"history of {c}", "history", "one event against none", c)) for c in preprocessor.codes
    ]
    columns = [*linear, *(_of_term(term, linear, preprocessor.years) for term in equation.terms)]
    terms = [NaturalTerm("constant", "constant"), *(column.term for column in columns)]
    centres, scales = np.array([column[1:] for column in columns]).T
    # From the learner's coefficients to those of `terms`, as one linear map.
    change = np.diag(np.r_[1, 1 / scales])
    change[1:, 0] = -centres / scales
    for category in (column for column in preprocessor.columns if isinstance(column, Category) and column.levels):
        terms, change = _against_reference(category, terms, change)
    death = None if equation.death_draws is None else equation.death_draws @ change
    return NaturalEquation(tuple(terms), equation.draws @ change, death, equation)


def natural_drivers(
    drivers: list[dict[str, Any]], equation: NaturalEquation, preprocessor: Preprocessor, slope: float
) -> list[dict[str, Any]]:
    """With a yes against a no, and a category against its reference. Anything else stays per standard deviation."""
    ratios = {term.term: (term, ratio) for term, ratio in zip(equation.terms, equation.ratios().tolist(), strict=True)}
    numbers = {column.name: column for column in preprocessor.columns if isinstance(column, Measurement)}
    found = []
    for driver in drivers:
        term, ratio = ratios.get(driver["feature"], (None, []))
        if term is None or (term.kind == "number" and term.per != YES_NO):
            number = numbers.get(driver["feature"])
            step = f" ({driver['sd'] * number.scale:.3g} {number.unit}".rstrip() + ")" if number else ""
            found.append(driver | {key: driver[key] ** slope for key in RATIO} | {"per": f"per SD{step}"})
        elif term.per != REFERENCE:
            found.append(driver | dict(zip(RATIO, ratio, strict=True)) | {"per": term.per})
    return found


def _of_predictor(column: Measurement | Category) -> Iterator[Scaled]:
    if isinstance(column, Category):
        yield from (Scaled(_level(column, level), column.shares[level], INDICATOR_SCALE) for level in column.levels)
        return
    below, above = column.possible or (None, None)
    codes = " ".join(f"{code:.15g}" for code in column.no_answer) or None
    blank = NaturalTerm(f"{column.name} is blank", "blank", "blank against given", column.name, blank_codes=codes)
    if column.scale > 0:
        blank, reach = replace(blank, blank_below=below, blank_above=above), CLIP_SD * column.scale
        is_flag = column.scale == INDICATOR_SCALE and 0 < column.mean < 1 and column.usual in ((0, 1), None)
        per = YES_NO if is_flag else f"per {column.unit or 'unit'}"
        limits: dict[str, Any] = {"if_blank": column.median, "least": column.mean - reach, "most": column.mean + reach}
        yield Scaled(replace(blank, term=column.name, kind="number", per=per, **limits), column.mean, column.scale)
    if column.blank_share is not None:
        yield Scaled(blank, column.blank_share, INDICATOR_SCALE)


def _level(column: Category, level: str) -> NaturalTerm:
    name = f"{column.name}={level}" if level else f"{column.name} is blank"
    return NaturalTerm(name, "category", "", column.name, level, if_blank=column.shares[level])


def _against_reference(
    column: Category, terms: list[NaturalTerm], change: np.ndarray
) -> tuple[list[NaturalTerm], np.ndarray]:
    """A category's terms sum to 1, so the reference's coefficient can move into the constant."""
    levels = [_level(column, level) for level in column.shares]
    if levels[0] not in terms:
        place = terms.index(levels[1])
        terms, change = [*terms[:place], levels[0], *terms[place:]], np.insert(change, place, 0, axis=1)
    places = [terms.index(level) for level in levels]
    commonest = max(filter(None, column.shares), key=column.shares.__getitem__)
    usual = next(iter(column.shares)) if len(levels) == 2 else commonest
    reference = next((level for level in REFERENCE_LEVELS if level in column.shares), usual)
    moved = change[:, places[list(column.shares).index(reference)]].copy()
    change[:, places] -= moved[:, None]
    change[:, 0] += moved
    for place, level in zip(places, column.shares, strict=True):
        terms[place] = replace(terms[place], per=REFERENCE if level == reference else f"against {reference or 'blank'}")
    return terms, change


def _of_term(term: Term, linear: list[Scaled], years: int) -> Scaled:
    first, second = linear[term.first], linear[term.second]
    one, other = first.term, second.term
    match term.kind:
        case Kind.CONDITIONS:
            return Scaled(NaturalTerm("number of conditions", "conditions", "per unit of log(1 + number)"))
        case Kind.HINGE:
            knot = first.centre + term.knot * first.scale
            hinge = NaturalTerm(f"{one.term} above {knot:.4g}", "above", f"further, {one.per}", one.term, None, knot)
            return Scaled(hinge, 0, first.scale)
        case Kind.PRODUCT:
            name, centres = f"{one.term} x {other.term}", (first.centre, second.centre)
            product = NaturalTerm(name, "product", "per unit of the product", one.term, other.term, *centres)
            return Scaled(product, 0, first.scale * second.scale)
        case Kind.RECENCY:
            name, per = f"years since {one.first}", "per unit of log(1 + years)"
            return Scaled(NaturalTerm(name, "recency", per, one.first, None, term.knot, most=years - 1))
        case Kind.ORDER:
            name, per = f"{one.first} before {other.first}", "against in the same year"
            return Scaled(NaturalTerm(name, "order", per, one.first, other.first, most=years - 1))
