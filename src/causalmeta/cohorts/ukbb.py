"""A UK Biobank export, read as in the paper's appendix D.5."""

from pathlib import Path

from causalmeta.cohorts.base import Built
from causalmeta.cohorts.study import epidemiology
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.design import ExportDesign
from causalmeta.cohorts.ukb.extraction import extract
from causalmeta.cohorts.ukb.folder import candidate_files

SEEDED = False
REPORTS = (*epidemiology.REPORTS, "mapping_loss")
PREDICTOR_TITLES = fields.PREDICTOR_TITLES
task_names = epidemiology.task_names


class Settings(ExportDesign):
    pass


def input_files(settings: Settings) -> list[Path]:
    return [*candidate_files(settings.folder), *settings.withdrawals, *filter(None, [settings.workbook])]


def build(settings: Settings, seed: int) -> Built:
    records, mapping_loss = extract(settings)
    return epidemiology.build_cohort(records, settings, {"mapping_loss": mapping_loss})
