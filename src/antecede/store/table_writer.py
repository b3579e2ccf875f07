"""What writing has in common in every store: keeping the tables in step, then committing them together."""

import hashlib
import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from antecede.store import schema
from antecede.store.manifest import CITATIONS, DOCUMENTS, LONG_TEXTS, PASSAGES, VECTORS, Manifest, kind_of
from antecede.store.protocol import Changes, Snapshot, Values
from antecede.store.table_snapshot import Only

WRITER_WAIT_SECONDS = 600
# Bounds the vectors that are in memory while their copies of the filter columns change.
DOCUMENTS_PER_REFRESH = 200


class TableWriter(ABC):
    """To be used only under the writer's lock. The abstract reads see what has been written but not committed."""

    def __init__(self, manifest: Manifest) -> None:
        self._committed = manifest
        self._names = list(manifest.tables)
        self._snapshot: tuple[Manifest, Snapshot] | None = None
        if not self._names:
            self._begin(DOCUMENTS, schema.DOCUMENTS)
            self._begin(CITATIONS, schema.CITATIONS)
        self._manifest = replace(manifest, tables=self._versions())

    @abstractmethod
    def _read(self, manifest: Manifest) -> Snapshot: ...

    @abstractmethod
    def _among(self, table: str, ids: Values, columns: Sequence[str], only: Only = None) -> pl.DataFrame: ...

    @abstractmethod
    def _create(self, table: str, columns: pl.Schema) -> None: ...

    @abstractmethod
    def _append(self, table: str, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def _delete(self, table: str, ids: pl.Series) -> None: ...

    @abstractmethod
    def _drop_citations(self, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def _write_blob(self, digest: str, content: bytes) -> None: ...

    @abstractmethod
    def _version(self, table: str) -> int: ...

    @abstractmethod
    def _save(self, manifest: Manifest) -> None: ...

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot is None or self._snapshot[0] != self._manifest:
            self._snapshot = self._manifest, self._read(self._manifest)
        return self._snapshot[1]

    def write(self, changes: Changes) -> None:
        if changes.settings.get(schema.KEEPS_PASSAGES) and LONG_TEXTS not in self._names:
            self._list_long_texts()
        if len(changes.documents) or len(changes.removed):
            touched = pl.concat([changes.documents["id"], pl.Series(changes.removed, dtype=pl.String)])
            self._write_documents(changes.documents, self.snapshot.get("id", touched, ["id"])["id"])
        self._write_citations(changes.citations, changes.dropped_citations)
        if changes.vectors is not None:
            self._write_vectors(self._manifest.vectors, changes.vectors)
        if changes.staged_vectors is not None:
            self._write_vectors(self._manifest.staged["vectors"], changes.staged_vectors)
        if changes.passages is not None:
            self._write_passages(self._manifest.passages, changes.passages)
        if changes.staged_passages is not None:
            self._write_passages(self._manifest.switched().passages, changes.staged_passages)
        blobs = self._manifest.blobs | {name: self._keep_blob(content) for name, content in changes.blobs.items()}
        self._commit(settings={**self._manifest.settings, **changes.settings}, blobs=blobs)

    def stage(self, settings: Mapping[str, Any] | None) -> None:
        if self._manifest.staged:
            self._give_up(self._manifest.switched())
        # Never a name used before: LanceDB caches a table's versions by its path.
        name = f"{VECTORS}-{uuid.uuid4().hex[:12]}"
        self._commit(
            staged={}
            if settings is None
            else {"settings": dict(settings), "vectors": name, "indexed_vectors": 0, "indexed_passages": 0}
        )

    def switch(self, dropped_blobs: Sequence[str] = ()) -> None:
        self._give_up(self._manifest)
        self._manifest = self._manifest.switched()
        self._commit(blobs={name: file for name, file in self._manifest.blobs.items() if name not in dropped_blobs})

    def _keep_blob(self, content: bytes) -> str:
        self._write_blob(digest := hashlib.sha256(content).hexdigest(), content)
        return digest

    def _give_up(self, manifest: Manifest) -> None:
        self._names = [name for name in self._names if name not in (manifest.vectors, manifest.passages)]

    def _versions(self) -> dict[str, int]:
        return {name: self._version(name) for name in self._names}

    def _commit(self, **changed: Any) -> None:
        manifest = replace(self._manifest, tables=self._versions(), **changed)
        if manifest != self._committed:
            manifest = replace(manifest, version=uuid.uuid4().hex)
            self._save(manifest)
            self._manifest = self._committed = manifest

    def _begin(self, table: str, columns: pl.Schema) -> None:
        if table not in self._names:
            self._create(table, columns)
            self._names.append(table)

    def _all(self, kind: str) -> list[str]:
        return [name for name in self._names if kind_of(name) == kind]

    def _write_documents(self, documents: pl.DataFrame, held: pl.Series) -> None:
        """`held` are the stored ones that go, or are replaced."""
        self._delete(DOCUMENTS, held)
        self._append(DOCUMENTS, documents.select(schema.DOCUMENTS.names()))
        for name in self._all(VECTORS) if len(held) else ():
            old = self._among(name, held, [*schema.COPIED, "vector"])
            stale = old.join(documents, schema.COPIED, "anti", nulls_equal=True)
            self._delete(name, stale["id"])
            self._append(name, _with_filters(stale, documents))
        if LONG_TEXTS in self._names:
            self._follow_with_passages(documents, held)

    def _list_long_texts(self) -> None:
        scanned = self.snapshot.scan(["id", *schema.LONG_FIELDS])
        listed = pl.concat([schema.LONG_TEXTS.to_frame(), *(schema.long_texts(rows).drop("text") for rows in scanned)])
        self._begin(LONG_TEXTS, schema.LONG_TEXTS)
        self._append(LONG_TEXTS, listed)

    def _follow_with_passages(self, documents: pl.DataFrame, held: pl.Series) -> None:
        texts = schema.long_texts(documents).drop("text")
        self._delete(LONG_TEXTS, held)
        self._append(LONG_TEXTS, texts)
        current = texts.join(documents.select(schema.COPIED_TO_PASSAGES), "id")
        for name in self._all(PASSAGES) if len(held) else ():
            first = self._among(name, held, current.columns, "first passages")
            stale = first.join(current, current.columns, "anti", nulls_equal=True).select("id").unique()
            for some in stale.iter_slices(DOCUMENTS_PER_REFRESH):
                old = self._among(name, some["id"], [*schema.PASSAGES, "vector"])
                self._delete(name, some["id"])
                self._append(name, current.join(old, texts.columns))

    def _write_passages(self, name: str, passages: pl.DataFrame) -> None:
        names = schema.LONG_TEXTS.names()
        texts = self._among(LONG_TEXTS, passages["id"], names)
        documents = self._among(DOCUMENTS, passages["id"], schema.COPIED_TO_PASSAGES)
        rows = texts.join(documents, "id").join(passages.select(*schema.PASSAGES, "vector"), names)
        self._begin(name, rows.schema)
        self._append(name, rows.join(self._among(name, rows["id"], names, "first passages"), names, "anti"))

    def _write_citations(self, added: pl.DataFrame, dropped: pl.DataFrame) -> None:
        if len(dropped):
            self._drop_citations(dropped)
        # In this order the citations to one document, which a search reads most, lie together on disk.
        self._append(CITATIONS, added.select(schema.CITATIONS.names()).sort("cited_number"))

    def _write_vectors(self, name: str, vectors: pl.DataFrame) -> None:
        rows = _with_filters(vectors, self._among(DOCUMENTS, vectors["id"], schema.COPIED))
        self._begin(name, rows.schema)
        self._append(name, rows.join(self._among(name, rows["id"], ["id"]), "id", "anti"))


def _with_filters(vectors: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """Vectors whose text is still their document's, with copies of the columns that the index filters by."""
    return documents.select(schema.COPIED).join(vectors.select("id", "digest", "vector"), ["id", "digest"])
