"""Nearest vectors: HNSW over eight-bit codes, with the filter inside the search, then exact scores for the best."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store.opensearch import filters
from antecede.store.opensearch.client import Json
from antecede.store.opensearch.mappings import MAX_HITS
from antecede.store.opensearch.rows import Fetch, quantised
from antecede.store.opensearch.table import Table
from antecede.store.table_snapshot import with_spare

MIN_BREADTH, BREADTH_PER_HIT = 400, 2
MAX_K = 10_000  # OpenSearch's own limit
MAX_NAMED = 50_000  # and it takes 65,536 values in one query


def nearest(
    table: Table, columns: Sequence[str], vector: NDArray[np.float32], passing: Sequence[Json], top: int
) -> pl.DataFrame:
    """`columns`, `vector` and `score`, best first."""
    size, fetch = min(MAX_HITS, with_spare(top)), Fetch(table.name, [*columns, "vector"])
    code, within = quantised(vector[None])[0], table.passing(passing)
    if size <= MAX_K:
        breadth = {"ef_search": max(MIN_BREADTH, BREADTH_PER_HIT * size)}
        query: Json = {"knn": {"code": {"vector": code, "k": size, "filter": within, "method_parameters": breadth}}}
    else:
        parameters = {"field": "code", "query_value": code, "space_type": "cosinesimil"}
        query = {
            "script_score": {"query": within, "script": {"lang": "knn", "source": "knn_score", "params": parameters}}
        }
    rows = fetch.frame(
        table.client.search(table.index, {**fetch.request, "size": size, "query": query}).get("hits", [])
    )
    scores = np.einsum("di,i->d", rows["vector"].to_numpy(), vector) if len(rows) else []
    return _best(rows.with_columns(score=pl.Series(scores, dtype=pl.Float32)), top)


class BehindPhrases:
    """Vectors have no text beside them, so the documents say which of them pass."""

    def __init__(self, documents: Table, with_phrases: Sequence[Json], total: int) -> None:
        self._documents, self._filters = documents, with_phrases
        count = documents.count(with_phrases)
        self.share = count / max(1, total)
        self._named = documents.select(["id"], with_phrases)["id"].to_list() if count <= MAX_NAMED else None

    def nearest(
        self, table: Table, columns: Sequence[str], vector: NDArray[np.float32], passing: Sequence[Json], top: int
    ) -> pl.DataFrame:
        if self._named is not None:
            return nearest(table, columns, vector, [filters.among("id", self._named)], top)
        # Many pass, so there are probably enough among the nearest of all.
        asked = min(int(2 * top / self.share), MAX_K // 2)
        found = nearest(table, columns, vector, passing, asked)
        kept = found.join(self._documents.among("id", found["id"], ["id"], self._filters), "id", "semi")
        if len(kept) >= top or len(found) < asked:
            return _best(kept, top)
        kept = kept.clear()
        for some in self._documents.scan(["id"], self._filters):
            if len(found := nearest(table, columns, vector, [filters.among("id", some["id"])], top)):
                kept = _best(pl.concat([kept, found]), top)
        return kept


def _best(rows: pl.DataFrame, top: int) -> pl.DataFrame:
    return rows.sort("score", "id", descending=[True, False]).head(top)
