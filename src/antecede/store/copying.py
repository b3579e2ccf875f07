"""Copying one store into another, vectors and all."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from antecede.errors import CorpusError
from antecede.progress import Progress, unwatched
from antecede.store import schema
from antecede.store.manifest import UNFINISHED_COPY
from antecede.store.protocol import Changes, Snapshot, Store, Writer
from antecede.store.schema import CITATION_PAIR
from antecede.store.where import Where

ROWS_PER_WRITE = 50_000
BYTES_PER_WRITE = 128_000_000
DOCUMENTS_PER_WRITE_OF_PASSAGES = 500


def copy_store(source: Snapshot, target: Store, name: str, progress: Progress) -> None:
    """The target is no corpus until it has everything."""
    with target.write() as writer:
        begun = writer.snapshot.settings.get(UNFINISHED_COPY)
        if writer.snapshot.settings and not begun:
            raise CorpusError(f"there is a corpus at {name} already; copy to a new one")
        if begun not in (None, source.version):
            raise CorpusError(f"{name} is an unfinished copy of a corpus that has changed since; delete it first")
        writer.write(Changes(settings={**source.settings, UNFINISHED_COPY: source.version}))
        copy_rows(source, writer, progress=progress)
        if (held := writer.snapshot.counts) != source.counts:
            raise CorpusError(f"the copy has {held}, not {source.counts}; check the original")
        progress("Indexing", 0, None)
        writer.optimise()
        progress("Indexing", 1, 1)
        blobs = {blob: source.blob(blob) or b"" for blob in source.blobs}
        writer.write(Changes(settings={UNFINISHED_COPY: None}, blobs=blobs))


def copy_rows(source: Snapshot, writer: Writer, before: date | None = None, progress: Progress = unwatched) -> None:
    """Documents, vectors, passages and citations; with `before`, only the earlier ones. What is there already stays."""
    done = 0
    for rows in _regrouped(source.scan(schema.DOCUMENTS.names(), Where(dated_before=before))):
        progress("Copying documents", done, source.counts.documents)
        new = rows.join(writer.snapshot.get("id", rows["id"], ["id"]), "id", "anti", maintain_order="left")
        vectors = source.vectors("id", new["id"]).join(new.select("id", "digest"), "id")
        writer.write(Changes(new, vectors=vectors if len(vectors) else None))
        for some in rows.iter_slices(DOCUMENTS_PER_WRITE_OF_PASSAGES) if source.counts.passages else ():
            passages = source.passages("id", some["id"], [*schema.PASSAGES, "vector"])
            writer.write(Changes(passages=passages if len(passages) else None))
        done += len(rows)
    progress("Copying documents", done, done)
    done, resumes = 0, writer.snapshot.counts.citations
    for rows in _regrouped(source.scan_citations(schema.CITATIONS.names())):
        progress("Copying citations", done, source.counts.citations)
        done += len(rows)
        if resumes:
            rows = rows.join(
                writer.snapshot.citations("cited_number", rows["cited_number"], CITATION_PAIR), CITATION_PAIR, "anti"
            )
        if before:
            rows = rows.filter(pl.col("source_dated") < before)
            held = writer.snapshot.get("id", rows["target"], ["id"])["id"].implode()
            rows = rows.with_columns(pl.when(pl.col("target").is_in(held)).then("target"))
        writer.write(Changes(citations=rows))
    progress("Copying citations", done, done)


def _regrouped(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    gathered: list[pl.DataFrame] = []
    for frame in frames:
        gathered.append(frame)
        size = sum(part.estimated_size() for part in gathered)
        if sum(map(len, gathered)) >= ROWS_PER_WRITE or size >= BYTES_PER_WRITE:
            yield pl.concat(gathered)
            gathered = []
    if gathered:
        yield pl.concat(gathered)
