"""The settings in force, as plain text that a rule can carry, so that its table follows every change."""

from collections.abc import Mapping

from causalmeta.core.settings import BaseSettings
from causalmeta.learners.base import LogUniform, load_learner


def settings_in_force(learners: Mapping[str, BaseSettings]) -> list[dict[str, str | None]]:
    """A row for each setting of each learner: its value, the paper's, and the range that tuning searches."""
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
