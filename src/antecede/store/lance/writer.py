"""Changing a folder's tables, and keeping their indexes up to date."""

import shutil
import warnings
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl
from lancedb.index import FTS, BTree, IvfSq, LabelList

from antecede.files import PARTIAL_PREFIX, replacing
from antecede.store.lance import checksums, locks, manifest_file, nearest, sql, tables
from antecede.store.lance.checksums import BLOBS
from antecede.store.lance.snapshot import LanceSnapshot
from antecede.store.manifest import CITATIONS, DOCUMENTS, LONG_TEXTS, PASSAGES, VECTORS, Manifest, kind_of
from antecede.store.protocol import Values
from antecede.store.table_snapshot import Only
from antecede.store.table_writer import TableWriter

# LanceDB does not sync unless told so for each table; on the connection the option is ignored.
DURABLE = {"local_fsync": "true"}
KEEP_OLD_VERSIONS = timedelta(days=36_500)
# Bounds what a small add makes compaction rewrite.
ROWS_PER_FILE = 65_536
RETRAIN_AT_GROWTH = 3
INDEXES = {
    DOCUMENTS: {
        **dict.fromkeys(("id", "number", "family_id"), BTree()),
        "class_paths": LabelList(),
        "text": FTS(memory_limit=256),
    },
    CITATIONS: dict.fromkeys(("source", "target", "citing_number", "cited_number"), BTree()),
    VECTORS: {"id": BTree(), "digest": BTree(), "class_paths": LabelList()},
    PASSAGES: {"id": BTree(), "digest": BTree(), "place": BTree(), "class_paths": LabelList()},
    LONG_TEXTS: {"id": BTree()},
    # A list column can have only a bitmap index, which does not suit values that are all different.
    tables.OTHER_IDS: dict.fromkeys(("id", "other_id"), BTree()),
}


class LanceWriter(TableWriter):
    def __init__(self, folder: Path, database: Any, manifest: Manifest) -> None:
        self._folder, self._database = folder, database
        self._tables = {name: database.open_table(name, storage_options=DURABLE) for name in manifest.tables}
        for name, table in self._tables.items():
            if table.version != manifest.tables[name]:  # left by a write that never committed
                table.restore(manifest.tables[name])
        super().__init__(manifest)

    def optimise(self, erase: bool = False) -> None:
        indexed = self._index(self._manifest)
        if staged := self._manifest.staged:
            staged = {**staged, **self._index(self._manifest.switched())}
        options = {
            "target_rows_per_fragment": ROWS_PER_FILE,
            "materialize_deletions_threshold": 0 if erase else 0.1,
            "index_remap_mode": "compact",  # the default takes twice as long on ten million citations
        }
        for table in map(self._tables.__getitem__, self._names):
            # One pass indexes new files and the next merges them. Deleting old versions is a pass too, so the
            # table must be at rest first, or that pass would delete the version just committed.
            before = None
            while before != (before := table.version):
                table.optimize(cleanup_older_than=KEEP_OLD_VERSIONS, compaction_options=options)
        self._commit(**indexed, staged=staged)
        checksums.allow_deleting(self._folder)  # before the wait, so that every later reader knows
        if locks.earlier_readers_finish(self._folder):
            self._delete_old_versions(options)

    def _index(self, manifest: Manifest) -> dict[str, int]:
        return {
            "indexed_vectors": self._index_vectors(manifest.vectors, manifest.indexed_vectors),
            "indexed_passages": self._index_vectors(manifest.passages, manifest.indexed_passages),
        }

    def _index_vectors(self, name: str, indexed: int) -> int:
        vectors: int = self._tables[name].count_rows() if name in self._names else 0
        if vectors <= max(nearest.MAX_SCANNED, indexed * RETRAIN_AT_GROWTH):
            return indexed
        index = IvfSq("cosine", nearest.partitions(vectors), max_iterations=15, sample_rate=64)
        self._tables[name].create_index("vector", config=index, replace=True)
        return vectors

    def _delete_old_versions(self, options: dict[str, Any]) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "optimize", UserWarning)  # about readers, who have all moved on
            for table in map(self._tables.__getitem__, self._names):
                table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options)
        self._commit()
        for file in [*self._folder.glob(f"{PARTIAL_PREFIX}*"), *(self._folder / BLOBS).glob("*")]:
            if file.name not in self._manifest.blobs.values():
                file.unlink()
        for folder in self._folder.glob("*.lance"):
            if kind_of(folder.stem) in INDEXES and folder.stem not in self._names:
                shutil.rmtree(folder)

    def _read(self, manifest: Manifest) -> LanceSnapshot:
        return LanceSnapshot(self._folder, self._database, manifest)

    def _version(self, table: str) -> int:
        return int(self._tables[table].version)

    def _save(self, manifest: Manifest) -> None:
        manifest_file.write(self._folder, manifest)

    def _among(self, table: str, ids: Values, columns: Sequence[str], only: Only = None) -> pl.DataFrame:
        return tables.select_among(self._tables[table], "id", ids, columns, sql.ONLY[only])

    def _create(self, table: str, columns: pl.Schema) -> None:
        shutil.rmtree(self._folder / f"{table}.lance", ignore_errors=True)  # begun, but never committed
        made = self._database.create_table(table, schema=_arrow(columns.to_frame()).schema, storage_options=DURABLE)
        for column, index in INDEXES[kind_of(table)].items():
            made.create_index(column, config=index)
        self._tables[table] = made

    def _append(self, table: str, rows: pl.DataFrame) -> None:
        if len(rows):
            self._tables[table].add(_arrow(rows))

    def _delete(self, table: str, ids: pl.Series) -> None:
        if len(ids):
            self._tables[table].delete(sql.among("id", ids))

    def _write_documents(self, documents: pl.DataFrame, held: pl.Series) -> None:
        super()._write_documents(documents, held)
        rows = documents.select("id", other_id="other_ids").explode("other_id").drop_nulls()
        if tables.OTHER_IDS in self._names:
            self._delete(tables.OTHER_IDS, held)
        elif len(rows):
            self._begin(tables.OTHER_IDS, rows.schema)
        self._append(tables.OTHER_IDS, rows)

    def _drop_citations(self, rows: pl.DataFrame) -> None:
        pairs = rows["citing_key"] + "\t" + rows["cited_key"]
        narrowed = sql.among("citing_number", rows["citing_number"].unique())
        self._tables[CITATIONS].delete(sql.all_of([narrowed, sql.among("(citing_key || '\t' || cited_key)", pairs)]))

    def _write_blob(self, digest: str, content: bytes) -> None:
        (self._folder / BLOBS).mkdir(exist_ok=True)
        with replacing(self._folder / BLOBS / digest) as partial:
            partial.write_bytes(content)


def _arrow(rows: pl.DataFrame) -> Any:
    return rows.to_arrow(compat_level=pl.CompatLevel.oldest())
