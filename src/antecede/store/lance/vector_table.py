"""Choosing how to search one table of vectors: those of the documents, or of their passages."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store.lance import nearest
from antecede.store.lance.resident import ROW, Rows
from antecede.store.parallel import ranked
from antecede.store.table_snapshot import Search


class VectorTable:
    """`carried` are the columns that a search gives beside `query`, `id` and `score`."""

    def __init__(self, table: Any, indexed: int, carried: Sequence[str] = ()) -> None:
        self.table, self._indexed, self._carried = table, indexed, carried
        self.count: int = table.count_rows()
        self.matrix: nearest.Matrix | None = None
        self._loading = threading.Lock()

    @property
    def is_scanned(self) -> bool:
        return self.count <= nearest.MAX_SCANNED

    def among(self, passing: pl.Series | None) -> Search:
        with self._loading:
            matrix = self.matrix = self.matrix or nearest.Matrix(self.table, self.count, None, self._carried)
        return lambda vectors, top: matrix.nearest(vectors, passing, top)

    def behind(self, condition: str | None, rows: Rows | None) -> Search | None:
        """None if nothing passes."""
        passing = self.table.count_rows(condition) if condition else self.count
        if not passing:
            return None
        if passing <= nearest.MAX_SCANNED_BEHIND_FILTER:
            matrix = nearest.Matrix(self.table, passing, condition, self._carried)
            return lambda vectors, top: matrix.nearest(vectors, None, top)
        probed = nearest.probes(self._indexed, passing / self.count)

        def search(vector: NDArray[np.float32], top: int) -> pl.DataFrame:
            found = nearest.search_index(
                self.table, vector, condition, probed, top, [ROW if rows else "id", *self._carried]
            )
            return rows.with_ids(found) if rows else found

        return lambda vectors, top: ranked(lambda vector: search(vector, top), list(vectors))
