"""Reading one index as it was after one write.

OpenSearch has no transactions, and its own snapshots die with their node. So a row never changes: it has the number of
the write in which it was `born`, and later that in which it `died`, and a reader leaves out the others.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from antecede.store.opensearch import filters
from antecede.store.opensearch.client import Client, Json
from antecede.store.opensearch.rows import Fetch
from antecede.store.parallel import in_parallel
from antecede.store.protocol import Values

VALUES_PER_QUERY = 10_000
ROWS_PER_PAGE = 10_000
# Whole documents can be large, so their pages start short and then follow the size seen.
FIRST_WHOLE_ROWS, BYTES_PER_PAGE = 200, 16_000_000


class Table:
    def __init__(self, client: Client, index: str, write: int, abandoned: Sequence[int]) -> None:
        self.client, self.index = client, index
        self.name = index.partition(".")[2]
        # Stated by what is left out, which is nothing in most segments and then costs nothing.
        self.live = filters.none_of(filters.within("born", gt=write), dead(write, abandoned))

    def passing(self, queries: Sequence[Json]) -> Json:
        return filters.all_of(self.live, *queries)

    def count(self, queries: Sequence[Json] = ()) -> int:
        body = {"size": 0, "track_total_hits": True, "query": self.passing(queries)}
        return int(self.client.search(self.index, body)["total"]["value"])

    def scan(self, columns: Sequence[str], queries: Sequence[Json] = (), order: str = "asc") -> Iterator[pl.DataFrame]:
        return (rows for rows, _ in self.pages(self.passing(queries), columns, order))

    def select(self, columns: Sequence[str], queries: Sequence[Json] = ()) -> pl.DataFrame:
        return pl.concat(list(self.scan(columns, queries)) or [self.nothing(columns)])

    def among(self, by: str, values: Values, columns: Sequence[str], queries: Sequence[Json] = ()) -> pl.DataFrame:
        found = in_parallel(lambda part: list(self.scan(columns, [part, *queries])), in_parts(by, values))
        return pl.concat([rows for pages in found for rows in pages] or [self.nothing(columns)])

    def nothing(self, columns: Sequence[str]) -> pl.DataFrame:
        """No rows, but the right types. Only a row tells how long the vectors are."""
        fetch = Fetch(self.name, columns)
        one = self.client.search(self.index, {**fetch.request, "size": 1}) if "vector" in columns else {}
        return fetch.frame(one.get("hits", [])).clear()

    def pages(
        self, query: Json, columns: Sequence[str], order: str = "asc", **options: Any
    ) -> Iterator[tuple[pl.DataFrame, list[Json]]]:
        """Each page is a new search, so any node can give it."""
        fetch = Fetch(self.name, columns)
        body = {**fetch.request, "query": query, "sort": [{"row": order}], **options}
        body["size"] = ROWS_PER_PAGE if fetch.is_light else FIRST_WHOLE_ROWS
        while hits := self.client.search(self.index, body).get("hits"):
            yield (rows := fetch.frame(hits)), hits
            if len(hits) < body["size"]:
                return
            fitting = int(BYTES_PER_PAGE * len(hits) / max(1, rows.estimated_size()))
            body |= {"search_after": hits[-1]["fields"]["row"], "size": max(1, min(ROWS_PER_PAGE, fitting))}


def dead(write: int, abandoned: Sequence[int]) -> Json:
    """The rows that no reader sees from this write on."""
    died = filters.within("died", lte=write)
    if not abandoned:
        return died
    truly_died = filters.all_of(died, filters.none_of(filters.among("died", abandoned)))
    return filters.any_of(filters.among("born", abandoned), truly_died)


def in_parts(by: str, values: Values) -> list[Json]:
    distinct = pl.Series(values).drop_nulls().unique().to_list()
    return [filters.among(by, distinct[at : at + VALUES_PER_QUERY]) for at in range(0, len(distinct), VALUES_PER_QUERY)]
