"""The settings of a study: its diseases, index date and horizon."""

import calendar
from datetime import date
from typing import Self

from pydantic import Field, model_validator

from causalmeta.cohorts.study.days import Day
from causalmeta.cohorts.study.diseases import PAPER_SOURCES, PAPER_TARGETS, Disease, Diseases
from causalmeta.data.cohort import Role
from causalmeta.data.names import repeated
from causalmeta.data.settings import BaseSettings


class Design(BaseSettings):
    sources: Diseases = None
    """Diseases to learn from. With neither `sources` nor `targets`, those of the paper's Table 4 apply."""
    targets: Diseases = None
    """Diseases to adapt to."""
    index_date: Day = Field(date(2011, 1, 1), ge=date(1910, 1, 1), le=date(2200, 1, 1))
    """History ends the day before, and follow-up starts on it."""
    horizon_years: float = Field(6, ge=1 / 12, le=100)
    """A risk is the chance of a first diagnosis within this time, rounded to whole months."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not self.diseases:
            raise ValueError("name at least one disease in sources or targets.")
        if twice := repeated(disease.name for disease, _ in self.diseases):
            raise ValueError(f"'{twice[0]}' is named twice. A disease is either a source or a target.")
        return self

    @property
    def diseases(self) -> list[tuple[Disease, Role]]:
        sources, targets = self.sources, self.targets
        if sources is None and targets is None:
            sources = tuple(Disease(name=code, codes=(code,)) for code in PAPER_SOURCES)
            targets = tuple(Disease(name=code, codes=(code,)) for code in PAPER_TARGETS)
        roles: list[tuple[Disease, Role]] = [(disease, "source") for disease in sources or ()]
        return roles + [(disease, "target") for disease in targets or ()]

    @property
    def end_date(self) -> date:
        """The first day after follow-up."""
        start = self.index_date
        year, month = divmod(12 * start.year + start.month - 1 + round(12 * self.horizon_years), 12)
        return date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))

    @property
    def task_names(self) -> list[str]:
        return [disease.name for disease, _ in self.diseases]
