"""Adding rows and marking others as dead, then committing them together."""

import time
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import orjson
import polars as pl

from antecede.errors import CorpusError
from antecede.store.manifest import CITATIONS, PASSAGES, VECTORS, Manifest, kind_of
from antecede.store.opensearch import encoder_files, filters, mappings
from antecede.store.opensearch.client import Json
from antecede.store.opensearch.head import Lease
from antecede.store.opensearch.rows import BLOBS, COLUMNS, creations
from antecede.store.opensearch.snapshot import ClusterSnapshot
from antecede.store.opensearch.store import SHORT_READ_SECONDS, ClusterStore
from antecede.store.opensearch.table import Table, dead, in_parts
from antecede.store.parallel import in_parallel
from antecede.store.protocol import Values
from antecede.store.schema import CITATION_PAIR
from antecede.store.table_snapshot import Only
from antecede.store.table_writer import TableWriter

BYTES_PER_BULK = 4_000_000
BYTES_PER_PIECE_OF_BLOB = 100_000
MOST_PARALLEL_BULKS = 32
ROWS_PER_WRITE, LAST_WRITE = 2**32, 2**31 - 1
# A reader may go on this long with what was there when it began.
KEEP_DEAD_SECONDS = 24 * 3600


class ClusterWriter(TableWriter):
    def __init__(self, store: ClusterStore, lease: Lease) -> None:
        self._store, self._client, self._lease = store, store.client, lease
        self._written = dict(lease.head.manifest.tables)
        self._unrefreshed: set[str] = set()
        self._rows = 0
        super().__init__(lease.head.manifest)

    def optimise(self, erase: bool = False) -> None:
        """OpenSearch keeps its own indexes in order, so this only deletes what no reader needs."""
        if BLOBS in self._names:
            held = self._table(BLOBS).select(["id"])["id"]
            self._delete(BLOBS, held.filter(~held.is_in(list(self._manifest.blobs.values()))))
        self._commit()
        head, now = self._lease.head, time.time()
        is_due = now - head.marked_at > KEEP_DEAD_SECONDS
        horizon = head.writes if erase else max(head.purged, head.marked if is_due else 0)
        gone = dead(horizon, head.abandoned)
        tables = [table for table in map(self._table, self._names) if next(table.pages(gone, ["row"]), None)]
        unused = self._unused_indices()
        if is_due:
            self._lease.change(marked=head.writes, marked_at=now)
        if not tables and not unused:
            return
        if unused or horizon > head.purged:
            self._lease.change(purged=horizon)
            time.sleep(2 * SHORT_READ_SECONDS)
        for table in tables:
            for _, hits in table.pages(gone, ["row"]):
                self._bulk(table.name, [b'{"delete":{"_id":"%d"}}\n' % hit["fields"]["row"][0] for hit in hits], 404)
        for index in unused:
            self._client.call("DELETE", index, allowed=[404])
        self._refresh(*self._unrefreshed)

    def _commit(self, **changed: Any) -> None:
        manifest = replace(self._manifest, **changed)
        wanted = {encoder_files.blob_name(one): one for one in (manifest.settings, manifest.staged.get("settings", {}))}
        blobs = {
            name: at
            for name, at in manifest.blobs.items()
            if name in wanted or not name.startswith(encoder_files.PREFIX)
        }
        for name, settings in wanted.items():
            if name and name not in blobs and not self._store.is_scratch:
                blobs[name] = self._keep_blob(encoder_files.packed(settings))
        super()._commit(**changed | {"blobs": blobs})

    @property
    def _number(self) -> int:
        return self._lease.head.writes + 1

    def _read(self, manifest: Manifest) -> ClusterSnapshot:
        return ClusterSnapshot(self._store, replace(self._lease.head, manifest=manifest))

    def _version(self, table: str) -> int:
        return self._written[table]

    def _save(self, manifest: Manifest) -> None:
        self._refresh(*self._unrefreshed)
        self._lease.change(manifest=manifest, writes=self._number)
        self._lease.has_loose_rows, self._rows = False, 0

    def _table(self, name: str) -> Table:
        self._refresh(*self._unrefreshed & {name})
        return Table(self._client, self._store.address.index(name), self._written[name], self._lease.head.abandoned)

    def _among(self, table: str, ids: Values, columns: Sequence[str], only: Only = None) -> pl.DataFrame:
        return self._table(table).among("id", ids, columns, filters.ONLY[only])

    def _create(self, table: str, columns: pl.Schema) -> None:
        head, index = self._lease.head, self._store.address.index(table)
        settings = head.index_settings(1 if table == BLOBS else None)
        is_new = self._client.create(index, mappings.definition(table, columns, settings, head.identity))
        if not is_new and index not in self._own_indices():
            raise CorpusError(f"the cluster has an index {index} that is not this corpus's; choose another name")
        self._written[table] = head.writes

    def _append(self, table: str, rows: pl.DataFrame) -> None:
        if len(rows):
            self._touch(table)
            first, self._rows = self._number * ROWS_PER_WRITE + self._rows, self._rows + len(rows)
            self._bulk(table, creations(rows, first, self._number), 409)

    def _delete(self, table: str, ids: pl.Series) -> None:
        for part in in_parts("id", ids):
            self._kill(table, part)

    def _drop_citations(self, rows: pl.DataFrame) -> None:
        for some in rows.iter_slices():
            ends = (filters.among(end, some[end].unique()) for end in ("citing_number", "cited_number"))
            self._kill(CITATIONS, filters.all_of(*ends), some.select(CITATION_PAIR))

    def _write_blob(self, digest: str, content: bytes) -> None:
        self._begin(BLOBS, COLUMNS[BLOBS])
        if not len(self._among(BLOBS, [digest], ["id"])):
            starts = range(0, len(content), BYTES_PER_PIECE_OF_BLOB)
            pieces = (b64encode(content[start : start + BYTES_PER_PIECE_OF_BLOB]).decode() for start in starts)
            rows = [(digest, place, piece) for place, piece in enumerate(pieces)]
            self._append(BLOBS, pl.DataFrame(rows, COLUMNS[BLOBS], orient="row"))

    def _kill(self, name: str, query: Json, only: pl.DataFrame | None = None) -> None:
        """Each mark is conditional on the row as it was read, so that a late one cannot undo a newer one."""
        self._touch(name)
        # Nor is a later write's mark touched, if this writer has been taken for dead and does not know it yet.
        unmarked = filters.none_of(dead(LAST_WRITE, self._lease.head.abandoned))
        mark, conflicts = orjson.dumps({"doc": {"died": self._number}}), 1
        while conflicts:
            table, conflicts = self._table(name), 0
            columns = ["row"] if only is None else only.columns
            for rows, hits in table.pages(table.passing([query, unmarked]), columns, seq_no_primary_term=True):
                if only is not None:
                    hits = [hits[at] for at in rows.with_row_index().join(only, columns, "semi")["index"]]
                actions = [
                    b'{"update":{"_id":"%d","if_seq_no":%d,"if_primary_term":%d}}\n%b\n'
                    % (hit["fields"]["row"][0], hit["_seq_no"], hit["_primary_term"], mark)
                    for hit in hits
                ]
                conflicts += self._bulk(name, actions, 409)

    def _touch(self, table: str) -> None:
        self._lease.has_loose_rows, self._written[table] = True, self._number

    def _bulk(self, table: str, actions: Sequence[bytes], harmless: int) -> int:
        self._unrefreshed.add(table)
        index, most = self._store.address.index(table), min(MOST_PARALLEL_BULKS, 2 * self._lease.head.shards)
        return sum(in_parallel(lambda some: self._client.bulk(index, some, [harmless]), list(_bulks(actions)), most))

    def _refresh(self, *tables: str) -> None:
        if tables:
            self._client.call("POST", f"{','.join(map(self._store.address.index, tables))}/_refresh")
            self._unrefreshed -= set(tables)

    def _own_indices(self) -> list[str]:
        found = self._client.call(
            "GET", f"{self._store.address.index('*')}/_mapping", filter_path="error,*.mappings._meta"
        )
        ours = {"mappings": {"_meta": {"antecede": self._lease.head.identity}}}
        return [index for index, about in found.items() if about == ours]

    def _unused_indices(self) -> list[str]:
        """Those of a model that has been given up."""
        tables = {index: index.partition(".")[2] for index in self._own_indices()}
        return [
            index for index, name in tables.items() if kind_of(name) in (VECTORS, PASSAGES) and name not in self._names
        ]


def _bulks(actions: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    start = size = 0
    for end, action in enumerate(actions, 1):
        size += len(action)
        if size >= BYTES_PER_BULK or end == len(actions):
            yield actions[start:end]
            start, size = end, 0
