"""The first hundred documents for many queries, by our rankings and by the baselines. Documents, not families."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import Stemmer

from antecede.evaluation.metrics import DEPTH
from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.progress import Progress, unwatched
from antecede.search.candidates import Scope
from antecede.search.engine import PASSAGES_PER_CHUNK, Engine, Ranking, Scorer
from antecede.search.evidence import Evidence
from antecede.search.features import features
from antecede.search.query import Query, chunks
from antecede.search.vectors import Floats
from antecede.store import Snapshot, Where


def engine_run(
    engine: Engine,
    queries: Sequence[Query],
    scope: Scope,
    ranking: Ranking | Scorer,
    progress: Progress = unwatched,
) -> pl.DataFrame:
    parts, done = [], 0
    for chunk in chunks(queries, PASSAGES_PER_CHUNK):
        scored = engine.rank(chunk, scope, ranking).scored
        parts.append(scored.filter(pl.int_range(pl.len()).over("query") < DEPTH).select(pl.col("query") + done, "id"))
        done += len(chunk)
        progress("Ranking", done, len(queries))
    return pl.concat(parts)


def text_alone(evidence: Evidence) -> Floats:
    """Encoder and BM25 blended, with nothing learned."""
    return features(evidence)["text"]


def bm25_run(snapshot: Snapshot, queries: Sequence[Query]) -> pl.DataFrame:
    """The usual baseline: bm25s with its defaults, over titles and abstracts."""
    import bm25s

    text = pl.concat_str(TITLE, SUMMARY, separator=" ", ignore_nulls=True)
    scanned = snapshot.scan(["id", *ENCODED_COLUMNS], Where(with_text=True))
    documents = pl.concat(rows.select("id", text=text) for rows in scanned).sort("id")
    options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(documents["text"], **options), show_progress=False)
    asked = bm25s.tokenize([" ".join(query.passages) for query in queries], **options)
    rows, _ = index.retrieve(asked, k=min(DEPTH, len(documents)), show_progress=False)
    return pl.DataFrame(
        {"query": np.repeat(np.arange(len(rows)), rows.shape[1]), "id": documents["id"].gather(rows.ravel())}
    )


def most_cited_run(cited: pl.Series, queries: int) -> pl.DataFrame:
    """The same answer to every query; `cited` has an id for each citation."""
    leaders = cited.alias("id").value_counts().sort("count", "id", descending=[True, False]).head(DEPTH)
    return pl.select(query=pl.int_range(queries)).join(leaders.select("id"), how="cross", maintain_order="left_right")
