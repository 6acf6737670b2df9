from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalmeta.cohorts.study.design import Design
from causalmeta.core.errors import InputError
from causalmeta.core.settings import parse_settings

LAYOUTS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]


def index_date(text):
    return parse_settings(Design, {"index_date": text}, "cohort").index_date


@given(st.dates(date(1990, 1, 1), date(2030, 1, 1)))
def test_a_date_is_read_right_or_refused_as_ambiguous(day):
    for layout in LAYOUTS:
        if layout in LAYOUTS[-3:] and day.month != day.day <= 12:
            with pytest.raises(InputError, match="more than one day"):
                index_date(day.strftime(layout))
        else:
            assert index_date(day.strftime(layout)) == day


@pytest.mark.parametrize("text", [2011, "March 2011", "3 March", "soon", "2011-02-30", ""])
def test_what_is_no_whole_date_is_refused(text):
    with pytest.raises(InputError, match="Write it as"):
        index_date(text)
