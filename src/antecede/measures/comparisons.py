"""The arithmetic that turns two rows into a score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from antecede.measures.rows import Rows, sizes, unit


class Comparison:
    """The inner product. `left` and `right` do once for a document what would otherwise be done for each pair."""

    def left(self, rows: Rows) -> Rows:
        return rows

    def right(self, rows: Rows) -> Rows:
        return rows

    def pairs(self, left: Rows, right: Rows) -> Any:
        return np.einsum("ij,ij->i", left, right)

    def matrix(self, left: Rows, right: Rows) -> Any:
        return left @ right.T


class UnitProduct(Comparison):
    """The cosine of rows of length 1. Rounding can pass 1, where an angle or a logarithm would fail."""

    def pairs(self, left: Rows, right: Rows) -> Any:
        return super().pairs(left, right).clip(-1, 1)

    def matrix(self, left: Rows, right: Rows) -> Any:
        return super().matrix(left, right).clip(-1, 1)


class Cosine(UnitProduct):
    def left(self, rows: Rows) -> Rows:
        return unit(rows)

    right = left


@dataclass
class Bilinear(Comparison):
    """x'Wy, for x and y taken from `centre` and at length 1."""

    weights: Rows
    centre: Rows

    def left(self, rows: Rows) -> Rows:
        return self.right(rows) @ self.weights

    def right(self, rows: Rows) -> Rows:
        return unit(rows - self.centre)


class Divergence(Comparison):
    """-KL(p || q), which is the inner product of (p, entropy of p) and (log q, 1)."""

    def left(self, rows: Rows) -> Rows:
        return np.column_stack([rows, -(rows * np.log(rows)).sum(axis=1)])

    def right(self, rows: Rows) -> Rows:
        return np.column_stack([np.log(rows), np.ones(len(rows), np.float32)])

    def pairs(self, left: Rows, right: Rows) -> Any:
        return np.minimum(super().pairs(left, right), 0)  # rounding can pass zero

    def matrix(self, left: Rows, right: Rows) -> Any:
        return np.minimum(super().matrix(left, right), 0)


@dataclass
class Distance(Comparison):
    order: Literal[1, 2]

    def pairs(self, left: Rows, right: Rows) -> Any:
        return -np.linalg.norm(left - right, self.order, axis=1)

    def matrix(self, left: Rows, right: Rows) -> Any:
        from scipy.spatial.distance import cdist

        return -cdist(left, right, "minkowski", p=self.order)


@dataclass
class Overlap(Comparison):
    """For sparse rows: a score from their inner product and the number of features of each."""

    score: Callable[[Any, Any, Any], Any]

    def pairs(self, left: Rows, right: Rows) -> Any:
        return self._scored(left.multiply(right).sum(axis=1), sizes(left), sizes(right))

    def matrix(self, left: Rows, right: Rows) -> Any:
        # A product needs memory for every column, so number just those in use.
        used, columns = np.unique(np.concatenate([left.indices, right.indices]), return_inverse=True)
        first, second = (
            sparse.csr_array((rows.data, indices, rows.indptr), shape=(rows.shape[0], len(used)))
            for rows, indices in ((left, columns[: left.nnz]), (right, columns[left.nnz :]))
        )
        return self._scored((first @ second.T).toarray(), sizes(left)[:, None], sizes(right))

    def _scored(self, shared: Any, left: Any, right: Any) -> Any:
        left, right = (np.where(size > 0, size, np.nan).astype(np.float32) for size in (left, right))
        return np.where(np.isnan(left + right), np.nan, self.score(shared, left, right))


class Chance(Comparison):
    """For rows of one hash: uniform from 0 to 1, and the same whenever a pair comes again."""

    def pairs(self, left: Rows, right: Rows) -> Any:
        return _uniform(left[:, 0] + right[:, 0])

    def matrix(self, left: Rows, right: Rows) -> Any:
        return _uniform(left + right.T)


def _uniform(bits: Any) -> Any:
    """SplitMix64's finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> shift)) * np.uint64(factor)
    return (bits >> 40) / 2**24


PRODUCT = Overlap(lambda shared, left, right: np.minimum(shared, 1))
JACCARD = Overlap(lambda shared, left, right: shared / (left + right - shared))
INCLUSION = Overlap(lambda shared, left, right: shared / np.minimum(left, right))
SALTON = Overlap(lambda shared, left, right: shared / np.sqrt(left * right))
