"""The narrow columns of a large table, kept as arrays once it is searched often.

LanceDB takes about 25 microseconds for each scattered row, and a search needs ten thousand. Nothing is loaded for a
process that searches only a few times.
"""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from antecede.store.lance import tables
from antecede.store.protocol import Values

ROW = "_rowid"
# About 40 bytes each.
MAX_ROWS = 30_000_000
# Loading costs about as much as this many lookups, and so at worst it doubles their time.
LOOKUPS_BEFORE_LOADING = 24
ROWS_PER_READ = 262_144


class Resident:
    def __init__(self, table: Any, keys: Sequence[str], others: Sequence[str]) -> None:
        self.table, self._keys, self._columns = table, keys, [*keys, *others]
        self._lookups, self._loading = 0, threading.Lock()
        self._rows: _Rows | None = None

    def among(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame | None:
        """None if the table must be asked."""
        if by not in self._keys or not set(columns) <= set(self._columns):
            return None
        self._lookups += 1
        if self._rows is None and self._lookups > LOOKUPS_BEFORE_LOADING and self._loading.acquire(blocking=False):
            self.load()  # other threads go on with the table meanwhile
        return self._rows.among(by, values, columns) if self._rows else None

    def load(self) -> None:
        if self._rows is None and 0 < self.table.count_rows() <= MAX_ROWS:
            self._rows = _Rows(self.table, self._keys, self._columns)

    def ids_of(self) -> "_Rows | None":
        return self._rows


class _Rows:
    """Each text is held once and known by its number, which also says where its rows are listed."""

    def __init__(self, table: Any, keys: Sequence[str], columns: Sequence[str]) -> None:
        self._numbered = pl.Categorical(pl.Categories.random())
        parts = tables.scan(table, columns, None, ROWS_PER_READ)
        self._rows = pl.concat((rows.cast({pl.String: self._numbered}) for rows in parts), rechunk=True)
        self._lists = {}
        for key in keys:
            numbers = self._rows[key].to_physical()
            sizes = np.bincount(numbers.drop_nulls().to_numpy(), minlength=1)
            self._lists[key] = numbers.arg_sort(nulls_last=True).to_numpy(), np.append(0, sizes.cumsum())

    def among(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        order, ends = self._lists[by]
        numbers = np.unique(pl.Series(values, dtype=pl.String).drop_nulls().cast(self._numbered).to_physical())
        numbers = numbers[numbers < len(ends) - 1]
        starts, sizes = ends[numbers], ends[numbers + 1] - ends[numbers]
        places = np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        return self._rows.select(columns)[np.sort(order[places])].cast({pl.Categorical: pl.String})
