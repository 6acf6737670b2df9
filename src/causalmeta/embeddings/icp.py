"""Invariant causal prediction: each disease's log odds per earlier event of the source diseases (Appendix E.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field
from scipy import sparse

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import is_small
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.names import fold
from causalmeta.core.progress import progress
from causalmeta.core.randomness import permanent_random_numbers
from causalmeta.embeddings import invariance, r_bridge
from causalmeta.embeddings.base import EndpointSettings, assemble, axes_of, require_events
from causalmeta.embeddings.invariance import Problem, SetFit
from causalmeta.embeddings.people import People

USES_LABELS = True
FEWEST_PER_ENVIRONMENT = 3
SOUND_CASES = 5
LEAST_REJECTED_SHARE = 0.1
DIVERGED_SE = 10.0
"""A coefficient with a larger standard error is on its way to infinity: its set separates cases from controls."""


class Settings(EndpointSettings):
    engine: Literal["native", "r"] = "native"
    """`r` calls the package InvariantCausalPrediction."""
    environments: Literal["cohort", "random"] = "cohort"
    """`random` halves the people, as the paper does; so does `cohort` if they share one environment."""
    alpha: float = Field(0.1, gt=0, lt=1)
    """A set is accepted if its p-value is above this."""
    preselect: int = Field(10, ge=1, le=16)
    """With more predictors than this, boosting keeps at most this many."""
    largest_set: int = Field(5, ge=1)


@dataclass(frozen=True)
class Finding:
    """What ICP says of one disease. Arrays and sets run over the axes."""

    values: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """With `low`, the interval over all accepted sets; blank if the model is rejected."""
    accepted: tuple[tuple[int, ...], ...] = ()
    tested: int = 0
    best_p: float = np.nan
    environments: int = 0
    random: bool = False
    thin: bool = False
    """Whether an environment has so few cases that Welch's test rejects too often."""
    few_people: tuple[int, ...] = ()
    """The axes with a small count of cases or controls who have, or lack, an event. Their estimates give it away."""

    @classmethod
    def blank(cls, axes: int) -> Self:
        return cls(*np.full((4, axes), np.nan))

    @property
    def rejected(self) -> bool:
        return bool(self.tested) and not self.accepted

    @property
    def note(self) -> str:
        caveats = {
            "too few cases or earlier events": not self.tested,
            "not invariant": self.rejected,
            "too few cases per environment for a sound test": self.rejected and self.thin,
            "the empty set is accepted: no cause is identified": () in self.accepted and not self.random,
            "random environments: not causal": self.random,
        }
        return "; ".join(caveat for caveat, applies in caveats.items() if applies)


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    return from_evidence(cohort, settings, tasks, evidence(cohort, settings, seed, tasks))


def evidence(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> pl.DataFrame:
    return as_table(axes_of(cohort, settings), analyse(cohort, settings, seed, tasks))


def as_table(axes: Sequence[str], findings: dict[str, Finding]) -> pl.DataFrame:
    """A row per task and axis. The accepted sets, which can be many, stand in each task's first row."""
    tables = []
    for task, found in findings.items():
        sets = " ".join("{" + ", ".join(axes[member] for member in members) + "}" for members in found.accepted)
        entries = {"axis": axes, "coefficient": found.values, "se": found.se, "low": found.low, "high": found.high}
        tables.append(
            pl.DataFrame({"task": task, **entries}).with_columns(
                in_accepted_sets=pl.Series([sum(axis in s for s in found.accepted) for axis in range(len(axes))]),
                few_people=pl.Series([axis in found.few_people for axis in range(len(axes))]),
                sets_accepted=len(found.accepted),
                sets_tested=found.tested,
                best_p=found.best_p,
                rejected=found.rejected,
                environments=found.environments,
                note=pl.lit(found.note),
                accepted_sets=pl.when(pl.int_range(len(axes)) == 0).then(pl.lit(sets)),
            )
        )
    return pl.concat(tables).fill_nan(None).with_columns(se=pl.when(pl.col("coefficient").is_not_null()).then("se"))


def from_evidence(cohort: Cohort, settings: Settings, tasks: Sequence[str], table: pl.DataFrame) -> Embeddings:
    axes = axes_of(cohort, settings)
    values, se = (table[column].to_numpy().reshape(len(tasks), len(axes)) for column in ("coefficient", "se"))
    notes = tuple(table["note"].fill_null("").gather_every(len(axes)))
    return assemble(cohort, tasks, axes, values, se, notes)


def analyse(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> dict[str, Finding]:
    axes = axes_of(cohort, settings)
    require_events(cohort, axes, "icp")
    counts = cohort.event_counts(axes)
    search = r_bridge.search if settings.engine == "r" else invariance.search
    real = settings.environments == "cohort" and cohort.environment is not None
    places = np.unique(np.asarray(cohort.environment), return_inverse=True)[1] if real else np.zeros(len(cohort), int)
    draws, folded = None, np.array([fold(axis) for axis in axes])

    everyone, findings = People(cohort, seed), dict.fromkeys(tasks, Finding.blank(len(axes)))
    for task in progress(tasks, "ICP"):
        known = everyone.known(task)
        labels, people = cohort.labels_of(task).astype(float), everyone.repeated(known)
        environment = _pool_small(places[people])
        if random := not environment.any():
            draws = permanent_random_numbers(cohort.ids, seed, "environments") if draws is None else draws
            environment = _pool_small((draws[people] < 0.5).astype(int))
        labels, theirs = labels[people], counts[people]
        if not known.shareable or np.ptp(labels) == 0 or not environment.any():
            continue
        least, most = _ranges(theirs)
        candidates = np.flatnonzero((least < most) & known.shareable_events(counts) & (folded != fold(task)))
        if not len(candidates):
            continue
        fits = search(Problem(theirs[:, candidates], labels, environment), settings.preselect, settings.largest_set)
        fits = [replace(fit, members=tuple(candidates[list(fit.members)].tolist())) for fit in fits]
        finding = summarise(fits, settings.alpha, _null_se(theirs, labels, candidates))
        cases = np.bincount(environment, labels)
        finding = replace(finding, environments=len(cases), random=random, thin=cases.min() < SOUND_CASES)
        findings[task] = replace(finding, few_people=_few_people(counts[known.rows], known.labels))
    return findings


def summarise(fits: Sequence[SetFit], alpha: float, null_se: np.ndarray) -> Finding:
    """Each coefficient's mean over the accepted sets that hold it, and zero if none does.

    If every set is rejected, the least rejected tenth stands in. The error joins the fits' own with their disagreement.
    `null_se` is the error of a zero, and NaN for an axis that cannot be estimated.
    """
    fits = sorted(fits, key=lambda fit: (len(fit.members), fit.members))
    p = np.array([fit.p for fit in fits])
    accepted = p > alpha
    used = accepted if accepted.any() else p >= np.sort(p)[-int(np.ceil(LEAST_REJECTED_SHARE * len(p)))]
    chosen = [fit for fit, use in zip(fits, used, strict=True) if use]
    coefficients, se = np.zeros((2, len(chosen), len(null_se)))
    for row, fit in enumerate(chosen):
        coefficients[row, list(fit.members)], se[row, list(fit.members)] = fit.coefficients, fit.se
    held = (se > 0).any(axis=0)
    sound = np.ma.masked_where((se == 0) | (se > DIVERGED_SE), coefficients)
    error = np.sqrt(np.ma.masked_array(se**2, sound.mask).mean(axis=0) + sound.var(axis=0))
    values = np.where(np.isnan(null_se), np.nan, np.where(held, sound.mean(axis=0).filled(np.nan), 0.0))
    margin = NormalDist().inv_cdf(1 - alpha / 4) * se
    bounded = accepted.any() & ~np.isnan(values)
    return Finding(
        values=values,
        se=np.where(held, error.filled(np.nan), null_se),
        low=np.where(bounded, (coefficients - margin).min(axis=0), np.nan),
        high=np.where(bounded, (coefficients + margin).max(axis=0), np.nan),
        accepted=tuple(fit.members for fit in chosen) if accepted.any() else (),
        tested=len(fits),
        best_p=float(p.max()),
    )


def _pool_small(environment: np.ndarray) -> np.ndarray:
    """Renumbered from 0. Environments too small to test join the smallest that is large enough."""
    sizes = np.bincount(environment)
    small = sizes < FEWEST_PER_ENVIRONMENT
    if small.all():
        return np.zeros_like(environment)
    host = np.where(small, np.inf, sizes).argmin()
    return (np.cumsum(~small) - 1)[np.where(small[environment], host, environment)]


def _ranges(counts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    columns = counts.tocsc()
    return columns.min(axis=0).toarray(), columns.max(axis=0).toarray()


def _few_people(counts: sparse.csr_array, labels: np.ndarray) -> tuple[int, ...]:
    classes = np.column_stack([labels, 1 - labels])
    with_events = (counts > 0).T @ classes
    cells = np.hstack([with_events, classes.sum(axis=0) - with_events]).astype(int)
    return tuple(axis for axis, row in enumerate(cells) if is_small(*row))


def _null_se(counts: sparse.csr_array, labels: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """A coefficient's standard error if it is zero; NaN where it has no finite estimate, as when no case has events."""
    (least_case, most_case), (least_control, most_control) = (_ranges(counts[labels == label]) for label in (1, 0))
    overlap = (most_case > least_control) & (most_control > least_case)
    estimable = candidates[overlap[candidates]]
    counts = counts.astype(float)
    squares = counts.multiply(counts).sum(axis=0) - counts.sum(axis=0) ** 2 / len(labels)
    se = np.full(counts.shape[1], np.nan)
    se[estimable] = (labels.var() * squares[estimable]) ** -0.5
    return se
