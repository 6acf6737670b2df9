"""The gate for every shareable number: none may rest on fewer than `MIN_CELL` people, alone or by subtraction.

Zero describes nobody and is shown. Small counts and their complements get the same mark, so that a reader cannot
tell which hidden cell is the small one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr

MIN_CELL = 5
HIDDEN = "hidden"
DOMINANT = 0.9
FEWEST_RUNS = 5
ENOUGH_FOR_QUANTILES = 3 * MIN_CELL
"""Among fewer, the people behind two quantiles, or behind one and the mean, differ by a few."""
DIGITS = 4
"""The significant digits of a shared number. All sixteen would give away the counts behind a ratio."""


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


def enough(*counts: Any) -> Any:
    """Whether a statistic may be shared, given the size of each group that it rests on. Arrays broadcast."""
    return np.all(np.array(np.broadcast_arrays(*counts)) >= MIN_CELL, axis=0)


def coarse(values: Any, digits: int = DIGITS) -> Any:
    """Rounded to `digits` significant digits."""
    values = np.asarray(values, float)
    return np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape)[()]


def release(values: Any, *counts: Any) -> Any:
    """Statistics as they may be shared: rounded, and NaN unless every group behind them is large `enough`."""
    return coarse(np.where(enough(*counts), values, np.nan))


def quantile(values: np.ndarray, share: float = 0.5) -> float:
    """A shareable quantile, NaN for too few people: the rounded mean of the `MIN_CELL` values nearest to it in rank.

    The most extreme values are first drawn in to the fifth from each end, so that a bound says nothing of them.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < MIN_CELL:
        return np.nan
    if len(ordered) >= ENOUGH_FOR_QUANTILES:
        ordered = np.clip(ordered, ordered[MIN_CELL - 1], ordered[-MIN_CELL])
    first = int(np.clip(round(share * (len(ordered) - 1)) - MIN_CELL // 2, 0, len(ordered) - MIN_CELL))
    return float(coarse(ordered[first : first + MIN_CELL].mean()))


def mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    """NaN for too few people. A few who make nearly all of the spread are drawn in, or it would give their values."""
    values = values[~np.isnan(values)].astype(float)
    if len(values) < MIN_CELL:
        return np.nan, np.nan
    squares = np.sort((values - np.median(values)) ** 2)
    if len(values) >= 4 * MIN_CELL and squares[1 - MIN_CELL :].sum() > DOMINANT * squares.sum():
        values = np.clip(values, quantile(values, 0), quantile(values, 1))
    return coarse(values.mean()), coarse(values.std(ddof=1))


def common_categories(values: np.ndarray) -> list[str]:
    """The categories that may be named, commonest first. Blank is not one."""
    names, counts = np.unique(values.astype(str), return_counts=True)
    return [str(names[at]) for at in np.argsort(-counts, kind="stable") if names[at] and counts[at] >= MIN_CELL]


def stand_apart(groups: np.ndarray) -> np.ndarray:
    """Which columns of a (people, groups) mask may be described side by side, the earlier ones having first claim.

    A group may not if it differs by a few people from one that may, or from everyone outside that one: subtracting
    their statistics would describe those few.
    """
    members = sparse.csc_array(groups, dtype=np.int32)
    shared, sizes = (members.T @ members).toarray(), members.sum(axis=0)
    differing = sizes[:, None] + sizes - 2 * shared
    close = np.any([(gap > 0) & (gap < MIN_CELL) for gap in (differing, len(groups) - differing)], axis=0)
    allowed = np.zeros(len(sizes), bool)
    for group in range(len(sizes)):
        allowed[group] = not (close[group] & allowed).any()
    return allowed


def share_at_least(values: np.ndarray, weights: np.ndarray, thresholds: Any) -> np.ndarray:
    """The weighted share of a group at or above each threshold, on a curve that has no step at anybody's value.

    It joins the means of successive runs of `MIN_CELL` people. For a group too small for that, it is the normal curve
    with their mean and SD.
    """
    order = np.argsort(values)
    values, weights = values[order], weights[order] / weights.sum()
    if len(values) < FEWEST_RUNS * MIN_CELL:
        spread = np.sqrt(weights @ (values - weights @ values) ** 2)
        return ndtr((weights @ values - thresholds) / max(spread, 1e-6))
    run = np.arange(len(values)) * (len(values) // MIN_CELL) // len(values)
    shares = np.bincount(run, weights)
    means = np.maximum.accumulate(np.bincount(run, weights * values) / shares)
    knots = np.r_[2 * means[0] - means[1], means, 2 * means[-1] - means[-2]]
    return np.interp(thresholds, knots, np.r_[1, 1 - np.cumsum(shares) + shares / 2, 0])
