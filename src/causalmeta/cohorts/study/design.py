"""The settings of a study: its diseases, index date and horizon."""

from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from causalmeta.cohorts.study.diseases import AUTO, PAPER_SOURCES, PAPER_TARGETS, Disease, Diseases
from causalmeta.core.cohort import Role, roles_of
from causalmeta.core.settings import BaseSettings


def _one_day(given: Any) -> Any:
    if not isinstance(given, str | int):
        return given
    from dateutil.parser import parse

    text = str(given).strip()
    try:
        # The readings differ if the order of day and month is open, or if a part is left out.
        one = parse(text, default=datetime(2000, 1, 1))
        other = parse(text, default=datetime(2004, 12, 28), dayfirst=not text[:4].isdigit())
    except ValueError, OverflowError:
        raise ValueError(f"'{text}' is not a date. Write it as 2011-04-30") from None
    if one != other:
        raise ValueError(f"'{text}' could mean more than one day. Write it as year-month-day, as in 2011-04-30")
    return one.date()


Day = Annotated[date, BeforeValidator(_one_day)]
"""A date in the settings, however it is spelt."""


class Design(BaseSettings):
    sources: Diseases = None
    """Diseases to learn from. `auto`, the default beside `targets`, is every other code with `min_cases`.
    With neither `sources` nor `targets`, those of the paper's Table 4 apply."""
    targets: Diseases = None
    """Diseases to adapt to."""
    index_date: Day = Field(date(2011, 1, 1), ge=date(1910, 1, 1), le=date(2200, 1, 1))
    """History ends the day before, and follow-up starts on it."""
    horizon_years: float = Field(6, ge=1 / 12, le=100)
    """A risk is the chance of a first diagnosis within this time, rounded to whole months."""
    min_cases: int = Field(30, ge=1)
    max_sources: int = Field(500, ge=1)
    """`auto` adds the commonest codes until there are this many."""
    only: dict[str, str] = Field(default_factory=dict)
    """Who can get a disease, as in `{C50: female, gout: smoking=current|previous, C61: everyone}`."""
    score_only: bool = False
    """For people whose future is unknown: predictors and histories alone, with no follow-up and no labels."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if any(disease.name == AUTO for disease in self.targets or ()):
            raise ValueError("targets must be named; only sources can be auto.")
        if not self.diseases and not self.automatic and not self.score_only:
            raise ValueError("name at least one disease in sources or targets.")
        roles_of(self.task_names, ())  # which refuses a disease that is named twice
        return self

    @property
    def automatic(self) -> bool:
        if self.score_only:
            return False
        return bool(self.targets) if self.sources is None else any(each.name == AUTO for each in self.sources)

    @property
    def diseases(self) -> list[tuple[Disease, Role]]:
        """Those that are named."""
        sources, targets = self.sources, self.targets
        if sources is None and targets is None:
            sources = tuple(Disease(name=code, codes=(code,)) for code in PAPER_SOURCES)
            targets = tuple(Disease(name=code, codes=(code,)) for code in PAPER_TARGETS)
        roles: list[tuple[Disease, Role]] = [(disease, "source") for disease in sources or () if disease.name != AUTO]
        return roles + [(disease, "target") for disease in targets or ()]

    @property
    def task_names(self) -> list[str]:
        return [disease.name for disease, _ in self.diseases]
