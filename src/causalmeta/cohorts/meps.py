"""MEPS as a cohort: which diagnoses are new in a person's second year, given those of the first."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field, model_validator
from scipy import sparse

from causalmeta.cohorts import meps_files
from causalmeta.cohorts.base import Built
from causalmeta.cohorts.meps_files import FILES, PANEL_ZERO, TABLES, TRANSPORT, people_of, read_conditions
from causalmeta.cohorts.study.auto_sources import distinct_from
from causalmeta.cohorts.study.diseases import family_of
from causalmeta.cohorts.survey_files import find_file
from causalmeta.core.cohort import Cohort, History, Task, roles_of
from causalmeta.core.errors import InputError, listing
from causalmeta.core.settings import AUTO_IS_DEFAULT, COMMA_SEPARATED, BaseSettings
from causalmeta.io.cohort_tables import read_predictor
from causalmeta.io.restrictions import restricted
from causalmeta.io.tables import read_table

SEEDED = False
download = meps_files.download
REPORTS = ("flow",)
PANELS = range(7, 16)
FIRST_SYMPTOM = "780"
"""ICD-9 goes on with symptoms, injuries and reasons for contact, which are history but no diseases."""


def _code(given: Any) -> str:
    code = str(given).strip().upper()
    if not re.fullmatch(r"(?!000)[\dVE]\d\d", code):
        raise ValueError(f"'{code}' is not a three-character ICD-9 code. Write it as 250, or in quotes as '042'")
    return code


Codes = Annotated[tuple[Annotated[str, BeforeValidator(_code)], ...], COMMA_SEPARATED]


class Settings(BaseSettings):
    folder: Path = Path("resources/meps")
    panels: Annotated[tuple[Annotated[int, Field(ge=PANELS[0], le=PANELS[-1])], ...], COMMA_SEPARATED] = ()
    """If none is named, those whose two years are in the folder; the workflow then downloads all nine."""
    sources: Annotated[Codes | None, AUTO_IS_DEFAULT] = None
    """By default (`auto`), every disease with `min_cases` that is no target, and does not nearly coincide with one."""
    targets: Codes = ()
    """If none is named, the diseases of `fold`."""
    folds: int = Field(4, ge=2)
    fold: int = Field(0, ge=0)
    """The diseases are dealt in code order into `folds` folds, numbered from 0."""
    min_cases: int | None = Field(None, ge=1)
    """By default 150, or 40 with `age_sex`."""
    history_codes: int = Field(304, ge=1)
    """Histories keep this many of the commonest codes."""
    age_sex: bool = False
    """Keep only the people of the folder's `age_sex` table (DUPERSID, PANEL, age, sex), and predict from both."""
    url: str = Field("https://meps.ahrq.gov/mepsweb/data_files/pufs/{name}ssp.zip", pattern=r"^https?://.*\{name\}")
    """Where the workflow finds a missing file."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fold >= self.folds:
            raise ValueError(f"fold must be less than folds, which is {self.folds}.")
        roles_of(self.sources or (), self.targets)  # which refuses a disease that is named twice
        return self


def task_names(settings: Settings) -> list[str]:
    return [*(settings.sources or ()), *settings.targets]


def input_files(settings: Settings) -> list[Path]:
    ages = [find_file(settings.folder, "age_sex", TABLES)] if settings.age_sex else []
    return [*_files_of(settings.folder, settings.panels or PANELS).values(), *ages]


def _files_of(folder: Path, panels: Any) -> dict[int, Path]:
    years = sorted({PANEL_ZERO + panel + second for panel in panels for second in (0, 1)})
    return {year: find_file(folder, FILES[year], TRANSPORT + TABLES) for year in years}


def build(settings: Settings, seed: int) -> Built:
    rows = _read_panels(settings)
    people = rows.group_by("panel", "id").agg(years=pl.col("second").n_unique()).filter(years=2).drop("years")
    if settings.age_sex:
        people = people.join(_ages(find_file(settings.folder, "age_sex", TABLES)), on=["panel", "id"])
    if people.is_empty():
        raise InputError(f"{settings.folder}: nobody is in both years of a panel{' and age_sex' * settings.age_sex}.")
    people = people.sort("panel", "id").with_row_index("person")
    rows = rows.drop_nulls("code").unique().join(people.select("panel", "id", "person"), on=["panel", "id"])
    codes = sorted({*rows["code"].unique(), *task_names(settings)})
    first, second = (_marks(rows.filter(second=year), len(people), codes) for year in (False, True))
    tasks = _tasks(settings, codes, sparse.csc_array(second > first))
    columns = [codes.index(task.name) for task in tasks]
    before, after = first[:, columns].toarray(), second[:, columns].toarray()
    predictors = {name: people[name].to_numpy(writable=True) for name in ("age", "sex") if settings.age_sex}
    years = PANEL_ZERO + people["panel"].to_numpy()
    cohort = Cohort(
        ids=(people["panel"].cast(pl.String) + "-" + people["id"]).to_numpy(),
        predictors=predictors | {"log_conditions": np.log1p(first.sum(axis=1))},
        tasks=tasks,
        labels=np.where(before, np.float32("nan"), after.astype(np.float32)),
        history=_history(first, codes, settings.history_codes),
        environment=("panel " + people["panel"].cast(pl.String)).to_numpy(),
        title=f"MEPS {years.min()}-{years.max() + 1}{', people with age and sex' * settings.age_sex}",
        vocabulary="icd9",
        descriptions={"log_conditions": "The logarithm of one plus the number of first-year conditions"},
    )
    cohort = restricted(cohort)
    flow = {
        "task": cohort.task_names,
        "prevalent": before.sum(axis=0),
        "other_sex": (np.isnan(cohort.labels) & ~before).sum(axis=0),
        "controls": (cohort.labels == 0).sum(axis=0),
        "cases": (cohort.labels == 1).sum(axis=0),
    }
    return Built(cohort, {"flow": pl.DataFrame(flow)})


def _read_panels(settings: Settings) -> pl.DataFrame:
    folder = settings.folder
    whole = [panel for panel in PANELS if all(path.is_file() for path in _files_of(folder, [panel]).values())]
    panels = settings.panels or whole or PANELS
    files = _files_of(folder, panels)
    if missing := [path.name for path in files.values() if not path.is_file()]:
        raise InputError(f"{folder} lacks {listing(missing)}. A panel needs AHRQ's conditions files of both its years.")
    return pl.concat(read_conditions(path, year) for year, path in files.items()).filter(pl.col("panel").is_in(panels))


def _ages(path: Path) -> pl.DataFrame:
    table = read_table(path, ["DUPERSID", "PANEL", "age", "sex"])
    people = people_of(table)
    table.refuse(people.is_duplicated(), "DUPERSID", "duplicate person. Keep one row for each.")
    return people.with_columns(age=table.numbers("age"), sex=pl.Series(read_predictor(table, "sex").tolist()))


def _marks(rows: pl.DataFrame, people: int, codes: list[str]) -> sparse.csr_array:
    places = rows["person"].to_numpy(), rows["code"].cast(pl.Enum(codes)).to_physical().to_numpy()
    return sparse.csr_array((np.ones(len(rows), bool), places), shape=(people, len(codes)))


def _tasks(settings: Settings, codes: list[str], new: sparse.csc_array) -> tuple[Task, ...]:
    def cases_of(code: str) -> np.ndarray:
        return new[:, [codes.index(code)]].toarray()[:, 0]

    new_cases = new.sum(axis=0)
    enough = settings.min_cases or (40 if settings.age_sex else 150)
    diseases = [code for code, cases in zip(codes, new_cases, strict=True) if code < FIRST_SYMPTOM and cases >= enough]
    dealt = diseases[settings.fold :: settings.folds]
    targets = settings.targets or [code for code in dealt if code not in (settings.sources or ())]
    if (sources := settings.sources) is None:
        others = [code for code in diseases if code not in targets]
        sources = tuple(distinct_from(others, cases_of, {code: cases_of(code) for code in targets}, enough))
        if not sources:
            raise InputError(f"No disease but the targets has {enough} new cases. Lower min_cases, or add panels.")
    return tuple(Task(code, role, group=family_of(code, "icd9")) for code, role in roles_of(sources, targets).items())


def _history(first: sparse.csr_array, codes: list[str], most: int) -> History:
    people = first.sum(axis=0)
    kept = np.sort(np.argsort(-people, kind="stable")[: min(most, np.count_nonzero(people))])
    person, code = (places.astype(np.int32) for places in first[:, kept].sorted_indices().nonzero())
    ones = np.ones(len(code), np.int32)
    return History(person, np.zeros(len(code), np.int16), code, ones, tuple(codes[each] for each in kept), 0)
