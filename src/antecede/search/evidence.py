"""Fetching, once for a whole batch of queries, all that is known about their candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from antecede.search import timing
from antecede.search.candidates import Candidates, Scope, best_passage_leads
from antecede.search.query import Query
from antecede.search.space import Space
from antecede.search.vectors import Floats, Rows
from antecede.store import Snapshot

DOCUMENT_COLUMNS = ("id", "family_id", "borrowed_from", "dated", *timing.COLUMNS)
DAYS_PER_YEAR = 365.25
CITATION_HALF_LIFE_YEARS = 3
# How much further away a passage counts, by the characters of the query: from one feature to an abstract.
PASSAGE_HANDICAPS = {150: 1.05, 500: 1.4}


@dataclass(frozen=True)
class Pool:
    """The candidates and the near documents. Arrays have a row for each."""

    documents: pl.DataFrame
    years: Floats
    """NaN where unknown."""
    vectors: Floats
    centred: Floats
    shape: Floats
    """These two are as `Space` gives them, and zero where a vector is missing."""
    has_vector: NDArray[np.bool_]
    cited_by: sparse.csr_array
    """Citations within the pool."""
    times_cited: Floats
    """By any document, as are the next two."""
    last_cited: Floats
    """The year; NaN if no citation is dated."""
    cited_lately: Floats
    """Citations, each worth less the longer it came before `last_cited`."""


@dataclass(frozen=True)
class Evidence:
    """One query's view of the pool."""

    pool: Pool
    candidates: Rows
    by_text: NDArray[np.bool_]
    near: Rows
    bm25: Floats
    """For every row of the pool; zero past the end of the index's answer."""
    passages: Floats | None
    """The query's centred vectors."""
    cosine: Floats
    """Plain cosine, for the candidates; NaN where missing."""
    deep: Floats
    """For every row of the pool, the centred cosine of its closest passage, with a handicap; NaN where not known."""
    deep_cosine: Floats
    """The same as a plain cosine."""


def gather(
    snapshot: Snapshot, queries: Sequence[Query], candidates: Candidates, scope: Scope, space: Space | None
) -> Iterator[Evidence]:
    """`space` is None if the queries have no vectors."""
    pool = _pool(snapshot, candidates, scope, space)
    rows = pool.documents.select("id").with_row_index("row")

    def per_query(frame: pl.DataFrame, *columns: str) -> Iterator[list[np.ndarray]]:
        frame = frame.join(rows, "id", maintain_order="left").sort("query", maintain_order=True)
        ends = np.searchsorted(frame["query"].to_numpy(), np.arange(1, len(queries)))
        return map(list, zip(*(np.split(frame[name].to_numpy(), ends) for name in ("row", *columns)), strict=True))

    lists = (
        per_query(candidates.found, "by_text"),
        per_query(candidates.near),
        per_query(candidates.words, "bm25"),
        per_query(candidates.deep, "vector"),
    )
    for query, (found, by_text), (near,), (matched, scores), (quoted, quotes) in zip(queries, *lists, strict=True):
        bm25 = np.zeros(len(rows), np.float32)
        bm25[matched] = scores
        passages, cosine = None, np.full(len(found), np.nan, np.float32)
        deep, deep_cosine = np.full((2, len(rows)), np.nan, np.float32)
        if query.vectors is not None and space:
            passages = space.centred(query.vectors)
            cosine = np.where(pool.has_vector[found], over_passages(pool.vectors[found], query.vectors), np.nan)
            if len(quoted):
                deep[quoted] = 1 - (1 - over_passages(space.centred(quotes), passages)) * _passage_handicap(query)
                deep_cosine[quoted] = over_passages(quotes, query.vectors)
        yield Evidence(pool, found, by_text, near, bm25, passages, cosine, deep, deep_cosine)


def over_passages(documents: Floats, passages: Floats) -> Floats:
    # Not BLAS, whose last digit depends on a row's place, and so on the rest of the batch.
    scores = np.einsum("di,pi->dp", documents, passages)
    return np.asarray(best_passage_leads(scores.max(axis=1), scores.mean(axis=1)), np.float32)


def _passage_handicap(query: Query) -> float:
    """The best of many passages is close by chance. That misleads most when the query describes a whole invention."""
    characters = sum(map(len, query.passages)) / len(query.passages)
    return float(np.interp(characters, list(PASSAGE_HANDICAPS), list(PASSAGE_HANDICAPS.values())))


def _pool(snapshot: Snapshot, candidates: Candidates, scope: Scope, space: Space | None) -> Pool:
    found = candidates.found["id"].unique()
    links = snapshot.citations("target", found if scope.citing_share else [], ["source", "target", "source_dated"])
    links = scope.visible(links).unique(["source", "target"])
    documents = snapshot.get("id", pl.concat([found, candidates.near["id"]]), DOCUMENT_COLUMNS).sort("id")
    if not scope.use_dates:
        unknown = pl.lit(None, pl.Date)
        links, documents = links.with_columns(source_dated=unknown), documents.with_columns(dated=unknown)
    ids, size = documents["id"], len(documents)

    vectors = np.zeros((size, len(space.centre) if space else 1), np.float32)
    has_vector = np.zeros(size, bool)
    if space and len(stored := snapshot.vectors("id", ids)):
        places = ids.search_sorted(stored["id"]).to_numpy()
        vectors[places], has_vector[places] = stored["vector"].to_numpy(), True

    inside = links.filter(pl.col("source").is_in(ids.implode()))
    ends = tuple(ids.search_sorted(inside[end]).to_numpy() for end in ("target", "source"))
    cited_by = sparse.csr_array((np.ones(len(inside), np.float32), ends), shape=(size, size))
    popularity = documents.select(target="id").join(_popularity(links), "target", "left", maintain_order="left")
    return Pool(
        documents=documents,
        years=documents.select(_years("dated")).to_series().to_numpy(),
        vectors=vectors,
        centred=(space.centred(vectors) if space else vectors) * has_vector[:, None],
        shape=(space.shape(vectors) if space else np.zeros((size, 2), np.float32)) * has_vector[:, None],
        has_vector=has_vector,
        cited_by=cited_by,
        times_cited=popularity["times"].fill_null(0).to_numpy(),
        last_cited=popularity["last"].to_numpy(),
        cited_lately=popularity["lately"].fill_null(0).to_numpy(),
    )


def _years(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Float32) / DAYS_PER_YEAR


def _popularity(links: pl.DataFrame) -> pl.DataFrame:
    year = pl.col("year")
    # An undated citation counts as one of middling age.
    worth = (0.5 ** ((year.max().over("target") - year).cast(pl.Float64) / CITATION_HALF_LIFE_YEARS)).fill_null(0.5)
    return (
        links.select("target", year=_years("source_dated"))
        .with_columns(worth=worth)
        .group_by("target")
        .agg(times=pl.len().cast(pl.Float32), last=year.max(), lately=pl.col("worth").sum().cast(pl.Float32))
    )
