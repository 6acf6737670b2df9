"""Values that cannot be measurements: codes for "no answer", and cells cut off from all the rest."""

from dataclasses import dataclass

import numpy as np

from causalmeta.core.errors import listing

ENOUGH_VALUES = 20
"""Fewer say too little about what is usual."""
MOST_STRAYS = 0.1
"""More than this share are no slips, but a second unit."""
LONG_TAIL = 3.5
"""Where the central values span this factor, as troponin's do, the ill can be thousands of times higher still."""
NO_ANSWER = np.array(
    [0, 97, 98, 996, 997, 998, 9997, 9998, -10, -11, -13, -15, -121, -313, -818, *range(-9, 0)]
    + [sign * float(digit * n) for sign in (1, -1) for digit in "6789" for n in range(1, 10)]
    + [sign * float("9" * n + end) for sign in (1, -1) for n in range(1, 6) for end in (".9", ".99")]
)
"""What surveys and registers write for refused, unknown or not applicable."""


@dataclass(frozen=True)
class WildValues:
    codes: tuple[float, ...]
    """Those of `NO_ANSWER` that the column uses as such."""
    strays: np.ndarray
    """Mask of the other values that are cut off from the rest."""
    far: np.ndarray
    """Mask of the values that are cut off too, but may be real. They are kept."""

    def blanked(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.strays | np.isin(values, self.codes), np.nan, values)


def wild_values(values: np.ndarray) -> WildValues:
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    codes = _codes_above(levels, counts)
    body = ~np.isin(levels, codes)
    codes += [0.0 - code for code in _codes_above(-levels[body][::-1], counts[body][::-1], flipped=True)]
    body = ~np.isin(levels, codes)
    codes += _negative_codes(levels[body], counts[body])
    body = ~np.isin(levels, codes)
    levels, counts = levels[body], counts[body]
    cut_off = far = np.zeros(len(values), bool)
    if counts.sum() >= ENOUGH_VALUES:
        low, high = _bulk(levels, counts)
        if low == 0 and counts[levels > high].sum() > counts[(levels > 0) & (levels <= high)].sum():
            # Zeros say nothing of how large an amount is for those who have any.
            amounts = levels > 0
            high = _bulk(levels[amounts], counts[amounts])[1] if counts[amounts].sum() >= ENOUGH_VALUES else np.inf
        cut_off = ((values < low) | (values > high)) & ~np.isin(values, codes)
        if low >= 0 and cut_off.any() and _has_long_tail(values[(values > 0) & (values <= high)]):
            far = cut_off & (values > high) & (values < 10_000 * high) & ~np.isin(values, NO_ANSWER)
    return WildValues(tuple(sorted(codes)), cut_off & ~far, far)


def measured(values: np.ndarray) -> np.ndarray:
    """With blanks in place of whatever cannot be a measurement."""
    return wild_values(values).blanked(values)


def rows_holding(wrong: np.ndarray, values: np.ndarray) -> str:
    rows = np.flatnonzero(wrong)
    first = f"'{values[rows[0]]}'" if values.dtype.kind != "f" else f"{values[rows[0]]:.6g}"
    return f"{first} in row{'s' * (len(rows) > 1)} {listing(rows + 2, 3)}, counting the header"


def _codes_above(levels: np.ndarray, counts: np.ndarray, flipped: bool = False) -> list[float]:
    """The highest values, if all are customary codes and a gap that the rest would have filled lies below them."""
    customary = np.isin(-levels if flipped else levels, NO_ANSWER)
    first = len(levels) - int(np.cumprod(customary[::-1]).sum())
    for start in range(max(first, 2), len(levels)):
        body, holders = levels[:start], counts[start:].sum()
        if counts[:start].sum() < ENOUGH_VALUES:
            continue
        gap, width = levels[start] - body[-1], body[-1] - body[0]
        if levels[start] == 0:  # often a real amount, such as no dose
            apart = gap > max(width / 4, 3 * (body[-1] - body[-2]))  # the logarithm of a count has wide first steps
            is_code = start >= 10 and apart and holders < counts.sum() / 4 and holders >= 3
        elif not flipped and levels[-1] <= 9 and len(body) > 2 and (np.diff(body) == 1).all():
            # Beyond a short scale, 7 and 8 are codes beside a 9 or when rare; else they may be days in a week.
            closed = gap > 1 and counts[start - 1] >= max(10, counts.sum() / 50)
            is_code = closed and (levels[-1] == 9 or (levels[start] > 6 and holders < counts.sum() / 50))
            is_code = is_code or (levels[-1] == 9 and holders >= 3 and gap >= 4)
        elif holders >= 3:
            crowded = counts[:start][body > body[-1] - gap].sum() >= ENOUGH_VALUES
            is_code = crowded and gap >= (3 if holders >= ENOUGH_VALUES else 4) * np.median(np.diff(body[-6:]))
        else:
            is_code = gap > (1 if levels[start] > 60 else 3) * width
        if is_code:
            return levels[start:].tolist()
    return []


def _negative_codes(levels: np.ndarray, counts: np.ndarray) -> list[float]:
    """The negative values, if all are customary codes and do not continue the rest as a scale through zero would."""
    codes, amounts, holders = levels[levels < 0], levels[levels >= 0], counts[levels < 0]
    if not len(codes) or not np.isin(codes, NO_ANSWER).all() or counts.sum() - holders.sum() < ENOUGH_VALUES:
        return []
    if len(amounts) < 3 or np.array_equal(-codes[::-1], amounts[amounts > 0]):
        return []
    step, gaps = np.diff(amounts).min(), np.diff([*codes, amounts[0]])
    out_of_step = holders[: np.flatnonzero(~np.isclose(gaps, step)).max(initial=-1) + 1].sum()
    # A count is commonest at zero, and no real tail would end at once with -1.
    below_count = codes.tolist() == [-1] and holders[0] >= 3 and len(amounts) >= 10 and counts.argmax() <= 1
    # Among few people, a thin tail has holes by chance.
    below_floor = out_of_step >= 3 and counts[len(codes)] >= 10
    apart = gaps[-1] > (3 if counts.sum() >= 100 else 6) * step
    return codes.tolist() if apart or below_floor or below_count else []


def _has_long_tail(amounts: np.ndarray) -> bool:
    if len(np.unique(amounts)) < ENOUGH_VALUES:
        return False
    low, high = np.quantile(amounts, [0.05, 0.95])
    # Ages span such a factor too, but are not skewed.
    return bool(high > LONG_TAIL * low and high - np.median(amounts) > 1.5 * (np.median(amounts) - low))


def _bulk(levels: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The least and greatest value that no gap cuts off from the middle.

    A gap must be wide next to the central values on a logarithmic scale too, so that a long tail stays whole.
    """
    shares = np.cumsum(counts) / counts.sum()
    middle = int(np.searchsorted(shares, 0.5))
    if len(levels) < 3:
        return levels[0], levels[-1]
    # Each gap is compared with the values from it to the far side's edge, which slips on that side must not move.
    edges = np.searchsorted(shares, [MOST_STRAYS / 2, 1 - MOST_STRAYS / 2])
    positive = levels[edges[0]] > 0
    sizes = np.abs(levels[levels != 0])
    unit = np.sort(sizes)[len(sizes) // 10]
    logs = np.arcsinh(levels / (min(unit, levels[edges[0]]) / 1_000 if positive else unit))
    below = np.arange(len(levels) - 1)
    upper = below >= middle
    near, far = np.where(upper, below, below + 1), np.where(upper, edges[0], edges[1])
    width, log_width = np.abs(levels[near] - levels[far]), np.abs(logs[near] - logs[far])
    gap, log_gap = np.diff(levels), np.diff(logs)
    few_values = np.abs(near - far) < 9
    # Below positive values there is little room, so there a smaller gap tells as much.
    needed = np.where(few_values, 20, np.where(positive & ~upper & (log_gap > 3 * log_width), 0.5, 3)) * width
    cuts = np.flatnonzero((width > 0) & (gap > needed) & (log_gap > log_width))
    low, high = cuts[cuts < middle], cuts[cuts >= middle]
    return levels[low[-1] + 1 if len(low) else 0], levels[high[0] if len(high) else -1]
