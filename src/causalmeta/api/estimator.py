"""The learners as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from causalmeta.api.learning import Model, Predictor, as_model, fit
from causalmeta.api.people import read_plain
from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.errors import InputError, listing
from causalmeta.core.outcomes import FollowUp
from causalmeta.io.cohort_tables import read_predictor
from causalmeta.io.files import PathLike
from causalmeta.io.tables import TableLike, read_table
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_alone
from causalmeta.learners.predicting import levelled, risk_of
from causalmeta.learners.sampling import Sample

POSITION = "causalmeta row"
"""A column that keeps the reader from dropping a person whose predictors are all blank."""


class RiskClassifier(ClassifierMixin, BaseEstimator):
    """`adapt` and `predict` behind `fit` and `predict_proba`, for two classes, of which the later is the disease.

    With a `model`, X holds its predictors, by name or else in its order, and `history` the events of the people whom
    X identifies. Without one it borrows from the `sources` given to `fit`, or is plain `logistic`. The other parameters
    are those of `adapt`.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        task: str = "target",
        *,
        history: TableLike | None = None,
        embeddings: TableLike | None = None,
        answers: TableLike | None = None,
        like: Sequence[str] | None = None,
        prevalence: float | None = None,
        representative: bool = False,
        horizon_years: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.model = model
        self.task = task
        self.history = history
        self.embeddings = embeddings
        self.answers = answers
        self.like = like
        self.prevalence = prevalence
        self.representative = representative
        self.horizon_years = horizon_years
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, *, sources: Any = None, years: Any = None, died: Any = None) -> Self:
        """`sources` has a column of labels for each other disease.

        `years` is each person's time at risk, and `died` whether death from another cause ended it. Risks then cover
        `horizon_years`, by default the model's.
        """
        given = None if self.model is None else as_model(self.model)
        if given is not None and sources is not None:
            raise InputError("Give a fitted model or the labels of sources, not both.")
        cohort = self._labelled(self._people(X, given, reset=True), y, sources)
        if years is not None:
            cohort = _followed(cohort, years, died, self.horizon_years or (given.fitted.horizon if given else None))
        if given is None and sources is None:
            self.predictor_ = self._alone(cohort)
            return self
        model = given or fit(cohort, self.embeddings, seed=self.random_state)
        self.predictor_ = model.adapt(
            cohort,
            self.task,
            embeddings=self.embeddings if given else None,
            answers=self.answers,
            like=self.like,
            prevalence=self.prevalence,
            representative=self.representative,
            seed=self.random_state,
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        fitted = self.predictor_.fitted
        encoded = fitted.model.encode(self._people(X, Model(fitted.model), reset=False))
        risk = risk_of(fitted, encoded, self.horizon_years)
        return np.column_stack([1 - risk.astype(float), risk])

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class, which for a rare disease is nearly always health. Use `predict_proba`."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _people(self, X: Any, model: Model | None, reset: bool) -> Cohort:
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        else:
            values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", dtype=float)
            names = [column.name for column in model.fitted.preprocessor.columns] if model else None
            if names is not None and len(names) != values.shape[1]:
                raise InputError(f"X has {values.shape[1]} unnamed columns, and the model needs {listing(names)}.")
            frame = pd.DataFrame(values, columns=names or [f"x{place}" for place in range(values.shape[1])])
        if model is not None:
            return read_plain(frame, self.history, [model.fitted])[0]
        if self.history is not None:
            raise InputError("A history needs a model that was fitted on one.")
        table = read_table(frame.reset_index(drop=True).assign(**{POSITION: 0}))
        predictors = {name: read_predictor(table, name) for name in table.columns if name != POSITION}
        ids, no_labels = table.rows.astype(str).astype(object), np.zeros((len(table), 0), np.float32)
        return Cohort(ids, predictors, (), no_labels, id_column=POSITION)

    def _labelled(self, people: Cohort, y: Any, sources: Any) -> Cohort:
        if y is None:
            raise InputError("RiskClassifier requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_consistent_length(people.ids, y, sources)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) > 2:
            raise InputError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        if len(self.classes_) == 1:
            if self.model is None or self.classes_[0] not in (0, 1):
                raise InputError("y has only 1 class. That needs a model to borrow from, and labels that are 0 or 1.")
            self.classes_ = np.array([0, 1], y.dtype)
        others = (
            pd.DataFrame(index=range(len(y)))
            if sources is None
            else pd.DataFrame(np.asarray(sources, float), columns=getattr(sources, "columns", None))
        )
        if not (others.isin((0, 1)) | others.isna()).all(axis=None):
            raise InputError("The labels of sources must be 0, 1 or NaN.")
        tasks = (*(Task(str(name), "source") for name in others), Task(self.task, "target"))
        return replace(people, tasks=tasks, labels=np.column_stack([others, y == self.classes_[1]]).astype(np.float32))

    def _alone(self, cohort: Cohort) -> Predictor:
        """With no model there is nothing to check the data against, so they are taken as they come."""
        model, sample = fit_alone(cohort, self.task, "logistic"), Sample.of(cohort, self.task, self.prevalence)
        encoded, sampling = model.encode(cohort), sample.sampling()
        adapted = adapt_encoded(model, encoded, sample.outcomes, self.task, None, self.random_state, None, sampling)
        return Predictor(
            levelled(adapted, sampling.prevalence, encoded, sample.design_weights()) if sampling else adapted
        )


def _followed(cohort: Cohort, years: Any, died: Any, horizon: float | None) -> Cohort:
    """With the target's times, cut at the horizon. The labels of any sources speak of the whole of it."""
    years = column_or_1d(years, dtype=np.float32)
    died = np.zeros(len(years), bool) if died is None else column_or_1d(died).astype(bool)
    check_consistent_length(cohort.ids, years, died)
    if not horizon or not (years >= 0).all():
        raise InputError("Times need horizon_years, and each must be a number of years, 0 or more.")
    labels = cohort.labels.copy()
    times, deaths = np.full_like(labels, np.nan), np.zeros(labels.shape, bool)
    labels[:, -1] *= years <= horizon
    times[:, -1], deaths[:, -1] = np.minimum(years, horizon), died & (years <= horizon) & (labels[:, -1] == 0)
    return replace(cohort, labels=labels, follow_up=FollowUp(horizon, times, deaths))
