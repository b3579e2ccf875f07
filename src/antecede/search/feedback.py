"""Refining a query by the documents that a searcher has marked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.search.engine import Engine
from antecede.search.query import Query
from antecede.search.vectors import unit

TOWARD = 0.4
AWAY = 0.15
ADDED_WORDS = 30


def marked_texts(engine: Engine, ids: Sequence[str]) -> list[str]:
    documents = engine.snapshot.get("id", ids, ["id", *ENCODED_COLUMNS]).sort("id")
    return documents.select(pl.concat_str(TITLE, SUMMARY, separator=" ", ignore_nulls=True)).to_series().to_list()


def refined(engine: Engine, query: Query, relevant: Sequence[str], not_relevant: Sequence[str]) -> Query:
    """Moves the query toward what is relevant, in meaning and in words, and in meaning away from what is not.

    What the relevant documents cite follows by itself, as they become the nearest.
    """
    if relevant:
        words = engine.rarity.telling_words(" ".join(marked_texts(engine, relevant)), ADDED_WORDS)
        query = replace(query, added_words=" ".join(words))
    if not (relevant or not_relevant) or query.vectors is None:
        return query
    moved = query.vectors
    for ids, share in ((relevant, TOWARD), (not_relevant, -AWAY)):
        if ids and len(stored := engine.snapshot.vectors("id", pl.Series(ids, dtype=pl.String))):
            moved = moved + np.float32(share) * (stored.sort("id")["vector"].to_numpy().mean(axis=0) - query.vectors)
    return query if moved is query.vectors else replace(query, encoded=unit(moved))
