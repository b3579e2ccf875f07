"""A corpus's head: one record with its manifest and its writer, so that only the writer can commit."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from antecede.errors import CorpusError
from antecede.store import table_writer
from antecede.store.manifest import Manifest
from antecede.store.opensearch.address import Address
from antecede.store.opensearch.client import Client, Json

log = logging.getLogger(__name__)

TABLE = "corpus"
# A writer that gives no sign for this long is taken for dead. The waiter times it, so clocks need not agree.
LEASE_SECONDS = 20
SIGNS_PER_LEASE = 5
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Head:
    manifest: Manifest = field(default_factory=Manifest)
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)
    shards: int = 1
    replicas: int | None = None
    """None is one wherever there is a second node."""
    writer: str | None = None
    writes: int = 0
    """The last number given to a write. The writer works under the next."""
    abandoned: tuple[int, ...] = ()
    """Writes that never committed. Their numbers are not used again, so rows that arrive late do no harm."""
    purged: int = 0
    """Rows that died in this write or earlier may be gone."""
    marked: int = 0
    marked_at: float = 0
    """A write and its time, which say when the rows that it killed may be purged."""

    def abandoning(self) -> Head:
        return replace(self, writes=self.writes + 1, abandoned=(*self.abandoned, self.writes + 1))

    def index_settings(self, shards: int | None = None) -> Json:
        copies = {"auto_expand_replicas": "0-1"} if self.replicas is None else {"number_of_replicas": self.replicas}
        return {"number_of_shards": shards or self.shards, **copies}

    def records_index(self) -> Json:
        """The definition of an index whose records are found only by id."""
        return {"settings": self.index_settings(1), "mappings": {"enabled": False}}


def read_head(client: Client, address: Address) -> tuple[Head | None, Json]:
    """The head, and the condition under which to replace just this one."""
    found = client.record(address.index(TABLE), "head")
    if not found.get("found"):
        return None, {"op_type": "create"}
    try:
        content = found["_source"]
        manifest = Manifest.of(content.pop("manifest"), address)
        head = Head(manifest, **{**content, "abandoned": tuple(content["abandoned"])})
    except (KeyError, TypeError, ValueError) as error:
        raise CorpusError(f"{address} is not a corpus, or its head is damaged ({error!r})") from error
    return head, {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}


class Lease:
    """The right to write. Each change of the head is conditional, so a writer that has lost it can commit nothing."""

    head: Head

    def __init__(self, client: Client, address: Address) -> None:
        self._client, self._address = client, address
        self._name, self._turn = uuid.uuid4().hex, threading.Lock()
        self.has_loose_rows = False
        self._take()

    @contextmanager
    def held(self) -> Iterator[Lease]:
        ended = threading.Event()
        threading.Thread(target=self._keep, args=[ended], daemon=True).start()
        try:
            yield self
        finally:
            ended.set()
            with suppress(CorpusError), self._turn:  # it lapses by itself
                self._put(replace(self.head.abandoning() if self.has_loose_rows else self.head, writer=None))

    def change(self, **changed: Any) -> None:
        with self._turn:
            while not self._put(replace(self.head, **changed)):
                # An answer may have been lost, and then it was our own change that came between.
                head, condition = read_head(self._client, self._address)
                if head is None or head.writer != self._name:
                    raise CorpusError(f"another writer took over {self._address} while this one was cut off; run again")
                self.head, self._condition = head, condition

    def _keep(self, ended: threading.Event) -> None:
        while not ended.wait(LEASE_SECONDS / SIGNS_PER_LEASE):
            with suppress(CorpusError):  # the next commit finds out
                self.change()

    def _take(self) -> None:
        began = changed = time.monotonic()
        seen, warned = None, False
        while True:
            head, self._condition = read_head(self._client, self._address)
            if self._condition != seen:
                seen, changed = self._condition, time.monotonic()
            if head is None:
                head = Head(shards=self._address.shards or 1, replicas=self._address.replicas)
                self._client.create(self._address.index(TABLE), head.records_index())
            elif head.writer not in (None, self._name) and time.monotonic() - changed > LEASE_SECONDS:
                head = replace(head.abandoning(), writer=None)
            if head.writer in (None, self._name) and self._put(replace(head, writer=self._name)):
                return
            waited = time.monotonic() - began
            if not warned and (warned := waited > 0.5):
                log.warning("waiting for another process that is writing to %s", self._address)
            if warned and waited > table_writer.WRITER_WAIT_SECONDS:
                raise CorpusError(f"another process is still writing to {self._address}; wait for it and try again")
            time.sleep(POLL_SECONDS)

    def _put(self, head: Head) -> bool:
        content, path = {**asdict(head), "manifest": head.manifest.stamped()}, f"{self._address.index(TABLE)}/_doc/head"
        done = self._client.call("PUT", path, content, allowed=[409], **self._condition)
        if "error" not in done:
            self.head, self._condition = head, {"if_seq_no": done["_seq_no"], "if_primary_term": done["_primary_term"]}
        return "error" not in done
