"""Each person's time at risk, and how it ended."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from causalmeta.cohorts.study.records import UNDATED

PILE_UP_SHARE, PILE_UP_PEOPLE = 0.25, 20


def months_later(day: np.ndarray, months: int) -> np.ndarray:
    """The same day of that month, or its last."""
    dates = day.astype("datetime64[D]")
    month = dates.astype("datetime64[M]")
    start, end = ((month + np.timedelta64(later, "M")).astype("datetime64[D]") for later in (months, months + 1))
    return np.minimum(start + (dates - month), end - np.timedelta64(1, "D")).astype(np.int32)


@dataclass(frozen=True)
class Window:
    """The days for which people were followed, whatever the disease."""

    horizon: float
    first: np.ndarray
    length: np.ndarray
    """The days up to the horizon."""
    last: np.ndarray
    """The last day seen alive, at most that of the horizon."""
    lost: np.ndarray
    died: np.ndarray
    own_dates: bool

    @classmethod
    def of(cls, horizon: float, index: np.ndarray, death: np.ndarray, seen_until: np.ndarray, own_dates: bool) -> Self:
        end = months_later(index, round(12 * horizon))
        lost = (seen_until < end - 1) & (seen_until < death)
        last = np.where(lost, seen_until, np.minimum(death, end - 1))
        return cls(horizon, index, end - index, last, lost, ~lost & (death < end), own_dates)

    def not_at_risk(self, onset: np.ndarray) -> dict[str, np.ndarray]:
        """Disjoint masks, by reason."""
        undated = onset == UNDATED
        reasons = {"prevalent": (onset < self.first) & ~undated, "undated diagnosis": undated}
        if self.own_dates:
            # Diagnoses pile up on people's own index dates when they entered the study for them.
            at_entry = onset == self.first
            piled = at_entry.sum() >= max(PILE_UP_PEOPLE, PILE_UP_SHARE * self.cases(onset).sum())
            reasons["recruited for it"] = at_entry & piled
        return reasons

    def cases(self, onset: np.ndarray) -> np.ndarray:
        """A diagnosis that was entered after death, within the horizon, counts as made at death."""
        return (onset >= self.first) & (onset <= np.where(self.lost, self.last, self.first + self.length - 1))

    def years(self, onset: np.ndarray) -> np.ndarray:
        """Until the end of the day of diagnosis, death or last contact."""
        return self.horizon * (np.clip(onset, self.first, self.last) - self.first + 1) / self.length
