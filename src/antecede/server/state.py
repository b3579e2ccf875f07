"""What a server remembers on its own disk: who owns which upload, and the tokens of a corpus in a folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from antecede.errors import CorpusError, first_line

FORMAT = 1
_TABLES = (
    """tokens (id TEXT PRIMARY KEY, user TEXT, scope TEXT, rate INTEGER, digest TEXT UNIQUE,
        created TEXT, revoked TEXT, requests INTEGER DEFAULT 0, last_used TEXT)""",
    "corpora (id TEXT PRIMARY KEY, user TEXT, name TEXT, UNIQUE (user, name))",
    "uploads (id TEXT PRIMARY KEY, corpus TEXT, files TEXT, outcome TEXT)",
)


class State:
    """Each call connects anew, so it sees at once what another process wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = self.folder / "state.sqlite"

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        """Reading makes no file, so a read-only corpus can be served."""
        try:
            self._file.stat()
        except FileNotFoundError:  # and only that: tokens that cannot be read must not count as none
            return []
        with self._connected() as database:
            return [dict(row) for row in database.execute(query, values)] if self._format(database) else []

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._connected() as database, database:
            database.execute("BEGIN IMMEDIATE")
            if not self._format(database):
                for table in _TABLES:
                    database.execute(f"CREATE TABLE {table}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            yield database

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                yield database
        except sqlite3.DatabaseError as error:
            raise CorpusError(f"cannot use {self._file}: {first_line(error)}") from error

    def _format(self, database: sqlite3.Connection) -> int:
        stamp: int = database.execute("PRAGMA user_version").fetchone()[0]
        if stamp > FORMAT:
            raise sqlite3.DatabaseError(f"it has format {stamp}, but this Antecede knows up to {FORMAT}: upgrade it")
        return stamp
