"""The cut-off protocol: can the earlier part of a corpus find what the later part cites?"""

import logging
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from antecede.errors import CorpusError
from antecede.evaluation import metrics, runs
from antecede.evaluation.results import Comparison, Method
from antecede.evaluation.retrieval import Retrieval, searches
from antecede.evaluation.split import MAX_QUERIES, History, as_queries, corpus_before
from antecede.evaluation.trial import OWN_RANKER, Trial
from antecede.search.candidates import Scope
from antecede.search.engine import Engine

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """Later documents as queries, and the earlier ones that they cite."""

    cut: date
    queries: pl.DataFrame
    relevant: pl.DataFrame
    """`query` (a row of `queries`), `id`, and `uncited`: nobody had cited it before the cut."""

    @classmethod
    def of(cls, history: History, until: date = date.max, limit: int = MAX_QUERIES) -> Task:
        cut = history.cut(until)
        queries = history.queries(cut, until, limit)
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


def cutoff(trial: Trial) -> list[Comparison]:
    history = History(trial.snapshot)
    task = Task.of(history, limit=trial.sample or MAX_QUERIES)
    found = _measured(trial, task)
    found = _searched(trial, task, history) | found
    methods = []
    for name, run in found.items():
        method = Method.of(name, run, task.relevant, ["map@100", "recall@100"])
        uncited = Method.of(name, run, task.relevant.filter("uncited"), ["recall@100"]).figures
        uncited = uncited.rename({"recall@100": "uncited_recall@100"})
        methods.append(replace(method, figures=method.figures.join(uncited, "query", "left", maintain_order="left")))
    seen = trial.seen(found, history.documents.join(task.queries, "id", "semi")["dated"])
    facts = {"documents": len(history.documents.filter(pl.col("dated") < task.cut)), "cut": task.cut}
    return [Comparison("cutoff", task.queries["id"], task.relevant, methods, seen, facts)]


def _searched(trial: Trial, task: Task, history: History) -> dict[str, pl.DataFrame]:
    queries = as_queries(trial.snapshot, task.queries, trial.encoded)
    cited = history.links.filter(pl.col("source_dated") < task.cut, pl.col("target_dated") < task.cut)["target"]
    chosen = searches(trial)
    if (trained_before := trial.ranker.trained_before) and trained_before > task.cut:
        log.warning("the corpus's own ranker is left out: it was trained on some of the queries")
        del chosen[OWN_RANKER]
    with corpus_before(trial.snapshot, task.cut) as earlier:
        engine = Engine(earlier)
        found = {"most-cited": runs.most_cited_run(cited, len(queries)), "bm25": runs.bm25_run(earlier, queries)}
        for name, way in chosen.items():
            found[name] = runs.engine_run(engine, way.asked(queries), way.within(Scope()), way.ranking, trial.progress)
    return found


def _measured(trial: Trial, task: Task) -> dict[str, pl.DataFrame]:
    if not trial.measures:
        return {}
    documents, is_earlier = trial.graph.documents, (pl.col("dated") < task.cut).fill_null(False)
    pool = documents.filter(is_earlier, "has_text").select("id", name="id")
    retrieval = Retrieval(task.queries, pool, task.relevant.clear(), metrics.DEPTH)
    return retrieval.measured(trial, trial.fitted(documents.filter(~is_earlier)["id"]))
