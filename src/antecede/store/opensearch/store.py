"""Opening a corpus on a cluster for reading or writing."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from antecede.errors import CorpusError
from antecede.store.opensearch import encoder_files
from antecede.store.opensearch.address import Address
from antecede.store.opensearch.client import Client
from antecede.store.opensearch.head import Head, Lease, read_head
from antecede.store.protocol import Snapshot, Store, Writer

if TYPE_CHECKING:
    from antecede.store.opensearch.snapshot import ClusterSnapshot

# A writer waits twice this long before it purges, so a shorter read need not ask whether it lost rows.
SHORT_READ_SECONDS = 1.0


class ClusterStore:
    def __init__(self, address: Address, is_scratch: bool = False) -> None:
        self.address, self.client, self.is_scratch = address, Client(address), is_scratch
        self._latest: ClusterSnapshot | None = None

    def head(self) -> Head | None:
        head, _ = read_head(self.client, self.address)
        return head if head and head.manifest.holds_corpus(self.address) else None

    def create_records(self, table: str) -> None:
        """Make sure of an index beside the corpus's tables, with as many replicas."""
        self.client.create(self.address.index(table), (self.head() or Head()).records_index())

    def exists(self) -> bool:
        return self.head() is not None

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        from antecede.store.opensearch.snapshot import ClusterSnapshot

        began, head, snapshot = time.monotonic(), self.head(), self._latest
        if head is None:
            raise CorpusError(f"there is no corpus at {self.address}")
        if snapshot is None or snapshot.version != head.manifest.version:
            encoder_files.receive(snapshot := ClusterSnapshot(self, head))
            self._latest = snapshot
        yield snapshot
        if time.monotonic() - began > SHORT_READ_SECONDS and (self.head() or head).purged > head.writes:
            self._latest = None
            raise CorpusError("documents were removed from the corpus while this read it; run it again")

    @contextmanager
    def write(self) -> Iterator[Writer]:
        from antecede.store.opensearch.writer import ClusterWriter

        with Lease(self.client, self.address).held() as lease:
            for option in ("shards", "replicas"):
                if getattr(self.address, option) not in (None, getattr(lease.head, option)):
                    raise CorpusError(
                        f"{self.address} was made with other {option}; to change them, copy it to a new name"
                    )
            yield ClusterWriter(self, lease)

    def damaged_files(self) -> list[str]:
        """Lucene has its own checksums, and a cluster fails a shard that breaks them."""
        return []

    @contextmanager
    def scratch(self, shards: int) -> Iterator[Store]:
        address = replace(self.address, name=f"{self.address.name}--scratch-{uuid.uuid4().hex[:8]}")
        try:
            yield ClusterStore(replace(address, shards=shards, replicas=0), is_scratch=True)
        finally:
            with suppress(CorpusError):
                for index in self.client.call("GET", f"{address.index('*')}/_alias"):
                    self.client.call("DELETE", index, allowed=[404])
