"""Whatever was handed to `add`, as batches."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

import polars as pl

from antecede import readers
from antecede.documents import Batch, Document, Rejection
from antecede.errors import InputError

Source = str | os.PathLike[str] | pl.DataFrame | Document | Iterable["Source"]
DOCUMENTS_PER_BATCH = 10_000


def batches(sources: Sequence[Source], citations: Source | None) -> Iterator[Batch]:
    """Documents first, so that citations resolve as they are written. A missing file fails before anything is read."""
    named = [source for source in sources if isinstance(source, str | os.PathLike)]
    several_files = len(list(_flattened(named))) > 1
    tables = list(_flattened([] if citations is None else [citations]))
    return chain(_documents(_flattened(sources), several_files), _citations(tables))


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


def _documents(sources: Iterator[Path | pl.DataFrame | Document], several_files: bool) -> Iterator[Batch]:
    for _, group in groupby(sources, lambda source: isinstance(source, Document)):
        while run := list(islice(group, DOCUMENTS_PER_BATCH)):
            if records := [source for source in run if isinstance(source, Document)]:
                yield Batch.of(records)
            for table in (source for source in run if not isinstance(source, Document)):
                try:
                    yield from readers.read_documents(table)
                except InputError as error:
                    if not (several_files and isinstance(table, Path)):
                        raise
                    yield Batch(rejections=[Rejection(str(table), "the file", str(error))])  # and go on to the next


def _citations(sources: Iterable[Path | pl.DataFrame | Document]) -> Iterator[Batch]:
    for source in sources:
        if isinstance(source, Document):
            raise InputError("citations must be a table of citing and cited ids; a Document carries its own")
        yield from readers.read_citations(source)
