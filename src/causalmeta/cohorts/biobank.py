"""A simulated biobank that resembles the paper's UK Biobank cohort, and whose causal structure is known.

`draw_world(settings, seed)` is the ground truth behind `build(settings, seed)`, and `genetic_sample` draws other
people of that world.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.simulator.care import Care, record_care
from causalmeta.cohorts.simulator.population import INELIGIBLE_PER, draw_population, with_loss
from causalmeta.cohorts.simulator.styles import STYLES
from causalmeta.cohorts.simulator.world import YEARS, Lives, World, draw_world, live
from causalmeta.cohorts.simulator.world import genetic_sample as genetic_sample
from causalmeta.cohorts.study import epidemiology
from causalmeta.cohorts.study.diseases import Disease
from causalmeta.cohorts.study.records import SIMULATED_MARK, SIMULATED_TITLE, Records
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.design import BiobankDesign, Coverage
from causalmeta.cohorts.ukb.people import hospital_coverage, make_people
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.files import atomic_folder

SEEDED = False
REPORTS = epidemiology.REPORTS
PREDICTOR_TITLES = fields.PREDICTOR_TITLES
task_names = epidemiology.task_names


class Settings(BiobankDesign):
    people: int = Field(20_000, ge=50, le=2_500_000)
    """The size of the cohort at the default index date. Another 2% are simulated whom the study excludes."""
    yearly_loss: float = Field(0, ge=0, lt=1)
    """The share of people of 60 who leave in a year, beyond UK Biobank's few. It changes nobody's diseases."""
    loss_per_decade: float = Field(2, gt=0)
    """The hazard ratio of that loss for ten more years of age."""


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
    lives = live(world, with_loss(population, settings.yearly_loss, settings.loss_per_decade, seed), "cohort")
    return Simulation(
        world, lives, record_care(world, lives, [disease for disease, _ in settings.diseases], until_year)
    )


def build(settings: Settings, seed: int) -> Built:
    followed = math.ceil(settings.horizon_years) if settings.automatic else 0
    simulation = simulate(settings, seed, until_year=settings.index_date.year + followed)
    population = simulation.lives.population
    if absent := [each.field for each in settings.wanted_covariates if str(each.field) not in population.baseline]:
        raise InputError(f"covariates: the simulated biobank has no field {absent[0]}. It has those of Table 3.")
    covered_until = hospital_coverage(population.baseline, Coverage())
    people = make_people(population.baseline, settings, simulation.lives.death, population.withdrawn, covered_until)
    records = Records(people, [events for _, events in simulation.care.events], SIMULATED_TITLE, simulated=True)
    built = epidemiology.build_cohort(records, settings)
    named = {disease.name: disease for disease, _ in settings.diseases}
    sources = tuple(named.get(name) or Disease(name=name, codes=(name,)) for name in built.cohort.sources)
    chosen = settings.model_copy(update={"sources": sources}) if settings.automatic else settings
    return replace(built, truth=simulation.world.embeddings(chosen))


def export(settings: Settings, seed: int, folder: PathLike, style: str, gp_measurements: int = 20) -> None:
    """Write the raw files from which `cohort ukbb`, or `cohort meds` for the style "meds", extracts this cohort.

    `gp_measurements` is the number of GP rows per person that hold no diagnosis.
    """
    from causalmeta.cohorts.simulator.export import write_export
    from causalmeta.cohorts.simulator.meds_export import write_meds

    styles = [*STYLES, "meds"]
    style = styles[position(style, styles, "export style")]
    with atomic_folder(folder, marker=SIMULATED_MARK) as staged:
        simulation = simulate(settings, seed)
        lives, care = simulation.lives, simulation.care
        if style in STYLES:
            write_export(lives, care, staged, STYLES[style], gp_measurements * len(lives.population), seed)
        else:
            write_meds(lives, care, staged)
        _refuse_leftovers(as_path(folder), staged)
        (staged / SIMULATED_MARK).write_text(
            f"Simulated by causalmeta with seed {seed}. It describes no real person.\n"
        )


def _refuse_leftovers(folder: Path, staged: Path) -> None:
    """The tables of another style, or the shards of more people, would be read along with the new ones."""
    for old in (path for pattern in ("participant.*", "hesin.*", "data/*.parquet") for path in folder.glob(pattern)):
        if not (staged / old.relative_to(folder)).exists():
            raise InputError(f"{old} is of an earlier export, and would mix with this one. Choose another folder.")
