"""Reading the table versions that one manifest names."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import polars as pl
from lancedb.query import MatchQuery

from antecede.errors import CorpusError
from antecede.store import schema
from antecede.store.lance import sql, tables
from antecede.store.lance.checksums import BLOBS
from antecede.store.lance.resident import ROW, Resident
from antecede.store.lance.store import LanceStore
from antecede.store.lance.vector_table import VectorTable
from antecede.store.manifest import CITATIONS, DOCUMENTS, VECTORS, Manifest, kind_of
from antecede.store.parallel import ranked
from antecede.store.protocol import Store, Values
from antecede.store.table_snapshot import NO_VECTORS, Only, Search, TableSnapshot, digests_in, is_empty
from antecede.store.where import EVERYTHING, Where

# Finding a phrase reads all text. Up to this many matches, naming them is cheaper than finding them again.
MAX_NAMED_MATCHES = 2_000
# Past this share of the vectors, reading them all is quicker than looking each up.
SCANNED_SHARE = 0.1
# What a search looks up for each of its candidates.
RESIDENT = {
    DOCUMENTS: (["id"], [ROW, "family_id", "borrowed_from", "dated", "public_from", "public_by", "first_filed"]),
    CITATIONS: (["source", "target"], ["source_dated", "cited", "cited_number", "category"]),
    VECTORS: (["id"], [ROW]),
}


class LanceSnapshot(TableSnapshot):
    def __init__(self, folder: Path, database: Any, manifest: Manifest, earlier: LanceSnapshot | None = None) -> None:
        super().__init__(manifest)
        self._folder, self._database = folder, database
        self._tables = {name: database.open_table(name, version=at) for name, at in manifest.tables.items()}
        self._documents = self._tables[DOCUMENTS]
        self._vectors = self._tables.get(manifest.vectors)
        self._searched: dict[str, VectorTable] = {}
        self._residents: dict[str, Resident] = {}
        self._stamps: dict[str, object] = {}
        for name in (name for name in self._tables if kind_of(name) in RESIDENT):
            # With the time, since a corpus that is made again in the same folder has the same versions.
            self._stamps[name] = manifest.tables[name], (folder / f"{name}.lance" / "_versions").stat().st_mtime_ns
            kept = earlier and earlier._stamps.get(name) == self._stamps[name] and earlier._residents[name]
            self._residents[name] = kept or Resident(self._tables[name], *RESIDENT[kind_of(name)])
        documents = self._documents  # not `self`: a cycle would keep old snapshots' matrices alive
        self._selected = lru_cache(8)(lambda condition: tables.select(documents, ["id"], condition)["id"])
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    @contextmanager
    def scratch(self) -> Iterator[Store]:
        with tempfile.TemporaryDirectory(prefix="antecede-", ignore_cleanup_errors=True) as folder:
            yield LanceStore(Path(folder))

    def blob(self, name: str) -> bytes | None:
        if not (digest := self.manifest.blobs.get(name)):
            return None
        content = (file := self._folder / BLOBS / digest).read_bytes()
        if hashlib.sha256(content).hexdigest() != digest:
            raise CorpusError(f"{file}, which holds the corpus's {name}, is damaged")
        return content

    def get(self, by: str, values: Values, columns: Sequence[str], where: Where = EVERYTHING) -> pl.DataFrame:
        if not self.counts.documents or is_empty(values):
            return schema.DOCUMENTS.to_frame().select(columns)
        if by == "other_ids":
            if tables.OTHER_IDS not in self._tables:
                return self.get("id", [], columns)
            holders = tables.select_among(self._tables[tables.OTHER_IDS], "other_id", values, ["id"])
            return self.get("id", holders["id"], columns, where)
        condition = sql.all_of([sql.fields(where), sql.phrases(where)])
        if condition is None:
            return self._among(DOCUMENTS, by, values, columns)
        return tables.select_among(self._documents, by, values, columns, condition)

    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]:
        return tables.scan(self._documents, columns, self._condition(where))

    def sample(self, size: int, columns: Sequence[str]) -> pl.DataFrame:
        share = min(1, size / max(1, self.counts.with_text))
        return tables.select(self._documents, columns, f"digest <= {digests_in((0, share))[1]}")

    def vectors(self, by: str, values: pl.Series) -> pl.DataFrame:
        if not self.counts.vectors:
            return pl.DataFrame(schema={by: values.dtype, "vector": NO_VECTORS})
        if by == "id" and (matrix := self._vector_table(self.manifest.vectors).matrix):
            return matrix.take(values)
        if len(values) > max(MAX_NAMED_MATCHES, self.counts.vectors * SCANNED_SHARE):
            return tables.sift(self._vectors, by, values, [by, "vector"])
        rows = self._residents[self.manifest.vectors].among(by, values, [by, ROW])
        if rows is None or not len(rows):
            return tables.select_among(self._vectors, by, values, [by, "vector"])
        taken = self._tables[self.manifest.vectors].take_row_ids(rows[ROW].to_list()).select(["vector", ROW])
        return rows.join(tables.frame(taken.to_arrow()), ROW, maintain_order="left").drop(ROW)

    def unencoded(self, share: tuple[float, float] = (0, 1)) -> pl.DataFrame:
        within = "digest BETWEEN {} AND {}".format(*digests_in(share))
        wanted = tables.select(self._documents, ["id", "digest"], within)
        if not self.counts.vectors:
            return wanted
        return wanted.join(tables.select(self._vectors, ["id"], None if share == (0, 1) else within), "id", "anti")

    def match(self, texts: Sequence[str], where: Where, top: int) -> pl.DataFrame:
        condition, rows = self._condition(where), self._residents[DOCUMENTS].rows

        def search(text: str) -> pl.DataFrame:
            query = (
                self._documents.search(MatchQuery(text, "text")).select([ROW if rows else "id", "_score"]).limit(top)
            )
            found = (query.where(condition, prefilter=True) if condition else query).to_arrow()
            scored = tables.frame(found).rename({"_score": "score"})
            return rows.with_ids(scored) if rows else scored

        return ranked(search, texts)

    def _at(self, manifest: Manifest) -> LanceSnapshot:
        return LanceSnapshot(self._folder, self._database, manifest)

    def _count(self, table: str, only: Only = None) -> int:
        return int(self._tables[table].count_rows(sql.ONLY[only]))

    def _among(self, table: str, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        kept = self._residents[table].among(by, values, columns) if table in self._residents else None
        return tables.select_among(self._tables[table], by, values, columns) if kept is None else kept

    def _scan(self, table: str, columns: Sequence[str], only: Only = None) -> Iterator[pl.DataFrame]:
        return tables.scan(self._tables[table], columns, sql.ONLY[only])

    def _vector_table(self, name: str) -> VectorTable:
        if name in self._searched:
            return self._searched[name]
        if name == self.manifest.vectors:
            return self._searched.setdefault(name, VectorTable(self._tables[name], self.manifest.indexed_vectors))
        carried = ("digest", "location")
        return self._searched.setdefault(name, VectorTable(self._tables[name], self.manifest.indexed_passages, carried))

    def _ids_passing(self, condition: str) -> pl.Series:
        """The threads of one search ask for the same, and one reading does for all."""
        with self._turns.setdefault(condition, threading.Lock()):
            return self._selected(condition)

    def _search(self, table: str, where: Where) -> Search | None:
        if (vectors := self._vector_table(table)).is_scanned:
            condition = self._condition(where)
            return vectors.among(self._ids_passing(condition) if condition else None)
        rows = self._residents[table].rows if table in self._residents else None
        return vectors.behind(sql.all_of([sql.fields(where), self._phrases_by_id(where)]), rows)

    def _with_vectors(self, passages: pl.DataFrame) -> pl.DataFrame:
        if matrix := (source := self._vector_table(self.manifest.passages)).matrix:
            held = matrix.take(passages["digest"])
        else:  # by both, since thousands of documents can share one sentence
            among = sql.among("id", passages["id"].unique())
            held = tables.select_among(source.table, "digest", passages["digest"], ["digest", "vector"], among)
        return passages.join(held.unique("digest"), "digest", maintain_order="left")

    def _condition(self, where: Where) -> str | None:
        phrases = sql.phrases(where)
        if phrases and len(matches := self._ids_passing(phrases)) <= MAX_NAMED_MATCHES:
            phrases = sql.among("id", matches)
        return sql.all_of([sql.fields(where), phrases])

    def _phrases_by_id(self, where: Where) -> str | None:
        """The vectors table has no text, so name the documents that pass, or that fail if they are fewer."""
        if not (phrases := sql.phrases(where)):
            return None
        passing = self._ids_passing(phrases)
        if len(passing) <= self.counts.documents / 2:
            return sql.among("id", passing)
        return f"NOT ({sql.among('id', self._ids_passing(f'NOT ({phrases})'))})"
