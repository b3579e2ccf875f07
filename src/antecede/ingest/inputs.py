"""Whatever was handed to `add`, as batches."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

import polars as pl

from antecede import readers
from antecede.documents import Batch, Document
from antecede.errors import InputError

Source = str | os.PathLike[str] | pl.DataFrame | Document | Iterable["Source"]
DOCUMENTS_PER_BATCH = 10_000


def batches(sources: Sequence[Source], citations: Source | None) -> Iterator[Batch]:
    """Documents first, so that citations resolve as they are written. A missing file fails before anything is read."""
    for source in (*sources, citations):
        if isinstance(source, str | os.PathLike):
            readers.table_files(Path(source))
    return chain(_documents(_flattened(sources)), _citations(_flattened([] if citations is None else [citations])))


def _flattened(sources: Iterable[Source]) -> Iterator[Path | pl.DataFrame | Document]:
    for source in sources:
        if isinstance(source, pl.DataFrame | Document):
            yield source
        elif isinstance(source, str | os.PathLike):
            yield from readers.table_files(Path(source))
        elif isinstance(source, Iterable) and not isinstance(source, dict | bytes) and not hasattr(source, "columns"):
            yield from _flattened(source)
        else:
            raise InputError(f"cannot add a {type(source).__name__}: give paths, Polars frames or Documents")


def _documents(sources: Iterator[Path | pl.DataFrame | Document]) -> Iterator[Batch]:
    for are_records, group in groupby(sources, lambda source: isinstance(source, Document)):
        while run := list(islice(group, DOCUMENTS_PER_BATCH)):
            if are_records:
                yield Batch.of(source for source in run if isinstance(source, Document))
            for source in run:
                if not isinstance(source, Document):
                    yield from readers.read_documents(source)


def _citations(sources: Iterator[Path | pl.DataFrame | Document]) -> Iterator[Batch]:
    for source in sources:
        if isinstance(source, Document):
            raise InputError("citations must be a table of citing and cited ids; a Document carries its own")
        yield from readers.read_citations(source)
