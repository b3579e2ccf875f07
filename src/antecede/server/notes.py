"""The library's warnings, kept for the caller whose work raised them and out of the log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (notes := _notes.get()) is not None and record.getMessage() not in notes:
            notes.append(record.getMessage())


_COLLECTOR = _Collector(logging.WARNING)


@contextmanager
def collected() -> Iterator[list[str]]:
    logging.getLogger("antecede").addHandler(_COLLECTOR)
    notes: list[str] = []
    mark = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(mark)
