"""Disclosure control: counts under `MIN_CELL` are hidden, and so are counts from which those follow.

Zero describes nobody and is shown. Small counts and their complements get the same mark, so that a reader cannot
tell which hidden cell is the small one.
"""

from collections.abc import Sequence

MIN_CELL = 5
HIDDEN = "hidden"


def is_small(*counts: int) -> bool:
    """Whether any of `counts` describes at least one person but too few."""
    return any(0 < count < MIN_CELL for count in counts)


def hide_parts(counts: Sequence[int]) -> list[int | None]:
    """Parts of a published total, None where hidden.

    The smallest parts go until at least two are hidden and their sum, which the total gives away, is not small.
    Where the total is itself small, the caller hides it too.
    """
    hidden: list[int] = []
    for place in sorted((place for place, count in enumerate(counts) if count), key=lambda place: counts[place]):
        if is_small(counts[place], sum(counts[other] for other in hidden)):
            hidden.append(place)
    return [None if place in hidden else int(count) for place, count in enumerate(counts)]


def cell(count: int | None, *complements: int) -> str:
    """A count for a table. `complements` are the counts that a reader could work out from it."""
    return HIDDEN if count is None or is_small(count, *complements) else str(count)


def in_words(count: int) -> str:
    """A count for a message or a log."""
    return f"fewer than {MIN_CELL}" if is_small(count) else f"{count:,}"
