"""What answers tell a fitted model about a target."""

import logging
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from causalmeta.core.embeddings import Embeddings, Likeness, Placement, Scale
from causalmeta.core.errors import InputError
from causalmeta.core.threads import one_blas_thread
from causalmeta.expert.answers import Answers
from causalmeta.expert.neighbourhood import View
from causalmeta.expert.neighbours import Neighbours
from causalmeta.expert.place import answers_about, pool
from causalmeta.expert.space import Space, by_name

log = logging.getLogger(__name__)

MOST_TRUST = 0.95
"""Plausible answers may still be wrong, and labels must be able to show it."""
USELESS, SUFFICIENT = 0.4, 0.8
"""Between these shares of the sources' effects explained, an embedding goes from no say to all."""
RIDGES = np.logspace(-4, 2, 13)


class Fitted(Protocol):
    """What is needed of a model."""

    @property
    def learner(self) -> str: ...

    @property
    def sources(self) -> Embeddings: ...

    @property
    def others(self) -> Embeddings: ...

    @property
    def has_effects(self) -> bool: ...

    def effect_space(self, placement: Placement | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...


@dataclass(frozen=True)
class Advice:
    """The arguments of `adapt_cohort`."""

    placement: Placement | None
    likeness: Likeness | None = None


def advise(model: Fitted, task: str, answers: Answers, start: Placement | None = None, seed: int = 0) -> Advice:
    """Turn the answers about `task` into what `model` can use.

    `start` is a placement to build on. Without one the answers stand in for the embedding, but for the task's name.
    """
    answers = answers_about(answers, task) if answers else answers
    start = None if start is None or np.isnan(start.mean).all() else start
    if not model.has_effects:
        if not model.sources.axes:
            log.warning("%s borrows from no particular source, so the expert's answers play no part.", model.learner)
            return Advice(None)
        point = _point(_embedding_space(model, task, start), answers, seed)
        return Advice(replace(point, labels_used=np.maximum(point.labels_used, start.labels_used if start else 0)))
    with one_blas_thread():
        prior = start or _from_name(model, task)
        # Plausibility must not rest on the target's labels, or the weights would count them again.
        unseen = prior and replace(prior, mean=np.where(np.greater(prior.labels_used, 0), np.nan, prior.mean))
        space = effect_space(model, task, unseen)
        belief, _ = pool(space, answers, "particles", seed)
        assert isinstance(belief, Neighbours)
        say = 0.0 if start else embedding_say(model, task)
    weights, trust = belief.pooled()
    weights = (1 - say) * weights[[space.names.index(source) for source in model.sources.tasks]]
    likeness = Likeness(weights, MOST_TRUST * trust, answers.labels_used) if weights.any() else None
    return Advice(_located(model, task, answers, say, seed) if say else prior, likeness)


def interview_space(model: Fitted, task: str) -> Space:
    """Where to hold an interview for `model`: in its embedding if that describes the sources, or else their effects."""
    if not model.has_effects and not model.sources.axes:
        raise InputError(f"{model.learner} borrows from no particular source, so answers can change nothing.")
    if not model.has_effects or embedding_say(model, task) > 0.5:
        return _embedding_space(model, task, None)
    among_effects = effect_space(model, task, _from_name(model, task))
    if not model.sources.axes or (own := _embedding_space(model, task, None)).unplaced:
        return among_effects
    return replace(own, neighbourhood=among_effects.neighbourhood)


def effect_space(model: Fitted, task: str, prior: Placement | None) -> Space:
    """The sources at their fitted effects. Plausible neighbours are those near `prior`, by effects and by name."""
    sources = model.sources
    effects, expected, _ = model.effect_space(prior)
    axes = [f"effect_{axis + 1}" for axis in range(effects.shape[1])]
    space = Space.of(Embeddings.of(sources.tasks, axes, effects, descriptions=sources.descriptions), task)
    placed = prior is not None and not np.isnan(prior.mean).all()
    views = [View(space.sources.values, expected if placed else None)]
    if prior is not None and (named := sources.of_names).any():
        names = Scale.of(sources)
        points, target = names.apply(sources.select(space.names).values)[:, named], names.apply(prior.mean)[named]
        views.append(View(np.nan_to_num(points), None if np.isnan(target).all() else np.nan_to_num(target)))
    return space.seeing(views)


def embedding_say(model: Fitted, task: str) -> float:
    """From 0 to 1: how far to let answers locate a point in the embedding, which may lie far beyond the sources.

    Comparisons hardly bound a distance. An expert whose view differs from the embedding's pushes the point ever
    farther out, where a trend that barely held among the sources is badly wrong. So the embedding earns its say by
    predicting the sources' own effects.
    """
    if not model.sources.axes or model.sources.of_names.any():
        return 0.0
    z = np.nan_to_num(Scale.of(model.sources).apply(model.sources.values))
    share = explained_share(z, model.effect_space(_from_name(model, task))[0])
    return float(np.clip((share - USELESS) / (SUFFICIENT - USELESS), 0, 1))


def explained_share(z: np.ndarray, effects: np.ndarray) -> float:
    """The leave-one-out R² of the best ridge regression of the sources' effects on their embeddings."""
    count = len(z)
    z, effects = z - z.mean(axis=0), effects - effects.mean(axis=0)
    if count < 3 or not z.any() or not effects.any():
        return 0.0
    left, singular, _ = np.linalg.svd(z, full_matrices=False)
    errors = []
    for ridge in RIDGES * np.mean(singular**2):
        hat = (left * (singular**2 / (singular**2 + ridge))) @ left.T + 1 / count
        errors.append((((effects - hat @ effects) / (1 - np.diag(hat))[:, None]) ** 2).sum())
    return float(1 - min(errors) / ((effects * count / (count - 1)) ** 2).sum())


def names_only(placement: Placement, sources: Embeddings) -> Placement:
    """Blank on the axes that an expert stands in for."""
    mean = np.where(sources.of_names, placement.mean, np.nan)
    return Placement(mean, np.zeros_like(placement.covariance), estimate=True)


def _from_name(model: Fitted, task: str) -> Placement | None:
    axes = len(model.sources.axes)
    return Placement(by_name(model.others, task), np.zeros((axes, axes)), estimate=True) if axes else None


def _embedding_space(model: Fitted, task: str, start: Placement | None) -> Space:
    space = replace(Space.of(model.sources, task), by_name=start.mean if start else by_name(model.others, task))
    if start:
        return space.seeing([View(space.points, space.locate(start.mean))])
    return space.seeing(space.views) if space.views else space


def _point(space: Space, answers: Answers, seed: int) -> Placement:
    return replace(pool(space, answers, "particles", seed)[0].placement(), labels_used=answers.labels_used)


def _located(model: Fitted, task: str, answers: Answers, say: float, seed: int) -> Placement:
    """The point that the answers give, drawn back to the sources' centre as far as the embedding lacks a `say`."""
    space = _embedding_space(model, task, None)
    point, unmoved = _point(space, answers, seed), _point(space, Answers(), seed)
    return replace(
        point,
        mean=say * point.mean + (1 - say) * unmoved.mean,
        covariance=say**2 * point.covariance + (1 - say**2) * unmoved.covariance,
    )
