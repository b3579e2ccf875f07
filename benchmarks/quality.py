"""Ranking quality under the cut-off protocol, beside SPECTER: `python -m benchmarks.quality [SET=MODEL]...`.

The `learned` rows use the default ranker's recipe, trained without the set that is scored. `trained` is a corpus of the
documents before the cut, after a bare `train`. `SET=MODEL` adds rows for an encoder that was tuned on that set.
"""

import sys
import tempfile
import time
from collections.abc import Iterator

import polars as pl

from antecede import Corpus, train_ranker
from antecede.evaluation import metrics, runs
from antecede.evaluation.cutoff import Task
from antecede.evaluation.split import History, as_queries, copy_before, corpus_before
from antecede.search.candidates import Scope
from antecede.search.engine import Engine
from antecede.search.ranker import Ranker
from benchmarks import shared
from scripts.train_default_ranker import SETS, general_ranker, training_examples

SCORED = ("ultrasound", "ieee_vis")
BY_VECTOR = Scope(use_words=False, citing_share=0)
BY_TEXT = Scope(citing_share=0)

Runs = Iterator[tuple[str, pl.DataFrame]]


def vector_run(corpus: Corpus, task: Task) -> pl.DataFrame:
    with corpus.engine() as whole, corpus_before(whole.snapshot, task.cut) as earlier:
        return runs.engine_run(Engine(earlier), as_queries(whole.snapshot, task.queries, True), BY_VECTOR, "vector")


def trained_run(corpus: Corpus, task: Task) -> pl.DataFrame:
    with corpus.engine() as whole, tempfile.TemporaryDirectory() as folder:
        earlier = Corpus.open(folder, create=True)
        copy_before(whole.snapshot, task.cut, earlier.store)
        began = time.monotonic()
        print(f"{train_ranker(earlier)} in {time.monotonic() - began:.0f} s", flush=True)
        with earlier.engine() as engine:
            return runs.engine_run(engine, as_queries(whole.snapshot, task.queries, True), Scope(), "learned")


def untrained_runs(corpus: Corpus, task: Task, ranker: Ranker) -> Runs:
    with corpus.engine() as whole, corpus_before(whole.snapshot, task.cut) as earlier:
        engine, queries = Engine(earlier), as_queries(whole.snapshot, task.queries, True)
        words = [query.without_vectors() for query in queries]
        yield "BM25", runs.bm25_run(earlier, queries)
        yield "vector", runs.engine_run(engine, queries, BY_VECTOR, "vector")
        yield "encoder + BM25", runs.engine_run(engine, queries, BY_TEXT, runs.text_alone)
        yield "learned", runs.engine_run(engine, queries, Scope(), ranker.score)
        yield "learned, no citations", runs.engine_run(engine, queries, BY_TEXT, ranker.score)
        yield "learned, no vectors", runs.engine_run(engine, words, Scope(), ranker.score)


def compared(name: str, ranker: Ranker, tuned: str | None) -> pl.DataFrame:
    corpus = shared.corpus(name)
    with corpus.engine() as whole:
        task = Task.of(History(whole.snapshot))
    found = {"SPECTER": vector_run(shared.corpus(name, shared.SPECTER), task)}
    found |= untrained_runs(corpus, task, ranker)
    found["vector, fp32"] = vector_run(shared.corpus(name, precision="fp32"), task)
    found["trained"] = trained_run(corpus, task)
    if tuned:
        found["tuned encoder, vector"] = vector_run(shared.corpus(name, tuned), task)
        found["tuned encoder, trained"] = trained_run(shared.corpus(name, tuned), task)
    return table(task, found)


def table(task: Task, found: dict[str, pl.DataFrame]) -> pl.DataFrame:
    precision = {method: metrics.per_query(run, task.relevant)["ap"] for method, run in found.items()}
    rows = []
    for method, run in found.items():
        summary = task.summary(run)
        ratios = metrics.resampled_means(precision[method]) / metrics.resampled_means(precision["SPECTER"])
        low, high = metrics.interval(ratios)
        ratio = precision[method].mean() / precision["SPECTER"].mean()
        figures = {key: summary[key] for key in ("map@100", "recall@100", "uncited_recall@100")}
        rows.append({"method": method, **figures, "times SPECTER": f"{ratio:.2f} ({low:.2f} to {high:.2f})"})
    return pl.DataFrame(rows)


def own_paper_first() -> None:
    """No ranker has seen `pap2pat`."""
    corpus, pairs = shared.corpus("pap2pat"), pl.read_parquet(shared.data("pap2pat", "pairs"))
    patents = pl.read_parquet(shared.data("pap2pat")).filter(kind="patent")
    for ranking in ("keyword", "vector", "learned"):
        first = corpus.search_batch(patents, kind="paper", top=1, ranking=ranking)
        right = first.join(pairs, left_on=["query", "id"], right_on=["patent", "paper"])
        print(f"pap2pat, a patent's own paper first, {ranking}: {len(right) / len(patents):.1%}")


if __name__ == "__main__":
    models = dict(argument.split("=") for argument in sys.argv[1:] if "=" in argument)
    found = {name: training_examples(name) for name in SETS}
    for name in SCORED:
        ranker = general_ranker([example for other in SETS if other != name for example in found[other]])
        print(f"\n{name}\n{compared(name, ranker, models.get(name))}", flush=True)
    own_paper_first()
