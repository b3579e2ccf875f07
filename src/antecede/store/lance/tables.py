"""Reading a LanceDB table into Polars."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from antecede.store.lance import sql
from antecede.store.protocol import Values

DOCUMENTS, VECTORS, CITATIONS, OTHER_IDS = "documents", "vectors", "citations", "other_ids"
VALUES_PER_QUERY = 50_000
ROWS_PER_SCAN = 4096


def frame(arrow: Any) -> pl.DataFrame:
    return pl.DataFrame(arrow)


def select(table: Any, columns: Sequence[str], condition: str | None = None) -> pl.DataFrame:
    return frame(_query(table, columns, condition).to_arrow())


def select_among(
    table: Any, by: str, values: Values, columns: Sequence[str], condition: str | None = None
) -> pl.DataFrame:
    distinct = pl.Series(values).drop_nulls().unique()
    parts = (distinct.slice(start, VALUES_PER_QUERY) for start in range(0, len(distinct) or 1, VALUES_PER_QUERY))
    return pl.concat(select(table, columns, sql.all_of([sql.among(by, part), condition])) for part in parts)


def scan(table: Any, columns: Sequence[str], condition: str | None = None) -> Iterator[pl.DataFrame]:
    for batch in _query(table, columns, condition).to_batches(ROWS_PER_SCAN):
        if batch.num_rows:
            yield frame(batch)


def _query(table: Any, columns: Sequence[str], condition: str | None) -> Any:
    query = table.search().select(list(columns)).limit(None)
    return query.where(condition) if condition else query
