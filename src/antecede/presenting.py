"""Stored documents and citations in the native layout, for showing and exporting."""

import logging
from collections.abc import Iterator
from itertools import chain

import polars as pl

from antecede.documents.ids import identities
from antecede.documents.records import BORROWED_COLUMNS, CITATION_SCHEMA, DOCUMENT_SCHEMA, LIST_COLUMNS
from antecede.errors import CorpusError
from antecede.ingest import extras
from antecede.progress import Progress
from antecede.store import Snapshot, Store

log = logging.getLogger(__name__)

SHOWN = [*DOCUMENT_SCHEMA.names(), *BORROWED_COLUMNS, "extra"]


def presented(snapshot: Snapshot, stored: pl.DataFrame, with_citations: bool = True) -> pl.DataFrame:
    """Rows of `SHOWN` with the user's own columns unpacked, and the citations that each makes."""
    own = extras.unpack(stored["extra"], extras.stored_types(snapshot.settings))
    documents = stored.drop("extra").with_columns(pl.col(LIST_COLUMNS).fill_null([]), *own)
    if not with_citations:
        return documents
    citations = snapshot.citations("source", stored["id"], ["source", "cited", "target", "category", "cited_by"])
    citations = citations.with_columns(cited=as_stored("cited", "target", snapshot, citations))
    # Two databases may each name one cited paper in their own way.
    citations = citations.sort("category", "cited_by", nulls_last=True).unique(["source", "cited"], keep="first")
    grouped = citations.sort("cited").group_by(id="source").agg(citations=pl.struct("cited", "category", "cited_by"))
    return documents.join(grouped, "id", "left", maintain_order="left").with_columns(pl.col("citations").fill_null([]))


def as_stored(spelled: str, resolved: str, snapshot: Snapshot, citations: pl.DataFrame) -> pl.Series:
    """An end of each citation under its stored id, unless it names another publication stage than the one held."""
    ends = citations.select(given=spelled, id=resolved).with_columns(identities(citations[spelled]))
    held = snapshot.get("id", ends["id"], ["id", "key"]).rename({"key": "held_key"})
    same = (
        (pl.col("key") == pl.col("held_key"))
        | (pl.col("key") == pl.col("number"))
        | (pl.col("held_key") == pl.col("number"))
    )
    ends = ends.join(held, "id", "left", maintain_order="left")
    return ends.select(pl.when(same).then("id").otherwise("given").fill_null(pl.col("given"))).to_series()


def exported(store: Store, vectors: bool, with_citations: bool, progress: Progress) -> Iterator[pl.DataFrame]:
    with store.read() as snapshot:
        counts, done = snapshot.counts, 0
        if vectors and not counts.vectors:
            raise CorpusError("the corpus has no vectors yet; run add to encode it")
        if vectors and (waiting := counts.with_text - counts.vectors):
            log.warning("%s documents have no vector yet, so theirs is empty; run add to encode them", f"{waiting:,}")
        for stored in chain([snapshot.get("id", [], SHOWN)], snapshot.scan(SHOWN)):
            documents = presented(snapshot, stored, with_citations)
            if vectors:
                documents = documents.join(snapshot.vectors("id", stored["id"]), "id", "left", maintain_order="left")
            yield documents
            done += len(stored)
            progress("Exporting", done, counts.documents)


def exported_citations(store: Store) -> Iterator[pl.DataFrame]:
    yield CITATION_SCHEMA.to_frame()
    with store.read() as snapshot:
        for rows in snapshot.scan_citations([*CITATION_SCHEMA, "source", "target"]):
            citing, cited = (
                as_stored("citing", "source", snapshot, rows),
                as_stored("cited", "target", snapshot, rows),
            )
            yield rows.select("category", "cited_by", citing=citing, cited=cited).select(CITATION_SCHEMA.names())
