"""People's features as a matrix that is part dense and part sparse, with its products for many tasks at once."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from causalmeta.learners.base import Inputs

PAIRS_AT_ONCE = 4_000_000


class Design:
    """The columns are a constant, the dense features, then the sparse ones."""

    def __init__(self, encoded: Inputs) -> None:
        self.encoded = encoded
        self.dense = np.c_[np.ones(len(encoded)), encoded.tabular]
        self.sparse = encoded.history.sorted_indices().astype(float)
        self.columns = self.dense.shape[1] + self.sparse.shape[1]

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """X'v for each column of (people, tasks) `values`, as (tasks, columns)."""
        values = values.astype(float, copy=False)
        return np.hstack([values.T @ self.dense, (self.sparse.T @ values).T])

    def grams(self, weights: np.ndarray) -> np.ndarray:
        """X' diag(w) X for each column of (people, tasks) `weights`."""
        tasks, dense = weights.shape[1], self.dense.shape[1]
        grams = np.zeros((tasks, self.columns, self.columns))
        # Both loops do the same sums. The shorter one has the larger, and so more efficient, matrix products.
        if tasks < dense:
            for task in range(tasks):
                grams[task, :dense] = self.transposed_times(self.dense * weights[:, [task]])
        else:
            for column in range(dense):
                grams[:, column] = self.transposed_times(weights * self.dense[:, [column]])
        grams[:, dense:, :dense] = grams[:, :dense, dense:].transpose(0, 2, 1)
        places, products = self._pairs
        for gram, sums in zip(grams[:, dense:, dense:], np.ascontiguousarray((products @ weights).T), strict=True):
            gram[:] = sums.take(places)
        return grams

    def variances(self, covariance: np.ndarray) -> np.ndarray:
        """x' `covariance` x for each person."""
        dense, (places, products) = self.dense.shape[1], self._pairs
        across = self.dense @ covariance[:dense, :dense] + 2 * self.sparse @ covariance[dense:, :dense]
        by_pair = np.bincount(places.ravel(), covariance[dense:, dense:].ravel(), products.shape[0])
        return np.vecdot(across, self.dense) + by_pair.astype(products.dtype) @ products

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The features' mean and covariance."""
        gram = self.grams(np.full((len(self.dense), 1), 1 / len(self.dense)))[0]
        return gram[0, 1:], gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:])

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, sparse.csc_array]:
        """(pairs, people) products of two sparse columns, and the row for each such pair. Row 0 is nobody's."""
        matrix, width = self.sparse, self.sparse.shape[1]
        held = np.diff(matrix.indptr).astype(np.int64)
        starts = np.r_[0, np.cumsum(held * (held + 1) // 2)]
        pairs, products = np.empty(starts[-1], np.int32), np.empty(starts[-1], self.encoded.history.dtype)
        for done, left, right in _entry_pairs(matrix):
            pairs[done] = matrix.indices[left] * width + matrix.indices[right]
            products[done] = matrix.data[left] * matrix.data[right]
        seen = np.zeros(width**2, bool)
        seen[pairs] = True
        rows = np.cumsum(seen, dtype=np.int32) * seen
        starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
        by_person = sparse.csc_array((products, rows[pairs], starts), shape=(1 + seen.sum(), len(held)))
        upper = rows.reshape(width, width).astype(np.intp)
        return np.maximum(upper, upper.T), by_person


def logits_under(coefficients: np.ndarray, encoded: Inputs) -> np.ndarray:
    """(people, rows of `coefficients`), in their precision. Each row is an intercept, then the effects."""
    dense = 1 + encoded.tabular.shape[1]
    logits = encoded.history @ np.ascontiguousarray(coefficients[:, dense:].T)
    logits += np.c_[np.ones(len(encoded), np.float32), encoded.tabular] @ coefficients[:, :dense].T
    return logits


def _entry_pairs(matrix: sparse.csr_array) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Each stored entry with itself and every later one of its row, a part at a time to bound memory."""
    partners = np.repeat(matrix.indptr[1:], np.diff(matrix.indptr)) - np.arange(matrix.nnz)
    before = np.r_[0, np.cumsum(partners)]
    for entries in np.array_split(np.arange(matrix.nnz), 1 + before[-1] // PAIRS_AT_ONCE):
        if len(entries):
            start, stop = before[entries[0]], before[entries[-1] + 1]
            left = np.repeat(entries, partners[entries])
            yield slice(start, stop), left, left + np.arange(start, stop) - before[left]
