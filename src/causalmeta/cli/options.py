"""Options that several commands share."""

from typing import Annotated, Any

import typer

from causalmeta.data.errors import InputError

OWN_OPTIONS = ("seed", "learner", "embeddings", "method", "cohort", "kind", "device")

Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated.")
]


def parse_overrides(overrides: list[str] | None) -> dict[str, Any]:
    """Values are read as in a YAML configuration."""
    import yaml

    settings = {}
    for override in overrides or []:
        key, equals, value = override.partition("=")
        if not equals:
            raise InputError(f"--set {override}: write it as KEY=VALUE.")
        if key.strip() in OWN_OPTIONS:
            raise InputError(f"--set: unknown key '{key.strip()}'. It is an argument of the command, not a setting.")
        try:
            settings[key.strip()] = yaml.safe_load(value)
        except yaml.YAMLError:
            raise InputError(f"--set {override}: the value is not valid YAML.") from None
    return settings


def split_names(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]
