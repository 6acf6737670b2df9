"""The chi-square statistic of each earlier disease's events against the label (E.1): association, not cause."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings
from causalmeta.embeddings.base import EndpointSettings, assemble, axes_of, require_events
from causalmeta.embeddings.people import Known, People

USES_LABELS = True


class Settings(EndpointSettings):
    pass


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    axes = axes_of(cohort, settings)
    require_events(cohort, axes, "chi2")
    counts = cohort.event_counts(axes)
    statistics = np.full((len(tasks), len(axes)), np.nan)
    for row, known in enumerate(map(People(cohort).known, tasks)):
        if known.shareable:
            statistics[row] = np.where(known.shareable_events(counts), _statistic(counts[known.rows], known), np.nan)
    # The spread of a non-central chi-square with one degree of freedom.
    se = np.sqrt(2 + 4 * np.maximum(statistics - 1, 0))
    return assemble(cohort, tasks, axes, statistics, se)


def _statistic(counts: sparse.csr_array, known: Known) -> np.ndarray:
    """As scikit-learn's `chi2`, whose import takes longer than the whole command. NaN for a disease with no events."""
    events, share = known.weights @ counts, np.average(known.labels, weights=known.weights)
    with np.errstate(invalid="ignore"):
        return ((known.weights * known.labels) @ counts - share * events) ** 2 / (events * share * (1 - share))
