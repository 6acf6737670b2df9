"""What hospitals, GPs and the death register record about simulated lives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from causalmeta.cohorts.simulator.mechanisms import FACTORS
from causalmeta.cohorts.simulator.population import Population
from causalmeta.cohorts.simulator.world import NEW_YEARS_DAYS, YEARS, Lives, World
from causalmeta.cohorts.study.diseases import CATEGORY, Disease
from causalmeta.cohorts.study.records import NEVER, Events, day_of
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.design import Coverage
from causalmeta.core.randomness import stream

Source = Literal["hospital", "gp", "prescriptions", "deaths"]

EVERYDAY_BLOCKS = (
    "A00-09 B00-09 D10-36 D60-64 E00-07 F30-34 F40-45 G50-59 H00-06 H60-62 H65-75 J00-06 J30-39 K20-23 K25-31 K40-46 "
    "K55-64 L00-05 L20-30 L60-68 M15-25 M45-51 M70-73 N30-37 N40-51 N80-98 R10-23 R30-36 S60-69 S80-89"
)
EVERYDAY_DIAGNOSES = [
    f"{block[0]}{number:02}"
    for block in EVERYDAY_BLOCKS.split()
    for number in range(int(block[1:3]), int(block[4:]) + 1)
]
EVERYDAY_DRUGS = [f"BNF:{chapter:02}{section:02}01" for chapter in range(1, 14) for section in range(1, 7)]
VISITS_IN_2011 = 4.5
GROWTH = 0.06
RECURRING_CODES = 4
"""Half of a person's everyday records repeat one of this many complaints or drugs."""
SYMPTOM_CHANCE, SYMPTOM_DAYS = 0.15, 3 * 365
REVIEWS_PER_YEAR, PRESCRIPTIONS_PER_YEAR = 0.4, 1.5
HOSPITAL_SHARE = 0.35


@dataclass(frozen=True)
class Care:
    provider: np.ndarray
    """Each person's supplier of GP records."""
    events: Sequence[tuple[Source, Events]]
    """They all share one list of codes."""


def record_care(world: World, lives: Lives, diseases: Sequence[Disease], until_year: int = YEARS[-1]) -> Care:
    """Every onset is recorded on its day. Stopping at `until_year` saves time and changes no earlier record."""
    population, seed = lives.population, world.seed
    finer = {code for disease in diseases for code in disease.codes if len(code) > CATEGORY}
    # Half of the cases get a subdivision that a disease's list names, if there is one.
    spellings = {code: sorted(fine for fine in finer if fine.startswith(code)) for code in world.codes}
    spellings = {code: [*fine, *[code] * len(fine)] or [code] for code, fine in spellings.items()}
    everyday = [f"{code}9" for code in EVERYDAY_DIAGNOSES if code not in world.mechanisms] + EVERYDAY_DRUGS
    related = {code for each in world.mechanisms.values() for code in (each.symptom, each.treatment)} - set(world.codes)
    codes = tuple(dict.fromkeys([*everyday, *sorted(related), *(c for each in spellings.values() for c in each)]))
    is_drug = np.array([":" in code for code in codes])
    provider = _providers(population, seed)
    gp_ends = np.array([0, *map(day_of, Coverage().by_provider.values())], np.int32)[provider]
    last_seen = np.minimum(lives.death, population.lost)
    parts: list[tuple[Source, Events]] = []

    def file(person: np.ndarray, day: np.ndarray, code: np.ndarray, rng: np.random.Generator) -> None:
        events = Events(person.astype(np.int32), day.astype(np.int32), code.astype(np.int32), codes)
        seen = (events.day >= NEW_YEARS_DAYS[0]) & (events.day <= last_seen[person]) & (events.day < NEW_YEARS_DAYS[-1])
        drug, in_gp_time = is_drug[code], events.day <= gp_ends[person]
        in_hospital = ~in_gp_time | (rng.random(len(events), np.float32) < HOSPITAL_SHARE)
        alive = seen & (events.day != lives.death[person])
        parts.append(("hospital", events.take(alive & ~drug & in_hospital)))
        parts.append(("gp", events.take(alive & ~drug & ~in_hospital)))
        parts.append(("prescriptions", events.take(alive & drug & in_gp_time)))
        parts.append(("deaths", events.take(seen & ~alive & ~drug)))

    for code, mechanism in world.mechanisms.items():
        rng = stream(seed, "care", code)
        ill = np.flatnonzero(lives.onsets[code] != NEVER)
        onset = lives.onsets[code][ill]
        spelling = rng.choice([codes.index(each) for each in spellings[code]], len(ill))
        file(ill, onset, spelling, rng)
        if mechanism.symptom in related:
            warned = np.flatnonzero(rng.random(len(ill)) < SYMPTOM_CHANCE)
            earlier = onset[warned] - rng.integers(1, SYMPTOM_DAYS, len(warned))
            file(ill[warned], earlier, np.full(len(warned), codes.index(mechanism.symptom)), rng)
        drug = np.full(len(ill), codes.index(mechanism.treatment))
        for rate, what in ((REVIEWS_PER_YEAR, spelling), (PRESCRIPTIONS_PER_YEAR, drug)):
            case = np.repeat(np.arange(len(ill)), rng.poisson(rate * (NEW_YEARS_DAYS[-1] - onset) / 365))
            file(ill[case], rng.integers(onset[case], NEW_YEARS_DAYS[-1]), what[case], rng)
    for visits in _everyday_visits(population, is_drug[: len(everyday)], seed, until_year):
        file(*visits)
    return Care(provider, parts)


def _providers(population: Population, seed: int) -> np.ndarray:
    centre = np.array(list(fields.CENTRES))[population.centre]
    english = np.where(stream(seed, "providers").random(len(population)) < 0.88, 3, 1)
    return np.select([np.isin(centre, fields.SCOTTISH_CENTRES), np.isin(centre, fields.WELSH_CENTRES)], [2, 4], english)


def _everyday_visits(
    population: Population, is_drug: np.ndarray, seed: int, until_year: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.random.Generator]]:
    """Records that cause nothing, year by year. Older and frailer people have more of them."""
    rng = stream(seed, "everyday")
    weights = (1 + is_drug) / (15 + rng.permutation(len(is_drug)))
    urn = np.repeat(np.arange(len(weights)), (20_000 * weights / weights.sum()).astype(int))
    recurring = rng.choice(urn, (len(population), RECURRING_CODES)).astype(np.int16)
    need = np.exp(0.45 * population.factors[:, FACTORS.index("frailty")] + 0.02 * (population.age - 60))
    for year, new_year in zip(YEARS[until_year >= YEARS], NEW_YEARS_DAYS, strict=False):
        rng = stream(seed, "everyday", year)
        counts = rng.poisson(VISITS_IN_2011 * np.exp(GROWTH * min(year - 2011, 0)) * need)
        person = np.repeat(np.arange(len(population)), counts)
        slot = rng.integers(2 * RECURRING_CODES, size=len(person))
        code = np.where(slot < RECURRING_CODES, recurring[person, slot % RECURRING_CODES], rng.choice(urn, len(person)))
        yield person, new_year + rng.integers(365, size=len(person)), code, rng
