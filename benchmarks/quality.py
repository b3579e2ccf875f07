"""Ranking quality under the cut-off protocol, beside SPECTER: `python -m benchmarks.quality`.

The learned rows use the default ranker's recipe, trained without the set that is scored.
"""

import polars as pl

from antecede import Corpus, evaluate
from antecede.evaluation import metrics, runs
from antecede.evaluation.cutoff import Task
from antecede.evaluation.split import History, as_queries, corpus_before
from antecede.learning.trees import fit_ranker
from antecede.search.candidates import Scope
from antecede.search.engine import Engine
from antecede.search.ranker import Ranker
from benchmarks import shared
from scripts.train_default_ranker import SETS, training_examples

SCORED = ("ultrasound", "ieee_vis", "nuclear_g21")
BY_VECTOR = Scope(use_words=False, citing_share=0)
BY_TEXT = Scope(citing_share=0)


def vector_run(corpus: Corpus) -> pl.DataFrame:
    with corpus.engine() as whole:
        task = Task.of(History(whole.snapshot))
        with corpus_before(whole.snapshot, task.cut) as earlier:
            return runs.engine_run(Engine(earlier), as_queries(whole.snapshot, task.queries, True), BY_VECTOR, "vector")


def compared(name: str, ranker: Ranker) -> pl.DataFrame:
    with shared.corpus(name).engine() as whole:
        task = Task.of(History(whole.snapshot))
        queries = as_queries(whole.snapshot, task.queries, True)
        words = [query.without_vectors() for query in queries]
        with corpus_before(whole.snapshot, task.cut) as earlier:
            engine = Engine(earlier)
            found = {
                "SPECTER": vector_run(shared.corpus(name, shared.SPECTER)),
                "BM25": runs.bm25_run(earlier, queries),
                "keyword": runs.engine_run(engine, words, BY_TEXT, "keyword"),
                "vector": runs.engine_run(engine, queries, BY_VECTOR, "vector"),
                "vector, fp32": vector_run(shared.corpus(name, precision="fp32")),
                "encoder + BM25": runs.engine_run(engine, queries, BY_TEXT, runs.text_alone),
                "learned": runs.engine_run(engine, queries, Scope(), ranker.score),
                "learned, no citations": runs.engine_run(engine, queries, BY_TEXT, ranker.score),
                "learned, no vectors": runs.engine_run(engine, words, Scope(), ranker.score),
            }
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
    found = {name: training_examples(name) for name in SETS}
    for name in SCORED:
        ranker = fit_ranker([example for other in SETS if other != name for example in found[other]])
        print(f"\n{name}\n{compared(name, ranker)}")
        print(f"`evaluate`, with the shipped ranker\n{evaluate(shared.corpus(name))}", flush=True)
    own_paper_first()
