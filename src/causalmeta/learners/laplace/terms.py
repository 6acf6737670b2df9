"""The head's features beyond the linear ones. Each is a formula that can be written down."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from causalmeta.learners.base import Inputs

SAME_FEATURE_CORRELATION = 0.95


class Kind(IntEnum):
    CONDITIONS = 0
    """log(1 + the number of the model's codes in the history)."""
    HINGE = 1
    """max(first − knot, 0)."""
    PRODUCT = 2
    """first x second."""
    RECENCY = 3
    """log(1 + years since the last event of the code `first`) − knot; 0 without such an event."""
    ORDER = 4
    """The sign of the years from the last event of `first` to that of `second`; 0 without both."""


class Term(NamedTuple):
    kind: Kind
    first: int = 0
    """A column of `Inputs.flat()`."""
    second: int = 0
    knot: float = 0.0

    def name(self, features: Sequence[str]) -> str:
        first, second = features[self.first], features[self.second]
        return {
            Kind.CONDITIONS: "number of conditions (log)",
            Kind.HINGE: f"{first} above {self.knot:+.2f} SD",
            Kind.PRODUCT: f"{first} x {second}",
            Kind.RECENCY: f"years since {first} (log)",
            Kind.ORDER: f"{first} before {second}",
        }[self.kind]


class Columns:
    """People's linear features, one column at a time, so that histories stay sparse."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.summaries, self.dense = inputs, inputs.summaries(), inputs.tabular.shape[1]

    def __getitem__(self, column: int) -> np.ndarray:
        if column < self.dense:
            return self.inputs.tabular[:, column]
        return self._by_code[:, [column - self.dense]].toarray()[:, 0]

    def years_since(self, column: int) -> np.ndarray:
        """Counted back from the history's last year; NaN without an event."""
        newest_first = self._by_year[:, np.arange(self.inputs.years)[::-1] * self.inputs.codes + column - self.dense]
        events, years = newest_first.tocoo(), np.full(len(self.inputs), np.nan, np.float32)
        np.fmin.at(years, events.row, events.col.astype(np.float32))
        return years

    def of(self, term: Term) -> np.ndarray:
        match term.kind:
            case Kind.CONDITIONS:
                return np.log1p(np.diff(self.summaries.indptr))
            case Kind.HINGE:
                return np.maximum(self[term.first] - term.knot, 0)
            case Kind.PRODUCT:
                return self[term.first] * self[term.second]
            case Kind.RECENCY:
                return np.nan_to_num(np.log1p(self.years_since(term.first)) - term.knot)
            case Kind.ORDER:
                return np.nan_to_num(np.sign(self.years_since(term.first) - self.years_since(term.second)))

    def table(self, terms: Sequence[Term]) -> np.ndarray:
        return np.array([self.of(term) for term in terms], np.float32).reshape(len(terms), len(self.inputs)).T

    @cached_property
    def _by_code(self) -> sparse.csc_array:
        return self.summaries.tocsc()

    @cached_property
    def _by_year(self) -> sparse.csc_array:
        return self.inputs.history.tocsc()


class Terms(NamedTuple):
    """The extra features are [1, `Inputs.flat()`, the terms] @ `mix`, which scales them and removes their overlap."""

    terms: tuple[Term, ...]
    mix: np.ndarray

    @classmethod
    def always(cls, inputs: Inputs) -> Self:
        """The number of conditions, unless a predictor already says it."""
        columns, linear = Columns(inputs), inputs.tabular.shape[1] + inputs.codes
        count = columns.of(term := Term(Kind.CONDITIONS))
        if inputs.codes > 1 and (sd := count.std()):
            standard = ((count - count.mean()) / sd).astype(np.float32)
            if (
                np.abs(standard @ inputs.tabular) <= SAME_FEATURE_CORRELATION * len(count) * inputs.tabular.std(axis=0)
            ).all():
                return cls((term,), np.r_[-count.mean(), np.zeros(linear), 1][:, None] / sd)
        return cls((), np.zeros((1 + linear, 0)))

    @classmethod
    def of_table(cls, table: np.ndarray, mix: np.ndarray) -> Self:
        return cls(tuple(Term(Kind(int(kind)), int(a), int(b), float(knot)) for kind, a, b, knot in table), mix)

    def table(self) -> np.ndarray:
        return np.array(self.terms, float).reshape(-1, len(Term._fields))

    def encode(self, inputs: Inputs) -> Inputs:
        """The dense features are the tabular ones, then the extra ones; the history is its summaries."""
        columns = Columns(inputs)
        constant, tabular, codes, own = np.split(self.mix, np.cumsum([1, columns.dense, inputs.codes]))
        extra = constant + inputs.tabular @ tabular + columns.summaries @ codes + columns.table(self.terms) @ own
        return Inputs(np.hstack([inputs.tabular, extra], dtype=np.float32), columns.summaries, 1)

    def expand(self, coefficients: np.ndarray, tabular: int) -> np.ndarray:
        """From coefficients of the encoded features to those of [1, `Inputs.flat()`, the terms]."""
        extra = np.s_[1 + tabular : 1 + tabular + self.mix.shape[1]]
        plain = np.pad(np.delete(coefficients, extra, axis=1), ((0, 0), (0, len(self.terms))))
        return plain + coefficients[:, extra] @ self.mix.T
