"""Two-sample MR estimates from harmonised instruments, under TwoSampleMR's conventions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import special

from causalmeta.genetics.settings import Study

MEDIAN_DRAWS = 1_000


@dataclass(frozen=True)
class Instruments:
    """Each instrument's effects on the exposure (x) and the outcome (y), with their standard errors."""

    x: np.ndarray
    sx: np.ndarray
    y: np.ndarray
    sy: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    @classmethod
    def of(cls, kept: pl.DataFrame) -> Self:
        return cls(*(kept[f"{v}_{study}"].to_numpy() for study in ("exposure", "outcome") for v in ("beta", "se")))


class Line(NamedTuple):
    """A weighted regression of y on x. Errors are widened by over-dispersion, and never narrowed."""

    slope: float
    slope_se: float
    q: float
    intercept: float = 0.0
    intercept_se: float = 0.0


Regression = Callable[[Instruments, bool], Line]
"""An engine's fit, through the origin (IVW) or with an intercept (Egger)."""


@dataclass(frozen=True)
class Estimate:
    b: float
    se: float
    p: float
    nsnp: int
    q: float | None = None
    """Cochran's Q, with its degrees of freedom and p-value."""
    q_df: int | None = None
    q_p: float | None = None


@dataclass(frozen=True)
class Steiger:
    """Whether the instruments explain more of the exposure than of the outcome, as a cause's instruments should."""

    r2_exposure: float
    r2_outcome: float
    correct_direction: bool
    p: float


def regress(instruments: Instruments, intercept: bool) -> Line:
    x, y = np.abs(instruments.x), np.where(instruments.x < 0, -instruments.y, instruments.y)
    design = np.column_stack([x, np.ones(len(x))][: 1 + intercept]) / instruments.sy[:, None]
    solver = np.linalg.pinv(design)
    weights = solver @ (y / instruments.sy)
    q = float(((y / instruments.sy - design @ weights) ** 2).sum())
    se = np.sqrt((solver**2).sum(axis=1) * max(1.0, q / max(1, len(x) - len(weights))))
    return Line(float(weights[0]), float(se[0]), q, *map(float, (*weights[1:], *se[1:])))


def estimate(instruments: Instruments, rng: np.random.Generator, fit: Regression = regress) -> dict[str, Estimate]:
    """Every method that has enough instruments: `wald_ratio` one, `ivw` two, `egger` and `weighted_median` three."""
    k, found = len(instruments), {}
    if not instruments.x.any():
        return {}
    line = fit(instruments, False)
    found["ivw" if k > 1 else "wald_ratio"] = _tested(line.slope, line.slope_se, k, q=line.q, q_df=k - 1)
    if k >= 3 and np.ptp(np.abs(instruments.x)) > 0:
        line = fit(instruments, True)
        found["egger"] = _tested(line.slope, line.slope_se, k, t_df=k - 2, q=line.q, q_df=k - 2)
        found["egger_intercept"] = _tested(line.intercept, line.intercept_se, k, t_df=k - 2)
    if np.count_nonzero(instruments.x) >= 3:
        found["weighted_median"] = weighted_median(instruments, rng)
    return found


def weighted_median(instruments: Instruments, rng: np.random.Generator) -> Estimate:
    """Bowden et al. (2016), with the standard error from normal redraws of both effects."""
    columns = np.array([instruments.x, instruments.sx, instruments.y, instruments.sy])[:, instruments.x != 0]
    x, sx, y, sy = columns[:, np.lexsort(columns)]  # so that the order of rows does not change the draws
    weights = 1 / (sy**2 / x**2 + y**2 * sx**2 / x**4)
    shape = (MEDIAN_DRAWS, len(x))
    ratios = np.vstack([y / x, rng.normal(y, sy, shape) / rng.normal(x, sx, shape)])
    order = ratios.argsort(axis=1)
    ratios, shares = np.take_along_axis(ratios, order, axis=1), (weights / weights.sum())[order]
    places = shares.cumsum(axis=1) - shares / 2
    rows, below = np.arange(len(ratios)), np.clip((places < 0.5).sum(axis=1) - 1, 0, len(x) - 2)
    step = (0.5 - places[rows, below]) / (places[rows, below + 1] - places[rows, below])
    medians = ratios[rows, below] + step * (ratios[rows, below + 1] - ratios[rows, below])
    return _tested(float(medians[0]), float(medians[1:].std(ddof=1)), len(x))


def mean_f(instruments: Instruments) -> float | None:
    return float(np.mean((instruments.x / instruments.sx) ** 2)) if len(instruments) else None


def steiger(kept: pl.DataFrame, exposure: Study, outcome: Study) -> Steiger | None:
    """Fisher's test of the summed r². None where a sample size is unknown."""
    (r2_x, n_x), (r2_y, n_y) = _explained(kept, "exposure", exposure), _explained(kept, "outcome", outcome)
    if not (r2_x < 1 and r2_y < 1 and n_x > 3 and n_y > 3):
        return None
    z = (np.arctanh(np.sqrt(r2_x)) - np.arctanh(np.sqrt(r2_y))) / np.sqrt(1 / (n_x - 3) + 1 / (n_y - 3))
    return Steiger(r2_x, r2_y, r2_x > r2_y, float(2 * special.ndtr(-abs(z))))


def _explained(kept: pl.DataFrame, role: str, study: Study) -> tuple[float, float]:
    """The share of variance explained, of liability for a disease, and the effective sample size."""
    beta, se, frequency, n = (kept[f"{field}_{role}"].to_numpy() for field in ("beta", "se", "eaf", "n"))
    if not len(kept):
        return np.nan, np.nan
    if study.cases and study.controls and study.scale != "continuous" and not np.isnan(frequency).any():
        variance = beta**2 * frequency * (1 - frequency)
        return float((variance / (variance + np.pi**2 / 3)).sum()), 2 / (1 / study.cases + 1 / study.controls)
    f = (beta / se) ** 2
    return float((f / (f + n - 2)).sum()), float(n.mean())


def _tested(b: float, se: float, k: int, *, t_df: int = 0, q: float = 0.0, q_df: int = 0) -> Estimate:
    p = 2 * float(special.stdtr(t_df, -abs(b / se)) if t_df else special.ndtr(-abs(b / se)))
    return Estimate(b, se, p, k, q, q_df, float(special.chdtrc(q_df, q))) if q_df else Estimate(b, se, p, k)
