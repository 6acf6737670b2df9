"""A date in the settings, however it is spelt."""

from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator


def _one_day(given: Any) -> Any:
    if not isinstance(given, str | int):
        return given
    from dateutil.parser import parse

    text = str(given).strip()
    try:
        # The readings differ if the order of day and month is open, or if a part is left out.
        one = parse(text, default=datetime(2000, 1, 1))
        other = parse(text, default=datetime(2004, 12, 28), dayfirst=not text[:4].isdigit())
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a date. Write it as 2011-04-30") from None
    if one != other:
        raise ValueError(f"'{text}' could mean more than one day. Write it as year-month-day, as in 2011-04-30")
    return one.date()


Day = Annotated[date, BeforeValidator(_one_day)]
