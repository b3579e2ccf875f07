"""Who may use a served corpus."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from antecede.errors import CorpusError, InputError
from antecede.server.state import State
from antecede.store import store_at

SCOPES = ("read", "write", "admin")
DEFAULT_RATE = 3_000
PREFIX = "antecede_"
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
        if not store_at(corpus).exists():
            raise CorpusError(f"there is no corpus at {corpus}; adding documents creates one")
        self.state = State(corpus)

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
        with self.state.changing() as database:
            database.execute(
                "INSERT INTO tokens (id, user, scope, rate, digest, created) VALUES (?, ?, ?, ?, ?, ?)",
                (name, user or name, scope, rate, _digest(token), _now()),
            )
        return token

    def list(self) -> pl.DataFrame:
        return pl.DataFrame(self.state.rows(f"SELECT {', '.join(LISTED)} FROM tokens ORDER BY rowid"), LISTED)

    def revoke(self, which: str) -> int:
        """Revoke a token, given itself or its id, or all of a user's. Returns how many that is."""
        with self.state.changing() as database:
            count = database.execute(
                "UPDATE tokens SET revoked = coalesce(revoked, ?) WHERE ? IN (id, user) OR digest = ?",
                (_now(), which.encode(errors="replace").decode(), _digest(which)),
            ).rowcount
        if not count:
            raise InputError("there is no such token or user; `token CORPUS list` shows them")
        return count

    def exist(self) -> bool:
        """Revoked ones count, or revoking the last would open the server."""
        return bool(self.state.rows("SELECT id FROM tokens LIMIT 1"))

    def caller(self, token: str) -> Caller | None:
        query = "SELECT user, scope, id AS token, rate FROM tokens WHERE digest = ? AND revoked IS NULL"
        return next((Caller(**row) for row in self.state.rows(query, _digest(token))), None)

    def count_use(self, requests: Mapping[str, int]) -> None:
        with self.state.changing() as database:
            database.executemany(
                "UPDATE tokens SET requests = requests + ?, last_used = ? WHERE id = ?",
                [(count, _now(), name) for name, count in requests.items()],
            )


def _digest(token: str) -> str:
    # A token has 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
