"""The settings of a records folder: its files, and what their columns are called."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from causalmeta.cohorts.study.date_columns import DateOrder
from causalmeta.cohorts.study.design import Day, Design
from causalmeta.cohorts.study.diseases import LocalDiseases
from causalmeta.core.errors import InputError, listing
from causalmeta.core.settings import COMMA_SEPARATED, BaseSettings
from causalmeta.io.cohort_files import code_tables, ending_in, find_table
from causalmeta.io.columns import Table

Names = Annotated[tuple[str, ...], COMMA_SEPARATED]


class Layout(BaseSettings):
    """Each field but `file` and `ignore` gives a column another name than its own."""

    KEY: ClassVar[str]
    REQUIRED: ClassVar[bool] = False
    file: Path | None = None
    """Within the folder. By default, the table whose name ends in `KEY`."""

    @model_validator(mode="before")
    @classmethod
    def _file_alone(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | Path) else given

    def path(self, folder: Path) -> Path | None:
        if self.file and not (folder / self.file).is_file():
            raise InputError(f"{self.KEY}: {folder / self.file} is not a file. Check its name.")
        if self.file:
            return folder / self.file
        if self.KEY == "codes":
            return next(iter(code_tables(folder)), None)
        exact = [path for path in ending_in(folder, self.KEY) if path.name.lower().startswith(f"{self.KEY}.")]
        return exact[0] if len(exact) == 1 else find_table(folder, self.KEY, self.REQUIRED)

    def spellings(self, role: str) -> list[str]:
        given = getattr(self, role)
        return [given] if given else list(dict.fromkeys(role.replace("date", word) for word in ("date", "days", "day")))

    @property
    def expected(self) -> list[str]:
        return [name for role in self.roles() for name in self.spellings(role)]

    @classmethod
    def roles(cls) -> list[str]:
        return [role for role in cls.model_fields if role not in ("file", "ignore")]

    def find(self, table: Table, role: str) -> str | None:
        """A column that is optional, unless the settings name it."""
        return self.column(table, role) if getattr(self, role) else table.find(*self.spellings(role))

    def column(self, table: Table, role: str) -> str:
        if found := table.find(*self.spellings(role)):
            return found
        raise InputError(
            f"{table.name}: column '{self.spellings(role)[0]}' is missing. It has {listing(table.columns, 12)}. "
            f"Rename one, or set {self.KEY}={{{role}: NAME}}."
        )


class PeopleLayout(Layout):
    KEY, REQUIRED = "people", True
    id: str | None = None
    end_date: str | None = None
    index_date: str | None = None
    death_date: str | None = None
    died: str | None = None
    """0 or 1: whether `end_date` is that of death."""
    birth_date: str | None = None
    environment: str | None = None
    sampling_weight: str | None = None
    ignore: Names = ()
    """Columns that are no predictors."""


class EventsLayout(Layout):
    KEY, REQUIRED = "events", True
    id: str | None = None
    date: str | None = None
    code: str | None = None


class MeasurementsLayout(Layout):
    KEY = "measurements"
    id: str | None = None
    date: str | None = None
    name: str | None = None
    value: str | None = None
    unit: str | None = None
    ignore: Names = ()
    """Measurements that are no predictors."""


class AssessedLayout(Layout):
    KEY = "assessed"
    id: str | None = None
    task: str | None = None


class CodesLayout(Layout):
    KEY = "codes"
    code: str | None = None
    description: str | None = None


class RecordsDesign(Design):
    folder: Path
    sources: LocalDiseases = Field("auto", validate_default=True)
    targets: LocalDiseases = None
    index_date: Day | None = Field(None, ge=date(1910, 1, 1), le=date(2200, 1, 1))  # type: ignore[assignment]
    """For people without one of their own."""
    horizon_years: float = Field(ge=1 / 12, le=100)
    index_day_is_history: bool = False
    """Count what is recorded on the index date itself as already known, and follow people from the next day."""
    date_order: DateOrder | None = None
    """Needed only where no date of a table shows it."""
    vocabulary: Literal["icd10", "icd9", "none"] | None = None
    """By default, judged from the codes. In either ICD, a code covers its subdivisions."""
    title: str = "the records"
    people: PeopleLayout = PeopleLayout()
    events: EventsLayout = EventsLayout()
    measurements: MeasurementsLayout = MeasurementsLayout()
    assessed: AssessedLayout = AssessedLayout()
    codes: CodesLayout = CodesLayout()

    @model_validator(mode="after")
    def _no_papers_diseases(self) -> Self:
        if self.sources is None and self.targets is None:
            raise ValueError("name the sources, or write auto.")
        return self

    def paths(self) -> dict[str, Path | None]:
        """By `Layout.KEY`."""
        if not self.folder.is_dir():
            raise InputError(f"{self.folder} is not a folder. Name the one that holds the people and events tables.")
        return {layout.KEY: layout.path(self.folder) for _, layout in self if isinstance(layout, Layout)}
