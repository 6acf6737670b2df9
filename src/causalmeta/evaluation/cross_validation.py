"""Risks for a target's labelled people, each from predictors that saw none of that person's labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.model_selection import RepeatedStratifiedKFold

from causalmeta.data.cohort import Cohort, History
from causalmeta.data.embeddings import Likeness, Placement
from causalmeta.data.errors import InputError
from causalmeta.data.names import fold
from causalmeta.data.progress import progress
from causalmeta.data.randomness import lottery, stream
from causalmeta.evaluation.ranking import share_below
from causalmeta.learners.base import Inputs, LearnerSettings
from causalmeta.learners.model import Model, fit_alone, fit_model
from causalmeta.learners.risks import shift_to
from causalmeta.learners.sampling import Sample

FOLDS = 5
MAX_REPEATS = 4
HELD_OUT_IN_ALL = 2_000
"""Repeats stop adding precision at about this many predictions."""
MAX_SITES = 50
LOGISTIC, AGE_SEX, GLOBAL = "logistic", "age_sex", "hierarchical"


@dataclass(frozen=True)
class Fold:
    repeat: int
    held_out: np.ndarray
    """A mask of the sample."""
    unseen: np.ndarray
    """A mask of the cohort: the people whom the model must be fitted without."""


@dataclass(frozen=True)
class Method:
    model: Model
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


def random_folds(sample: Sample, cohort: Cohort, repeats: int | None, refit: bool, seed: int) -> list[Fold]:
    """Stratified by outcome. Where the labelled people are a fold's worth of the cohort, one refit serves all."""
    labels, places, everyone = sample.outcomes.labels, cohort.rows_of(sample.people), np.arange(len(cohort))
    few = len(labels) <= len(cohort) / FOLDS
    repeats = repeats or (int(np.clip(HELD_OUT_IN_ALL // len(labels), 1, MAX_REPEATS)) if few or not refit else 1)
    splits = int(min(FOLDS, (labels == 1).sum(), (labels == 0).sum()))
    order = np.argsort(lottery(sample.people.ids, seed, "folds"))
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
            methods = dict(_borrowers(ours, cohort.take(~unseen), sample, refit)) | alone
        training = sample.take(~part.held_out)
        for name, method in methods.items():
            risk = _adapted_risk(method, training, ~part.held_out, seed)
            centiles = share_below(risk, risk, weights)
            for kept, values in ((found.risks, risk), (found.centiles, centiles)):
                kept.setdefault(name, np.zeros(shape))[part.repeat, part.held_out] = values[part.held_out]
    return found


def _method(model: Model, sample: Sample) -> Method:
    return Method(model, model.encode(sample.people))


def _alone(model: Model, sample: Sample) -> Iterator[tuple[str, Method]]:
    """The rivals that borrow nothing, on the predictors that the model has."""
    used = {fold(column.name) for column in model.preprocessor.columns}
    people = replace(sample.people, predictors={k: v for k, v in sample.people.predictors.items() if fold(k) in used})
    settings = model.settings.model_dump(include=set(LearnerSettings.model_fields))
    yield LOGISTIC, _method(fit_alone(people, sample.task, LOGISTIC, settings), sample)
    if basics := {name: values for name, values in people.predictors.items() if is_age_or_sex(name)}:
        plain = replace(people, predictors=basics, history=History())
        yield AGE_SEX, _method(fit_alone(plain, sample.task, LOGISTIC), sample)


def _borrowers(ours: Method, others: Cohort, sample: Sample, refit: bool) -> Iterator[tuple[str, Method]]:
    """The model, and `hierarchical` on the same sources."""
    if ours.model.learner in (LOGISTIC, AGE_SEX):
        return
    if refit:
        ours = _refitted(ours, others, sample)
    model, told = ours.model, ours.likeness is not None
    if model.learner == GLOBAL and told:
        yield f"{GLOBAL} + expert", ours
    elif model.learner != GLOBAL:
        yield model.learner, ours
    if model.learner in (GLOBAL, "causal_laplace"):
        # Placed nowhere, `causal_laplace` has only the global prior.
        axes = len(model.sources.axes)
        yield GLOBAL, Method(model, ours.encoded, Placement(np.full(axes, np.nan), np.zeros((axes, axes))))
    elif refit:
        yield GLOBAL, _method(fit_model(others.with_roles(model.sources.tasks, []), None, GLOBAL, {}, model.seed), sample)


def _refitted(ours: Method, others: Cohort, sample: Sample) -> Method:
    """People who get one disease get others, so sources fitted to the held-out would rank them too well."""
    model, likeness = ours.model, ours.likeness
    usable = np.array([{0, 1} <= set(np.unique(others.labels_of(source))) for source in model.sources.tasks])
    sources = np.array(model.sources.tasks)[usable].tolist()
    refitted = fit_model(others.with_roles(sources, []), model.sources, model.learner, model.settings.model_dump(), model.seed)
    if likeness is not None:
        likeness = replace(likeness, weights=likeness.weights[usable])
    return Method(refitted, refitted.encode(sample.people), ours.placement, likeness)


def _adapted_risk(method: Method, training: Sample, rows: np.ndarray, seed: int) -> np.ndarray:
    """Everyone's, after adapting to the people in `rows`."""
    sampling, encoded = training.sampling(), method.encoded
    predictor = method.model.adapt_encoded(
        encoded.take(np.flatnonzero(rows)), training.outcomes, training.task, method.placement, seed, method.likeness, sampling
    )
    risk = predictor.risk(encoded).astype(float)
    if sampling is None:
        return risk
    return expit(logit(risk) + shift_to(sampling.prevalence, logit(risk[rows, None]), training.design_weights()))


def is_age_or_sex(name: str) -> bool:
    return bool({"age", "sex", "gender", "male", "female"} & set(re.split(r"[\W_]+", fold(name))))
