"""Nearest vectors: an exact scan while they are few, an index once they are many."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store.lance import tables
from antecede.store.schema import RANKED
from antecede.store.table_snapshot import with_spare

# Up to here a scan takes a few milliseconds, and its matrix 150 MB at 384 dimensions.
MAX_SCANNED = 100_000
# A filter that passes no more than this is searched exactly, whatever the size of the corpus.
MAX_SCANNED_BEHIND_FILTER = 4_000
ROWS_PER_PARTITION = 1_000
PROBED_SHARE = 0.15
MIN_PROBES = 50
SCORES_PER_BLOCK = 16_000_000


class Matrix:
    """Vectors in one NumPy block. `take` finds them by the first of the `carried` columns, or else by id."""

    def __init__(self, table: Any, count: int, condition: str | None = None, carried: Sequence[str] = ()) -> None:
        self.values = np.empty((count, table.schema.field("vector").type.list_size), np.float32)
        labels, filled = [], 0
        for rows in tables.scan(table, ["id", "vector", *carried], condition):
            self.values[filled : filled + len(rows)] = rows["vector"].to_numpy()
            labels.append(rows.drop("vector"))
            filled += len(rows)
        self._labels = pl.concat(labels, rechunk=True)
        self.ids = self._labels["id"]
        self._keys = self._labels[carried[0] if carried else "id"]
        self._order = self._keys.arg_sort()
        self._sorted = self._keys.gather(self._order)

    def take(self, keys: pl.Series) -> pl.DataFrame:
        places = self._sorted.search_sorted(keys).clip(upper_bound=len(self.ids) - 1)
        rows = self._order.gather(places.filter(self._sorted.gather(places) == keys).unique())
        return pl.DataFrame({self._keys.name: self._keys.gather(rows), "vector": self.values[rows.to_numpy()]})

    def nearest(self, queries: NDArray[np.float32], passing: pl.Series | None, top: int) -> pl.DataFrame:
        ids = self.ids
        allowed = np.arange(len(ids)) if passing is None else ids.is_in(passing.implode()).arg_true().to_numpy()
        top = min(top, len(allowed))
        found = [self._ranked(np.zeros(0), np.zeros(0, int), np.zeros(0))]
        step = max(1, SCORES_PER_BLOCK // max(1, len(ids)))
        for start in range(0, len(queries) if top else 0, step):
            scores = queries[start : start + step] @ self.values.T
            scores = scores if passing is None else scores[:, allowed]
            best = np.sort(np.argpartition(scores, -top, axis=1)[:, -top:], axis=1)
            best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), 1, kind="stable"), 1)
            numbers = np.repeat(np.arange(start, start + len(scores)), top)
            found.append(self._ranked(numbers, allowed[best].ravel(), np.take_along_axis(scores, best, 1).ravel()))
        return pl.concat(found)

    def _ranked(self, queries: NDArray[Any], rows: NDArray[np.integer], scores: NDArray[Any]) -> pl.DataFrame:
        labels = self._labels[rows]
        return pl.DataFrame({"query": queries, "id": labels["id"], "score": scores}, RANKED).hstack(
            labels.get_columns()[1:]
        )


def partitions(rows: int) -> int:
    return max(1, rows // ROWS_PER_PARTITION)


def probes(indexed: int, passing_share: float) -> int:
    """The narrower the filter, the further its nearest documents lie, and the less a partition costs to read."""
    count = partitions(indexed)
    return min(count, math.ceil(max(MIN_PROBES, count * PROBED_SHARE) / math.sqrt(passing_share)))


def search_index(
    table: Any, vector: NDArray[np.float32], condition: str | None, probed: int, top: int, columns: Sequence[str]
) -> pl.DataFrame:
    """Each row that is scored exactly is a read from the disk, so only a few more are asked for than are wanted."""
    query = table.search(vector, vector_column_name="vector").distance_type("cosine").nprobes(probed)
    query = query.refine_factor(1).select([*columns, "_distance"]).limit(with_spare(top))
    found = tables.frame((query.where(condition, prefilter=True) if condition else query).to_arrow())
    return found.select(*columns, score=1 - pl.col("_distance")).head(top)
