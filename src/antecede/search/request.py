"""One search, from its options to its hits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from antecede.errors import InputError
from antecede.search import families, hits, timing
from antecede.search.candidates import DEPTH, Scope
from antecede.search.engine import PASSAGES_PER_CHUNK, RANKINGS, Engine, Ranking
from antecede.search.query import Query, chunks
from antecede.search.timing import IS_LATE
from antecede.store import Cutoff, Snapshot, Where

MAX_TOP = 10_000
MAX_HITS_PER_CHUNK = 6_400


@dataclass(frozen=True)
class Request:
    where: Where
    cutoff: Cutoff | None = None
    hidden: tuple[str, ...] = ()
    top: int = 10
    ranking: Ranking = "learned"
    every_member: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.top <= MAX_TOP:
            raise InputError(f"top must be between 1 and {MAX_TOP:,}, not {self.top}")
        if self.ranking not in RANKINGS:
            raise InputError(f"ranking must be learned, vector or keyword, not {self.ranking!r}")

    @property
    def scope(self) -> Scope:
        return Scope(
            tiers=timing.tiers(self.where, self.cutoff),
            hidden=self.hidden,
            depth=max(DEPTH, self.top * 3 // 2),
            use_words=self.ranking != "vector",
            citing_share=float(self.ranking == "learned"),
        )


class Answer(NamedTuple):
    hits: pl.DataFrame
    """`query`, which counts from 0 over all chunks, and `HIT_SCHEMA`."""
    missing: pl.DataFrame
    """`query` and `MISSING_SCHEMA`."""
    queries: int


def answer(engine: Engine, queries: Sequence[Query], request: Request) -> Iterator[Answer]:
    """The hits, a chunk of queries at a time."""
    done = 0
    for chunk in chunks(queries, max(1, min(PASSAGES_PER_CHUNK, MAX_HITS_PER_CHUNK // request.top))):
        frames = _answer(engine, chunk, request, request.scope)
        found, missing = (frame.with_columns(pl.col("query") + done) for frame in frames)
        yield Answer(found, missing, len(chunk))
        done += len(chunk)


def _answer(
    engine: Engine, queries: Sequence[Query], request: Request, scope: Scope
) -> tuple[pl.DataFrame, pl.DataFrame]:
    snapshot, cutoff = engine.snapshot, request.cutoff
    scored, candidates = engine.rank(queries, scope, request.ranking)
    scored = members = scored.with_columns(
        timing=timing.timing(cutoff),
        meaning_place=pl.col("cosine").rank("min", descending=True).over("query"),
    )
    if not request.every_member:
        scored = families.one_per_family(scored)
        if cutoff:
            scored = families.with_earlier_members(snapshot, scored, scope.tiers[0], cutoff, scope.hidden)
    chosen = hits.with_passage(families.best(scored, request.top), members, candidates, request.every_member)
    texts = [" ".join(query.passages).replace("[SEP]", " ") for query in queries]
    found = hits.with_evidence(hits.with_documents(snapshot, chosen, "text"), texts, candidates, engine.rarity)
    found = hits.described(snapshot, found, cutoff, request.where)

    # Large families can use up a query's candidates. Only those queries look deeper, so no other's hits change.
    full = set(chosen.filter(~IS_LATE & (pl.col("rank") == request.top))["query"])
    if short := sorted(candidates.unexhausted - full):
        deeper, _ = _answer(engine, [queries[n] for n in short], request, replace(scope, depth=scope.depth * 4))
        deeper = deeper.with_columns(query=pl.Series(short).gather(deeper["query"]))
        found = pl.concat([found.filter(~pl.col("query").is_in(short)), deeper]).sort("query", "rank")
    return found, hits.missing(candidates)


def listing(snapshot: Snapshot, request: Request) -> pl.DataFrame:
    """What passes the filters, newest first, when there is no text to rank by."""
    newness = pl.col("dated").cast(pl.Float64).fill_null(float("-inf"))
    columns = [*families.MEMBER_COLUMNS, "dated"]
    tiers = request.scope.tiers

    def leaders(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(query=pl.lit(0, pl.Int64), score=newness, timing=timing.timing(request.cutoff))
        return rows if request.every_member else families.one_per_family(rows)

    kept = leaders(snapshot.get("id", [], columns))
    for tier in tiers:
        for rows in snapshot.scan(columns, tier):
            merged = pl.concat([kept, leaders(rows)])
            merged = merged if request.every_member else families.one_per_family(merged)
            kept = families.best(merged, request.top).drop("rank")
    if request.cutoff and not request.every_member:
        kept = families.with_earlier_members(snapshot, kept, tiers[0], request.cutoff, ())
    chosen = families.best(kept, request.top).with_columns(score=pl.lit(None, pl.Float64))
    return hits.described(snapshot, hits.with_documents(snapshot, chosen), request.cutoff, request.where)
