"""The twins protocol: is a patent closer to the paper on the same invention than to other papers?"""

import logging
from dataclasses import replace
from pathlib import Path

import polars as pl

from antecede.errors import InputError
from antecede.evaluation import runs, separation
from antecede.evaluation.given import read_pairs, stored_ids
from antecede.evaluation.hiding import of_kinds, relatives
from antecede.evaluation.metrics import DEPTH, Doubles
from antecede.evaluation.results import Comparison, Method
from antecede.evaluation.retrieval import Retrieval, by_query, texts_of
from antecede.evaluation.sampled import scored
from antecede.evaluation.split import MAX_QUERIES, as_queries
from antecede.evaluation.trial import MIN_QUERIES, Trial
from antecede.readers.tables.table import quoted
from antecede.search.candidates import Scope
from antecede.search.engine import PASSAGES_PER_CHUNK
from antecede.store import Where

log = logging.getLogger(__name__)

MEASURES = ("cosine", "tfidf")
FIGURES = ("hit@1", "hit@10", "mrr@100")
RANDOM_PAIRS = 10


def twins(trial: Trial, source: Path | pl.DataFrame) -> list[Comparison]:
    documents = trial.graph.documents.filter("has_text")
    given = _held_pairs(trial, read_pairs(source, trial.snapshot), documents)
    lists = documents.join(given.group_by(id="left").agg(twins=pl.col("right").sort()), "id").sort("id")
    queries = trial.shuffled(lists).head(trial.sample or MAX_QUERIES).sort("id")
    relevant = queries.select(query=pl.int_range(pl.len()), id="twins").explode("id")
    kinds = tuple(documents.filter(pl.col("id").is_in(given["right"].implode()))["kind"].unique().sort())
    pool = documents.filter(pl.col("kind").is_in(kinds)).select("id", name="id")
    # A twin may well repeat the query's abstract.
    own = relatives(trial.graph, queries["id"]).join(relevant, ["query", "id"], "anti")
    retrieval = Retrieval(queries, pool, own, DEPTH)

    # Nothing trains on the pairs, so no document is held out. Only a citation of one twin by the other could tell.
    linked = pl.concat([given["left"] + "\n" + given["right"], given["right"] + "\n" + given["left"]]).implode()
    unlinked = ~pl.concat_str("source", "target", separator="\n").is_in(linked).fill_null(False)
    measures = trial.fitted(queries["id"].clear(), unlinked, MEASURES)
    asked = as_queries(trial.snapshot, texts_of(trial.snapshot, queries["id"]), trial.encoded)
    baseline = runs.bm25_run(of_kinds(trial.snapshot, kinds), asked)
    found = {"bm25": baseline.join(own, ["query", "id"], "anti", maintain_order="left")}
    found |= retrieval.searched(trial, asked, _scopes(retrieval, kinds)) | retrieval.measured(trial, measures)
    methods = {name: Method.of(name, run, relevant, FIGURES) for name, run in found.items()}
    pairs = _with_random_pairs(trial, retrieval, relevant)
    for name, measure in measures.items():
        if len(found[name]):
            methods[name] = _separating(methods[name], scored(name, measure, queries, pairs))
    seen = trial.seen(found, queries["dated"])
    return [Comparison("twins", queries["id"], relevant, list(methods.values()), seen, {"documents": len(pool)})]


def _held_pairs(trial: Trial, given: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """The distinct pairs by their stored ids. Of a patent and a paper, the patent is `left`."""
    stored = pl.DataFrame([stored_ids(trial.snapshot, column) for column in given])
    held = stored.select(pl.all().is_in(documents["id"].implode()).fill_null(False))
    usable = held["left"] & held["right"]
    papers = documents.filter(kind="paper")["id"].implode()
    turned = pl.col("left").is_in(papers) & ~pl.col("right").is_in(papers)
    pairs = stored.filter(usable, pl.col("left") != pl.col("right")).select(
        left=pl.when(turned).then("right").otherwise("left"), right=pl.when(turned).then("left").otherwise("right")
    )
    lacking = given["right"].zip_with(held["left"], given["left"]).filter(~usable)
    cause = (
        f"{len(lacking):,} of the {len(given):,} pairs name a document that the corpus lacks or has no text for, "
        f"such as {quoted(lacking[0])}"
        if len(lacking)
        else ""
    )
    if (count := pairs["left"].n_unique()) < MIN_QUERIES:
        raise InputError(f"twins needs {MIN_QUERIES} documents with a twin, and has {count}" + (cause and f": {cause}"))
    if cause:
        log.warning("%s; they are left out", cause)
    return pairs.unique()


def _scopes(retrieval: Retrieval, kinds: tuple[str, ...]) -> list[Scope]:
    """What is hidden from one query and could be no hit is hidden from a whole chunk, which then shares a scope."""
    hidden, size = retrieval.hidden, len(retrieval.queries)
    findable = pl.col("id").is_in(retrieval.pool["id"].implode())
    chunked = by_query(hidden.filter(~findable).with_columns(pl.col("query") // PASSAGES_PER_CHUNK), size)
    return [
        Scope((Where(kinds=kinds),), own + chunked[row // PASSAGES_PER_CHUNK])
        for row, own in enumerate(by_query(hidden.filter(findable), size))
    ]


def _with_random_pairs(trial: Trial, retrieval: Retrieval, relevant: pl.DataFrame) -> pl.DataFrame:
    ids = retrieval.pool["id"]
    drawn = pl.select(query=pl.int_range(len(retrieval.queries) * RANDOM_PAIRS) // RANDOM_PAIRS)
    drawn = drawn.with_columns(id=ids.gather(trial.random.integers(len(ids), size=len(drawn))))
    others = drawn.join(pl.concat([relevant, retrieval.hidden]), ["query", "id"], "anti", maintain_order="left")
    return pl.concat([relevant.with_columns(related=True), others.with_columns(related=False)])


def _separating(method: Method, pairs: pl.DataFrame) -> Method:
    def pooled(resamples: Doubles) -> dict[str, Doubles]:
        return {"auc": separation.area_under_curve(pairs, resamples)}

    score, related = pl.col("score").cast(pl.Float64), pl.col("related")
    means = pairs.group_by("query").agg(
        twin_score=score.filter(related).mean(), random_score=score.filter(~related).mean()
    )
    figures = method.figures.join(means, "query", "left", maintain_order="left")
    return replace(method, figures=figures, pooled=pooled, pairs=pairs)
