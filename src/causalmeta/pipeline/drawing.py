"""A figure or table of the results, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Drawing:
    kind: Literal["figure", "table"]
    topic: str
    """Its group in the report."""
    study: str
    function: str
    """A "package.module.function" of causalmeta. It gets the run, then `tables` as frames and `arguments`."""
    tables: Mapping[str, str]
    """Paths under `private`, without their suffix."""
    arguments: dict[str, Any]

    @property
    def needs_test_people(self) -> bool:
        return any(path.startswith(("cohort/scores/", "cohort/timings")) for path in self.tables.values())

    @property
    def module(self) -> str:
        return self.function.rpartition(".")[0]


@dataclass(frozen=True)
class Topic:
    title: str
    study: str
    package: str = "report"

    def figure(self, function: str, tables: Mapping[str, str], **arguments: Any) -> Drawing:
        return Drawing("figure", self.title, self.study, f"{self.package}.{function}", tables, arguments)

    def table(self, function: str, tables: Mapping[str, str], **arguments: Any) -> Drawing:
        return Drawing("table", self.title, self.study, f"{self.package}.{function}", tables, arguments)

    def read(self, folder: str, *tables: str) -> dict[str, str]:
        return {table: f"{self.study}/{folder}/{table}" for table in tables}
