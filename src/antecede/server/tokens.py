"""Who may use a served corpus."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl
from platformdirs import user_data_path

from antecede.errors import CorpusError, InputError
from antecede.server.state import State
from antecede.server.token_rows import ClusterTokens, FolderTokens
from antecede.store import is_cluster, store_at

if TYPE_CHECKING:
    from antecede.store.opensearch import ClusterStore

SCOPES = ("read", "write", "admin")
DEFAULT_RATE = 3_000
PREFIX = "antecede_"
_ID = re.compile(rf"{PREFIX}([0-9a-f]{{8}})_")
LISTED = pl.Schema(
    {
        **dict.fromkeys(("id", "user", "scope"), pl.String()),
        **dict.fromkeys(("rate", "requests"), pl.Int64()),
        **dict.fromkeys(("created", "last_used", "revoked"), pl.String()),
    }
)


@dataclass(frozen=True)
class Caller:
    user: str
    scope: str
    token: str | None = None
    """The token's id."""
    rate: int | None = None

    def may(self, scope: str) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)


LOCAL = Caller("local", "admin")


class Tokens:
    """The tokens of a corpus. Only their digests are stored."""

    def __init__(self, corpus: str | Path) -> None:
        if not (store := store_at(corpus)).exists():
            raise CorpusError(f"there is no corpus at {corpus}; adding documents creates one")
        self._kept: FolderTokens | ClusterTokens
        if is_cluster(corpus):
            cluster = cast("ClusterStore", store)
            head = cluster.head()
            assert head
            self.state = State(user_data_path("antecede") / "servers" / f"{cluster.address.name}-{head.identity}")
            self._kept = ClusterTokens(cluster)
        else:
            self.state = State(Path(corpus).expanduser().resolve() / "server")
            self._kept = FolderTokens(self.state)

    def create(self, user: str | None = None, scope: str = "read", rate: int = DEFAULT_RATE) -> str:
        """A new token, which cannot be shown again. Tokens of one `user` share uploads and jobs."""
        if scope not in SCOPES:
            raise InputError(f"the scope must be read, write or admin, not {scope!r}")
        if not 1 <= rate <= 10**9:
            raise InputError(f"the rate is in requests a minute, from 1 up, and cannot be {rate}")
        if user is not None and not re.fullmatch(r"\w[\w .@'-]{0,99}", user):
            raise InputError("a user's name has up to 100 letters, digits, spaces and . @ ' - _")
        name = secrets.token_hex(4)
        token = f"{PREFIX}{name}_{secrets.token_hex(24)}"
        facts = {"id": name, "user": user or name, "scope": scope, "rate": rate}
        self._kept.add({**facts, "digest": _digest(token), "created": _now()})
        return token

    def list(self) -> pl.DataFrame:
        return pl.DataFrame(self._kept.all(), LISTED)

    def revoke(self, which: str) -> int:
        """Revoke a token, given itself or its id, or all of a user's. Returns how many that is."""
        rows = [row for row in self._kept.all() if which in (row["id"], row["user"]) or _digest(which) == row["digest"]]
        if not rows:
            raise InputError("there is no such token or user; `token CORPUS list` shows them")
        self._kept.revoke([row["id"] for row in rows if not row["revoked"]], _now())
        return len(rows)

    def exist(self) -> bool:
        """Revoked ones count, or revoking the last would open the server."""
        return self._kept.any()

    def caller(self, token: str) -> Caller | None:
        named = _ID.match(token)
        row = self._kept.get(named[1]) if named else None
        if row is None or row["revoked"] or not secrets.compare_digest(row["digest"], _digest(token)):
            return None
        return Caller(row["user"], row["scope"], row["id"], row["rate"])

    def count_use(self, requests: Mapping[str, int]) -> None:
        self._kept.count_use(requests, _now())


def _digest(token: str) -> str:
    # A token has 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
