"""A COHORT folder of the user's own."""

from pathlib import Path
from typing import Annotated

from causalmeta.cohorts.base import Built
from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.core.settings import AUTO_IS_DEFAULT, COMMA_SEPARATED, BaseSettings
from causalmeta.io.cohort_files import read_cohort, read_tasks, visible_files
from causalmeta.io.restrictions import restricted

SEEDED = False


class Settings(BaseSettings):
    folder: Path
    sources: Annotated[tuple[str, ...], COMMA_SEPARATED, AUTO_IS_DEFAULT] = ()
    """By default (`auto`), the folder's own sources, less any that are named as targets."""
    targets: Annotated[tuple[str, ...], COMMA_SEPARATED] = ()
    """By default, the folder's own targets, less any that are named as sources."""
    only: dict[str, str] = {}
    """Who can get a disease, as in `{C50: female}`."""


def task_names(settings: Settings) -> list[str]:
    input_files(settings)  # which refuses a wrong path
    return _in_roles(read_tasks(settings.folder), settings).task_names


def input_files(settings: Settings) -> list[Path]:
    if not settings.folder.is_dir():
        raise InputError(f"cohort: folder: {settings.folder} is not a folder. Check the path.")
    return visible_files(settings.folder)


def build(settings: Settings, seed: int) -> Built:
    return Built(_in_roles(restricted(read_cohort(settings.folder), settings.only, defaults=False), settings))


def _in_roles(cohort: Cohort, settings: Settings) -> Cohort:
    named = set(map(fold, settings.sources + settings.targets))
    return cohort.with_roles(
        settings.sources or [name for name in cohort.sources if fold(name) not in named],
        settings.targets or [name for name in cohort.targets if fold(name) not in named],
    )
