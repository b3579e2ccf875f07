"""One writer at a time, and no file deleted under a reader. The system frees the locks of a process that dies."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from antecede.errors import CorpusError
from antecede.store import table_writer

log = logging.getLogger(__name__)

FOLDER = "locks"
READER_WAIT_SECONDS = 2


@contextmanager
def writing(corpus: Path) -> Iterator[None]:
    (corpus / FOLDER).mkdir(parents=True, exist_ok=True)
    lock = FileLock(corpus / FOLDER / "writer")
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        log.warning("waiting for another process that is writing to %s", corpus)
        try:
            lock.acquire(timeout=table_writer.WRITER_WAIT_SECONDS)
        except Timeout:
            raise CorpusError(f"another process is still writing to {corpus}; wait for it and try again") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def reading(corpus: Path) -> Iterator[None]:
    """Hold a lease. Take it before reading the manifest, so that a writer who misses it has committed already."""
    lease = corpus / FOLDER / f"reader-{uuid.uuid4().hex}"
    with ExitStack() as stack:
        with suppress(OSError):  # a read-only or full disk must not stop a search
            stack.callback(_discard, lease)
            stack.enter_context(FileLock(lease))
        yield


def earlier_readers_finish(corpus: Path) -> bool:
    """Wait briefly for all who are reading now. Those who start later see the newest version."""
    deadline = time.monotonic() + READER_WAIT_SECONDS
    for lease in list((corpus / FOLDER).glob("reader-*")):
        try:
            with FileLock(lease, timeout=max(0, deadline - time.monotonic())):
                pass
        except Timeout, PermissionError:
            return False
        _discard(lease)
    return True


def _discard(lease: Path) -> None:
    with suppress(OSError):
        lease.unlink()
