"""One predictor as features, and the guards that tell another unit or spelling from an unusual person."""

import logging
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import bdtrc

from causalmeta.core.cohort import is_categorical
from causalmeta.core.disclosure import ENOUGH_FOR_QUANTILES, MIN_CELL, coarse, quantile
from causalmeta.core.errors import InputError, listing
from causalmeta.core.units import converted
from causalmeta.core.wild_values import ENOUGH_VALUES, wild_values

log = logging.getLogger(__name__)

CLIP_SD = 8.0
INDICATOR_SCALE = 0.5
"""The spread of a balanced 0/1 feature. Dividing a rare one by its own would inflate it."""
TAIL = 0.005
"""The share of people beyond each end of a predictor's usual range, where that is more than `MIN_CELL`."""
ENOUGH_FOR_RANGE = 50
SLIPS = 0.01
"""In a large table, this share of odd cells are slips, and do not stop the other people from being scored."""
SHORT_SCALE = 12


@cache
def _warn_once(predictor: str, problem: str, _example: object) -> None:
    """Cross-validation reads the same people dozens of times. Logs are shared, so the value only tells repeats."""
    log.warning("Predictor '%s' holds %s.", predictor, problem)


def is_another_coding(odd: int, among: int, usual: float) -> bool:
    """Whether odd values are too many for slips, and for the share `usual` that the training people had."""
    return odd > among / 2 > usual * among or (odd > SLIPS * among and bdtrc(odd - 1, among, usual) < 1e-4)


def rough_share(count: int, among: int) -> float:
    """Rounded up to a power of two, so that it does not count the few whom it describes."""
    return 2.0 ** math.ceil(math.log2(count / among)) if count else 0.0


@dataclass(frozen=True)
class Measurement:
    name: str
    median: float
    mean: float
    scale: float
    blank_share: float | None
    """The mean of the feature that marks blanks, if there is one."""
    unit: str = ""
    usual: tuple[float, float] | None = None
    """The central 99% of the training values, rounded outwards. `MIN_CELL` people lie at or beyond each end."""
    plausible: tuple[float, float] | None = None
    """Values outside point to another unit."""
    possible: tuple[float, float] | None = None
    """Values outside count as blank. It is wider than `plausible` only where training values were."""
    odd_share: float = 0.0
    """Of the training values, outside `plausible`."""
    no_answer: tuple[float, ...] = ()
    """Codes that count as blank."""

    @classmethod
    def fit(cls, name: str, values: np.ndarray, unit: str = "") -> Self:
        wild = wild_values(values)
        known = np.sort(wild.blanked(values))
        known = known[~np.isnan(known)]
        blanks = len(values) - len(known)
        blank_share = blanks / len(values) if min(blanks, len(known)) >= MIN_CELL else None
        levels, counts = np.unique(known, return_counts=True)
        if (varying := len(known) - counts.max(initial=0)) < MIN_CELL:
            return cls(name, 0.0, 0.0, 0.0, blank_share, unit, no_answer=wild.codes)
        median = _middle(known)
        usual = _usual_range(known, varying)
        plausible = possible = None
        tame, odd = known, 0
        if usual:
            plausible = usual if len(levels) == 2 and counts.min() >= ENOUGH_VALUES else _plausible_range(known, usual)
            possible = _covering(plausible, known[0], known[-1])
            odd = int(_outside(known, plausible).sum() + wild.strays.sum())
            reach = (usual[1] - usual[0]) / 2
            tame = np.clip(known, usual[0] - reach, usual[1] + reach)
        elif wild.strays.any():
            possible = _covering((median, median), known[0], known[-1])
        if wild.far.any():
            tame = np.minimum(tame, known[-1 - wild.far.sum()])
        filled = np.pad(tame, (0, blanks), constant_values=median)
        scale = float(filled.std() if len(levels) > 2 else np.ptp(levels) * INDICATOR_SCALE)
        odd_share = rough_share(odd or int(wild.strays.sum()), len(known))
        mean = float(filled.mean())
        return cls(name, median, mean, scale, blank_share, unit, usual, plausible, possible, odd_share, wild.codes)

    @property
    def features(self) -> list[str]:
        return [self.name] * (self.scale > 0) + [f"{self.name} is blank"] * (self.blank_share is not None)

    @property
    def expected_blanks(self) -> float:
        return self.blank_share or 0.0

    def apply(self, values: np.ndarray, unit: str = "") -> Iterator[np.ndarray]:
        values = self._read(values, unit)
        blank = np.isnan(values)
        if self.scale > 0:
            self._refuse_other_units(values)
            if self.possible and (wild := _outside(values, self.possible)).any():
                _warn_once(self.name, "a few impossible values, which count as blank", values[wild].max())
                blank |= wild
            yield np.clip((np.where(blank, self.median, values) - self.mean) / self.scale, -CLIP_SD, CLIP_SD)
        if self.blank_share is not None:
            yield (blank - self.blank_share) / INDICATOR_SCALE

    def unreadable(self, values: np.ndarray, unit: str = "") -> np.ndarray:
        """Mask of the values that `apply` takes for blanks, though they are no code for one."""
        return _outside(self._read(values, unit), self.possible or (-np.inf, np.inf))

    def _read(self, values: np.ndarray, unit: str) -> np.ndarray:
        if is_categorical(values):
            try:
                values = np.where(values == "", "nan", values).astype(float)
            except ValueError:
                raise InputError(f"Predictor '{self.name}' holds text, but the model was fitted on numbers.") from None
        return converted(np.where(np.isin(values, self.no_answer), np.nan, values), unit, self.unit, self.name)

    def _refuse_other_units(self, values: np.ndarray) -> None:
        known = values[~np.isnan(values)]
        mean, spread = self._moments_of_known()
        low, high = self.usual or (mean - 3 * spread, mean + 3 * spread)
        odd = _outside(values, self.plausible or self._far_limits())
        # Without a range, a long tail cannot be told from slips, and only a majority of far values says anything.
        if is_another_coding(int(odd.sum()), len(known), self.odd_share if self.plausible else 0.49):
            given = f"{values[odd][0]:.6g}"
        elif len(known) >= ENOUGH_VALUES / 2 and _is_rescaled(known, low, self.median, high):
            given = f"values around {np.median(known):.3g}"
        else:
            return
        raise InputError(
            f"Predictor '{self.name}' holds {given}, far outside what the model was fitted on, which was about "
            f"{low:.3g} to {high:.3g}{f' {self.unit}' * bool(self.unit)}. "
            "Give it in the same units and coding, and leave unknown values blank. "
            "If it is right, the model has seen nobody like this."
        )

    def _far_limits(self) -> tuple[float, float]:
        """From the moments alone, where no range is stored. A mean above the median shows a long tail."""
        mean, spread = self._moments_of_known()
        low, reach = mean - 3 * spread, CLIP_SD**2 if mean > self.median + spread / 10 else CLIP_SD
        return max(mean - CLIP_SD * spread, low / 2.5 if low > spread else -np.inf), mean + reach * spread

    def _moments_of_known(self) -> tuple[float, float]:
        """Roughly, without the imputed people, who narrow `scale`."""
        share = 1 - self.expected_blanks
        return self.median + (self.mean - self.median) / share, self.scale / math.sqrt(share)


def _outside(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values < limits[0]) | (values > limits[1])


def _middle(ordered: np.ndarray) -> float:
    """A shareable median. Its digits count from a round number nearby, or years such as 2010.5 would lose theirs."""
    if len(ordered) < ENOUGH_FOR_QUANTILES:
        return float(ordered.mean())
    step = 10.0 ** math.ceil(math.log10(10 * (ordered[-1] - ordered[0]) or 1))
    origin = math.trunc(ordered[0] / step) * step
    return origin + quantile(ordered - origin)


def _usual_range(ordered: np.ndarray, varying: int) -> tuple[float, float] | None:
    rank = max(MIN_CELL, int(TAIL * varying))
    low, high = float(ordered[rank - 1]), float(ordered[-rank])
    if len(ordered) < ENOUGH_FOR_RANGE or low == high:
        return None
    digits = 1 - math.floor(math.log10(high - low))

    def rounded(value: float, outwards: int) -> float:
        if (ordered == value).sum() >= MIN_CELL:
            return value
        return round(outwards * math.ceil(outwards * value * 10.0**digits) / 10.0**digits, digits)

    return rounded(low, -1), rounded(high, 1)


def _plausible_range(ordered: np.ndarray, usual: tuple[float, float]) -> tuple[float, float]:
    low, high = usual
    width = high - low
    if ordered[0] < 0:
        return low - 2 * width, high + 2 * width
    # Amounts have long tails: as far again on a logarithmic scale. Rare ones say little about how far they go.
    amounts = ordered[ordered > 0]
    typical = float(coarse(quantile(amounts), 2)) if len(amounts) >= ENOUGH_FOR_RANGE else high / 10
    top = max(high + 1.5 * width, high * high / typical)
    if (ordered >= ordered[-1]).sum() >= ENOUGH_VALUES:  # no tail: a scale ends here, and codes lie beyond
        levels = np.unique(ordered)
        top = high + (1 if len(levels) <= SHORT_SCALE and (np.diff(levels) == 1).all() else 1.5 * width)
    if (ordered == 0).sum() >= MIN_CELL or low < typical / 8:
        return 0.0, top
    if len(amounts) >= ENOUGH_FOR_RANGE and typical - low > 2 * (high - typical):  # the ill lie low, as in eGFR
        return low / 10, top
    return min(low / 1.5, max(low - 1.5 * width, min(low / 2.5, low * low / typical))), top


def _covering(limits: tuple[float, float], least: float, greatest: float) -> tuple[float, float]:
    """Widened to powers of two where they fall short, since the extremes are two people's own values."""

    def above(value: float) -> float:
        power = math.log2(abs(value)) if value else -math.inf
        return float(2.0 ** np.ceil(power) if value >= 0 else -(2.0 ** np.floor(power)))

    return limits[0] if least >= limits[0] else -above(-least), limits[1] if greatest <= limits[1] else above(greatest)


def _is_rescaled(known: np.ndarray, low: float, usual_median: float, high: float) -> bool:
    """Many people show what one cannot: pounds for kilograms, or a fraction for a percentage."""
    median = np.median(known)
    if usual_median <= 0 or median <= 0 or (low < 0 and known.min() < 0):
        return False
    moved = not low <= median <= high and not 0.5 < median / usual_median < 2 and len(np.unique(known)) >= 5
    return moved or (known.max() < usual_median / 10 and len(np.unique(known)) >= ENOUGH_VALUES)


@dataclass(frozen=True)
class Category:
    name: str
    shares: dict[str, float]
    """Each level's share of the training people; "" is blank."""
    odd_share: float = 0.02
    """Of the training people, in levels too rare to be stored."""

    @classmethod
    def fit(cls, name: str, values: np.ndarray) -> Self:
        levels, counts = np.unique(values.astype(str), return_counts=True)
        kept = counts >= MIN_CELL
        shares = dict(zip(levels[kept].tolist(), (counts[kept] / counts[kept].sum()).tolist(), strict=True))
        return cls(name, shares, rough_share(counts[~kept & (levels != "")].sum(), counts[levels != ""].sum()))

    @property
    def levels(self) -> list[str]:
        """Of two levels, the second says it all."""
        return list(self.shares)[len(self.shares) <= 2 :]

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" if level else f"{self.name} is blank" for level in self.levels]

    @property
    def expected_blanks(self) -> float:
        return self.shares.get("", 0.0)

    def apply(self, values: np.ndarray, unit: str = "") -> Iterator[np.ndarray]:
        """The few people of a level too rare to be stored count as average."""
        if not self.levels:
            return
        read = self._read(values)
        seen = np.isin(read, list(self.shares))
        odd = ~seen & (read != "")
        if is_another_coding(int(odd.sum()), int((read != "").sum()), self.odd_share):
            raise InputError(
                f"Predictor '{self.name}' holds '{read[odd][0][:40]}', which the model does not know. "
                f"Use {listing(filter(None, self.shares), 20)}, or leave it blank."
            )
        if odd.any():
            _warn_once(self.name, "a few levels that the model lacks, which count as average", min(read[odd]))
        for level in self.levels:
            yield seen * ((read == level) - self.shares[level]) / INDICATOR_SCALE

    def unreadable(self, values: np.ndarray, unit: str = "") -> np.ndarray:
        """Mask of the levels that `apply` takes for average."""
        return ~np.isin(self._read(values), ["", *self.shares])

    def _read(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(str) if is_categorical(values) else np.char.mod("%.15g", values)
        spellings, spelling = np.unique(values, return_inverse=True)
        return np.array([self._level_of(text) for text in spellings.tolist()], str)[spelling]

    def _level_of(self, text: str) -> str:
        """The one level that says the same, as `current` does for `Current smoker` under `smoking`; else the text."""
        if text in self.shares:
            return text
        # A few new people may hold only the levels that read as numbers, or as yes and no.
        synonyms = {"1": ("yes", "true"), "0": ("no", "false"), "nan": ("",)}.get(text, ())
        same = [level for level in self.shares if level in synonyms or self._words(level) == self._words(text) != []]
        return same[0] if len(same) == 1 else "" if text == "nan" else text

    def _words(self, text: str) -> list[str]:
        """Without those that only repeat the predictor's name."""
        stems = {word[:4] for word in re.findall(r"[^\W\d_]{3,}", self.name.casefold())}
        words = re.findall(r"[^\W\d_]+|-?\d[\d.]*|[<>≤≥+]|-$", text.casefold())
        return [word for word in words if word[:4] not in stems]
