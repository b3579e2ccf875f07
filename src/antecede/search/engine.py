"""Ranking the documents of one snapshot."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from antecede.search.candidates import Candidates, Scope, find_candidates
from antecede.search.evidence import DOCUMENT_COLUMNS, Evidence, gather
from antecede.search.query import Query
from antecede.search.ranker import BLOB, Ranker, default_ranker
from antecede.search.space import Space
from antecede.search.vectors import Floats
from antecede.search.words import Rarity
from antecede.store import Snapshot

Ranking = Literal["learned", "vector", "keyword"]
Scorer = Callable[[Evidence], Floats]
RANKINGS = ("learned", "vector", "keyword")

PASSAGES_PER_CHUNK = 64
SAMPLE = 2_000


class Ranked(NamedTuple):
    scored: pl.DataFrame
    """`query`, `score`, `cosine`, `deep_cosine` and `DOCUMENT_COLUMNS`, best first within a query."""
    candidates: Candidates


class Engine:
    """Holds what is worth keeping between the searches of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def ranker(self) -> Ranker:
        own = self.snapshot.blob(BLOB)
        return Ranker.read(own) if own else default_ranker()

    @cached_property
    def rarity(self) -> Rarity:
        sample = self.snapshot.sample(SAMPLE // 2, ["title", "abstract"])
        return Rarity([f"{title or ''} {abstract or ''}" for title, abstract in sample.iter_rows()])

    @cached_property
    def space(self) -> Space:
        # Sample more widely while only some documents have their vector.
        counts = self.snapshot.counts
        ids = self.snapshot.sample(SAMPLE * counts.with_text // counts.vectors, ["id"])["id"]
        return Space(self.snapshot.vectors("id", ids).sort("id")["vector"].to_numpy())

    def evidence(self, queries: Sequence[Query], scope: Scope) -> tuple[Candidates, Iterator[Evidence]]:
        candidates = find_candidates(self.snapshot, queries, scope)
        space = None if queries[0].vectors is None else self.space
        return candidates, gather(self.snapshot, queries, candidates, scope, space)

    def rank(self, queries: Sequence[Query], scope: Scope, ranking: Ranking | Scorer) -> Ranked:
        """Score the candidates of a chunk of queries."""
        candidates, views = self.evidence(queries, scope)
        evidence = list(views)
        scores = [self._scores(view, ranking) if len(view.candidates) else np.zeros(0) for view in evidence]
        rows = np.concatenate([view.candidates for view in evidence])
        scored = (
            evidence[0]
            .pool.documents.select(DOCUMENT_COLUMNS)[rows]
            .with_columns(
                query=np.repeat(np.arange(len(evidence)), [len(part) for part in scores]),
                score=np.concatenate(scores, dtype=np.float64),
                cosine=pl.Series(np.concatenate([view.cosine for view in evidence]), nan_to_null=True),
                deep_cosine=pl.Series(
                    np.concatenate([view.deep_cosine[view.candidates] for view in evidence]), nan_to_null=True
                ),
            )
        )
        return Ranked(scored.sort("query", -pl.col("score"), "id"), candidates)

    def _scores(self, evidence: Evidence, ranking: Ranking | Scorer) -> Floats:
        if ranking == "vector":
            return np.fmax(evidence.cosine, evidence.deep_cosine[evidence.candidates])
        if ranking == "keyword":
            return evidence.bm25[evidence.candidates]
        return (ranking if callable(ranking) else self.ranker.score)(evidence)
