import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalmeta.core.disclosure import MIN_CELL, hide_parts


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ([5, 0, 90], [5, 0, 90]),
        ([4, 0, 90, 7], [None, 0, 90, None]),
        ([1, 2, 90, 7], [None, None, 90, None]),
        ([3, 4, 7], [None, None, 7]),
    ],
)
def test_the_smallest_parts_cover_for_a_small_one(counts, shown):
    assert hide_parts(counts) == shown


@given(st.lists(st.integers(0, 12), max_size=6).filter(lambda counts: sum(counts) >= MIN_CELL))
def test_no_small_count_follows_from_the_total(counts):
    shown = hide_parts(counts)
    visible = [count for count in shown if count is not None]
    assert not any(0 < count < MIN_CELL for count in [*visible, sum(counts) - sum(visible)])
    assert shown.count(None) != 1
