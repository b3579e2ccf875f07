"""Where tokens are kept: beside a folder's corpus, or on the cluster, for all its servers.

Neither is in the store's tables, where revoking a token would wait for a long `add`.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from antecede.errors import CorpusError
from antecede.server.state import FORMAT, State

if TYPE_CHECKING:
    from antecede.store.opensearch import ClusterStore

Row = dict[str, Any]
MAX_TOKENS = 10_000
_COUNT = "ctx._source.requests += params.count; ctx._source.last_used = params.now"


class FolderTokens:
    def __init__(self, state: State) -> None:
        self._state = state

    def add(self, row: Row) -> None:
        with self._state.changing() as database:
            database.execute(f"INSERT INTO tokens ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def all(self) -> list[Row]:
        return self._state.rows("SELECT * FROM tokens ORDER BY rowid")

    def any(self) -> bool:
        return bool(self._state.rows("SELECT id FROM tokens LIMIT 1"))

    def get(self, name: str) -> Row | None:
        return next(iter(self._state.rows("SELECT * FROM tokens WHERE id = ?", name)), None)

    def revoke(self, names: Sequence[str], now: str) -> None:
        with self._state.changing() as database:
            database.executemany("UPDATE tokens SET revoked = ? WHERE id = ?", [(now, name) for name in names])

    def count_use(self, requests: Mapping[str, int], now: str) -> None:
        with self._state.changing() as database:
            query = "UPDATE tokens SET requests = requests + ?, last_used = ? WHERE id = ?"
            database.executemany(query, [(count, now, name) for name, count in requests.items()])


class ClusterTokens:
    """Records that are read by id are always current, with no refresh."""

    def __init__(self, store: ClusterStore) -> None:
        self._store, self._call, self._index = store, store.client.call, store.address.index("tokens")

    def add(self, row: Row) -> None:
        if len(self.all()) >= MAX_TOKENS:
            raise CorpusError(f"a corpus on a cluster can have {MAX_TOKENS:,} tokens")
        self._store.create_records("tokens")
        self._call("PUT", f"{self._index}/_doc/format", {"antecede_format": FORMAT})
        self._call("PUT", f"{self._index}/_doc/{row['id']}", {"requests": 0, "last_used": None, "revoked": None, **row})

    def all(self) -> list[Row]:
        if not self.any():
            return []
        self._call("POST", f"{self._index}/_refresh")
        body = {"size": MAX_TOKENS, "query": {"bool": {"must_not": {"ids": {"values": ["format"]}}}}}
        rows = [hit["_source"] for hit in self._store.client.search(self._index, body).get("hits", ())]
        return sorted(rows, key=lambda row: (row["created"], row["id"]))

    def any(self) -> bool:
        if (stamp := self.get("format")) and stamp["antecede_format"] > FORMAT:
            raise CorpusError(f"{self._index} has a format that this Antecede lacks: upgrade it")
        return stamp is not None

    def get(self, name: str) -> Row | None:
        return self._store.client.record(self._index, name).get("_source")

    def revoke(self, names: Sequence[str], now: str) -> None:
        for name in names:
            self._update(name, {"doc": {"revoked": now}})

    def count_use(self, requests: Mapping[str, int], now: str) -> None:
        for name, count in requests.items():
            self._update(name, {"script": {"source": _COUNT, "params": {"count": count, "now": now}}})

    def _update(self, name: str, change: Row) -> None:
        self._call("POST", f"{self._index}/_update/{name}", change, retry_on_conflict=20)
