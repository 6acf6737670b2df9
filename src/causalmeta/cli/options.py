"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from causalmeta.core.device import Device
from causalmeta.core.errors import InputError

OWN_OPTIONS = ("seed", "learner", "embeddings", "method", "cohort", "kind", "device")

Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]
OnDevice = Annotated[Device, typer.Option(help="Where networks run. auto takes a GPU if one works.")]
EmbeddingsFile = Annotated[Path | None, typer.Option("--embeddings", help="A z.csv.")]
AnswerFiles = Annotated[list[Path] | None, typer.Option(help="An expert's answers; may be repeated.")]
Like = Annotated[str | None, typer.Option(metavar="A,B,C", help="The sources most like the target, in any order.")]
Prevalence = Annotated[
    float | None, typer.Option(help="The population's risk, such as 0.02, where cases were labelled on purpose.")
]
Representative = Annotated[
    bool, typer.Option("--representative", help="State that the labelled people are a random sample.")
]
Horizon = Annotated[float | None, typer.Option(help="An earlier horizon than the predictor's own.")]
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
