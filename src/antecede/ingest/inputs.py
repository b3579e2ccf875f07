"""Whatever was handed to `add`, as batches."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path

import polars as pl

from antecede import readers
from antecede.documents import Batch, Document
from antecede.errors import InputError
from antecede.ingest.changes import Summary
from antecede.readers.coalescing import coalesced
from antecede.readers.finding import files_at
from antecede.readers.reading import Spread

Source = str | os.PathLike[str] | pl.DataFrame | Document | Batch | Iterable["Source"]
Single = Path | pl.DataFrame | Document | Batch
DOCUMENTS_PER_BATCH = 10_000


@dataclass
class Added(Summary):
    """Also what never reached the corpus: files that only accompany data, and documents of other classes."""

    skipped: list[str] = field(default_factory=list)
    other_classes: int = 0


class Inputs:
    def __init__(
        self,
        columns: Mapping[str, str] | None,
        classification: str | Sequence[str] | None,
        spread: Spread | None = None,
    ) -> None:
        classes = [classification] if isinstance(classification, str) else classification or ()
        self._reading = readers.Reading(columns, classes, spread)

    def batches(self, sources: Sequence[Source], citations: Source | None) -> Iterator[Batch]:
        """Documents first, so that citations resolve as they are written. A missing file fails before any is read."""
        tables = list(_flattened([] if citations is None else [citations]))
        for source in (*sources, *tables):
            for path in source if isinstance(source, list | tuple) else [source]:
                if isinstance(path, str | os.PathLike) and not Path(path).is_dir():
                    files_at(Path(path))
        return self._read(_flattened(sources), tables)

    def completed(self, summary: Summary) -> Added:
        return Added(**vars(summary), skipped=self._reading.skipped, other_classes=self._reading.selection.left_out)

    def _read(self, sources: Iterator[Single], tables: list[Single]) -> Iterator[Batch]:
        with self._reading:
            yield from coalesced(self._all(sources, tables))

    def _all(self, sources: Iterator[Single], tables: list[Single]) -> Iterator[Batch | None]:
        for _, group in groupby(sources, lambda source: isinstance(source, Document)):
            while run := list(islice(group, DOCUMENTS_PER_BATCH)):
                if records := [source for source in run if isinstance(source, Document)]:
                    yield from self._reading.passed([Batch.of(records)])
                    yield None  # they may come from a slow or failing source, so store them now
                else:
                    yield from self._tables(run, citations=False)
        yield from self._tables(tables, citations=True)
        yield from self._reading.rest()

    def _tables(self, sources: Iterable[Single], citations: bool) -> Iterator[Batch]:
        for _, group in groupby(sources, lambda source: isinstance(source, Path)):
            run = list(group)
            if paths := [source for source in run if isinstance(source, Path)]:
                yield from self._reading.paths(paths, citations)
            for source in run:
                if isinstance(source, Document):
                    raise InputError("citations must be a table of citing and cited ids; a Document carries its own")
                if isinstance(source, Batch):
                    yield from self._reading.passed([source])
                elif isinstance(source, pl.DataFrame):
                    yield from self._reading.frame(source, citations)


def _flattened(sources: Iterable[Source]) -> Iterator[Single]:
    for source in sources:
        if isinstance(source, pl.DataFrame | Document | Batch):
            yield source
        elif isinstance(source, str | os.PathLike):
            yield Path(source)
        elif isinstance(source, Iterable) and not isinstance(source, dict | bytes) and not hasattr(source, "columns"):
            yield from _flattened(source)
        else:
            raise InputError(f"cannot add a {type(source).__name__}: give paths, Polars frames or Documents")
