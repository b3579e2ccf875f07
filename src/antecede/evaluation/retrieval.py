"""Ranking a whole corpus for each query, by search and by measures."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from antecede.evaluation import runs
from antecede.evaluation.trial import OWN_RANKER, Trial, note_unscored
from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.measures import Measure
from antecede.search.candidates import DEPTH, Scope
from antecede.search.engine import PASSAGES_PER_CHUNK, Ranking, Scorer
from antecede.search.query import Query
from antecede.search.ranker import default_ranker
from antecede.store import Snapshot

log = logging.getLogger(__name__)

SCORES_PER_BLOCK = 8_000_000
CANDIDATES_PER_CHUNK = 25_000
_RUN = pl.Schema({"query": pl.Int64(), "id": pl.String()})


class Search(NamedTuple):
    """One of the ways in which search ranks."""

    ranking: Ranking | Scorer
    words: bool = True
    vectors: bool = True
    citations: bool = True

    def asked(self, queries: Sequence[Query]) -> Sequence[Query]:
        return queries if self.vectors else [query.without_vectors() for query in queries]

    def within(self, scope: Scope) -> Scope:
        return replace(scope, use_words=self.words, citing_share=float(self.citations))


def searches(trial: Trial) -> dict[str, Search]:
    found = {"keyword": Search("keyword", vectors=False, citations=False)}
    if trial.encoded:
        found["vector"] = Search("vector", words=False, citations=False)
        found["hybrid"] = Search(runs.text_alone, citations=False)
    found["learned"] = Search(default_ranker().score)
    if trial.ranker.trained_before:
        found[OWN_RANKER] = Search(trial.ranker.score)
    return found


def note_shipped_training() -> None:
    log.warning(
        "learned is the shipped ranker; if this corpus overlaps the public sets that it was trained on "
        "(the manual's page on evaluating lists them), it has seen some of the queries"
    )


def texts_of(snapshot: Snapshot, ids: pl.Series) -> pl.DataFrame:
    """`id`, `title` and `abstract`, in order."""
    texts = snapshot.get("id", ids, ["id", *ENCODED_COLUMNS]).select("id", title=TITLE, abstract=SUMMARY)
    return ids.to_frame("id").join(texts, "id", maintain_order="left")


@dataclass(frozen=True)
class Retrieval:
    """Queries, and what each may find. A run is `query` and `id` in rank order, to `depth`."""

    queries: pl.DataFrame
    """`id`, or `title` and `abstract` if `by_text`; perhaps `before`: it finds only what was `public` earlier."""
    pool: pl.DataFrame
    """`id`; perhaps `public`; and `name`, which stands for it in a run. Documents of one name count once."""
    hidden: pl.DataFrame
    """`query`, and an `id` that it must not find."""
    depth: int
    by_text: bool = False

    def searched(self, trial: Trial, queries: Sequence[Query], scopes: Sequence[Scope]) -> dict[str, pl.DataFrame]:
        """A run for each way of searching. Queries of the same scope are ranked together."""
        alike = defaultdict(list)
        for row, scope in enumerate(scopes):
            alike[scope].append(row)
        found = {}
        for name, search in searches(trial).items():
            parts, asked, done = [_RUN.to_frame()], search.asked(queries), 0
            for scope, rows in alike.items():
                deep = replace(search.within(scope), depth=max(DEPTH, self.depth * 3 // 2))
                parts += self._ranked(trial, asked, rows, deep, search.ranking)
                done += len(rows)
                trial.progress(f"Ranking by {name}", done, len(queries))
            found[name] = pl.concat(parts).sort("query", maintain_order=True)
        return found

    def _ranked(
        self, trial: Trial, queries: Sequence[Query], rows: list[int], scope: Scope, ranking: Ranking | Scorer
    ) -> Iterator[pl.DataFrame]:
        step = min(PASSAGES_PER_CHUNK, max(1, CANDIDATES_PER_CHUNK // scope.depth))
        for start in range(0, len(rows), step):
            chunk = pl.Series(rows[start : start + step])
            scored = trial.engine.rank([queries[row] for row in chunk], scope, ranking).scored
            scored = scored.select(query=chunk.gather(scored["query"]), id="id")
            allowed = scored.join(self.pool, "id", maintain_order="left")
            if "before" in self.queries.columns:
                allowed = allowed.filter(pl.col("public") < self.queries["before"].gather(allowed["query"]))
            run = allowed.select("query", id="name").unique(keep="first", maintain_order=True)
            # Large families can use up the candidates. Those queries look deeper, as a search does.
            full = run["query"].value_counts().filter(pl.col("count") >= self.depth)["query"]
            unexhausted = scored["query"].value_counts().filter(pl.col("count") >= scope.depth)["query"]
            short = sorted(set(unexhausted) - set(full))
            yield run.filter(~pl.col("query").is_in(short), pl.int_range(pl.len()).over("query") < self.depth)
            yield from self._ranked(trial, queries, short, replace(scope, depth=scope.depth * 4), ranking)

    def measured(self, trial: Trial, measures: Mapping[str, Measure]) -> dict[str, pl.DataFrame]:
        """A run for each measure. Ties go by name, as in search, and a document that it cannot score is not found."""
        if not measures:
            return {}
        names = self.pool.select("name").unique().sort("name").with_row_index("number")
        pool = self.pool.join(names, "name").sort("number", "id")
        names_per_block = max(self.depth, SCORES_PER_BLOCK // len(self.queries))
        blocks = list(pool.group_by(pl.col("number") // names_per_block, maintain_order=True))
        found = {}
        for name, measure in measures.items():
            scores, numbers = np.zeros((len(self.queries), 0), np.float32), np.zeros((len(self.queries), 0), np.uint32)
            for done, (_, block) in enumerate(blocks, 1):
                distinct, starts = np.unique(block["number"].to_numpy(), return_index=True)
                more = np.maximum.reduceat(self._scores(measure, block), starts, axis=1)
                scores, numbers = np.hstack([scores, more]), np.hstack([numbers, np.broadcast_to(distinct, more.shape)])
                best = np.argsort(-scores, axis=1, kind="stable")[:, : self.depth]
                scores, numbers = np.take_along_axis(scores, best, 1), np.take_along_axis(numbers, best, 1)
                trial.progress(f"Ranking by {name}", done, len(blocks))
            known = scores > -np.inf
            found[name] = pl.DataFrame({"query": known.nonzero()[0], "id": names["name"].gather(numbers[known])})
            if not known.any():
                note_unscored(name)
        return found

    def _scores(self, measure: Measure, block: pl.DataFrame) -> np.ndarray:
        asked = self.queries.select("title", "abstract") if self.by_text else self.queries["id"]
        scores = measure.matrix(asked, block["id"])
        barred = np.isnan(scores)
        if "before" in self.queries.columns:
            barred |= block["public"].to_numpy() >= self.queries["before"].to_numpy()[:, None]
        hidden = self.hidden.join(block.select("id").with_row_index("column"), "id")
        barred[hidden["query"].to_numpy(), hidden["column"].to_numpy()] = True
        return np.where(barred, -np.inf, scores)


def by_query(hidden: pl.DataFrame, queries: int) -> list[tuple[str, ...]]:
    """The ids of a table of `query` and `id`, as `Scope.hidden` takes them."""
    grouped = dict(hidden.group_by("query").agg(pl.col("id").unique().sort()).iter_rows())
    return [tuple(grouped.get(row, ())) for row in range(queries)]
