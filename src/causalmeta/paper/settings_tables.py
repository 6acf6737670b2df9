"""Tables 2 and 5, from the settings in force."""

from typing import Any

import polars as pl

from causalmeta.report.run import Run
from causalmeta.report.tables import Table


def values(run: Run, settings: list[dict[str, Any]]) -> Table:
    numbers = pl.DataFrame(settings, infer_schema_length=None).drop_nulls("value").drop("range")
    caption = "The learners' settings in this run. The paper's values are those that the preset table2 gives."
    return Table(numbers, caption, _titled(numbers))


def ranges(run: Run, settings: list[dict[str, Any]]) -> Table:
    numbers = pl.DataFrame(settings, infer_schema_length=None).drop_nulls("range")
    numbers = numbers.select("learner", "setting", "range", "value")
    return Table(numbers, "The ranges that tuning searches, and the values in this run.", _titled(numbers))


def _titled(numbers: pl.DataFrame) -> pl.DataFrame:
    return numbers.rename(lambda name: "Paper's value" if name == "paper" else name.capitalize())
