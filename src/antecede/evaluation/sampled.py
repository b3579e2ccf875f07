"""The biserial and candidates protocols: what held-out documents cite, against a few that they do not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from antecede.errors import CorpusError
from antecede.evaluation import separation
from antecede.evaluation.hiding import relatives
from antecede.evaluation.metrics import Doubles
from antecede.evaluation.results import Comparison, Method
from antecede.evaluation.trial import MIN_QUERIES, Trial, note_unscored
from antecede.measures import Measure

HELD_OUT = 200
BISERIAL_UNCITED = 50
BISERIAL_MEASURES = ("oasis", "topic-cosine", "topic-kl", "topic-l2", "cosine", "random")
CANDIDATES_CITED, CANDIDATES_UNCITED = 5, 25
CANDIDATES_MEASURES = ("oasis-vectors", "cosine", "tfidf", "random")


def biserial(trial: Trial) -> list[Comparison]:
    queries, pairs = drawn_pairs(trial, "biserial", None, BISERIAL_UNCITED)
    measures = trial.fitted(queries["id"], usual=BISERIAL_MEASURES)
    methods = [_correlated(name, scored(name, measure, queries, pairs)) for name, measure in measures.items()]
    return [_comparison(trial, "biserial", queries, pairs, methods)]


def candidates(trial: Trial) -> list[Comparison]:
    queries, pairs = drawn_pairs(trial, "candidates", CANDIDATES_CITED, CANDIDATES_UNCITED)
    methods = []
    for name, measure in trial.fitted(queries["id"], usual=CANDIDATES_MEASURES).items():
        scores = scored(name, measure, queries, pairs)
        method = Method.of(name, _run(scores), pairs.filter("related"), ["map", "mrr@10", "first_relevant"])
        methods.append(replace(method, pairs=scores))
    return [_comparison(trial, "candidates", queries, pairs, methods)]


def scored(name: str, measure: Measure, queries: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    scores = measure.pairs(queries["id"].gather(pairs["query"]), pairs["id"])
    if np.isnan(scores).all():
        note_unscored(name)
    return pairs.with_columns(score=pl.Series(scores, nan_to_null=True))


def drawn_pairs(trial: Trial, protocol: str, cited: int | None, uncited: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Documents to hold out, one a family, and their pairs in random order: `query`, `id` and `related`.

    Each has `cited` of its citations, of as many families, or with None all of them.
    """
    documents = trial.graph.documents.filter("has_text")
    ends = documents.select("id", "family", "abstract")
    links = (
        trial.graph.links.join(ends, left_on="source", right_on="id")
        .join(ends, left_on="target", right_on="id", suffix="_cited")
        .filter(pl.col("family") != pl.col("family_cited"))
        .filter((pl.col("abstract") != pl.col("abstract_cited")).fill_null(True))
    )
    links = trial.shuffled(links.sort("source", "target"))
    if cited:
        links = links.unique(["source", "family_cited"], keep="first", maintain_order=True)
    lists = links.group_by(id="source").agg(cited=pl.col("target").head(cited or pl.len()))
    eligible = documents.join(lists.filter(pl.col("cited").list.len() >= (cited or 1)), "id").sort("id")
    eligible = trial.shuffled(eligible).unique("family", keep="first", maintain_order=True)
    citing = links["family"].n_unique()
    if len(eligible) < MIN_QUERIES or citing < 2 * MIN_QUERIES:
        more = f", {MIN_QUERIES} of them at least {cited} each" if cited else ""
        raise CorpusError(
            f"{protocol} needs {2 * MIN_QUERIES} families that cite others in the corpus{more}; it has {citing:,}"
            + (f" and {len(eligible):,}" if cited else "")
        )
    # Half of those that cite are left to train on.
    queries = eligible.head(min(trial.sample or HELD_OUT, citing // 2)).sort("id")
    queries = queries.with_columns(uncited=_uncited(trial, queries, uncited))
    queries = queries.filter(pl.col("uncited").list.len() == uncited)
    if len(queries) < MIN_QUERIES:
        raise CorpusError(
            f"{protocol} needs {uncited} documents that a query does not cite, for each of {MIN_QUERIES} queries; "
            f"the corpus has only {len(documents):,} documents with text"
        )
    pairs = (
        queries.select(query=pl.int_range(pl.len()), id=column, related=column == "cited").explode("id")
        for column in ("cited", "uncited")
    )
    return queries, trial.shuffled(pl.concat(pairs)).sort("query", maintain_order=True)


def _uncited(trial: Trial, queries: pl.DataFrame, count: int) -> pl.Series:
    """For each query, documents of the kinds that it cites: from its subclasses as far as they go, then any."""
    graph = trial.graph
    own = relatives(graph, queries["id"])
    cited = own.join(graph.links, left_on="id", right_on="source").select("query", "target").unique()
    theirs = relatives(graph, cited["target"])
    barred = pl.concat([own, theirs.with_columns(query=cited["query"].gather(theirs["query"]))])
    pool = graph.documents.filter("has_text").with_row_index("row")
    barred_rows = dict(barred.join(pool, "id").group_by("query").agg("row").iter_rows())
    classed = pool.select("row", "subclasses").explode("subclasses")
    drawn = []
    for number, (subclasses, targets) in enumerate(queries.select("subclasses", "cited").iter_rows()):
        kinds = pool["kind"].gather(pool["id"].search_sorted(pl.Series(targets))).unique()
        allowed = pool["kind"].is_in(kinds.implode()).to_numpy(writable=True)
        allowed[barred_rows[number]] = False
        alike = np.zeros(len(pool), bool)
        alike[classed.filter(pl.col("subclasses").is_in(subclasses))["row"].to_numpy()] = True
        rows: list[int] = []
        for choices in (np.flatnonzero(allowed & alike), np.flatnonzero(allowed & ~alike)):
            rows += trial.random.choice(choices, min(len(choices), count - len(rows)), replace=False).tolist()
        drawn.append(pool["id"].gather(rows).to_list())
    return pl.Series(drawn, dtype=pl.List(pl.String))


def _run(pairs: pl.DataFrame) -> pl.DataFrame:
    """Pairs come in random order, so ties favour neither side."""
    ranked = pairs.sort("query", -pl.col("score"), nulls_last=True, maintain_order=True).select("query", "id")
    return ranked if pairs["score"].count() else ranked.clear()


def _correlated(name: str, pairs: pl.DataFrame) -> Method:
    sums = separation.sums(pairs)

    def pooled(resamples: Doubles) -> dict[str, Doubles]:
        return {f"pooled_{figure}": value for figure, value in separation.correlations(resamples @ sums).items()}

    figures = pl.DataFrame({"query": np.arange(len(sums)), **separation.correlations(sums)}, nan_to_null=True)
    return Method(name, figures, _run(pairs), pooled, pairs)


def _comparison(
    trial: Trial, protocol: str, queries: pl.DataFrame, pairs: pl.DataFrame, methods: Sequence[Method]
) -> Comparison:
    judged = pairs.select("query", "id", grade=pl.col("related").cast(pl.Int8))
    seen = trial.seen((method.name for method in methods), queries["dated"])
    facts = {"cited": pairs["related"].sum(), "uncited": (~pairs["related"]).sum()}
    return Comparison(protocol, queries["id"], judged, methods, seen, facts)
