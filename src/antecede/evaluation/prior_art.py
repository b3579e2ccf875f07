"""The prior-art protocol: each application against all that was public before it was filed."""

import logging
from collections.abc import Mapping
from datetime import date

import polars as pl

from antecede.documents.records import EVENTS
from antecede.errors import CorpusError
from antecede.evaluation.hiding import relatives
from antecede.evaluation.layouts import CUTS
from antecede.evaluation.results import Comparison, Method
from antecede.evaluation.retrieval import Retrieval, by_query, note_shipped_training, texts_of
from antecede.evaluation.split import EARLIER_SHARE, as_queries
from antecede.evaluation.trial import MIN_QUERIES, Trial
from antecede.ingest.derive import first_day
from antecede.measures import Measure
from antecede.search.candidates import Scope
from antecede.store import Where

log = logging.getLogger(__name__)

SAMPLE = 200
DEPTH = 1_000
FIGURES = [*(f"{metric}@{cut}" for metric in ("map", "mrr") for cut in reversed(CUTS)), "hit@100", f"hit@{DEPTH}"]
KINDS = ("patent", "paper", "other")


def prior_art(trial: Trial) -> list[Comparison]:
    documents = _in_time(trial)
    # A family goes by its first publication, which is prior art whenever any member is.
    pool = documents.filter("has_text").sort("public", "id").with_columns(name=pl.first("id").over("kind", "family"))
    answers = _answers(trial, documents, pool)
    drawn = {kind: _drawn(trial, documents, answers.filter(kind=kind)) for kind in KINDS}
    most = max(map(len, drawn.values()))
    if most < MIN_QUERIES:
        raise CorpusError(
            f"prior-art needs {MIN_QUERIES} families that cite a document of the corpus which was public before their "
            f"filing; it has {most}"
        )
    for kind, queries in list(drawn.items()):
        if len(queries) < MIN_QUERIES:
            del drawn[kind]
            if len(pool.filter(kind=kind)):
                log.warning(
                    "kind %s is not scored: %d queries must cite one, and %d do", kind, MIN_QUERIES, len(queries)
                )
    if assumed := documents["year_end"].null_count():
        log.warning("%s documents have no publication date, and count as public from their filing", f"{assumed:,}")
    note_shipped_training()
    # A measure is fitted once, so it learns only from the citations that every query may see.
    asked = pl.concat(drawn.values())
    early = documents.filter(pl.col("public") < asked["before"].min())["id"].implode()
    measures = trial.fitted(asked["id"], pl.col("source").is_in(early))
    return [
        _compared(trial, kind, queries, documents, pool.filter(kind=kind), measures) for kind, queries in drawn.items()
    ]


def _in_time(trial: Trial) -> pl.DataFrame:
    """The dated documents. Each is surely `public` on that day, and its prior art was public `before` that one."""
    columns = [
        "id",
        "kind",
        "dated",
        "year_end",
        *(f"{event}_{form}" for event in EVENTS for form in ("date", "period")),
    ]
    filed = pl.when(pl.col("kind") != "paper").then(pl.coalesce(first_day("filing"), first_day("priority")))
    times = (
        rows.select("id", "year_end", public=pl.coalesce("year_end", "dated"), before=pl.coalesce(filed, "dated"))
        for rows in trial.snapshot.scan(columns)
    )
    return trial.graph.documents.drop_nulls("dated").join(pl.concat(times), "id")


def _answers(trial: Trial, documents: pl.DataFrame, pool: pl.DataFrame) -> pl.DataFrame:
    """`id`, and the `kind` and `name` of each family that it cites and could have found. Patents ask, if any can."""
    citing = documents.filter("has_text", pl.col("id").is_in(trial.graph.links["source"].implode()))
    own = relatives(trial.graph, citing["id"])
    own = own.select(id=citing["id"].gather(own["query"]), target="id")
    families = pool.filter(pl.col("id") == pl.col("name")).select("kind", "family", "name", "public")
    answers = (
        trial.graph.links.select("target", id="source")
        .join(own, ["id", "target"], "anti")
        .join(trial.graph.documents.select("kind", "family", target="id"), "target")
        .join(families, ["kind", "family"])
        .join(citing.select("id", "before", asking="kind"), "id")
        .filter(pl.col("public") < pl.col("before"))
    )
    patents = answers.filter(asking="patent")
    return (patents if patents["id"].n_unique() >= MIN_QUERIES else answers).select("id", "kind", "name").unique()


def _drawn(trial: Trial, documents: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Queries, one a family, from the latest that will do: they have the most behind them to search and learn from."""
    eligible = documents.join(answers.group_by("id").agg(relevant=pl.col("name").sort()), "id").sort("id")
    eligible = trial.shuffled(eligible).unique("family", keep="first", maintain_order=True)
    size = trial.sample or SAMPLE
    latest = eligible.sort("before", maintain_order=True).tail(max(size, int((1 - EARLIER_SHARE) * len(eligible))))
    return trial.shuffled(latest).head(size).sort("id")


def _compared(
    trial: Trial,
    kind: str,
    queries: pl.DataFrame,
    documents: pl.DataFrame,
    pool: pl.DataFrame,
    measures: Mapping[str, Measure],
) -> Comparison:
    own = relatives(trial.graph, queries["id"])
    scopes = [
        _scope(kind, before, hidden, documents)
        for before, hidden in zip(queries["before"], by_query(own, len(queries)), strict=True)
    ]
    retrieval = Retrieval(queries, pool.select("id", "name", "public"), own, DEPTH)
    asked = as_queries(trial.snapshot, texts_of(trial.snapshot, queries["id"]), trial.encoded)
    found = retrieval.searched(trial, asked, scopes) | retrieval.measured(trial, measures)
    relevant = queries.select(query=pl.int_range(pl.len()), id="relevant").explode("id")
    methods = [Method.of(name, run, relevant, FIGURES) for name, run in found.items()]
    facts = {"families": pool["name"].n_unique(), "relevant": len(relevant)}
    return Comparison("prior-art", queries["id"], relevant, methods, trial.seen(found, queries["before"]), facts, kind)


def _scope(kind: str, before: date, own: tuple[str, ...], documents: pl.DataFrame) -> Scope:
    """Only what the date lets through is named as hidden, so that queries of one date mostly share a scope."""
    # A document known only by its year, or filed earlier and published later, passes the store's test of dates.
    doubtful = pl.col("public") >= before
    hidden = documents.filter(pl.col("dated") < before, pl.col("id").is_in(own) | doubtful)["id"].sort()
    return Scope((Where(kinds=(kind,), dated_before=before),), tuple(hidden), Where(dated_before=before))
