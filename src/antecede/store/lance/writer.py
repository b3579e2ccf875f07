"""Changing the tables, then committing them together."""

import hashlib
import shutil
import uuid
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl
from lancedb.index import FTS, BTree, IvfSq, LabelList

from antecede.files import PARTIAL_PREFIX, replacing
from antecede.store import schema
from antecede.store.lance import locks, nearest, sql, tables
from antecede.store.lance.manifest import Manifest
from antecede.store.lance.snapshot import BLOBS, FIRST_PASSAGES, LanceSnapshot
from antecede.store.protocol import Changes

# LanceDB does not sync unless told so for each table; on the connection the option is ignored.
DURABLE = {"local_fsync": "true"}
KEEP_OLD_VERSIONS = timedelta(days=36_500)
# Bounds what a small add makes compaction rewrite.
ROWS_PER_FILE = 65_536
RETRAIN_AT_GROWTH = 3
INDEXES = {
    tables.DOCUMENTS: {
        **dict.fromkeys(("id", "number", "family_id"), BTree()),
        "class_paths": LabelList(),
        "text": FTS(memory_limit=256),
    },
    tables.CITATIONS: dict.fromkeys(("source", "target", "citing_number", "cited_number"), BTree()),
    tables.VECTORS: {"id": BTree(), "digest": BTree(), "class_paths": LabelList()},
    tables.PASSAGES: {"id": BTree(), "digest": BTree(), "place": BTree(), "class_paths": LabelList()},
    tables.LONG_TEXTS: {"id": BTree()},
    # A list column can have only a bitmap index, which does not suit values that are all different.
    tables.OTHER_IDS: dict.fromkeys(("id", "other_id"), BTree()),
}
COPIED = ["id", "digest", *schema.FILTERED]
COPIED_TO_PASSAGES = ["id", *schema.FILTERED]
# Bounds the vectors that are in memory while their copies of the filter columns change.
DOCUMENTS_PER_REFRESH = 200


class LanceWriter:
    """To be used only under the writer's lock."""

    def __init__(self, folder: Path, database: Any, manifest: Manifest) -> None:
        self._folder, self._database, self._manifest = folder, database, manifest
        self._snapshot: LanceSnapshot | None = None
        self._tables = {name: database.open_table(name, storage_options=DURABLE) for name in manifest.tables}
        for name, table in self._tables.items():
            if table.version != manifest.tables[name]:  # left by a write that never committed
                table.restore(manifest.tables[name])
        if not self._tables:
            self._create(tables.DOCUMENTS, schema.DOCUMENTS)
            self._create(tables.CITATIONS, schema.CITATIONS)
        self._manifest = replace(manifest, tables=self._versions())
        self._committed = manifest

    @property
    def snapshot(self) -> LanceSnapshot:
        if self._snapshot is None or self._snapshot.manifest != self._manifest:
            self._snapshot = LanceSnapshot(self._folder, self._database, self._manifest)
        return self._snapshot

    def write(self, changes: Changes) -> None:
        if changes.settings.get(schema.KEEPS_PASSAGES) and tables.LONG_TEXTS not in self._tables:
            self._list_long_texts()
        self._write_documents(changes.documents, pl.Series(changes.removed, dtype=pl.String))
        self._write_citations(changes.citations, changes.dropped_citations)
        if changes.vectors is not None:
            self._write_vectors(self._manifest.vectors, changes.vectors)
        if changes.staged_vectors is not None:
            self._write_vectors(self._manifest.staged["vectors"], changes.staged_vectors)
        if changes.passages is not None:
            self._write_passages(self._manifest.passages, changes.passages)
        if changes.staged_passages is not None:
            self._write_passages(self._manifest.switched().passages, changes.staged_passages)
        blobs = {name: self._write_blob(content) for name, content in changes.blobs.items()}
        self._commit(settings={**self._manifest.settings, **changes.settings}, blobs={**self._manifest.blobs, **blobs})

    def stage(self, settings: Mapping[str, Any] | None) -> None:
        if self._manifest.staged:
            self._give_up(self._manifest.staged["vectors"])
        # Never a name used before: LanceDB caches a table's versions by its path.
        name = f"{tables.VECTORS}-{uuid.uuid4().hex[:12]}"
        self._commit(
            staged={}
            if settings is None
            else {"settings": dict(settings), "vectors": name, "indexed_vectors": 0, "indexed_passages": 0}
        )

    def switch(self, dropped_blobs: Sequence[str] = ()) -> None:
        self._give_up(self._manifest.vectors)
        self._manifest = self._manifest.switched()
        self._commit(blobs={name: file for name, file in self._manifest.blobs.items() if name not in dropped_blobs})

    def optimise(self, erase: bool = False) -> None:
        indexed = self._index(self._manifest)
        if staged := self._manifest.staged:
            staged = {**staged, **self._index(self._manifest.switched())}
        options = {
            "target_rows_per_fragment": ROWS_PER_FILE,
            "materialize_deletions_threshold": 0 if erase else 0.1,
        }
        for table in self._tables.values():
            # One pass indexes new files and the next merges them. Deleting old versions is a pass too, so the
            # table must be at rest first, or that pass would delete the version just committed.
            before = None
            while before != (before := table.version):
                table.optimize(cleanup_older_than=KEEP_OLD_VERSIONS, compaction_options=options)
        self._commit(**indexed, staged=staged)
        if locks.earlier_readers_finish(self._folder):
            self._delete_old_versions(options)

    def _give_up(self, vectors: str) -> None:
        for name in (vectors, tables.passages_beside(vectors)):
            self._tables.pop(name, None)

    def _index(self, manifest: Manifest) -> dict[str, int]:
        return {
            "indexed_vectors": self._index_vectors(manifest.vectors, manifest.indexed_vectors),
            "indexed_passages": self._index_vectors(manifest.passages, manifest.indexed_passages),
        }

    def _index_vectors(self, name: str, indexed: int) -> int:
        vectors: int = self._tables[name].count_rows() if name in self._tables else 0
        if vectors <= max(nearest.MAX_SCANNED, indexed * RETRAIN_AT_GROWTH):
            return indexed
        index = IvfSq("cosine", nearest.partitions(vectors), max_iterations=15, sample_rate=64)
        self._tables[name].create_index("vector", config=index, replace=True)
        return vectors

    def _delete_old_versions(self, options: dict[str, Any]) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "optimize", UserWarning)  # about readers, who have all moved on
            for table in self._tables.values():
                table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options)
        self._commit()
        for file in [*self._folder.glob(f"{PARTIAL_PREFIX}*"), *(self._folder / BLOBS).glob("*")]:
            if file.name not in self._manifest.blobs.values():
                file.unlink()
        for folder in self._folder.glob("*.lance"):
            if folder.stem.partition("-")[0] in INDEXES and folder.stem not in self._tables:
                shutil.rmtree(folder)

    def _versions(self) -> dict[str, int]:
        return {name: table.version for name, table in self._tables.items()}

    def _commit(self, **changed: Any) -> None:
        manifest = replace(self._manifest, tables=self._versions(), **changed)
        if manifest != self._committed:
            self._manifest = self._committed = manifest.commit(self._folder)

    def _create(self, name: str, columns: pl.Schema) -> None:
        shutil.rmtree(self._folder / f"{name}.lance", ignore_errors=True)  # begun, but never committed
        table = self._database.create_table(name, schema=_arrow(columns.to_frame()).schema, storage_options=DURABLE)
        for column, index in INDEXES[name.partition("-")[0]].items():
            table.create_index(column, config=index)
        self._tables[name] = table

    def _append(self, name: str, rows: pl.DataFrame) -> None:
        if len(rows):
            self._tables[name].add(_arrow(rows))

    def _delete(self, name: str, ids: pl.Series) -> None:
        if len(ids):
            self._tables[name].delete(sql.among("id", ids))

    def _write_documents(self, documents: pl.DataFrame, removed: pl.Series) -> None:
        if not len(documents) and not len(removed):
            return
        touched = pl.concat([documents["id"], removed])
        held = self.snapshot.get("id", touched, ["id"])["id"] if self.snapshot.counts.documents else touched.clear()
        self._delete(tables.DOCUMENTS, held)
        self._append(tables.DOCUMENTS, documents.select(schema.DOCUMENTS.names()))
        self._write_other_ids(documents, held)
        for name, table in self._tables.items():
            if len(held) and name.startswith(tables.VECTORS):
                old = tables.select_among(table, "id", held, [*COPIED, "vector"])
                stale = old.join(documents, COPIED, "anti", nulls_equal=True)
                self._delete(name, stale["id"])
                self._append(name, _with_filters(stale, documents))
        if tables.LONG_TEXTS in self._tables:
            self._follow_with_passages(documents, held)

    def _list_long_texts(self) -> None:
        names = schema.LONG_TEXTS.names()
        scanned = tables.scan(self._tables[tables.DOCUMENTS], ["id", *schema.LONG_FIELDS])
        listed = pl.concat([schema.LONG_TEXTS.to_frame(), *(schema.long_texts(rows).select(names) for rows in scanned)])
        self._create(tables.LONG_TEXTS, schema.LONG_TEXTS)
        self._append(tables.LONG_TEXTS, listed)

    def _follow_with_passages(self, documents: pl.DataFrame, held: pl.Series) -> None:
        texts = schema.long_texts(documents).drop("text")
        self._delete(tables.LONG_TEXTS, held)
        self._append(tables.LONG_TEXTS, texts)
        current = texts.join(documents.select(COPIED_TO_PASSAGES), "id")
        for name, table in self._tables.items():
            if len(held) and name.startswith(tables.PASSAGES):
                first = tables.select_among(table, "id", held, current.columns, FIRST_PASSAGES)
                stale = first.join(current, current.columns, "anti", nulls_equal=True).select("id").unique()
                for some in stale.iter_slices(DOCUMENTS_PER_REFRESH):
                    old = tables.select_among(table, "id", some["id"], [*schema.PASSAGES, "vector"])
                    self._delete(name, some["id"])
                    self._append(name, current.join(old, texts.columns))

    def _write_passages(self, name: str, passages: pl.DataFrame) -> None:
        names = schema.LONG_TEXTS.names()
        texts = tables.select_among(self._tables[tables.LONG_TEXTS], "id", passages["id"], names)
        documents = tables.select_among(self._tables[tables.DOCUMENTS], "id", passages["id"], COPIED_TO_PASSAGES)
        rows = texts.join(documents, "id").join(passages.select(*schema.PASSAGES, "vector"), names)
        if name not in self._tables:
            self._create(name, rows.schema)
        held = tables.select_among(self._tables[name], "id", rows["id"], names, FIRST_PASSAGES)
        self._append(name, rows.join(held, names, "anti"))

    def _write_other_ids(self, documents: pl.DataFrame, replaced: pl.Series) -> None:
        rows = documents.select("id", other_id="other_ids").explode("other_id").drop_nulls()
        if tables.OTHER_IDS in self._tables:
            self._delete(tables.OTHER_IDS, replaced)
        elif len(rows):
            self._create(tables.OTHER_IDS, rows.schema)
        self._append(tables.OTHER_IDS, rows)

    def _write_citations(self, added: pl.DataFrame, dropped: pl.DataFrame) -> None:
        if len(dropped):
            pairs = dropped["citing_key"] + "\t" + dropped["cited_key"]
            narrowed = sql.among("citing_number", dropped["citing_number"].unique())
            condition = sql.all_of([narrowed, sql.among("(citing_key || '\t' || cited_key)", pairs)])
            self._tables[tables.CITATIONS].delete(condition)
        # In this order the citations to one document, which a search reads most, lie together on disk.
        self._append(tables.CITATIONS, added.select(schema.CITATIONS.names()).sort("cited_number"))

    def _write_vectors(self, name: str, vectors: pl.DataFrame) -> None:
        documents = tables.select_among(self._tables[tables.DOCUMENTS], "id", vectors["id"], COPIED)
        rows = _with_filters(vectors, documents)
        if name not in self._tables:
            self._create(name, rows.schema)
        held = tables.select_among(self._tables[name], "id", rows["id"], ["id"])
        self._append(name, rows.join(held, "id", "anti"))

    def _write_blob(self, content: bytes) -> str:
        name = hashlib.sha256(content).hexdigest()
        (self._folder / BLOBS).mkdir(exist_ok=True)
        with replacing(self._folder / BLOBS / name) as partial:
            partial.write_bytes(content)
        return name


def _with_filters(vectors: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """Vectors whose text is still their document's, with copies of the columns that the index filters by."""
    return documents.select(COPIED).join(vectors.select("id", "digest", "vector"), ["id", "digest"])


def _arrow(rows: pl.DataFrame) -> Any:
    return rows.to_arrow(compat_level=pl.CompatLevel.oldest())
