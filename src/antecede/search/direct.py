"""Searches for a vector, and for several texts at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from antecede.errors import InputError
from antecede.search.engine import Engine
from antecede.search.jobs import Report, _encoder, _request, uses_vectors
from antecede.search.query import Query, check_text, make_queries
from antecede.search.request import Request, answer


def search_many(engine: Engine, texts: Sequence[str], **options: Any) -> list[Report]:
    """What `search_one` gives for each text, at the cost of a batch."""
    request = _request(**options)
    for text in texts:
        check_text(text)
    return _reports(
        engine, make_queries([(None, text) for text in texts], _encoder(engine.snapshot, request.ranking)), request
    )


def search_vector(engine: Engine, vector: ArrayLike, **options: Any) -> Report:
    if options.setdefault("ranking", "vector") != "vector":
        raise InputError("a vector has no words, so its ranking can only be vector")
    request = _request(**options)
    uses_vectors(engine.snapshot, "vector")
    given, size = np.asarray(vector, np.float64), len(engine.space.centre)
    if given.shape != (size,):
        raise InputError(f"the corpus's vectors have {size} numbers, and this one has {given.size}")
    if not np.isfinite(given).all() or not given.any():
        raise InputError("a vector needs finite numbers, and not only zeros")
    given = given / np.abs(given).max()  # so that no square overflows
    return _reports(engine, [Query([""], (given / np.linalg.norm(given)).astype(np.float32)[None])], request)[0]


def _reports(engine: Engine, queries: Sequence[Query], request: Request) -> list[Report]:
    stated = str(request.cutoff.first) if request.cutoff else None
    hits = [found.hits for found in answer(engine, queries, request)]
    import polars as pl

    whole = pl.concat(hits)
    return [Report(whole.filter(query=number).drop("query"), stated) for number in range(len(queries))]
