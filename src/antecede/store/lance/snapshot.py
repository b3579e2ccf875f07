"""Reading the table versions that one manifest names."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from lancedb.query import MatchQuery
from numpy.typing import NDArray

from antecede.store import schema
from antecede.store.lance import sql, tables
from antecede.store.lance.manifest import Manifest
from antecede.store.lance.vector_table import Search, VectorTable, best_of_each_document
from antecede.store.protocol import Counts, Values
from antecede.store.where import EVERYTHING, Where

BLOBS = "blobs"
# Finding a phrase reads all text. Up to this many matches, naming them is cheaper than finding them again.
MAX_NAMED_MATCHES = 2_000
# Past this share of the vectors, reading them all is quicker than looking each up.
SCANNED_SHARE = 0.1
FIRST_PASSAGES = "place = 0"
NO_VECTORS = pl.Array(pl.Float32, 1)


class LanceSnapshot:
    def __init__(self, folder: Path, database: Any, manifest: Manifest) -> None:
        self._folder, self._database, self.manifest = folder, database, manifest
        self._tables = {name: database.open_table(name, version=at) for name, at in manifest.tables.items()}
        self._documents = self._tables[tables.DOCUMENTS]
        self._citations = self._tables[tables.CITATIONS]
        self._vectors = self._tables.get(manifest.vectors)
        self._passages = self._tables.get(manifest.passages)
        self._long_texts = self._tables.get(tables.LONG_TEXTS)
        documents = self._documents  # not `self`: a cycle would keep old snapshots' matrices alive
        self._ids_passing = lru_cache(8)(lambda condition: tables.select(documents, ["id"], condition)["id"])

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.manifest.settings

    @cached_property
    def counts(self) -> Counts:
        long_texts = 0 if self._long_texts is None else self._long_texts.count_rows()
        return Counts(
            documents=self._documents.count_rows(),
            with_text=self._documents.count_rows("digest IS NOT NULL"),
            vectors=0 if self._vectors is None else self._vectors.count_rows(),
            citations=self._citations.count_rows(),
            passages=0 if self._passages is None else self._passages.count_rows(),
            awaiting_passages=long_texts - (0 if self._passages is None else self._passages.count_rows(FIRST_PASSAGES)),
        )

    @cached_property
    def _by_document(self) -> VectorTable:
        return VectorTable(self._vectors, self.manifest.indexed_vectors)

    @cached_property
    def _by_passage(self) -> VectorTable:
        return VectorTable(self._passages, self.manifest.indexed_passages, ("digest", "location"))

    @cached_property
    def staged(self) -> "LanceSnapshot | None":
        return LanceSnapshot(self._folder, self._database, self.manifest.switched()) if self.manifest.staged else None

    def blob(self, name: str) -> bytes | None:
        file = self.manifest.blobs.get(name)
        return (self._folder / BLOBS / file).read_bytes() if file else None

    def get(self, by: str, values: Values, columns: Sequence[str], where: Where = EVERYTHING) -> pl.DataFrame:
        if not self.counts.documents or _none(values):
            return schema.DOCUMENTS.to_frame().select(columns)
        if by == "other_ids":
            if tables.OTHER_IDS not in self._tables:
                return self.get("id", [], columns)
            holders = tables.select_among(self._tables[tables.OTHER_IDS], "other_id", values, ["id"])
            return self.get("id", holders["id"], columns, where)
        condition = sql.all_of([sql.fields(where), sql.phrases(where)])
        return tables.select_among(self._documents, by, values, columns, condition)

    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]:
        return tables.scan(self._documents, columns, self._condition(where))

    def sample(self, size: int, columns: Sequence[str]) -> pl.DataFrame:
        share = min(1, size / max(1, self.counts.with_text))
        return tables.select(self._documents, columns, f"digest <= {int(share * 2**63) - 1}")

    def vectors(self, by: str, values: pl.Series) -> pl.DataFrame:
        if not self.counts.vectors:
            return pl.DataFrame(schema={by: values.dtype, "vector": NO_VECTORS})
        if by == "id" and (matrix := self._by_document.matrix):
            return matrix.take(values)
        if len(values) > max(MAX_NAMED_MATCHES, self.counts.vectors * SCANNED_SHARE):
            return tables.sift(self._vectors, by, values, [by, "vector"])
        return tables.select_among(self._vectors, by, values, [by, "vector"])

    def unencoded(self) -> pl.DataFrame:
        wanted = tables.select(self._documents, ["id", "digest"], "digest IS NOT NULL")
        return wanted.join(tables.select(self._vectors, ["id"]), "id", "anti") if self.counts.vectors else wanted

    def nearest(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        search = self._search(self._by_document, where) if self.counts.vectors else None
        return search(vectors, top) if search else schema.RANKED.to_frame()

    def passages(self, by: str, values: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        if not self.counts.passages or _none(values):
            return pl.DataFrame(schema={**schema.PASSAGES, "vector": NO_VECTORS}).select(columns)
        return tables.select_among(self._passages, by, values, columns)

    def unencoded_passages(self) -> pl.DataFrame:
        if not self.counts.awaiting_passages:
            return schema.LONG_TEXTS.to_frame()
        wanted = tables.select(self._long_texts, schema.LONG_TEXTS.names())
        if not self.counts.passages:
            return wanted
        return wanted.join(tables.select(self._passages, wanted.columns, FIRST_PASSAGES), wanted.columns, "anti")

    def nearest_passages(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        search = self._search(self._by_passage, where) if self.counts.passages else None
        if not search or not len(best := best_of_each_document(search, vectors, top)):
            return pl.DataFrame(schema={**schema.RANKED, "location": pl.String, "vector": NO_VECTORS})
        if matrix := self._by_passage.matrix:
            held = matrix.take(best["digest"])
        else:  # by both, since thousands of documents can share one sentence
            among = sql.among("id", best["id"].unique())
            held = tables.select_among(self._passages, "digest", best["digest"], ["digest", "vector"], among)
        return best.join(held.unique("digest"), "digest", maintain_order="left").drop("digest")

    def match(self, texts: Sequence[str], where: Where, top: int) -> pl.DataFrame:
        condition = self._condition(where)

        def search(text: str) -> pl.DataFrame:
            query = self._documents.search(MatchQuery(text, "text")).select(["id", "_score"]).limit(top)
            found = (query.where(condition, prefilter=True) if condition else query).to_arrow()
            return tables.frame(found).rename({"_score": "score"})

        return tables.each(texts, search)

    def citations(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        if not self.counts.citations or _none(values):
            return schema.CITATIONS.to_frame().select(columns)
        return tables.select_among(self._citations, by, values, columns)

    def scan_citations(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return tables.scan(self._citations, columns)

    def faults(self) -> Iterator[str]:
        if self.staged:
            yield from (f"in the unfinished switch of model, {fault}" for fault in self.staged.faults())
        if self._long_texts is not None:
            yield from self._passage_faults()
        if self._vectors is None:
            return
        copied = ["id", "digest", *schema.FILTERED]
        for rows in tables.scan(self._vectors, copied):
            stale = rows.join(self.get("id", rows["id"], copied), copied, "anti", nulls_equal=True)
            yield from (f"the vector of {name} does not match its document" for name in stale["id"])
        ids = tables.select(self._vectors, ["id"])["id"]
        yield from (f"{name} has more than one vector" for name in ids.filter(ids.is_duplicated()).unique())

    def _passage_faults(self) -> Iterator[str]:
        names = schema.LONG_TEXTS.names()
        listed = tables.select(self._long_texts, names)
        texts = (schema.long_texts(rows).select(names) for rows in self.scan(["id", *schema.LONG_FIELDS]))
        held = pl.concat([schema.LONG_TEXTS.to_frame(), *texts])
        wrong = pl.concat([held, listed]).filter(pl.len().over(names) != 2).unique(["id", "field"]).sort(names)
        yield from (f"the list of long texts is wrong about the {field} of {name}" for name, field, _ in wrong.rows())
        copied, stale = ["id", *schema.FILTERED], set()
        for rows in tables.scan(self._passages, [*names, *schema.FILTERED]) if self.counts.passages else ():
            stale |= set(rows.join(self.get("id", rows["id"], copied), copied, "anti", nulls_equal=True)["id"])
            stale |= set(rows.join(held, names, "anti")["id"])
        yield from (f"the passages of {name} do not match their document" for name in sorted(stale))

    def _search(self, table: VectorTable, where: Where) -> Search | None:
        if table.is_scanned:
            condition = self._condition(where)
            return table.among(self._ids_passing(condition) if condition else None)
        return table.behind(sql.all_of([sql.fields(where), self._phrases_by_id(where)]))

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


def _none(values: Values) -> bool:
    """Even a query for nothing takes LanceDB milliseconds."""
    return len(values) == (values.null_count() if isinstance(values, pl.Series) else 0)
