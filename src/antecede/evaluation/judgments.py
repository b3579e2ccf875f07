"""The user's own judgments: texts or stored documents as queries, against the whole corpus."""

import logging
from pathlib import Path

import polars as pl

from antecede import readers
from antecede.documents.ids import PAPER_ID, identities, office_of
from antecede.encoder import Model, load_encoder
from antecede.errors import InputError
from antecede.evaluation.given import read_qrels, stored_ids
from antecede.evaluation.hiding import relatives
from antecede.evaluation.results import Comparison, Method
from antecede.evaluation.retrieval import Retrieval, by_query, note_shipped_training, texts_of
from antecede.evaluation.split import as_queries
from antecede.evaluation.trial import MAX_QUERIES, Trial
from antecede.readers.tables.table import quoted
from antecede.search.candidates import Scope
from antecede.search.query import check_text, make_queries

log = logging.getLogger(__name__)

DEPTH = 1_000
FIGURES = (f"map@{DEPTH}", "ndcg@10", "precision@10", "mrr@10", "recall@100", f"recall@{DEPTH}")


def judgments(trial: Trial, qrels: Path, texts: Path | pl.DataFrame | None) -> list[Comparison]:
    given = read_qrels(qrels)
    names = given.select(name="query").unique().sort("name")
    queries = _stored(trial, names) if texts is None else _written(trial, names, texts)
    given = given.join(queries.select("asker", query="name"), "query")
    queries = queries.unique("asker", keep="first", maintain_order=True)
    if len(queries) > MAX_QUERIES and not trial.sample:
        raise InputError(f"{qrels} judges {len(queries):,} queries; draw up to {MAX_QUERIES:,} of them with --sample")
    queries = trial.shuffled(queries).head(trial.sample or MAX_QUERIES).sort("name")
    given = given.drop("query").join(queries.select("asker", query=pl.int_range(pl.len())), "asker")
    own = relatives(trial.graph, queries["id"])
    pool = trial.graph.documents.filter("has_text").select("id", name="id")
    judged = _judged(trial, given, qrels, pool, own)

    if texts is None:
        asked = as_queries(trial.snapshot, texts_of(trial.snapshot, queries["id"]), trial.encoded)
    else:
        encoder = load_encoder(Model.of(trial.snapshot.settings)) if trial.encoded else None
        asked = make_queries(queries.select("title", "abstract").rows(), encoder)
    retrieval = Retrieval(queries, pool, own, DEPTH, by_text=texts is not None)
    measured = retrieval.measured(trial, trial.fitted(queries["id"].drop_nulls()))
    scopes = [Scope(hidden=hidden) for hidden in by_query(own, len(queries))]
    found = retrieval.searched(trial, asked, scopes) | measured
    methods = [Method.of(name, run, judged, FIGURES) for name, run in found.items()]
    # A text that is no stored document was in no training on this corpus.
    dates = trial.graph.documents.join(queries, "id", "semi")["dated"]
    if len(dates):
        note_shipped_training()
    facts = {"documents": len(pool), "relevant": (judged["grade"] > 0).sum()}
    return [Comparison("judgments", queries["name"], judged, methods, trial.seen(found, dates), facts)]


def _stored(trial: Trial, names: pl.DataFrame) -> pl.DataFrame:
    """`name` as the judgments spell it, the stored `id`, and `asker`, which all spellings of one query share."""
    queries = names.with_columns(id=stored_ids(trial.snapshot, names["name"]))
    lacking = queries.join(trial.graph.documents.filter("has_text"), "id", "anti")["name"].sort()
    if len(lacking):
        raise InputError(
            f"{len(lacking):,} of the {len(names):,} judged queries, such as {quoted(lacking[0])}, are not documents "
            "with text in the corpus: give the queries' texts with --queries"
        )
    return queries.with_columns(asker="id")


def _written(trial: Trial, names: pl.DataFrame, source: Path | pl.DataFrame) -> pl.DataFrame:
    """The same with `title` and `abstract`. `id` is null unless the corpus holds that very document."""
    none = pl.DataFrame(schema=dict.fromkeys(("id", "title", "abstract"), pl.String))
    texts = pl.concat([none, *readers.read_queries(source)]).unique()
    # An id may have been spelled another way, or have lost its leading zeros in a spreadsheet.
    key = pl.col("key").str.replace(r"^0+([0-9]+)$", "${1}").str.replace_all("%20", " ", literal=True)
    keyed = texts.with_columns(identities(texts["id"]).select(key)).drop("id")
    queries = names.with_columns(identities(names["name"]).select(key)).join(keyed, "key", "left").sort("name")
    lacking = queries.filter(pl.col("title").is_null(), pl.col("abstract").is_null())["name"]
    if len(lacking):
        raise InputError(f"the table of queries lacks {len(lacking):,} that are judged, such as {quoted(lacking[0])}")
    if len(repeated := queries.filter(pl.col("name").is_duplicated())["name"]):
        raise InputError(f"the table of queries gives two texts for {quoted(repeated[0])}")
    for name, title, abstract in queries.select("name", "title", "abstract").iter_rows():
        check_text(f"{title or ''}{abstract or ''}", f"query {name}")
    queries = queries.with_columns(id=stored_ids(trial.snapshot, queries["name"]), asker="key")
    held = texts_of(trial.snapshot, queries["id"].drop_nulls().unique())
    # Query 1 and document 1 are strangers, unless they say the same. A publication number names one thing.
    is_public = office_of(pl.col("key")).is_not_null() | pl.col("key").str.contains(PAPER_ID)
    is_same = pl.any_horizontal(pl.col(part) == pl.col(f"{part}_held") for part in ("title", "abstract"))
    queries = queries.join(held, "id", "left", suffix="_held", maintain_order="left")
    return queries.select("name", "asker", "title", "abstract", id=pl.when(is_public | is_same).then("id"))


def _judged(trial: Trial, given: pl.DataFrame, qrels: Path, pool: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """`query`, `id` and `grade`, once each. Says what no method can find."""
    judged = given.with_columns(id=stored_ids(trial.snapshot, given["id"]).fill_null(given["id"])).sort("line")
    clashes = judged.filter(pl.col("grade") != pl.first("grade").over("query", "id"))
    if len(clashes):
        line, name = clashes.select("line", "id").row(0)
        raise InputError(f"{qrels}, line {line}: {quoted(name)} was given another grade for this query further up")
    judged = judged.select("query", "id", "grade").unique(maintain_order=True)
    relevant = judged.filter(pl.col("grade") > 0)
    if not len(relevant):
        raise InputError(f"{qrels} marks nothing as relevant: that takes a grade above 0")
    absent = relevant.join(pool, "id", "anti", maintain_order="left")
    if len(absent) == len(relevant):
        raise InputError(f"the corpus has none of the documents that {qrels} marks, such as {quoted(absent['id'][0])}")
    for missed, cause in (
        (absent, "that the corpus lacks or has no text for"),
        (relevant.join(own, ["query", "id"], "semi", maintain_order="left"), "of the query's own family"),
    ):
        if len(missed):
            shares = f"{len(missed):,} of the {len(relevant):,}"
            log.warning("%s relevant documents count as missed: those %s, such as %s", shares, cause, missed["id"][0])
    if hopeless := judged["query"].n_unique() - relevant["query"].n_unique():
        log.warning("%s queries have nothing relevant, and count as zero", f"{hopeless:,}")
    return judged
