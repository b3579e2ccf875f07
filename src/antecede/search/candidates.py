"""Finding candidates by vectors, by words, by indexed passages, and by what the nearest documents cite."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from antecede.search.query import Query
from antecede.store import EVERYTHING, Snapshot, Where, schema

DEPTH = 200
# BM25 is known only for the documents that the index returns, so ask for more than become candidates.
SCORED_BY_WORDS = 500
NEAR = 80
CITED = 200
FUSION_DAMPING = 20
_NO_PASSAGES = pl.Schema(
    {
        "query": pl.Int64(),
        "id": pl.String(),
        "location": pl.String(),
        "vector": pl.Array(pl.Float32, 1),
        "place": pl.Int64(),
    }
)


@dataclass(frozen=True)
class Scope:
    """What a search may return, and what it may learn from."""

    tiers: tuple[Where, ...] = (EVERYTHING,)
    """A hit passes one of these."""
    hidden: tuple[str, ...] = ()
    """Neither hits nor witnesses: the query's own family."""
    known: Where = EVERYTHING
    """Whose citations count. Filters do not narrow it: the patents near a query know which papers matter."""
    depth: int = DEPTH
    use_words: bool = True
    use_dates: bool = True
    citing_share: float = 1.0
    """Training hides dates, and the citations of some or all documents, as many corpora lack them."""

    def visible(self, citations: pl.DataFrame) -> pl.DataFrame:
        source = pl.col("source")
        keep = source.is_not_null() & ~source.is_in(self.hidden) & source.ne_missing(pl.col("target"))
        if self.known.dated_before:
            keep &= pl.col("source_dated") < self.known.dated_before
        if self.citing_share < 1:
            keep &= source.hash(0) % 1000 < self.citing_share * 1000
        return citations.filter(keep)


@dataclass(frozen=True)
class Candidates:
    """For several queries at once. `query` is a query's place among them."""

    found: pl.DataFrame
    """`query`, `id`, and `by_text`, which is false for those that only citations found."""
    near: pl.DataFrame
    """`query`, `id` and `place`: the documents most like the query, whatever the filters."""
    words: pl.DataFrame
    """`query`, `id` and `bm25`."""
    deep: pl.DataFrame
    """`query`, `id`, and the `location` and `vector` of its closest passage, where that is among the closest of all."""
    near_citations: pl.DataFrame
    unexhausted: set[int]
    """The queries for which a greater depth might find more in the first tier."""


def find_candidates(snapshot: Snapshot, queries: Sequence[Query], scope: Scope) -> Candidates:
    use_citations = bool(scope.citing_share and snapshot.counts.citations)
    wheres = dict.fromkeys([*scope.tiers, scope.known] if use_citations else scope.tiers)
    with ThreadPoolExecutor() as pool:
        asked = {
            where: [pool.submit(by, snapshot, queries, where, scope) for by in (_by_meaning, _by_words)]
            for where in wheres
        }
    lists = {
        where: _ranked_lists(pl.concat(one.result() for one in both), queries, scope) for where, both in asked.items()
    }
    passing = pl.concat(lists[tier] for tier in scope.tiers)
    by_passage = [_passage_list(snapshot, queries, tier, scope) for tier in scope.tiers]
    deep = pl.concat([rows for rows in by_passage if len(rows)] or by_passage)
    found = pl.concat(rows.select("query", "id", "place") for rows in (passing, deep))
    found = found.filter(pl.col("place") < scope.depth).select("query", "id", by_text=True)
    near = _fused(lists[scope.known] if use_citations else passing.clear())
    columns = ["source", "target", "source_dated", "cited", "cited_number", "category"]
    near_citations = scope.visible(snapshot.citations("source", near["id"], columns))
    cited = _most_cited(snapshot, near, near_citations, scope)
    words = pl.concat(lists.values()).filter("by_words").group_by("query", "id").agg(bm25=pl.col("score").max())
    return Candidates(
        found=pl.concat([found, cited]).unique(["query", "id"], keep="first").sort("query", "id"),
        near=near,
        words=words,
        deep=deep.drop("place"),
        near_citations=near_citations,
        unexhausted=set(lists[scope.tiers[0]].filter(pl.col("place") == scope.depth - 1)["query"]),
    )


def best_passage_leads(best: pl.Expr | np.ndarray, mean: pl.Expr | np.ndarray) -> pl.Expr | np.ndarray:
    """One score from a long query's passages: one matching passage is enough, and more of them count for more."""
    return 0.8 * best + 0.2 * mean


def _by_meaning(snapshot: Snapshot, queries: Sequence[Query], where: Where, scope: Scope) -> pl.DataFrame:
    vectors, top = [query.vectors for query in queries if query.vectors is not None], scope.depth + len(scope.hidden)
    found = snapshot.nearest(np.concatenate(vectors), where, top) if vectors else schema.RANKED.to_frame()
    return found.with_columns(by_words=False)


def _by_words(snapshot: Snapshot, queries: Sequence[Query], where: Where, scope: Scope) -> pl.DataFrame:
    texts = [words for query in queries for words in query.keywords()]
    top = max(scope.depth, SCORED_BY_WORDS) + len(scope.hidden)
    found = snapshot.match(texts, where, top) if scope.use_words else schema.RANKED.to_frame()
    return found.with_columns(by_words=True)


def _ranked_lists(lists: pl.DataFrame, queries: Sequence[Query], scope: Scope) -> pl.DataFrame:
    """`query`, `id`, `score`, `by_words` and `place` (from 0): one list by vectors and one by words."""
    sizes = np.array([len(query.passages) for query in queries])
    owners = pl.Series(np.repeat(np.arange(len(queries)), sizes))
    lists = lists.filter(~pl.col("id").is_in(scope.hidden))
    if sizes.max() > 1:
        lists = _per_query(lists, owners, pl.Series(sizes))
    return lists.with_columns(place=pl.int_range(pl.len()).over("query", "by_words"))


def _passage_list(snapshot: Snapshot, queries: Sequence[Query], where: Where, scope: Scope) -> pl.DataFrame:
    """As `Candidates.deep`, with a `place`. The parts of a long query take turns."""
    vectors = [query.vectors for query in queries if query.vectors is not None]
    if not vectors or not snapshot.counts.passages:
        return pl.DataFrame(schema=_NO_PASSAGES)
    owners = pl.Series(np.repeat(np.arange(len(queries)), [len(rows) for rows in vectors]))
    found = snapshot.nearest_passages(np.concatenate(vectors), where, scope.depth + len(scope.hidden))
    found = found.filter(~pl.col("id").is_in(scope.hidden))
    return (
        found.with_columns(turn=pl.int_range(pl.len()).over("query"), query=owners.gather(found["query"]))
        .with_columns(pl.col("turn").min().over("query", "id"))
        .sort("turn", -pl.col("score"), "id")
        .unique(["query", "id"], keep="first", maintain_order=True)
        .select("query", "id", "location", "vector", place=pl.int_range(pl.len()).over("query"))
    )


def _per_query(lists: pl.DataFrame, owners: pl.Series, sizes: pl.Series) -> pl.DataFrame:
    """Passages' lists merged. They take turns, so that the best match of each is a candidate."""
    score = pl.col("score")
    return (
        lists.with_columns(turn=pl.int_range(pl.len()).over("query", "by_words"), query=owners.gather(lists["query"]))
        .group_by("query", "id", "by_words")
        .agg(turn=pl.col("turn").min(), best=score.max(), total=score.sum())
        .with_columns(score=best_passage_leads(pl.col("best"), pl.col("total") / pl.lit(sizes).gather("query")))
        .sort("turn", -score, "id")
        .select("query", "id", score.cast(pl.Float32), "by_words")
    )


def _fused(lists: pl.DataFrame) -> pl.DataFrame:
    return (
        lists.group_by("query", "id")
        .agg(weight=(1 / (FUSION_DAMPING + pl.col("place"))).sum())
        .sort("query", -pl.col("weight"), "id")
        .select("query", "id", place=pl.int_range(pl.len()).over("query"))
        .filter(pl.col("place") < NEAR)
    )


def _most_cited(snapshot: Snapshot, near: pl.DataFrame, citations: pl.DataFrame, scope: Scope) -> pl.DataFrame:
    links = citations.select(id="source", target="target").drop_nulls().unique()
    links = links.filter(~pl.col("target").is_in(scope.hidden))
    targets = links["target"]
    all_pass = scope.tiers == (EVERYTHING,) and snapshot.counts.with_text == snapshot.counts.documents
    if not all_pass:
        passing = (snapshot.get("id", targets, ["id"], replace(tier, with_text=True)) for tier in scope.tiers)
        links = links.join(pl.concat(passing), left_on="target", right_on="id", how="semi")
    return (
        near.join(links, "id")
        .group_by("query", "target")
        .agg(votes=(1_000_000 // (3 + pl.col("place"))).sum())  # whole numbers add up the same in any order
        .sort("query", -pl.col("votes"), "target")
        .filter(pl.int_range(pl.len()).over("query") < CITED)
        .select("query", id="target", by_text=False)
    )
