"""NHANES as a cohort: each person is set back ten years, by the ages at which they recall their diagnoses."""

import logging
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, model_validator

from causalmeta.cohorts import nhanes_files
from causalmeta.cohorts.base import Built
from causalmeta.cohorts.nhanes_answers import DISEASES, HORIZON_YEARS, VARIABLES, covariates, onset_of
from causalmeta.cohorts.nhanes_files import COMPONENTS, CYCLES, cycle_files, read_xpt, years_of
from causalmeta.core.cohort import Cohort, History, Task, roles_of
from causalmeta.core.errors import InputError, listing, unknown
from causalmeta.core.names import fold
from causalmeta.core.settings import AUTO_IS_DEFAULT, COMMA_SEPARATED, BaseSettings

log = logging.getLogger(__name__)

SEEDED = False
download = nhanes_files.download
REPORTS = ("flow",)
AGES_AT_INTERVIEW = (30, 79)
"""Everyone is an adult at the index date, and nobody's age is top-coded."""
USUAL_TARGETS = ("heart_attack", "stroke", "emphysema", "asthma")


def _disease_name(name: Any) -> str:
    key = fold(str(name).replace("-", " ")).replace(" ", "_")
    if key not in DISEASES:
        raise unknown("disease", str(name), DISEASES)
    return key


def _cycle_letter(name: Any) -> str:
    for cycle, year in CYCLES.items():
        if str(name).strip().upper() in (cycle, str(year), years_of(cycle)):
            return cycle
    raise unknown("cycle", str(name), [f"{cycle} ({years_of(cycle)})" for cycle in CYCLES])


Diseases = Annotated[tuple[Annotated[str, BeforeValidator(_disease_name)], ...], COMMA_SEPARATED]
Cycles = Annotated[tuple[Annotated[str, BeforeValidator(_cycle_letter)], ...], COMMA_SEPARATED]


class Settings(BaseSettings):
    folder: Path = Path("resources/nhanes")
    cycles: Cycles = ()
    """Letters or years. If none is named, those in the folder; the workflow then downloads all six."""
    sources: Annotated[Diseases, AUTO_IS_DEFAULT] = ()
    """By default (`auto`), every disease that is not a target."""
    targets: Diseases = ()
    """If none is named, those of heart attack, stroke, emphysema and asthma that are not sources."""
    url: str = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/{year}/DataFiles/{name}.xpt"
    """Where the workflow finds a missing file."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.url.startswith(("http://", "https://")) or "{name}" not in self.url:
            raise ValueError("url must be an http(s) address that holds {name}, and may hold {year}.")
        roles_of(self.sources, self.targets)  # which refuses a disease that is named twice
        return self


def _tasks(settings: Settings) -> list[Task]:
    targets = settings.targets or [name for name in USUAL_TARGETS if name not in settings.sources]
    sources = settings.sources or [name for name in DISEASES if name not in targets]
    described = [(name, role, DISEASES[name]) for name, role in roles_of(sources, targets).items()]
    return [Task(name, role, d.description, d.group, (name, *d.icd10.split())) for name, role, d in described]


def task_names(settings: Settings) -> list[str]:
    return [task.name for task in _tasks(settings)]


def input_files(settings: Settings) -> list[Path]:
    return [path for cycle in sorted(set(settings.cycles or CYCLES)) for path in cycle_files(settings.folder, cycle)]


def build(settings: Settings, seed: int) -> Built:
    cycles = _cycles_to_read(settings)
    surveyed = pl.concat(_read_cycle(settings.folder, cycle) for cycle in cycles)
    people = surveyed.filter(pl.col("RIDAGEYR").is_between(*AGES_AT_INTERVIEW))
    if people.is_empty() or people["SEQN"].is_duplicated().any():
        raise InputError(f"{settings.folder}: the DEMO files repeat people, or hold no adults. Download them again.")
    tasks = _tasks(settings)
    onsets = people.select(**{name: onset_of(disease) for name, disease in DISEASES.items()})
    own_onsets = onsets.select(task.name for task in tasks)
    labels = own_onsets.select(pl.when(pl.all() > 0).then(pl.all().is_finite()).cast(pl.Float32))
    cohort = Cohort(
        ids=people["SEQN"].cast(pl.String).to_numpy(),
        predictors={column.name: column.to_numpy(writable=True) for column in people.select(**covariates())},
        tasks=tuple(tasks),
        labels=labels.to_numpy(writable=True),
        history=_history(onsets),
        environment=people["cycle"].to_numpy(),
        id_column="SEQN",
        vocabulary="icd10",
        descriptions={name.upper(): disease.description for name, disease in DISEASES.items()},
        title=f"NHANES {'2007-2018' if len(cycles) == len(CYCLES) else ', '.join(map(years_of, cycles))}",
    )
    return Built(cohort, {"flow": _flow(len(surveyed), own_onsets)})


def _cycles_to_read(settings: Settings) -> list[str]:
    folder = settings.folder
    present = [cycle for cycle in CYCLES if any(path.exists() for path in cycle_files(folder, cycle))]
    cycles = sorted(set(settings.cycles)) or present
    if not cycles:
        raise InputError(
            f"{folder} holds no NHANES files of cycles E to J, such as DEMO_J.xpt. Put {listing(COMPONENTS)} of each "
            "cycle there. CDC's P_ files are not read: they repeat the people of cycle J."
        )
    if missing := [path.name for cycle in cycles for path in cycle_files(folder, cycle) if not path.is_file()]:
        raise InputError(f"{folder} lacks {listing(missing)}. Download what is missing, or name the `cycles` to use.")
    if not settings.cycles and len(cycles) < len(CYCLES):
        log.info("Using the cycles that %s holds: %s.", folder, listing(map(years_of, cycles)))
    return cycles


def _read_cycle(folder: Path, cycle: str) -> pl.DataFrame:
    """One row per person surveyed, with the variables under one spelling for all cycles."""
    people = None
    for component, path in zip(COMPONENTS, cycle_files(folder, cycle), strict=True):
        answers = read_xpt(path).rename(lambda name: name.replace("MCD180", "MCQ180").replace("BORN2", "BORN4"))
        if missing := [variable for variable in VARIABLES[component] if variable not in answers]:
            raise InputError(f"{path} lacks {listing(missing)}. Download CDC's {component}_{cycle}.xpt again.")
        if "SDDSRVYR" in answers and (answers["SDDSRVYR"] != (CYCLES[cycle] - 1997) // 2).any():
            raise InputError(f"{path} is not from cycle {years_of(cycle)}. Do not rename other cycles' or P_ files.")
        if people is not None and not answers["SEQN"].is_in(people["SEQN"].implode()).any():
            raise InputError(f"{path} shares nobody with DEMO_{cycle}. Do not rename other cycles' or P_ files.")
        answers = answers.select("SEQN", *VARIABLES[component])
        people = answers if people is None else people.join(answers, on="SEQN", how="left")
    assert people is not None
    return people.with_columns(cycle=pl.lit(years_of(cycle))).sort("SEQN")


def _history(onsets: pl.DataFrame) -> History:
    """An undated diagnosis leaves no trace, since it may have come after the index date."""
    names = sorted(DISEASES)
    years = onsets.select(names).to_numpy()
    person, code = np.nonzero(years <= 0)
    codes = tuple(name.upper() for name in names)
    order = np.lexsort((code, years[person, code], person))
    person, code = person[order].astype(np.int32), code[order].astype(np.int32)
    return History(person, years[person, code].astype(np.int16), code, np.ones(len(code), np.int32), codes, 0)


def _flow(surveyed: int, onsets: pl.DataFrame) -> pl.DataFrame:
    """How each task's people follow from everyone surveyed. The data are public, so no count is hidden."""
    return pl.DataFrame(
        {
            "task": onset.name,
            "surveyed": surveyed,
            "outside_age_range": surveyed - len(onset),
            "unknown": onset.null_count(),
            "prevalent": (onset <= 0).sum(),
            "controls": onset.is_infinite().sum(),
            "cases": onset.is_between(1, HORIZON_YEARS).sum(),
        }
        for onset in onsets
    )
