"""The searches that users ask for: a text, a stored document, a table of queries, or filters alone."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import polars as pl
from numpy.typing import ArrayLike

from antecede.encoder import Encoder, Model, load_encoder
from antecede.errors import CorpusError, InputError
from antecede.ingest.derive import SUMMARY, TITLE
from antecede.progress import Progress
from antecede.search import feedback, lookup, timing
from antecede.search.engine import Engine, Ranking
from antecede.search.filters import Filters, day, parse_filters
from antecede.search.hits import HIT_SCHEMA, MISSING_SCHEMA
from antecede.search.query import Query, check_text, make_queries, vector_query
from antecede.search.request import Request, answer, listing
from antecede.store import EVERYTHING, Cutoff, Snapshot, schema

log = logging.getLogger(__name__)

Marks = str | Sequence[str] | None

QUERIES_PER_ROUND = 256
# With fewer, the nearest vectors are only the best of an arbitrary few, and mislead the ranker.
MIN_ENCODED_SHARE = 0.5


@dataclass(frozen=True)
class Report:
    hits: pl.DataFrame
    cutoff: str | None = None
    """The cut-off that was used, and where it came from."""
    missing: pl.DataFrame = field(default_factory=MISSING_SCHEMA.to_frame)
    """What the closest documents cite and the corpus does not hold."""


def search_one(
    engine: Engine,
    text: str | None,
    like: str | None,
    any_date: bool = False,
    relevant: Marks = None,
    not_relevant: Marks = None,
    **options: Any,
) -> Report:
    snapshot, request = engine.snapshot, _request(**options)
    wanted, unwanted = _marked(snapshot, relevant, not_relevant)
    if text is None and like is None and wanted:
        text = " ".join(feedback.marked_texts(engine, wanted))
    stated = str(request.cutoff.first) if request.cutoff else None
    if like is not None:
        document = snapshot.get("id", lookup.resolve(snapshot, [like]), schema.DOCUMENTS.names())
        request, stated = around_document(snapshot, document.row(0, named=True), request, any_date)
        query = _stored_query(snapshot, document, request.ranking)
    elif text is not None:
        check_text(text)
        [query] = make_queries([(None, text)], _encoder(snapshot, request.ranking))
    elif unwanted:
        raise InputError("documents that are not relevant refine a query: give a text, a document or a relevant one")
    elif request.cutoff or request.where != EVERYTHING:
        return Report(listing(snapshot, request).drop("query"), stated)
    else:
        raise InputError("the query is empty: give a text, a stored document, a file or a filter")
    request = replace(request, hidden=(*request.hidden, *_dismissed(snapshot, wanted, unwanted, request.every_member)))
    return _reports(engine, [feedback.refined(engine, query, wanted, unwanted)], request, stated)[0]


def search_many(engine: Engine, texts: Sequence[str], **options: Any) -> list[Report]:
    """What `search_one` gives for each text, at the cost of a batch."""
    request = _request(**options)
    for text in texts:
        check_text(text)
    encoder = _encoder(engine.snapshot, request.ranking)
    return _reports(engine, make_queries([(None, text) for text in texts], encoder), request)


def search_vector(engine: Engine, vector: ArrayLike, **options: Any) -> Report:
    if options.setdefault("ranking", "vector") != "vector":
        raise InputError("a vector has no words, so its ranking can only be vector")
    request = _request(**options)
    uses_vectors(engine.snapshot, "vector")
    return _reports(engine, [vector_query(vector, len(engine.space.centre))], request)[0]


def _reports(engine: Engine, queries: Sequence[Query], request: Request, stated: str | None = None) -> list[Report]:
    stated = stated or (str(request.cutoff.first) if request.cutoff else None)
    reports: list[Report] = []
    for found in answer(engine, queries, request):
        for number in range(len(reports), len(reports) + found.queries):
            hits, missing = (frame.filter(frame["query"] == number).drop("query") for frame in found[:2])
            reports.append(Report(hits, stated, missing))
    return reports


def around_document(
    snapshot: Snapshot, document: dict[str, Any], request: Request, any_date: bool
) -> tuple[Request, str | None]:
    """The request with a stored document's family left out and its cut-off applied, and that cut-off in words."""
    request = replace(request, hidden=lookup.own_family(snapshot, document))
    if request.cutoff or any_date:
        return request, str(request.cutoff.first) if request.cutoff else None
    if own := timing.own_cutoff(document):
        return replace(request, cutoff=own[0]), own[1]
    log.warning("%s has no date, so no cut-off applies", document["id"])
    return request, None


def _marked(snapshot: Snapshot, *marks: Marks) -> tuple[list[str], list[str]]:
    wanted, unwanted = (
        lookup.resolve(snapshot, [ids] if isinstance(ids, str) else ids) if ids else [] for ids in marks
    )
    if both := set(wanted) & set(unwanted):
        raise InputError(f"{min(both)} is marked both as relevant and as not relevant")
    return wanted, unwanted


def _dismissed(snapshot: Snapshot, wanted: list[str], unwanted: list[str], every_member: bool) -> set[str]:
    """A hit stands for its family, so another member must not take its place."""
    if every_member or not unwanted:
        return set(unwanted)
    documents = snapshot.get("id", unwanted, ["id", "number", "family_id"]).iter_rows(named=True)
    return {name for document in documents for name in lookup.own_family(snapshot, document)} - set(wanted)


def search_batch(engine: Engine, table: pl.DataFrame, progress: Progress, **options: Any) -> Iterator[pl.DataFrame]:
    request = _request(**options)
    for name, title, abstract in table.iter_rows():
        check_text(f"{title or ''}{abstract or ''}", f"query {name}")
    encoder = _encoder(engine.snapshot, request.ranking)
    yield pl.Schema({"query": pl.String(), **HIT_SCHEMA}).to_frame()
    done = 0
    for part in table.iter_slices(QUERIES_PER_ROUND):
        for found in answer(engine, make_queries(part.select("title", "abstract").rows(), encoder), request):
            yield found.hits.with_columns(query=part["id"].gather(found.hits["query"]))
            done += found.queries
            progress("Searching", done, len(table))


def _request(
    top: int = 10, ranking: Ranking = "learned", every_member: bool = False, **filters: Unpack[Filters]
) -> Request:
    before = filters.get("before")
    cutoff = None if before is None else Cutoff(day(before), day(before))
    return Request(parse_filters(filters), cutoff, top=top, ranking=ranking, every_member=every_member)


def uses_vectors(snapshot: Snapshot, ranking: Ranking) -> bool:
    """Whether this ranking has enough vectors to go by. Says so when some are still to come."""
    counts = snapshot.counts
    if ranking == "keyword":
        return False
    if ranking == "vector" and not counts.vectors:
        raise CorpusError("the corpus has no vectors yet: run add to encode it, or choose another ranking")
    usable = ranking == "vector" or counts.vectors >= max(1, MIN_ENCODED_SHARE * counts.with_text)
    if waiting := counts.with_text - counts.vectors:
        effect = "they are left out" if ranking == "vector" else "they are ranked by words and citations"
        log.warning(
            "%s of %s documents have no vector yet, so %s; run add to encode them",
            f"{waiting:,}",
            f"{counts.with_text:,}",
            effect,
        )
    if counts.awaiting_passages:
        log.warning(
            "%s claims or descriptions await their passages, so only their words are searched; run add to encode them",
            f"{counts.awaiting_passages:,}",
        )
    return usable


def _encoder(snapshot: Snapshot, ranking: Ranking) -> Encoder | None:
    return load_encoder(Model.of(snapshot.settings)) if uses_vectors(snapshot, ranking) else None


def _stored_query(snapshot: Snapshot, document: pl.DataFrame, ranking: Ranking) -> Query:
    """A stored document is searched for by its title and abstract, with the vector that it already has."""
    name, title, summary = document.select("id", TITLE, SUMMARY).row(0)
    if title is None and summary is None:
        raise InputError(f"{name} has no text to search with")
    if not uses_vectors(snapshot, ranking):
        return make_queries([(title, summary)], None)[0]
    if len(stored := snapshot.vectors("id", document["id"])):
        return Query([f"{title or ''} {summary or ''}"], stored["vector"].to_numpy())
    return make_queries([(title, summary)], load_encoder(Model.of(snapshot.settings)))[0]
