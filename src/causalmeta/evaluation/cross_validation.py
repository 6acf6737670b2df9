"""Risks for a target's labelled people, each from predictors that saw none of that person's labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.model_selection import RepeatedStratifiedKFold

from causalmeta.core.cohort import Cohort, History
from causalmeta.core.embeddings import Likeness, Placement
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.core.progress import progress
from causalmeta.core.randomness import permanent_random_numbers, stream
from causalmeta.evaluation.ranking import share_below
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.base import Inputs, LearnerSettings, load_learner
from causalmeta.learners.baselines.age_sex import AGE_OR_SEX
from causalmeta.learners.fits import SourceFit
from causalmeta.learners.fitting import fit_alone, fit_checked
from causalmeta.learners.predicting import risk_of
from causalmeta.learners.risks import shift_to
from causalmeta.learners.sampling import Sample

FOLDS = 5
MAX_REPEATS = 4
MANY_FEATURES = 100
"""Beyond these an adaptation is slow enough for the repeats to be halved."""
HELD_OUT_IN_ALL = 2_000
"""Repeats stop adding precision at about this many predictions."""
MAX_SITES = 50
LOGISTIC, AGE_SEX, GLOBAL = "logistic", "age_sex", "hierarchical"
HOLD_GLOBAL_PRIOR = ("causal_laplace", GLOBAL)
"""Placed nowhere, these are exactly `hierarchical`."""


@dataclass(frozen=True)
class Fold:
    repeat: int
    held_out: np.ndarray
    """A mask of the sample."""
    unseen: np.ndarray
    """A mask of the cohort: the people whom the model must be fitted without."""


class Method(NamedTuple):
    model: SourceFit
    encoded: Inputs
    placement: Placement | None = None
    likeness: Likeness | None = None


@dataclass(frozen=True)
class HeldOut:
    """(repeats, people) arrays for each method."""

    risks: dict[str, np.ndarray] = field(default_factory=dict)
    centiles: dict[str, np.ndarray] = field(default_factory=dict)
    """Where each fold's predictor puts a person among everyone.

    Risks of different folds cannot be ranked together: holding out a case lowers them all, which biases the AUROC.
    """
    learned: dict[str, float] = field(default_factory=dict)
    """From 0 to 1, the share of the ranking that the labels taught: what the method's prior alone does not explain."""


def random_folds(
    model: SourceFit, sample: Sample, cohort: Cohort, repeats: int | None, refit: bool, seed: int
) -> list[Fold]:
    """Stratified by outcome. Where the labelled people are a fold's worth of the cohort, one refit serves all."""
    labels, places, everyone = sample.outcomes.labels, cohort.rows_of(sample.people), np.arange(len(cohort))
    few = len(labels) <= len(cohort) / FOLDS
    most = MAX_REPEATS // (1 + (len(model.preprocessor.features) > MANY_FEATURES))
    repeats = repeats or (int(np.clip(HELD_OUT_IN_ALL // len(labels), 1, most)) if few or not refit else 1)
    splits = int(min(FOLDS, (labels == 1).sum(), (labels == 0).sum()))
    order = np.argsort(permanent_random_numbers(sample.people.ids, seed, "folds"))
    splitter = RepeatedStratifiedKFold(n_splits=splits, n_repeats=repeats, random_state=stream(seed).integers(2**31))
    folds = []
    for number, (_, rows) in enumerate(splitter.split(order, labels[order])):
        held_out = np.isin(np.arange(len(labels)), order[rows])
        folds.append(Fold(number // splits, held_out, np.isin(everyone, places if few else places[held_out])))
    return folds


def site_folds(sample: Sample, cohort: Cohort) -> list[Fold]:
    """One for each site, whose people the model is fitted without, labelled or not."""
    if sample.people.environment is None or len(sites := np.unique(sample.people.environment)) < 2:
        raise InputError("Leaving a site out needs labelled people at two or more. Add a column of type environment.")
    if len(sites) > MAX_SITES:
        raise InputError(f"There are {len(sites):,} sites, and the limit is {MAX_SITES}. Group them.")
    return [Fold(0, sample.people.environment == site, cohort.environment == site) for site in sites]


def cross_validate(ours: Method, cohort: Cohort, sample: Sample, folds: list[Fold], refit: bool, seed: int) -> HeldOut:
    """The model and its rivals. With `refit`, `cohort` is the one that the model was fitted on."""
    found, unseen = HeldOut(), None
    methods = alone = dict(_alone(ours.model, sample))
    weights, shape = sample.design_weights(), (folds[-1].repeat + 1, len(sample.people))
    for part in progress(folds, "Cross-validating"):
        if unseen is None or (refit and (part.unseen != unseen).any()):
            unseen = part.unseen
            methods = _with_sources(ours, cohort.take(~unseen) if refit else None, sample, alone)
        training = sample.take(~part.held_out)
        for name, method in methods.items():
            risk = _adapted_risk(method, training, ~part.held_out, seed)
            centiles = share_below(risk, risk, weights)
            for kept, values in ((found.risks, risk), (found.centiles, centiles)):
                kept.setdefault(name, np.zeros(shape))[part.repeat, part.held_out] = values[part.held_out]
    for name, method in methods.items():
        found.learned[name] = 1.0 if method is alone.get(name) else _learned(method, sample, found.centiles[name], seed)
    return found


def _learned(method: Method, sample: Sample, centiles: np.ndarray, seed: int) -> float:
    nobody = np.zeros(len(sample.people), bool)
    before = _adapted_risk(method, Sample(sample.people.take(nobody), sample.task), nobody, seed)
    before = share_below(before, before, np.ones(len(before)))
    if not (before.std() and centiles.std()):
        return 1.0
    return float(1 - np.mean([max(np.corrcoef(before, after)[0, 1], 0) ** 2 for after in centiles]))


def _method(model: SourceFit, sample: Sample) -> Method:
    return Method(model, model.encode(sample.people))


def _alone(model: SourceFit, sample: Sample) -> Iterator[tuple[str, Method]]:
    """The rivals that borrow nothing, on the predictors that the model has."""
    people = _as_fitted(model, sample.people)
    yield LOGISTIC, _method(fit_alone(people, sample.task, LOGISTIC, _shared_settings(model)), sample)
    if basics := {name: values for name, values in people.predictors.items() if AGE_OR_SEX.match(name)}:
        plain = replace(people, predictors=basics, history=History())
        yield AGE_SEX, _method(fit_alone(plain, sample.task, LOGISTIC), sample)


def _with_sources(ours: Method, others: Cohort | None, sample: Sample, alone: dict[str, Method]) -> dict[str, Method]:
    """The model first, then its rivals. Whatever borrows is fitted again on `others`, if they are given.

    People who get one disease get others, so sources that were fitted to the held-out would rank them too well.
    """
    model, likeness, rivals = ours.model, ours.likeness, {}
    if model.learner == LOGISTIC:
        return alone
    if others is not None:
        usable = np.array([{0, 1} <= set(np.unique(others.labels_of(source))) for source in model.sources.tasks])
        if not usable.any():
            raise InputError("No source has cases and controls beyond the held-out people. Add people, or sources.")
        others = _as_fitted(model, others).with_roles(np.array(model.sources.tasks)[usable].tolist(), [])
        likeness = likeness and replace(likeness, weights=likeness.weights[usable])
        model = fit_checked(others, model.sources, model.learner, model.settings, model.seed)
        ours = Method(model, model.encode(sample.people), ours.placement, likeness)
        for name in [AGE_SEX] * (AGE_SEX in alone) + [GLOBAL] * (model.learner not in HOLD_GLOBAL_PRIOR):
            settings = load_learner(name).Settings(**_shared_settings(model))
            rivals[name] = _method(fit_checked(others, None, name, settings, model.seed), sample)
    if model.learner in HOLD_GLOBAL_PRIOR:
        axes = len(model.sources.axes)
        rivals[GLOBAL] = Method(model, ours.encoded, Placement(np.full(axes, np.nan), np.zeros((axes, axes))))
    own = f"{GLOBAL} + expert" if model.learner == GLOBAL and likeness else model.learner
    return {own: ours} | {
        name: (alone | rivals)[name] for name in (GLOBAL, LOGISTIC, AGE_SEX) if name in alone | rivals and name != own
    }


def _as_fitted(model: SourceFit, cohort: Cohort) -> Cohort:
    """With no predictor that the model lacks."""
    used = {fold(column.name) for column in model.preprocessor.columns}
    return replace(
        cohort, predictors={name: values for name, values in cohort.predictors.items() if fold(name) in used}
    )


def _shared_settings(model: SourceFit) -> dict[str, Any]:
    return model.settings.model_dump(include=set(LearnerSettings.model_fields))


def _adapted_risk(method: Method, training: Sample, rows: np.ndarray, seed: int) -> np.ndarray:
    """Everyone's, after adapting to the people in `rows`."""
    model, encoded, placement, likeness = method
    known, sampling = encoded.take(np.flatnonzero(rows)), training.sampling()
    predictor = adapt_encoded(model, known, training.outcomes, training.task, placement, seed, likeness, sampling)
    risk = risk_of(predictor, encoded).astype(float)
    if sampling is None:
        return risk
    return expit(logit(risk) + shift_to(sampling.prevalence, logit(risk[rows, None]), training.design_weights()))
