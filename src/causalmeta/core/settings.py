"""Typed settings."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, field_validator, model_validator
from pydantic_core import PydanticUseDefault

from causalmeta.core.errors import InputError
from causalmeta.core.names import column_key, fold
from causalmeta.core.paths import expanded

COMMA_SEPARATED = BeforeValidator(
    lambda given: [item.strip() for item in str(given).split(",")] if isinstance(given, str | int) else given
)
"""Lets a list of names be written as one text."""
DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")
"""1,500 could be either, and is refused."""


def _unless_auto(given: Any) -> Any:
    if fold(str(given[0] if isinstance(given, list | tuple) and len(given) == 1 else given)) == "auto":
        raise PydanticUseDefault
    return given


AUTO_IS_DEFAULT = BeforeValidator(_unless_auto)


class BaseSettings(BaseModel):
    """Frozen, and strict about unknown keys, so that a misspelt setting cannot pass unnoticed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type(cls, given: Any) -> Any:
        """Keys and choices in any letter case, and numbers with a decimal comma."""
        if not isinstance(given, Mapping):
            return given
        fields = cls.model_fields
        return {
            key: _spelt(value, _admitted(fields[key].annotation)) if key in fields else value
            for key, value in plain_keys(given).items()
        }

    @field_validator("*")
    @classmethod
    def _at_home(cls, value: Any) -> Any:
        return expanded(value)


def plain_keys(given: Mapping[Any, Any]) -> dict[str, Any]:
    plain = {column_key(str(key)): value for key, value in given.items()}
    if len(plain) < len(given):
        raise ValueError(f"two of the keys {', '.join(map(str, given))} differ only in spelling. Keep one")
    return plain


def _admitted(annotation: Any) -> list[Any]:
    """The types and literal choices within an annotation."""
    return [leaf for part in get_args(annotation) for leaf in _admitted(part)] or [annotation]


def _spelt(value: Any, admitted: list[Any]) -> Any:
    if isinstance(value, list):
        return [_spelt(item, admitted) for item in value]
    if not isinstance(value, str):
        return value
    if float in admitted and DECIMAL_COMMA.fullmatch(value):
        return value.replace(",", ".")
    return next((choice for choice in admitted if isinstance(choice, str) and fold(choice) == fold(value)), value)


def parse_settings[SettingsT: BaseSettings](
    kind: type[SettingsT], values: Mapping[str, Any] | None, where: str
) -> SettingsT:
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
