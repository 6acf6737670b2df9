"""People at baseline, distributed as in the paper's Table 3, and when they die or leave."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl
from scipy.special import ndtri

from causalmeta.cohorts.simulator.mechanisms import FACTORS
from causalmeta.cohorts.study.records import DAYS_PER_YEAR, NEVER, as_dates, day_of
from causalmeta.cohorts.ukb import fields
from causalmeta.core.randomness import stream

FIRST_ID = 9_000_001
INDEX_DAY = day_of(date(2011, 1, 1))
LAST_DAY = day_of(date(2023, 12, 31))
INELIGIBLE_PER = 50
"""One further person per this many is dead or lost by 2011, has withdrawn, or declined a question."""

MALE_SHARE = 0.45
BMI_AT_QUANTILES = {1e-6: 14.0, 0.0048: 18.5, 0.3122: 25.0, 0.7423: 30.0, 0.98: 40.0, 1 - 1e-6: 60.0}
SMOKING_CUTS = (0.5504, 0.8955)
DRINKING_CUTS = (0.203, 0.434, 0.6917, 0.804, 0.919)
# Mean and standard deviation; then the correlation of the logarithm with being male, age, BMI and frailty.
ANALYTES = {
    "alanine_aminotransferase": (23.4, 13.8, 0.3, 0, 0.3, 0),
    "alkaline_phosphatase": (83.5, 25.1, -0.05, 0.15, 0.1, 0.15),
    "apolipoprotein_a": (1.53, 0.25, -0.4, 0.1, -0.25, 0),
    "apolipoprotein_b": (1.03, 0.23, 0, 0.05, 0.1, 0),
    "aspartate_aminotransferase": (26.1, 10.2, 0.2, 0.05, 0.1, 0.05),
    "c_reactive_protein": (2.52, 4.21, 0, 0.1, 0.4, 0.25),
    "calcium": (2.38, 0.09, -0.05, 0.05, 0, 0),
    "cholesterol": (5.70, 1.12, -0.15, 0.05, 0, -0.05),
    "creatinine": (72.1, 17.9, 0.55, 0.1, 0.05, 0.1),
    "cystatin_c": (0.91, 0.17, 0.2, 0.4, 0.25, 0.35),
    "gamma_glutamyltransferase": (36.7, 39.8, 0.3, 0.05, 0.25, 0.15),
    "glucose": (5.10, 1.15, 0.05, 0.15, 0.15, 0.05),
    "hba1c": (36.1, 6.6, 0.03, 0.25, 0.25, 0.1),
    "hdl_cholesterol": (1.44, 0.35, -0.4, 0.05, -0.35, -0.05),
    "igf_1": (21.4, 5.5, 0.08, -0.28, -0.12, -0.1),
    "ldl_cholesterol": (3.56, 0.85, -0.08, 0.05, 0.05, 0),
    "phosphate": (1.16, 0.15, -0.25, 0.03, -0.08, 0),
    "shbg": (50.5, 25.6, -0.4, 0.1, -0.35, 0),
    "total_protein": (72.5, 3.8, 0.03, -0.05, 0.03, 0),
    "triglycerides": (1.74, 1.00, 0.22, 0.1, 0.3, 0.05),
    "urate": (308.2, 78.0, 0.5, 0.1, 0.35, 0.05),
    "urea": (5.40, 1.35, 0.13, 0.27, 0.1, 0.1),
    "vitamin_d": (48.0, 20.0, 0, 0.1, -0.15, -0.2),
}
FOLLOWS = {"apolipoprotein_a": "hdl", "hdl_cholesterol": "hdl", "glucose": "sugar", "hba1c": "sugar"} | dict.fromkeys(
    ("apolipoprotein_b", "cholesterol", "ldl_cholesterol"), "ldl"
)
"""Analytes that share most of their remaining variation."""


@dataclass(frozen=True)
class Population:
    baseline: pl.DataFrame
    """`eid` and a column of raw values for each field."""
    age: np.ndarray
    """At the start of 2011."""
    factors: np.ndarray
    """(people, `FACTORS`)."""
    centre: np.ndarray
    """Positions in `fields.CENTRES`."""
    death: np.ndarray
    """From causes other than the simulated diseases."""
    lost: np.ndarray
    withdrawn: np.ndarray
    eligible: np.ndarray
    """Who belongs to the cohort of the paper's study."""

    def __len__(self) -> int:
        return len(self.age)


def draw_population(eligible: int, seed: int, sample: str, ineligible: int = 0) -> Population:
    rng = stream(seed, sample, "population")
    people = eligible + ineligible
    centre = rng.integers(len(fields.CENTRES), size=people)
    by_centre = stream(seed, "deprivation").normal(size=len(fields.CENTRES))
    deprivation = ((by_centre - by_centre.mean()) / by_centre.std())[centre]
    male = rng.random(people) < MALE_SHARE
    months_old = 12 * (41 + 33.5 * rng.beta(1.79, 1.47, people) - deprivation / 2) + 1
    born = np.datetime64("2011-01") - months_old.astype(int).astype("timedelta64[M]")
    age = (INDEX_DAY - born.astype("datetime64[D]").astype(int) - 14) / DAYS_PER_YEAR
    sex, years, frailty = (male - MALE_SHARE) / 0.4975, (age - 59.4) / 8.1, rng.normal(size=people)

    def trait(*terms: tuple[float, np.ndarray]) -> np.ndarray:
        """Of unit variance, given independent terms of unit variance."""
        rest = np.sqrt(1 - sum(weight**2 for weight, _ in terms))
        return sum(weight * values for weight, values in terms) + rest * rng.normal(size=people)

    bmi = trait((0.1, sex), (0.25, deprivation), (0.15, frailty))
    smoking = np.searchsorted(ndtri(SMOKING_CUTS), trait((0.12, sex), (0.3, deprivation), (0.2, frailty)))
    abstinence = trait((-0.2, sex), (0.2, deprivation), (0.1, frailty))
    drinking = 1 + np.searchsorted(ndtri(DRINKING_CUTS), abstinence)
    assessed = rng.integers(day_of(date(2006, 4, 1)), day_of(date(2010, 10, 1)), people)
    columns = {
        fields.SEX: male.astype(int),
        fields.BIRTH_YEAR: born.astype(int) // 12 + 1970,
        fields.BIRTH_MONTH: born.astype(int) % 12 + 1,
        fields.ASSESSED: as_dates(assessed),
        fields.CENTRE: np.array(list(fields.CENTRES))[centre],
        fields.BMI: np.interp(bmi, ndtri(list(BMI_AT_QUANTILES)), list(BMI_AT_QUANTILES.values())).round(4),
        fields.SMOKING: smoking.copy(),
        fields.ALCOHOL: drinking,
    }
    factors = {
        "male": sex,
        "bmi": bmi,
        "smoking": (smoking - 0.554) / 0.675,
        "alcohol": -abstinence,
        "frailty": frailty,
    }
    shared = {name: rng.normal(size=people) for name in dict.fromkeys(FOLLOWS.values())}
    for name, (mean, sd, *weights) in ANALYTES.items():
        terms = list(zip(weights, (sex, years, bmi, frailty), strict=True))
        level = trait(*terms, *([(0.8, shared[FOLLOWS[name]])] if name in FOLLOWS else []))
        factors[name] = level = level / _spread(weights)
        spread = np.sqrt(np.log1p((sd / mean) ** 2))
        values = (mean * np.exp(spread * level - spread**2 / 2)).round(3)
        columns[fields.ANALYTES[name].field] = np.where(rng.random(people) < rng.uniform(0.06, 0.15), np.nan, values)

    # Gompertz mortality from 2011 on, doubling every eight years of age.
    rate, growth = 0.0035 * np.exp(0.7 * years + 0.2 * sex + 0.3 * factors["smoking"] + 0.4 * frailty), 0.087
    death = INDEX_DAY + (np.log1p(growth * rng.exponential(size=people) / rate) / growth * DAYS_PER_YEAR).astype(int)
    lost = np.where(rng.random(people) < 0.004, rng.integers(INDEX_DAY, day_of(date(2017, 5, 1)), people), NEVER)
    fate = np.zeros(people, int)
    fate[rng.choice(people, ineligible, replace=False)] = 1 + np.arange(ineligible) % 6
    early = rng.integers(assessed, INDEX_DAY)
    death, lost = np.where(fate == 1, early, death), np.where(fate == 2, early, lost)
    death[death > LAST_DAY] = NEVER
    lost[lost >= death] = NEVER
    columns[fields.SMOKING][fate == 3] = columns[fields.ALCOHOL][fate == 4] = -3
    columns[fields.BMI][fate == 5] = np.nan
    columns[fields.LOST] = as_dates(lost)
    baseline = pl.DataFrame(
        {"eid": FIRST_ID + np.arange(people)} | {str(n): v for n, v in columns.items()}, nan_to_null=True
    )
    matrix = np.column_stack([factors[name] for name in FACTORS]).astype(np.float32)
    return Population(
        baseline, age, matrix, centre, death.astype(np.int32), lost.astype(np.int32), fate == 6, fate == 0
    )


def with_loss(population: Population, yearly: float, per_decade: float, seed: int) -> Population:
    """From 2011 on, a share `yearly` of people of 60 leave each year, and the hazard changes `per_decade` of age."""
    if not yearly:
        return population
    hazard = -np.log1p(-yearly) * per_decade ** ((population.age - 60) / 10)
    day = INDEX_DAY + stream(seed, "loss").exponential(size=len(population)) / hazard * DAYS_PER_YEAR
    leaves = day < np.minimum(population.death, LAST_DAY)
    lost = np.minimum(population.lost, np.where(leaves, day, NEVER).astype(np.int32))
    return replace(
        population, lost=lost, baseline=population.baseline.with_columns(as_dates(lost).alias(str(fields.LOST)))
    )


def _spread(weights: list[float]) -> float:
    """The standard deviation of an analyte's level, given that BMI correlates with sex and with frailty."""
    male, _, bmi, frailty = weights
    return float(np.sqrt(1 + 2 * bmi * (0.1 * male + 0.15 * frailty)))
