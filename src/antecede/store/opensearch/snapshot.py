"""Reading the rows that one head makes visible."""

import hashlib
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import polars as pl

from antecede.errors import CorpusError
from antecede.store import schema
from antecede.store.manifest import DOCUMENTS, Manifest
from antecede.store.opensearch import filters, nearest
from antecede.store.opensearch.head import Head
from antecede.store.opensearch.mappings import MAX_HITS
from antecede.store.opensearch.rows import BLOBS, Fetch
from antecede.store.opensearch.store import ClusterStore
from antecede.store.opensearch.table import Table
from antecede.store.parallel import ranked
from antecede.store.protocol import Store, Values
from antecede.store.table_snapshot import Only, Search, TableSnapshot, digests_in
from antecede.store.where import EVERYTHING, Where


class ClusterSnapshot(TableSnapshot):
    def __init__(self, store: ClusterStore, head: Head) -> None:
        super().__init__(head.manifest)
        self._store, self._head = store, head
        self._tables = {
            name: Table(store.client, store.address.index(name), write, head.abandoned)
            for name, write in head.manifest.tables.items()
        }
        self._documents = self._tables[DOCUMENTS]

    def scratch(self) -> AbstractContextManager[Store]:
        return self._store.scratch(self._head.shards)

    def blob(self, name: str) -> bytes | None:
        if (digest := self.manifest.blobs.get(name)) is None:
            return None
        pieces = self._tables[BLOBS].among("id", [digest], ["place", "content"]).sort("place")
        content = b"".join(map(b64decode, pieces["content"]))
        if hashlib.sha256(content).hexdigest() != digest:
            raise CorpusError(f"the {name} of {self._store.address} is damaged")
        return content

    def get(self, by: str, values: Values, columns: Sequence[str], where: Where = EVERYTHING) -> pl.DataFrame:
        if by == "other_ids":  # one document can have several of the values
            by, values = "id", self._documents.among(by, values, ["id"])["id"]
        return self._documents.among(by, values, columns, filters.documents(where))

    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]:
        return self._documents.scan(columns, filters.documents(where))

    def sample(self, size: int, columns: Sequence[str]) -> pl.DataFrame:
        _, last = digests_in((0, min(1, size / max(1, self.counts.with_text))))
        return self._documents.select(columns, [filters.within("digest", lte=last)])

    def vectors(self, by: str, values: pl.Series) -> pl.DataFrame:
        if not self.counts.vectors:
            return Fetch(self.manifest.vectors, [by, "vector"]).frame([])
        return self._among(self.manifest.vectors, by, values, [by, "vector"])

    def unencoded(self, share: tuple[float, float] = (0, 1)) -> pl.DataFrame:
        """They are counted first and sought from the newest back, so a week's documents cost a week's reading."""
        first, last = digests_in(share)
        within, vectors = [filters.within("digest", gte=first, lte=last)], self._tables.get(self.manifest.vectors)
        encoded = vectors.count(within) if vectors else 0
        missing, found = self._documents.count(within) - encoded, [schema.DOCUMENTS.to_frame().select("id", "digest")]
        for rows in self._documents.scan(["id", "digest"], within, "desc") if missing else ():
            found.append(
                rows.join(vectors.among("id", rows["id"], ["id"]), "id", "anti") if vectors and encoded else rows
            )
            if (missing := missing - len(found[-1])) <= 0:
                break
        return pl.concat(found)

    def match(self, texts: Sequence[str], where: Where, top: int) -> pl.DataFrame:
        table, fetch = self._documents, Fetch(DOCUMENTS, ["id"])
        passing = table.passing(filters.documents(where))
        # Words must weigh the same in every shard.
        kind = "dfs_query_then_fetch" if self._head.shards > 1 else "query_then_fetch"

        def search(text: str) -> pl.DataFrame:
            query = {"bool": {"must": {"match": {"text": text}}, "filter": passing}}
            body = {**fetch.request, "size": min(top, MAX_HITS), "query": query}
            hits = table.client.search(table.index, body, search_type=kind).get("hits", [])
            scores = pl.Series([hit["_score"] for hit in hits], dtype=pl.Float32)
            return fetch.frame(hits).with_columns(score=scores).sort("score", "id", descending=[True, False])

        return ranked(search, texts)

    def _at(self, manifest: Manifest) -> ClusterSnapshot:
        return ClusterSnapshot(self._store, replace(self._head, manifest=manifest))

    def _count(self, table: str, only: Only = None) -> int:
        return self._tables[table].count(filters.ONLY[only])

    def _among(self, table: str, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        return self._tables[table].among(by, values, columns)

    def _scan(self, table: str, columns: Sequence[str], only: Only = None) -> Iterator[pl.DataFrame]:
        return self._tables[table].scan(columns, filters.ONLY[only])

    def _search(self, table: str, where: Where) -> Search:
        columns = ["id"] if table == self.manifest.vectors else ["id", "location"]
        search = nearest.nearest
        if filters.phrases(where):
            search = nearest.BehindPhrases(self._documents, filters.documents(where), self.counts.documents).nearest
        ask = partial(search, self._tables[table], columns, passing=filters.fields(where))
        return lambda vectors, top: ranked(partial(ask, top=top), list(vectors))

    def _with_vectors(self, passages: pl.DataFrame) -> pl.DataFrame:
        return passages
