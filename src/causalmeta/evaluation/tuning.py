"""Tuning on source tasks alone: each half of them in turn plays the targets of the other half."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import DivergedError, InputError
from causalmeta.core.progress import progress
from causalmeta.core.randomness import permanent_random_numbers, stream
from causalmeta.core.settings import parse_settings
from causalmeta.evaluation.holdout import label_draws
from causalmeta.evaluation.metrics import log_loss
from causalmeta.evaluation.truth import Truth
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.base import LogUniform, load_learner
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of
from causalmeta.learners.risks import entropy

LABEL_BUDGETS = (10, 100, 1_000)
SCORED_FRACTION = 0.3
MOST_SCORED = 10_000
MOST_TARGETS = 10
FEWEST_SOURCES = 4
RANDOM_TRIALS = 5
EDGE = 0.05
"""The share of a range, on the log scale, that counts as its edge."""


@dataclass(frozen=True)
class Fold:
    """Source tasks recast as sources and targets, and training people recast as training and scored people."""

    train: Cohort
    scored: Cohort
    embeddings: Embeddings | None
    seed: int


class Trial(NamedTuple):
    values: dict[str, Any]
    loss: float
    """Infinite if the fit diverged."""


def source_folds(cohort: Cohort, embeddings: Embeddings | None, seed: int) -> list[Fold]:
    """The two folds of a cohort of training people. Its real targets are dropped."""
    if len(cohort.sources) < FEWEST_SOURCES:
        raise InputError(f"Tuning needs {FEWEST_SOURCES} source tasks, and the cohort has {len(cohort.sources)}.")
    order = [cohort.sources[number] for number in stream(seed, "tuning").permutation(len(cohort.sources))]
    scored = permanent_random_numbers(cohort.ids, seed, "tuning") < min(SCORED_FRACTION, MOST_SCORED / len(cohort))
    recast = [cohort.with_roles(order[half::2], order[1 - half :: 2][:MOST_TARGETS]) for half in (0, 1)]
    return [Fold(part.take(~scored), part.take(scored), embeddings, seed) for part in recast]


def validation_loss(learner: str, settings: Mapping[str, Any], folds: Sequence[Fold]) -> float:
    """Log-loss as a share of the base rate's, so that rare diseases count too; the mean over targets and budgets."""
    losses = [loss for fold in folds for loss in _losses(learner, settings, fold)]
    if not losses:
        raise InputError("No source task has both cases and controls among the people held out for tuning.")
    return float(np.mean(losses))


def _losses(learner: str, settings: Mapping[str, Any], fold: Fold) -> Iterator[float]:
    model = fit_model(fold.train, fold.embeddings, learner, settings, fold.seed)
    for task in fold.train.targets:
        scored = fold.scored.take(~np.isnan(fold.scored.labels_of(task)))
        truth = Truth.of_task(scored, task)
        if not truth.scorable:
            continue
        encoded = model.encode(scored)
        placement = fold.embeddings.placement(task) if fold.embeddings else None
        for rows in label_draws(fold.train, task, list(LABEL_BUDGETS), 1, fold.seed).values():
            known = fold.train.take(rows)
            predictor = adapt_encoded(model, model.encode(known), known.outcomes_of(task), task, placement, fold.seed)
            yield log_loss(truth, risk_of(predictor, encoded)) / float(entropy(np.array(truth.rate)))


def tune(
    learner: str, fixed: Mapping[str, Any], folds: Sequence[Fold], trials: int, journal: Path | None = None
) -> list[Trial]:
    """Search the learner's `SEARCH_SPACE`, less the `fixed` settings. The first trial is the settings in force.

    With a `journal` file, a later call on the same data carries on where this one stopped, with the same result.
    """
    module = load_learner(learner)
    in_force = parse_settings(module.Settings, fixed, f"Settings of {learner}").model_dump(mode="json")
    space = {key: _distribution(kind, in_force[key]) for key, kind in module.SEARCH_SPACE.items() if key not in fixed}
    data = [(f.train.checksum(), f.scored.checksum(), f.embeddings and f.embeddings.checksum(), f.seed) for f in folds]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        storage=JournalStorage(JournalFileBackend(str(journal))) if journal else None,
        study_name=hashlib.sha256(json.dumps([learner, in_force, repr(space), data]).encode()).hexdigest(),
        load_if_exists=True,
    )

    def finished() -> list[Trial]:
        done = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
        return [Trial(trial.params, trial.values[0]) for trial in done]

    for number in progress(range(len(finished()), trials if space else 1), f"Tuning {learner}"):
        values = _suggest(space, finished(), folds[0].seed) if number else {key: in_force[key] for key in space}
        try:
            loss = validation_loss(learner, {**fixed, **values}, folds)
        except DivergedError:
            loss = np.inf
        study.add_trial(optuna.trial.create_trial(params=values, distributions=space, value=loss))
    return finished()[:trials]


def best(trials: Sequence[Trial]) -> Trial:
    winner = min(trials, key=lambda trial: trial.loss)
    if not np.isfinite(winner.loss):
        raise DivergedError("Every tuning trial diverged. Lower the learning rates that the configuration fixes.")
    return winner


def at_edge(learner: str, values: Mapping[str, Any]) -> list[str]:
    """The settings whose range may be too narrow, since their value lies at one of its ends."""
    space = load_learner(learner).SEARCH_SPACE
    ranges = {key: kind for key in values if isinstance(kind := space[key], LogUniform)}
    places = {key: np.log(values[key] / kind.low) / np.log(kind.high / kind.low) for key, kind in ranges.items()}
    return [key for key, place in places.items() if not EDGE < place < 1 - EDGE]


def _distribution(kind: LogUniform | tuple[Any, ...], in_force: Any) -> BaseDistribution:
    if isinstance(kind, LogUniform):
        return FloatDistribution(min(kind.low, in_force), max(kind.high, in_force), log=True)
    return CategoricalDistribution(kind if in_force in kind else (*kind, in_force))


def _suggest(space: dict[str, BaseDistribution], earlier: Sequence[Trial], seed: int) -> dict[str, Any]:
    """A function of the finished trials alone, so that an interruption changes nothing."""
    sampler_seed = int(stream(seed, "trial", len(earlier)).integers(2**31))
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=sampler_seed))
    study.add_trials(optuna.trial.create_trial(params=t.values, distributions=space, value=t.loss) for t in earlier)
    suggested = study.ask(space).params
    # Two digits are all that the search can tell apart, and all that a person wants to copy.
    return {
        key: float(np.clip(float(f"{suggested[key]:.2g}"), kind.low, kind.high))
        if isinstance(kind, FloatDistribution)
        else suggested[key]
        for key, kind in space.items()
    }
