"""The `codes` table, which says in words what each code means."""

from collections.abc import Mapping
from dataclasses import replace

from causalmeta.core.cohort import Cohort
from causalmeta.core.names import fold
from causalmeta.io.columns import Table

CODE_COLUMNS = ("code", "description")


def read_descriptions(table: Table, code: str = "code", description: str = "description") -> dict[str, str]:
    """By code, in upper case as histories have it."""
    pairs = zip(table.text(code), table.text(description), strict=True)
    return {fold(name).upper(): " ".join(words.split()) for name, words in pairs if name and words}


def with_descriptions(cohort: Cohort, described: Mapping[str, str]) -> Cohort:
    """A task without a description takes that of the code that it is named after."""
    tasks = [replace(t, description=t.description or described.get(fold(t.name).upper(), "")) for t in cohort.tasks]
    return replace(cohort, tasks=tuple(tasks), descriptions={**described, **cohort.descriptions})
