"""Asking a store several things at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from antecede.store.schema import RANKED

THREADS = 8


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], most: int = THREADS
) -> list[Result]:
    with ThreadPoolExecutor(most) as pool:
        return list((pool.map if len(items) > 1 else map)(work, items))


def ranked[Query](search: Callable[[Query], pl.DataFrame], queries: Sequence[Query]) -> pl.DataFrame:
    """The answers to several queries, numbered and best first."""
    found = enumerate(in_parallel(search, queries))
    numbered = (rows.with_columns(query=pl.lit(number, pl.Int64)) for number, rows in found if len(rows))
    together = pl.concat([RANKED.to_frame(), *numbered], how="diagonal")
    return together.sort("query", "score", "id", descending=[False, True, False], maintain_order=True)
