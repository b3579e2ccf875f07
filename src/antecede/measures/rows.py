"""Documents as the rows of a matrix. An unknown document is a row of NaN or, if sparse, an empty one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

type Rows = Any
"""A float32 array, or a SciPy CSR array."""

# A feature's column is its hash, so rows that were made apart can be compared with no vocabulary.
COLUMNS = 2**52


def column_of(feature: pl.Expr) -> pl.Expr:
    """Hashes differ between versions of Polars, so they are never stored."""
    return (feature.hash() % COLUMNS).cast(pl.Int64)


def sparse_rows(cells: pl.DataFrame, count: int, width: int = COLUMNS) -> Rows:
    """`count` rows from `row`, `column` and `value`. Values of one cell add up."""
    places = (cells["row"].to_numpy(), cells["column"].to_numpy())
    return sparse.csr_array((cells["value"].to_numpy().astype(np.float32), places), shape=(count, width))


def sets(members: pl.DataFrame, count: int) -> Rows:
    """Rows of ones from `row` and `feature`."""
    rows = sparse_rows(members.select("row", column=column_of(pl.col("feature")), value=1), count)
    rows.data[:] = 1
    return rows


def stacked(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def sizes(rows: Rows) -> Any:
    """How many features each sparse row has."""
    return np.diff(rows.indptr)


def unit(rows: Rows) -> Rows:
    """Each row at length 1. One of no length is unknown."""
    if sparse.issparse(rows):
        lengths = np.repeat(np.sqrt(rows.power(2).sum(axis=1)), sizes(rows))
        return sparse.csr_array((rows.data / lengths, rows.indices, rows.indptr), shape=rows.shape)
    with np.errstate(invalid="ignore"):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)
