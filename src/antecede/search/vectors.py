"""Arithmetic on vectors whose result for one row never depends on the other rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.integer]

WHOLE_FLOATS = 2**24


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


class LinearMap:
    """A matrix, applied in whole numbers of about eight bits.

    BLAS rounds a row differently by its place in the batch, unless no sum needs rounding at all.
    """

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self._columns, self._scales = _whole(matrix.T)

    def __call__(self, vectors: Floats) -> Floats:
        rows, scales = _whole(vectors)
        return np.asarray((rows @ self._columns.T) * scales * self._scales.T, np.float32)


def _whole(rows: Floats) -> tuple[Floats, Floats]:
    largest = np.float32(int((WHOLE_FLOATS / rows.shape[1]) ** 0.5))
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), np.float32(1e-9)) / largest
    return np.rint(rows / scales), np.asarray(scales, np.float32)
