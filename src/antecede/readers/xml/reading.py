"""From a file to batches: records are read a few megabytes at a time, by other processes if the file is large."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from json import detect_encoding
from pathlib import Path

import polars as pl

from antecede.documents import Batch, Rejection
from antecede.errors import InputError
from antecede.readers.collecting import Found, collected
from antecede.readers.tables import table
from antecede.readers.xml.formats import ServiceError, read_record
from antecede.readers.xml.parsing import parse
from antecede.readers.xml.splitting import Span, Splitter
from antecede.readers.xml.workers import in_processes

TASK_BYTES = 4_000_000
TASK_RECORDS = 5_000
# A process takes as long to start as this much takes to read, and about 100 MB of memory.
BYTES_PER_PROCESS = 16_000_000
MAX_PROCESSES = 12

_NUMBER = re.compile(
    rb"""(?:doc-number\s*=\s*["']|<doc-number>|<PMID[^<>]{0,40}>|<B110>(?:\s*<\w+>){0,2})\s*([\w/]+)"""
)


def batches(path: Path, name: str) -> Iterator[Batch]:
    with _in_bytes_of_ascii(path) as readable, readable.open("rb") as stream:
        processes = min(pl.thread_pool_size(), MAX_PROCESSES, readable.stat().st_size // BYTES_PER_PROCESS)
        tasks = _tasks(Splitter(stream, name).spans())
        read = partial(_read, readable.absolute(), name)
        with closing(in_processes(read, tasks, processes)) as results:
            yield from _joined(batch for result in results for batch in result)


@contextmanager
def _in_bytes_of_ascii(path: Path) -> Iterator[Path]:
    """The file, or a copy in UTF-8 if its tags cannot be searched for as they are."""
    with path.open("rb") as stream:
        encoding = detect_encoding(stream.read(4))
    if encoding.startswith("utf-8"):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="antecede-") as folder:
        copy = Path(folder) / "utf-8.xml"
        with path.open(encoding=encoding, errors="replace") as source, copy.open("w", encoding="utf-8") as target:
            shutil.copyfileobj(source, target)
        yield copy


def _tasks(spans: Iterable[Span]) -> Iterator[list[Span]]:
    task: list[Span] = []
    for span in spans:
        if task and (span.end - task[0].start > TASK_BYTES or len(task) == TASK_RECORDS):
            yield task
            task = []
        task.append(span)
    if task:
        yield task


def _read(path: Path, name: str, spans: list[Span]) -> list[Batch]:
    return list(collected(_found(path, name, spans)))


def _found(path: Path, name: str, spans: list[Span]) -> Iterator[Found]:
    with path.open("rb") as stream:
        for span in spans:
            stream.seek(span.start)
            record = stream.read(min(span.end - span.start, 4096 if span.fault else table.RECORD_LIMIT))
            try:
                if span.fault:
                    raise InputError(span.fault)
                yield from read_record(parse(record, span.encoding, span.entities), name)
            except InputError as error:
                if isinstance(error, ServiceError) and span.number == len(spans) == 1:
                    raise InputError(f"{name}: {error}") from error
                number = _NUMBER.search(record, 0, 4096)
                place = f"record {span.number}" + (f" (number {number[1][:30].decode()})" if number else "")
                yield Rejection(name, place, str(error))


def _joined(small: Iterable[Batch]) -> Iterator[Batch]:
    """A corpus commits each batch, so they are made as large as any other reader's."""
    held: list[Batch] = []
    size = rows = 0
    for batch in small:
        held.append(batch)
        size += int(batch.documents.estimated_size() + batch.citations.estimated_size())
        rows += len(batch.documents) + len(batch.rejections)
        if size >= table.BATCH_BYTES or rows >= table.DOCUMENT_ROWS:
            yield _one(held)
            held, size, rows = [], 0, 0
    if held:
        yield _one(held)


def _one(batches: list[Batch]) -> Batch:
    return Batch(
        pl.concat(batch.documents for batch in batches),
        pl.concat(batch.citations for batch in batches),
        [rejection for batch in batches for rejection in batch.rejections],
    )
