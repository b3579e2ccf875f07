"""Choosing how to search one table of vectors: those of the documents, or of their passages."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from antecede.store.lance import nearest, tables
from antecede.store.table_snapshot import Search


class VectorTable:
    """`carried` are the columns that a search gives beside `query`, `id` and `score`."""

    def __init__(self, table: Any, indexed: int, carried: Sequence[str] = ()) -> None:
        self.table, self._indexed, self._carried = table, indexed, carried
        self.count: int = table.count_rows()
        self.matrix: nearest.Matrix | None = None

    @property
    def is_scanned(self) -> bool:
        return self.count <= nearest.MAX_SCANNED

    def among(self, passing: pl.Series | None) -> Search:
        matrix = self.matrix = self.matrix or nearest.Matrix(self.table, self.count, None, self._carried)
        return lambda vectors, top: matrix.nearest(vectors, passing, top)

    def behind(self, condition: str | None) -> Search | None:
        """None if nothing passes."""
        passing = self.table.count_rows(condition) if condition else self.count
        if not passing:
            return None
        if passing <= nearest.MAX_SCANNED_BEHIND_FILTER:
            matrix = nearest.Matrix(self.table, passing, condition, self._carried)
            return lambda vectors, top: matrix.nearest(vectors, None, top)
        probed = nearest.probes(self._indexed, passing / self.count)
        return lambda vectors, top: tables.each(
            list(vectors), lambda one: nearest.search_index(self.table, one, condition, probed, top, self._carried)
        )
