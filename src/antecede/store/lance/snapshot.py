"""Reading the table versions that one manifest names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from lancedb.query import MatchQuery
from numpy.typing import NDArray

from antecede.store import schema
from antecede.store.lance import nearest, sql, tables
from antecede.store.lance.manifest import Manifest
from antecede.store.protocol import Counts, Values
from antecede.store.where import EVERYTHING, Where

Query = TypeVar("Query")
BLOBS = "blobs"
PARALLEL_QUERIES = 8
# Finding a phrase reads all text. Up to this many matches, naming them is cheaper than finding them again.
MAX_NAMED_MATCHES = 2_000


class LanceSnapshot:
    def __init__(self, folder: Path, database: Any, manifest: Manifest) -> None:
        self._folder, self._database, self.manifest = folder, database, manifest
        self._tables = {name: database.open_table(name, version=at) for name, at in manifest.tables.items()}
        self._documents = self._tables[tables.DOCUMENTS]
        self._citations = self._tables[tables.CITATIONS]
        self._vectors = self._tables.get(manifest.vectors)
        self._matrix: nearest.Matrix | None = None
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
        return Counts(
            documents=self._documents.count_rows(),
            with_text=self._documents.count_rows("digest IS NOT NULL"),
            vectors=0 if self._vectors is None else self._vectors.count_rows(),
            citations=self._citations.count_rows(),
        )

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
            return pl.DataFrame(schema={by: values.dtype, "vector": pl.Array(pl.Float32, 1)})
        if by == "id" and self._matrix:
            return self._matrix.take(values)
        return tables.select_among(self._vectors, by, values, [by, "vector"])

    def unencoded(self) -> pl.DataFrame:
        wanted = tables.select(self._documents, ["id", "digest"], "digest IS NOT NULL")
        return wanted.join(tables.select(self._vectors, ["id"]), "id", "anti") if self.counts.vectors else wanted

    def nearest(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        if self._vectors is None or not self.counts.vectors:
            return schema.RANKED.to_frame()
        if self.counts.vectors <= nearest.MAX_SCANNED:
            self._matrix = self._matrix or nearest.Matrix(self._vectors, self.counts.vectors)
            condition = self._condition(where)
            return self._matrix.nearest(vectors, self._ids_passing(condition) if condition else None, top)
        condition = sql.all_of([sql.fields(where), self._phrases_by_id(where)])
        passing = self._vectors.count_rows(condition) if condition else self.counts.vectors
        if not passing:
            return schema.RANKED.to_frame()
        if passing <= nearest.MAX_SCANNED_BEHIND_FILTER:
            return nearest.Matrix(self._vectors, passing, condition).nearest(vectors, None, top)
        probed = nearest.probes(self.manifest.indexed_vectors, passing / self.counts.vectors)
        return _each(list(vectors), lambda vector: nearest.search_index(self._vectors, vector, condition, probed, top))

    def match(self, texts: Sequence[str], where: Where, top: int) -> pl.DataFrame:
        condition = self._condition(where)

        def search(text: str) -> pl.DataFrame:
            query = self._documents.search(MatchQuery(text, "text")).select(["id", "_score"]).limit(top)
            found = (query.where(condition, prefilter=True) if condition else query).to_arrow()
            return tables.frame(found).rename({"_score": "score"})

        return _each(texts, search)

    def citations(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        if not self.counts.citations or _none(values):
            return schema.CITATIONS.to_frame().select(columns)
        return tables.select_among(self._citations, by, values, columns)

    def scan_citations(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return tables.scan(self._citations, columns)

    def faults(self) -> Iterator[str]:
        if self.staged:
            yield from (f"in the unfinished switch of model, {fault}" for fault in self.staged.faults())
        if self._vectors is None:
            return
        copied = ["id", "digest", *schema.FILTERED]
        for rows in tables.scan(self._vectors, copied):
            stale = rows.join(self.get("id", rows["id"], copied), copied, "anti", nulls_equal=True)
            yield from (f"the vector of {name} does not match its document" for name in stale["id"])
        ids = tables.select(self._vectors, ["id"])["id"]
        yield from (f"{name} has more than one vector" for name in ids.filter(ids.is_duplicated()).unique())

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


def _each(queries: Sequence[Query], search: Callable[[Query], pl.DataFrame]) -> pl.DataFrame:
    with ThreadPoolExecutor(PARALLEL_QUERIES) as pool:
        results = pool.map(search, queries) if len(queries) > 1 else map(search, queries)
        numbered = [found.select(pl.lit(n, pl.Int64).alias("query"), "id", "score") for n, found in enumerate(results)]
    ranked = pl.concat([schema.RANKED.to_frame(), *numbered])
    return ranked.sort("query", "score", "id", descending=[False, True, False])
