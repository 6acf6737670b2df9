from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import PositiveFloat

from causalmeta.core.errors import InputError
from causalmeta.core.settings import BaseSettings, parse_settings


class Example(BaseSettings):
    test_fraction: PositiveFloat | None = None
    origins: list[Literal["oracle", "labels"]] = []
    title: str = ""


def test_keys_and_choices_take_any_case_and_free_text_is_left_alone():
    typed = {"Test fraction ": "0,25", "ORIGINS": ["Oracle", " labels"], "Title": "Oracle 0,5"}
    assert parse_settings(Example, typed, "") == Example(
        test_fraction=0.25, origins=["oracle", "labels"], title="Oracle 0,5"
    )


@given(st.integers(1, 10**6))
def test_a_decimal_comma_gives_the_same_number(hundredths):
    text = f"{hundredths / 100:.2f}"
    assert parse_settings(Example, {"test_fraction": text.replace(".", ",")}, "").test_fraction == float(text)


@pytest.mark.parametrize(
    ("values", "cause"), [({"test_fraction": "1,500"}, "valid number"), ({"title": "a", "Title": "b"}, "Keep one")]
)
def test_what_is_ambiguous_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        parse_settings(Example, values, "Settings")
