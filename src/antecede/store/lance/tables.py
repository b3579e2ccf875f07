"""Reading a LanceDB table into Polars."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from antecede.store.lance import sql
from antecede.store.protocol import Values

OTHER_IDS = "other_ids"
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


def sift(table: Any, by: str, values: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """As `select_among`, by reading the whole table."""
    wanted = values.drop_nulls().sort()
    parts = [select(table, columns, "false")]
    for rows in scan(table, columns) if len(wanted) else ():
        places = wanted.search_sorted(rows[by]).clip(upper_bound=len(wanted) - 1)
        parts.append(rows.filter(wanted.gather(places) == rows[by]))
    return pl.concat(parts)


def scan(table: Any, columns: Sequence[str], condition: str | None = None) -> Iterator[pl.DataFrame]:
    for batch in _query(table, columns, condition).to_batches(ROWS_PER_SCAN):
        if batch.num_rows:
            yield frame(batch)


def slices(table: Any, columns: Sequence[str], size: int) -> Iterator[pl.DataFrame]:
    """As `scan`, which reads far ahead of a slow consumer."""
    for start in range(0, table.count_rows(), size):
        yield frame(_query(table, columns, None).offset(start).limit(size).to_arrow())


def _query(table: Any, columns: Sequence[str], condition: str | None) -> Any:
    query = table.search().select(list(columns)).limit(None)
    return query.where(condition) if condition else query
