"""A simulated biobank that resembles the paper's UK Biobank cohort, and whose causal structure is known.

`draw_world(settings, seed)` is the ground truth behind `build(settings, seed)`, and `genetic_sample` draws other
people of that world for a GWAS or an LD panel.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.simulator.care import Care, record_care
from causalmeta.cohorts.simulator.population import INELIGIBLE_PER, draw_population
from causalmeta.cohorts.simulator.world import YEARS, Lives, World, draw_world, genetic_sample, live
from causalmeta.cohorts.study.design import task_names
from causalmeta.cohorts.study.epidemiology import build_cohort
from causalmeta.cohorts.study.records import Records
from causalmeta.cohorts.ukb.design import BiobankDesign, Coverage
from causalmeta.cohorts.ukb.people import hospital_coverage, make_people
from causalmeta.data.errors import InputError

__all__ = ["SEEDED", "Settings", "build", "draw_world", "genetic_sample", "input_files", "simulate", "task_names"]

SEEDED = False
TITLE = "the simulated biobank"


class Settings(BiobankDesign):
    people: int = Field(20_000, ge=50, le=2_500_000)
    """The size of the cohort at the default index date. Another 2% are simulated whom the study excludes."""


@dataclass(frozen=True)
class Simulation:
    world: World
    lives: Lives
    care: Care


def input_files(settings: Settings) -> list[Path]:
    return []


def simulate(settings: Settings, seed: int, until_year: int = YEARS[-1]) -> Simulation:
    world = draw_world(settings, seed)
    population = draw_population(settings.people, seed, "cohort", settings.people // INELIGIBLE_PER)
    lives = live(world, population, "cohort")
    return Simulation(
        world, lives, record_care(world, lives, [disease for disease, _ in settings.diseases], until_year)
    )


def build(settings: Settings, seed: int) -> Built:
    simulation = simulate(settings, seed, until_year=settings.index_date.year)
    population = simulation.lives.population
    if absent := [each.field for each in settings.wanted_covariates if str(each.field) not in population.baseline]:
        raise InputError(f"covariates: the simulated biobank has no field {absent[0]}. It has those of Table 3.")
    covered_until = hospital_coverage(population.baseline, Coverage())
    people = make_people(population.baseline, settings, simulation.lives.death, population.withdrawn, covered_until)
    records = Records(people, [events for _, events in simulation.care.events], TITLE, simulated=True)
    return replace(build_cohort(records, settings), truth=simulation.world.embeddings(settings))
