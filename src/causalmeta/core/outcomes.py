"""How each person's time at risk ended: with the disease, with death, with loss to follow-up, or at the horizon."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from causalmeta.core.errors import InputError

SAME_TIME = 1e-4
"""In years, about an hour: times are stored in single precision."""


@dataclass(frozen=True)
class FollowUp:
    """The times that go with labels. Its arrays have their shape."""

    horizon: float
    """In years."""
    years: np.ndarray
    """float32 time at risk, at most `horizon`. NaN for a plain 0/1 label, which speaks of the whole horizon."""
    died: np.ndarray
    """Whether death from another cause ended it."""

    def __getitem__(self, index: Any) -> Self:
        return replace(self, years=self.years[index], died=self.died[index])


@dataclass(frozen=True)
class Outcomes:
    """Of one task, as (people,) arrays, or of several, as (people, tasks)."""

    labels: np.ndarray
    """1 if the disease ended the time at risk, 0 if not, NaN if the person does not count.

    Those who were lost have a 0 too, so with `follow_up` the labels' mean understates the risk.
    """
    follow_up: FollowUp | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.labels[index], None if self.follow_up is None else self.follow_up[index])

    @property
    def counted(self) -> np.ndarray:
        return ~np.isnan(self.labels)

    @property
    def timed(self) -> bool:
        """Whether everyone who counts has a time."""
        return self.follow_up is not None and not (np.isnan(self.follow_up.years) & self.counted).any()

    @property
    def lost(self) -> np.ndarray:
        """Who was last seen before the horizon, alive and free of the disease."""
        if (times := self.follow_up) is None:
            return np.zeros(self.labels.shape, bool)
        return (self.labels == 0) & ~times.died & (times.years < times.horizon - SAME_TIME)

    def until(self, horizon: float | None) -> Self:
        """As they would be had follow-up stopped at an earlier horizon."""
        times = self.follow_up
        if horizon is None or (times is not None and abs(horizon - times.horizon) < SAME_TIME):
            return self
        if times is None or not self.timed:
            raise InputError("These labels have no times, so they say nothing about another horizon.")
        if not 0 < horizon < times.horizon:
            raise InputError(f"People were followed for {times.horizon:g} years. Choose a horizon within that.")
        in_time = times.years <= horizon
        return type(self)(
            self.labels * in_time, FollowUp(horizon, np.minimum(times.years, horizon), times.died & in_time)
        )
