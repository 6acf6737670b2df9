"""The simulated biobank's ground truth, and the diseases that it gives a sample of people.

In year t, the hazard of a first diagnosis of disease d is

    rate[d] exp(trend(t) + age[d] age(t) + factors[d]·x + variants[d]·g + centre[d] + Σ_c graph[d, c] had_c(t))

where had_c(t) says whether disease c was diagnosed before year t.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from causalmeta.cohorts.simulator.genome import draw_genotypes, draw_variants, genetic_risk
from causalmeta.cohorts.simulator.mechanisms import Mechanism, mechanisms
from causalmeta.cohorts.simulator.population import Population, draw_population
from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.diseases import Disease
from causalmeta.cohorts.study.records import NEVER
from causalmeta.cohorts.ukb.fields import CENTRES
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.randomness import stream

YEARS = np.arange(1990, 2024)
NEW_YEARS_DAYS = (
    (np.arange(YEARS[0], YEARS[-1] + 2) - 1970).astype("datetime64[Y]").astype("datetime64[D]").astype(np.int32)
)
PAPER_YEARS = slice(2011 - YEARS[0], 2017 - YEARS[0])
EARLY_RECORDING = 0.06
"""The log hazard falls by this much for each year before 2011, when records were sparser."""
REFERENCE_PEOPLE = 30_000


@dataclass(frozen=True)
class World:
    """Diseases go by their three-character ICD-10 code."""

    seed: int
    mechanisms: Mapping[str, Mechanism]
    """The effects of age, covariates and earlier diseases."""
    variants: pl.DataFrame
    """rsid, chromosome, position, effect_allele, other_allele, frequency, block; `disease` and `effect` if causal."""
    rates: Mapping[str, float]
    """Yearly hazards in 2011 of an average, healthy person of 60."""

    @property
    def codes(self) -> list[str]:
        return list(self.mechanisms)

    @property
    def graph(self) -> np.ndarray:
        """(effects, causes) direct log hazard ratios, in the order of `codes`."""
        return np.array([[each.causes.get(cause, 0.0) for cause in self.codes] for each in self.mechanisms.values()])

    def embeddings(self, design: Design) -> Embeddings:
        """Each task's row of the graph, blank on its own axis. A list of codes gets the mean over their cases.

        No disease causes an everyday complaint, so its row is zero.
        """
        diseases = [disease for disease, _ in design.diseases]
        shares = np.array([each.share for each in self.mechanisms.values()])
        member = np.array([np.isin(self.codes, disease.categories) for disease in diseases])
        values = (member * shares) @ self.graph / np.where(member.any(axis=1), member @ shares, 1)[:, None]
        named = {disease.codes: disease.name for disease in reversed(diseases)}
        return Embeddings.of(
            [disease.name for disease in diseases],
            [named.get((code,), code) for code in self.codes],
            np.where(member, np.nan, values),
            roles=tuple(role for _, role in design.diseases),
            descriptions=tuple(disease.describe() for disease in diseases),
            simulated=True,
        )


@dataclass(frozen=True)
class Lives:
    population: Population
    onsets: Mapping[str, np.ndarray]
    """The day of each disease's first diagnosis, or `NEVER`."""
    death: np.ndarray


@dataclass(frozen=True)
class GeneticSample:
    variants: pl.DataFrame
    """As `World.variants`."""
    genotypes: np.ndarray
    """(people, variants) int8 counts of the effect allele."""
    diagnosed: Mapping[str, np.ndarray]
    """For each task, who was ever diagnosed with it."""


def draw_world(design: Design, seed: int) -> World:
    """The world behind the cohort of these diseases and this seed, whatever its size."""
    found = mechanisms([disease for disease, _ in design.diseases], seed)
    world = World(seed, found, draw_variants(found, seed), rates={})
    reference = draw_population(REFERENCE_PEOPLE, seed, "reference")
    return replace(world, rates={code: rate for code, rate, _ in _onsets(world, reference, "reference")})


def live(world: World, population: Population, sample: str) -> Lives:
    onsets = {code: onset for code, _, onset in _onsets(world, population, sample)}
    death = population.death
    for code, onset in onsets.items():
        fatal = stream(world.seed, sample, "fatal", code).random(len(onset)) < world.mechanisms[code].fatal
        death = np.where(fatal & (onset >= NEW_YEARS_DAYS[PAPER_YEARS.start]), np.minimum(death, onset), death)
    last_seen = np.minimum(death, population.lost)
    seen = {code: np.where(onset <= last_seen, onset, NEVER).astype(np.int32) for code, onset in onsets.items()}
    return Lives(population, seen, np.where(death <= population.lost, death, NEVER).astype(np.int32))


def genetic_sample(world: World, diseases: Sequence[Disease], people: int) -> GeneticSample:
    """Other people of the same world, with their genotypes."""
    onsets = live(world, draw_population(people, world.seed, "gwas"), "gwas").onsets
    diagnosed = {d.name: np.any([onsets[code] != NEVER for code in d.categories], axis=0) for d in diseases}
    return GeneticSample(world.variants, draw_genotypes(world.variants, people, world.seed, "gwas"), diagnosed)


def _onsets(world: World, population: Population, sample: str) -> Iterator[tuple[str, float, np.ndarray]]:
    """Each disease's rate and onsets, as if nobody died. A rate that the world lacks is fitted to these people."""
    people, steps = len(population), np.arange(len(YEARS), dtype=np.int8)[:, None]
    onset_step: dict[str, np.ndarray] = {}
    for code, mechanism in world.mechanisms.items():
        by_centre = mechanism.centres * stream(world.seed, "centres", code).normal(size=len(CENTRES))
        personal = population.factors @ np.array(mechanism.factors) + mechanism.age * (population.age - 60) / 10
        personal += by_centre[population.centre] + genetic_risk(world.variants, code, people, world.seed, sample)
        yearly = mechanism.age * (YEARS - 2011) / 10 + EARLY_RECORDING * np.minimum(YEARS - 2011, 0)
        hazard = np.outer(np.exp(yearly).astype(np.float32), np.exp(personal).astype(np.float32))
        for cause, effect in mechanism.causes.items():
            ill = np.flatnonzero(onset_step[cause] < len(YEARS))
            hazard[:, ill] *= np.where(steps > onset_step[cause][ill], np.float32(np.exp(effect)), np.float32(1))
        for year in range(1, len(YEARS)):
            hazard[year] += hazard[year - 1]
        rate = world.rates.get(code) or _fit_rate(hazard, population, mechanism.share)
        rng = stream(world.seed, sample, "onset", code)
        onset_step[code] = step = (hazard < (rng.exponential(size=people) / rate).astype(np.float32)).sum(0, np.int8)
        yield code, rate, np.where(step < len(YEARS), NEW_YEARS_DAYS[step] + rng.integers(365, size=people), NEVER)


def _fit_rate(cumulative: np.ndarray, population: Population, share: float) -> float:
    """The rate at which `share` of the people are expected to be diagnosed in the paper's years while followed."""
    midyears = NEW_YEARS_DAYS[PAPER_YEARS, None] + 182
    last_year = PAPER_YEARS.start - 1 + (midyears < np.minimum(population.death, population.lost)).sum(axis=0)
    before, after = cumulative[PAPER_YEARS.start - 1], cumulative[last_year, np.arange(len(population))]
    rate = share / float((after - before).mean())
    for _ in range(20):
        rate *= share / float((np.exp(-rate * before) - np.exp(-rate * after)).mean())
    return rate
