"""Typed settings, and the discovery of the modules that carry them."""

import re
from collections.abc import Mapping
from importlib import import_module
from importlib.resources import files
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from causalmeta.data.errors import InputError
from causalmeta.data.names import position

COMMA_SEPARATED = BeforeValidator(
    lambda given: [item.strip() for item in str(given).split(",")] if isinstance(given, str | int) else given
)
"""Lets a list of names be written as one text."""


class BaseSettings(BaseModel):
    """Frozen, and strict about unknown keys, so that a misspelt setting cannot pass unnoticed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


SettingsT = TypeVar("SettingsT", bound=BaseSettings)


def parse_settings(kind: type[SettingsT], values: Mapping[str, Any] | None, where: str) -> SettingsT:
    try:
        return kind.model_validate(values or {})
    except ValidationError as error:
        problems = []
        for detail in error.errors():
            key = ".".join(map(str, detail["loc"]))
            message = detail["msg"].removeprefix("Value error, ")
            if detail["type"] == "extra_forbidden":
                known = f" Known keys: {', '.join(kind.model_fields) or 'none'}." if len(detail["loc"]) == 1 else ""
                problems.append(f"{where}: unknown key '{key}'.{known}")
            else:
                problems.append(f"{where}: {key}: {message}" if key else f"{where}: {message}")
        raise InputError(*problems) from None


def plugin_names(package: str) -> list[str]:
    """The modules of a subpackage that define `Settings`, found without importing them."""
    modules = [entry for entry in files(f"causalmeta.{package}").iterdir() if entry.name.endswith(".py")]
    defines_settings = re.compile(r"^class Settings\(", re.MULTILINE)
    return sorted(m.name.removesuffix(".py") for m in modules if defines_settings.search(m.read_text("utf-8")))


def load_plugin(package: str, name: str, kind: str) -> Any:
    """A learner, embedding method or cohort source by its name."""
    names = plugin_names(package)
    return import_module(f"causalmeta.{package}.{names[position(name, names, kind)]}")
