"""Any biobank or hospital in the Medical Event Data Standard (MEDS)."""

from pathlib import Path

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.meds_data.design import MedsDesign
from causalmeta.cohorts.study import epidemiology
from causalmeta.core.errors import InputError

SEEDED = False
REPORTS = epidemiology.REPORTS
task_names = epidemiology.task_names
METADATA = ("metadata/codes.parquet", "metadata/dataset.json", "metadata.json")


class Settings(MedsDesign):
    pass


def input_files(settings: Settings) -> list[Path]:
    metadata = filter(Path.exists, (settings.folder / name for name in METADATA))
    return [*_shards(settings.folder), *metadata, *filter(None, [settings.index_dates])]


def _shards(folder: Path) -> list[Path]:
    if shards := sorted((folder / "data").rglob("*.parquet")):
        return shards
    raise InputError(f"{folder} has no data/*.parquet. Name the root of a MEDS dataset.")


def build(settings: Settings, seed: int) -> Built:
    from causalmeta.cohorts.meds_data.extraction import read_meds

    return epidemiology.build_cohort(read_meds(settings, _shards(settings.folder)), settings)
