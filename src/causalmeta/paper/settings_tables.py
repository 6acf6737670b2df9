"""Tables 2 and 5, from the settings in force."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from causalmeta.core.settings import BaseSettings
from causalmeta.learners.base import LogUniform, load_learner
from causalmeta.report.run import Run
from causalmeta.report.tables import Table


def settings_in_force(learners: Mapping[str, BaseSettings]) -> list[dict[str, str | None]]:
    """Each setting's value, the paper's, and its range in tuning: text that a rule carries, to follow every change."""
    rows = []
    for name, stated in learners.items():
        learner = load_learner(name)
        paper = getattr(learner.Settings, "TABLE_2", {})
        for setting, value in stated.model_dump().items():
            texts = {"value": value, "paper": paper.get(setting), "range": learner.SEARCH_SPACE.get(setting)}
            rows.append({"learner": name, "setting": setting} | {key: _text(one) for key, one in texts.items()})
    return rows


def _text(value: object) -> str | None:
    match value:
        case None:
            return None
        case LogUniform(low, high):
            return f"log-uniform from {low:g} to {high:g}"
        case tuple():
            return "one of " + ", ".join(str(_text(choice)) for choice in value)
        case float():
            return f"{value:g}"
    return str(value)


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
