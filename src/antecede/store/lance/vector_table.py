"""Choosing how to search one table of vectors: those of the documents, or of their passages."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store.lance import nearest, tables

# A first guess at how many near passages it takes to name one more document.
PASSAGES_PER_DOCUMENT = 5
MAX_PASSAGES_ASKED = 100_000

Search = Callable[[NDArray[np.float32], int], pl.DataFrame]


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


def best_of_each_document(search: Search, vectors: NDArray[np.float32], top: int, asked: int = 0) -> pl.DataFrame:
    """One long document can fill a list of passages, so the queries that are left short ask again for more."""
    asked = asked or top * PASSAGES_PER_DOCUMENT
    found = search(vectors, asked)
    best = found.unique(["query", "id"], keep="first", maintain_order=True)
    best = best.filter(pl.int_range(pl.len()).over("query") < top)
    sizes = found.group_by("query").agg(rows=pl.len(), documents=pl.col("id").n_unique())
    short = sizes.filter(pl.col("rows") == asked, pl.col("documents") < top)["query"].sort()
    if not len(short) or asked >= MAX_PASSAGES_ASKED:
        return best
    deeper = best_of_each_document(search, vectors[short.to_numpy()], top, asked * 4)
    deeper = deeper.with_columns(query=short.gather(deeper["query"]))
    return pl.concat([best.filter(~pl.col("query").is_in(short.implode())), deeper]).sort("query", maintain_order=True)
