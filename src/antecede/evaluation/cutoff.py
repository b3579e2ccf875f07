"""The cut-off protocol: can the earlier part of a corpus find what the later part cites?"""

import logging
from dataclasses import dataclass
from datetime import date

import polars as pl

from antecede.corpus import Corpus
from antecede.errors import CorpusError, InputError
from antecede.evaluation import metrics, runs
from antecede.evaluation.split import History, as_queries, corpus_before, fully_encoded
from antecede.search.candidates import Scope
from antecede.search.engine import Engine
from antecede.search.ranker import default_ranker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """Later documents as queries, and the earlier ones that they cite."""

    cut: date
    queries: pl.DataFrame
    relevant: pl.DataFrame
    """`query` (a row of `queries`), `id`, and `uncited`: nobody had cited it before the cut."""

    @classmethod
    def of(cls, history: History, until: date = date.max) -> "Task":
        cut = history.cut(until)
        queries = history.queries(cut, until)
        if not len(queries):
            raise CorpusError(f"no document from {cut} on cites an earlier one, so there is nothing to hold out")
        relevant = queries.select(query=pl.int_range(pl.len()), id="relevant").explode("id")
        return cls(cut, queries, relevant.with_columns(uncited=history.uncited(relevant["id"], cut)))

    def summary(self, run: pl.DataFrame) -> dict[str, float | None]:
        scores = metrics.per_query(run, self.relevant)
        low, high = metrics.interval(metrics.resampled_means(scores["ap"]))
        uncited = metrics.per_query(run, self.relevant.filter("uncited"))["recall"]
        means = scores.select(pl.col("ap", "recall").mean()).row(0)
        return {
            "map@100": means[0],
            "map_low": low,
            "map_high": high,
            "recall@100": means[1],
            "uncited_recall@100": uncited.to_frame().mean().item(),
        }


def evaluate(corpus: Corpus, protocol: str = "cutoff") -> pl.DataFrame:
    """A row for each ranking method: MAP@100 with its 95% interval, recall@100, and that of uncited documents."""
    if protocol != "cutoff":
        raise InputError(f"there is no protocol {protocol!r}; choose cutoff")
    with corpus.engine() as whole:
        history = History(whole.snapshot)
        task = Task.of(history)
        encoded = fully_encoded(whole.snapshot)
        if not encoded:
            log.warning("not every document has its vector yet, so this evaluates search without vectors")
        queries = as_queries(whole.snapshot, task.queries, encoded)
        cited = history.links.filter(pl.col("source_dated") < task.cut, pl.col("target_dated") < task.cut)["target"]
        with corpus_before(whole.snapshot, task.cut) as earlier:
            engine, by_text = Engine(earlier), Scope(citing_share=0)
            found = {
                "most-cited": runs.most_cited_run(cited, len(queries)),
                "bm25": runs.bm25_run(earlier, queries),
                "keyword": runs.engine_run(
                    engine, [q.without_vectors() for q in queries], by_text, "keyword", corpus.progress
                ),
            }
            if encoded:
                found["vector"] = runs.engine_run(
                    engine, queries, Scope(use_words=False, citing_share=0), "vector", corpus.progress
                )
                found["hybrid"] = runs.engine_run(engine, queries, by_text, runs.text_alone, corpus.progress)
            found["learned"] = runs.engine_run(engine, queries, Scope(), default_ranker().score, corpus.progress)
            if trained_before := whole.ranker.trained_before:
                if trained_before <= task.cut:
                    found["learned-on-corpus"] = runs.engine_run(
                        engine, queries, Scope(), whole.ranker.score, corpus.progress
                    )
                else:
                    log.warning("the corpus's own ranker is left out: it was trained on some of the queries")
            sizes = {"documents": earlier.counts.documents, "queries": len(queries), "cut": task.cut}
    return pl.DataFrame([{"method": method, **task.summary(run), **sizes} for method, run in found.items()])
