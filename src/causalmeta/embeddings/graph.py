"""Each source disease's direct effect on a task, in log odds, averaged over the posterior causal graphs."""

from collections.abc import Sequence

import numpy as np

from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.names import fold, position
from causalmeta.core.progress import progress
from causalmeta.core.randomness import stream
from causalmeta.embeddings.base import EndpointSettings, assemble, axes_of, require_events
from causalmeta.embeddings.people import People

USES_LABELS = True
USUAL_CONFOUNDERS = ("age", "sex")
MOST_CATEGORIES = 20


class Settings(EndpointSettings):
    adjust_for: tuple[str, ...] | None = None
    """Predictors that confound diseases. By default, `age` and `sex` where the cohort has them."""


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    from causalmeta.discovery.effect.events import event_effects
    from causalmeta.discovery.graph.posterior import load_graph_network

    axes = axes_of(cohort, settings)
    require_events(cohort, axes, "graph")
    counts, network = cohort.event_counts(axes), load_graph_network()
    events = (counts > 0).toarray()
    everyone, confounders = People(cohort, seed), _confounders(cohort, settings)
    values, se = np.full((2, len(tasks), len(axes)), np.nan)
    for row, task in enumerate(progress(tasks, "graph")):
        known = everyone.known(task)
        if not known.shareable:
            continue
        people, others = everyone.repeated(known), np.array([fold(axis) != fold(task) for axis in axes])
        covariates = _covariates([column[people] for column in confounders], len(people))
        rng = stream(seed, "graph embedding", fold(task))
        found = event_effects(network, events[people][:, others], cohort.labels_of(task)[people] == 1, covariates, rng)
        values[row, others], se[row, others] = found
        values[row, ~known.shareable_events(counts)] = np.nan
    notes = tuple("too few cases or earlier events" * bool(np.isnan(row).all()) for row in values)
    return assemble(cohort, tasks, axes, values, se, notes)


def _confounders(cohort: Cohort, settings: Settings) -> list[np.ndarray]:
    names = list(cohort.predictors)
    usual = [name for name in names if fold(name) in USUAL_CONFOUNDERS]
    chosen = usual if settings.adjust_for is None else settings.adjust_for
    return [cohort.predictors[names[position(name, names, "predictor")]] for name in chosen]


def _covariates(columns: Sequence[np.ndarray], people: int) -> np.ndarray:
    """A number gives itself and its square, with blanks at the mean; a category gives its commonest levels."""
    terms = [np.zeros((people, 0))]
    for column in columns:
        if is_categorical(column):
            levels, counts = np.unique(column, return_counts=True)
            terms.append(column[:, None] == levels[np.argsort(-counts, kind="stable")[1:MOST_CATEGORIES]])
        elif len(np.unique(known := column[~np.isnan(column)])) > 1:
            standard = np.clip(np.nan_to_num((column - known.mean()) / known.std()), -5, 5)
            terms.append(np.column_stack([standard, standard**2]))
    return np.column_stack(terms)
