"""The events that describe a person: birth, death, sex, site and covariates."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from causalmeta.cohorts.meds_data.design import MedsDesign
from causalmeta.cohorts.study.records import NEVER
from causalmeta.core.disclosure import in_words
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.io.cells import parse_numbers
from causalmeta.io.cohort_tables import MAX_CATEGORIES, NUMBER

log = logging.getLogger(__name__)

CODE, DAY, VALUE, TEXT, UNIT = map(pl.col, ("code", "day", "numeric_value", "text_value", "unit"))
USUAL_CODES = {
    "birth": r"(?i)^(MEDS_BIRTH(/.*)?|SNOMED/+(184099003|3950001)|DOB|BIRTH|BIRTH_?DATE|DATE_OF_BIRTH)$",
    "death": r"(?i)^(MEDS_DEATH(/.*)?|SNOMED/+419620001|DOD|DEATH|DEATH_?DATE|DATE_OF_DEATH)$",
    "sex": r"(?i)^((.*[_/ ])?(sex|gender)(_at_birth)?([/:].*)?|SNOMED/+24815(2002|3007)|(OMOP|CONCEPT)\w*/+85(07|32))$",
}
SEXES = dict.fromkeys(("f", "8532", "248152002"), "female") | dict.fromkeys(("m", "8507", "248153007"), "male")
"""By their letters, OMOP concepts and SNOMED codes."""


def under(code: str) -> pl.Expr:
    return (code == CODE) | CODE.str.starts_with(f"{code}/")


def basic_fact(kind: str, design: MedsDesign) -> pl.Expr:
    named = getattr(design, f"{kind}_code")
    return CODE.str.contains(USUAL_CODES[kind]) if named is None else under(named)


def is_fact(design: MedsDesign) -> pl.Expr:
    """Such events stay out of the history. The code of a covariate may end in a unit that events hold apart."""
    named = [code for given in design.covariates.values() for code in ([given] if isinstance(given, str) else given)]
    units_apart = [(pl.lit(code).str.starts_with(CODE + "//")) for code in named]
    named += filter(None, [design.environment, design.lost_code])
    return pl.any_horizontal(*(basic_fact(kind, design) for kind in USUAL_CODES), *map(under, named), *units_apart)


@dataclass(frozen=True)
class Facts:
    rows: pl.DataFrame
    """In order of time, static ones first, with `known` for those before the index date."""
    people: int
    design: MedsDesign

    def basic(self, kind: str, required: bool = True) -> pl.DataFrame | None:
        """The events of birth, death or sex; None where the study does without."""
        named = getattr(self.design, f"{kind}_code")
        if named and fold(named) == "none":
            return None
        rows = self.named(named) if named else self.rows.filter(basic_fact(kind, self.design))
        rows = rows if kind == "sex" else rows.drop_nulls("day")
        if rows.is_empty() and required:
            raise self.missing(kind)
        return rows

    def missing(self, kind: str) -> InputError:
        return InputError(
            f"{self.design.folder}: no code gives anyone's {kind}. Name it as {kind}_code, or set that to none."
        )

    def named(self, code: str) -> pl.DataFrame:
        if (rows := self.rows.filter(under(code))).is_empty():
            raise self._unknown(code)
        return rows

    def first_day(self, rows: pl.DataFrame | None) -> np.ndarray:
        day = np.full(self.people, NEVER, np.int32)
        if rows is not None:
            dated = rows.drop_nulls("day")
            np.minimum.at(day, dated["person"].to_numpy(), dated["day"].to_numpy())
        return day

    def sex(self, rows: pl.DataFrame) -> np.ndarray:
        """From the family of codes that most people have, since another may give a baby's sex."""
        last_part = CODE.str.extract(r"[/:]([^/:]+)$").str.to_lowercase()
        suffix = pl.when(~last_part.str.contains("sex|gender"), CODE.ne_missing(self.design.sex_code)).then(last_part)
        value = pl.coalesce(suffix, TEXT.str.to_lowercase(), VALUE.cast(pl.Int64, strict=False).cast(pl.String))
        rows = rows.with_columns(value=value.replace(SEXES), family=CODE.str.replace(r"[/:]+[^/:]*$", ""))
        sizes = rows.drop_nulls("value").group_by("family").agg(pl.col("person").n_unique()).sort("person", "family")
        if sizes.is_empty():
            raise self.missing("sex")
        # Converters date it at birth, or at whichever visit recorded it.
        return self._last(rows.filter(family=sizes["family"][-1]), pl.col("value"), "")

    def category(self, name: str, code: str) -> np.ndarray:
        suffix = CODE.str.strip_prefix(code).str.strip_chars("/").replace("", None)
        values = self._last(self.named(code).filter("known"), pl.coalesce(suffix, TEXT).str.to_lowercase(), "")
        if not any(values):
            raise self._nobody(name)
        return values

    def covariate(self, name: str, given: str | Mapping[str, float]) -> tuple[np.ndarray, str]:
        """Its values, and their unit where that is known."""
        if not isinstance(given, str):
            return self._converted(name, given)
        if self.rows.filter(under(given)).is_empty():
            return self._converted(name, {given: 1})
        rows = _with_numbers(self.named(given).filter("known"), name)
        if rows is None:
            values = self.category(name, given)
            if len(set(values)) > MAX_CATEGORIES:
                raise InputError(f"covariates: {name} has over {MAX_CATEGORIES} categories. Choose a narrower code.")
            return values, ""
        sources = {fold(source): source for source in rows["source"].unique().sort()}
        if len(sources) > 1:
            factors = ", ".join(f"{source}: FACTOR" for source in list(sources.values())[:4])
            raise InputError(
                f"covariates: {name} would pool {listing(sources.values())}, whose units may differ. "
                f"Name one, or give the factors that bring them to one unit: {{{name}: {{{factors}}}}}."
            )
        return self._last(rows, VALUE, np.nan), _unit_of(rows)

    def _converted(self, name: str, factors: Mapping[str, float]) -> tuple[np.ndarray, str]:
        by_source = {fold(code): factor for code, factor in factors.items()}
        stems = pl.any_horizontal(
            pl.lit(code).str.to_lowercase().str.starts_with(CODE.str.to_lowercase()) for code in factors
        )
        if self.rows.filter(stems).is_empty():
            raise self._unknown(next(iter(factors), ""))
        if (rows := _with_numbers(self.rows.filter(stems, "known"), name)) is None:
            raise self._nobody(name)
        rows = rows.with_columns(pl.col("source").str.to_lowercase())
        if absent := [code for code in factors if fold(code) not in rows["source"]]:
            raise self._unknown(absent[0])
        rows = rows.with_columns(
            factor=pl.col("source").replace_strict(by_source, default=None, return_dtype=pl.Float64)
        )
        return self._last(rows, VALUE * pl.col("factor"), np.nan), _unit_of(rows.filter(factor=1))

    def _unknown(self, code: str) -> InputError:
        folder = self.design.folder
        return InputError(f"{folder}: no event has the code '{code}', which the settings name. Check its spelling.")

    def _nobody(self, name: str) -> InputError:
        return InputError(f"{self.design.folder}: nobody has a value of {name} before the index date. Check its code.")

    def _last(self, rows: pl.DataFrame, value: pl.Expr, blank: float | str) -> np.ndarray:
        known = rows.select("person", value=value).drop_nulls().unique("person", keep="last")
        values = np.full(self.people, blank, object if isinstance(blank, str) else float)
        values[known["person"].to_numpy()] = known["value"].to_numpy()
        return values


def _with_numbers(rows: pl.DataFrame, name: str) -> pl.DataFrame | None:
    """The rows that hold a number, as such or as text, with their `source`: the code and unit. None for a category."""
    text = rows["text_value"].str.strip_chars().replace("", None)
    numeric = text.set(~text.str.contains(f"(?i)^{NUMBER}$").fill_null(False), None)
    numbers = rows["numeric_value"].fill_nan(None).fill_null(parse_numbers(numeric))
    words = int((numbers.is_null() & text.is_not_null()).sum())
    if not rows["numeric_value"].fill_nan(None).count() and numbers.count() <= words:
        return None
    if words:
        log.warning("%s: values that are not numbers (%s) are left out.", name, in_words(words))
    unit = UNIT.fill_null(pl.when(UNIT.str.to_lowercase().drop_nulls().n_unique() == 1).then(UNIT.max()))
    source = pl.when(unit.is_null() | CODE.str.ends_with(unit)).then(CODE).otherwise(CODE + "//" + unit)
    return rows.with_columns(numeric_value=numbers).filter(VALUE.is_finite()).with_columns(source=source)


def _unit_of(rows: pl.DataFrame) -> str:
    """Converters put it in a column, or as the third part of the code."""
    units = rows.select(pl.coalesce(UNIT, CODE.str.extract(r"^.+?//.+?//(.+)$"))).to_series().drop_nulls().sort()
    return units[0] if len(units) and units[0].upper() != "UNK" else ""
