"""The vectors of stored documents' passages, kept between runs. The file holds hashes and vectors, never text."""

import hashlib
import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from antecede.documents.ids import identify
from antecede.encoder.card import cache_folder
from antecede.encoder.runtime import Model, Vectors
from antecede.errors import first_line

log = logging.getLogger(__name__)

FORMAT = 1
MAX_BYTES = 512 << 20
EVICTED_SHARE = 0.2
WAIT_SECONDS = 10
# A job that was reading a document as it was removed must not put its vectors back.
REFUSED_SECONDS = 3600
SECONDS_PER_DAY = 86_400

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (key BLOB, document BLOB, used REAL, vector BLOB, UNIQUE (key, document));
CREATE INDEX IF NOT EXISTS by_document ON vectors (document);
CREATE INDEX IF NOT EXISTS by_use ON vectors (used);
CREATE TABLE IF NOT EXISTS removed (document BLOB PRIMARY KEY, at REAL);
"""


def cache_file() -> Path:
    return cache_folder() / f"passages-v{FORMAT}" / "vectors.sqlite"


def recall(model: Model, texts: Iterable[str]) -> dict[str, Vectors]:
    """The vectors that are there. A cache that cannot be used has none."""
    found, stale, now = {}, [], time.time()
    with suppress(OSError, sqlite3.Error), _transaction() as database:
        for text in texts:
            key = _key(model, text)
            if row := database.execute("SELECT vector, used FROM vectors WHERE key = ?", [key]).fetchone():
                found[text] = np.frombuffer(row[0], "<f4")
                stale += [(now, key)] * (row[1] < now - SECONDS_PER_DAY)
        database.executemany("UPDATE vectors SET used = ? WHERE key = ?", stale)
    return found


def remember(model: Model, passages: Iterable[tuple[str, str]], vectors: Mapping[str, Vectors]) -> None:
    """Keep the vectors for these pairs of stored id and text. Past `MAX_BYTES`, the longest unused make room."""
    now = time.time()
    rows = [(_key(model, text), _document(name), now, vectors[text].astype("<f4").tobytes()) for name, text in passages]
    with suppress(OSError, sqlite3.Error), _transaction() as database:
        database.execute("DELETE FROM removed WHERE at < ?", [now - REFUSED_SECONDS])
        removed = {document for (document,) in database.execute("SELECT document FROM removed")}
        while _bytes_used(database) > MAX_BYTES and _evict(database):
            pass
        database.executemany(
            "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)", (row for row in rows if row[1] not in removed)
        )


def forget(ids: Sequence[str]) -> None:
    """Overwrite all that is kept of these documents, under any model and from any earlier text of theirs."""
    documents = [(_document(name),) for name in ids]
    try:
        with _transaction() as database:
            database.executemany("DELETE FROM vectors WHERE document = ?", documents)
            database.executemany(f"INSERT OR REPLACE INTO removed VALUES (?, {time.time()})", documents)
    except OSError, sqlite3.Error:
        try:
            if cache_file().exists():
                cache_file().unlink()
        except OSError as error:
            log.warning("delete %s, which may hold vectors of what was removed (%s)", cache_file(), first_line(error))


def readmit(numbers: Iterable[str]) -> None:
    """Let the vectors of documents that were removed, and are now added again, be kept."""
    with suppress(OSError, sqlite3.Error), _transaction() as database:
        if database.execute("SELECT 1 FROM removed WHERE at >= ?", [time.time() - REFUSED_SECONDS]).fetchone():
            database.executemany("DELETE FROM removed WHERE document = ?", ([_hashed(number)] for number in numbers))


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    path = cache_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database, database:
            database.executescript(_SCHEMA)
            yield database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            path.unlink(missing_ok=True)
        raise


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _evict(database: sqlite3.Connection) -> int:
    (count,) = database.execute("SELECT count(*) FROM vectors").fetchone()
    oldest = "SELECT rowid FROM vectors ORDER BY used LIMIT ?"
    return database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})", [1 + int(count * EVICTED_SHARE)]).rowcount


def _key(model: Model, text: str) -> bytes:
    return _hashed(f"{model.revision}\n{model.precision}\n{text}")


def _document(name: str) -> bytes:
    """By its number, which stays when a record without kind code is merged into one with."""
    return _hashed(identify(name).number)


def _hashed(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
