"""The narrow columns of a large table, kept as arrays once it is searched often.

LanceDB takes about 25 microseconds for each scattered row, and a search needs ten thousand. Nothing is loaded for a
process that searches only a few times.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from antecede.store.lance import tables
from antecede.store.protocol import Values

ROW = "_rowid"
MIN_ROWS, MAX_ROWS = 20_000, 30_000_000  # about 70 bytes each
LOOKUPS_BEFORE_LOADING = 12
ROWS_PER_READ = 262_144


class Resident:
    """For one version of a table. `keys` are the columns that rows are found by."""

    def __init__(self, table: Any, keys: Sequence[str], others: Sequence[str]) -> None:
        self._table, self._keys, self._columns = table, keys, [*keys, *others]
        self._lookups, self._begun = 0, threading.Lock()
        self.rows: Rows | None = None

    def among(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame | None:
        """None if the table must be asked."""
        if by not in self._keys or not set(columns) <= set(self._columns):
            return None
        self._lookups += 1
        if self._lookups > LOOKUPS_BEFORE_LOADING and self._begun.acquire(blocking=False):
            threading.Thread(target=self.load, daemon=True).start()
        return self.rows.among(by, values, columns) if self.rows else None

    def load(self) -> None:
        with suppress(OSError, RuntimeError, ValueError):  # a writer may have cleared this version away since
            if MIN_ROWS <= self._table.count_rows() <= MAX_ROWS:
                self.rows = Rows(self._table, self._keys, self._columns)


class Rows:
    """Each text is held once and known by its number, which also says where its rows are listed."""

    def __init__(self, table: Any, keys: Sequence[str], columns: Sequence[str]) -> None:
        numbered = pl.Categorical(texts := pl.Categories.random())
        parts = tables.slices(table, columns, ROWS_PER_READ)
        self._rows = pl.concat((rows.cast({pl.String: numbered}) for rows in parts), rechunk=True)
        self._rows = self._rows.sort(ROW) if ROW in columns else self._rows
        self._texts, self._lists = texts, {}
        for key in keys:
            numbers = self._rows[key].to_physical()
            sizes = np.bincount(numbers.drop_nulls().to_numpy(), minlength=1)
            self._lists[key] = numbers.arg_sort(nulls_last=True).to_numpy(), np.append(0, sizes.cumsum())

    def among(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        order, ends = self._lists[by]
        # Not a cast, which would keep every unknown text that anybody asks for.
        known = (int(self._texts[value]) for value in set(pl.Series(values).drop_nulls()) if value in self._texts)
        numbers = np.array([number for number in known if number < len(ends) - 1], np.int64)
        starts, sizes = ends[numbers], ends[numbers + 1] - ends[numbers]
        places = np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        return self._at(np.sort(order[places]), columns)

    def with_ids(self, found: pl.DataFrame) -> pl.DataFrame:
        return found.drop(ROW).hstack(self._at(self._rows[ROW].search_sorted(found[ROW]).to_numpy(), ["id"]))

    def _at(self, places: Any, columns: Sequence[str]) -> pl.DataFrame:
        taken = (self._rows[name].gather(places) for name in columns)
        return pl.DataFrame(
            [column.cast(pl.String) if isinstance(column.dtype, pl.Categorical) else column for column in taken]
        )
