"""The front of the readers: any path in, batches out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from antecede.documents import Batch, Rejection
from antecede.errors import InputError
from antecede.readers import finding, formats
from antecede.readers.archives import File, Skipped, unpacked
from antecede.readers.coalescing import coalesced
from antecede.readers.joined.staging import Staging
from antecede.readers.selection import Selection
from antecede.readers.tables import headers
from antecede.readers.tables.citations import citation_batches
from antecede.readers.tables.columnar import FrameTable
from antecede.readers.tables.documents import document_batches
from antecede.readers.tables.json_records import json_layout
from antecede.readers.tables.table import Table, quoted

_TEXT_FORMATS = ("patents.aps", "patents.ep_text", "papers.ris", "papers.bibtex")
WHOLE_FILE = "the file"

Spread = Callable[[Callable[[Any], Iterator[Any]], Sequence[Any]], Iterator[Any]]
"""Runs a function on other machines, and gives all that it yields for each item, in order."""


def read_documents(source: Path | pl.DataFrame, columns: Mapping[str, str] | None = None) -> Iterator[Batch]:
    """Batches from a file of any format, a folder or a frame. A bad record is a `Rejection` in its batch."""
    with Reading(columns) as reading:
        yield from reading.frame(source) if isinstance(source, pl.DataFrame) else reading.paths([Path(source)])
        yield from reading.rest()


class Reading(ExitStack):
    """One run over any number of sources. `rest` ends it with what had to wait for all of them."""

    def __init__(
        self, columns: Mapping[str, str] | None = None, classes: Sequence[str] = (), spread: Spread | None = None
    ) -> None:
        super().__init__()
        self._options, self._spread = (columns, classes), spread
        self.skipped: list[str] = []
        self.selection = Selection(classes)
        self._columns = headers.chosen(columns or {})
        self._own_headers = [header for header in self._columns.values() if header]
        self._unseen = dict.fromkeys(self._own_headers)
        self._staging = self.enter_context(Staging())
        self._failures: list[Rejection] = []
        self._error: InputError | None = None
        self._has_read = False

    def paths(self, paths: Iterable[Path], citations: bool = False) -> Iterator[Batch]:
        """With `citations`, the files must be tables of citations."""
        files = self._files(paths)
        if self._spread is None:
            for file in files:
                yield from self._local(file, citations)
            return
        listed = [(file, file.path.absolute(), _size(file.path)) for file in files]
        ends = (file for file, _, _ in listed)
        for piece in self._spread(partial(_read_apart, *self._options, citations), listed):
            if isinstance(piece, Batch):
                self._has_read = True
                yield piece
            elif piece is None:
                yield from self._local(next(ends), citations)
            else:
                next(ends)
                self.skipped += piece.skipped
                self.selection.left_out += piece.left_out
                self._unseen = {header: None for header in self._unseen if header in piece.unseen}
                self._failures, self._error = self._failures + piece.failures, piece.error or self._error

    def _files(self, paths: Iterable[Path]) -> Iterator[File]:
        for path in paths:
            files = finding.files_at(path)
            names = set(map(str, files))
            for file in files:
                if file != path and finding.accompanies(str(file), names):
                    self.skipped.append(str(file))
                else:
                    yield File(file, str(file), file != path)

    def _local(self, file: File, citations: bool) -> Iterator[Batch]:
        with formats.rereadable(file.path) as (local, name):
            name = name if file.path == finding.STANDARD_INPUT else file.name
            yield from self.passed(self._guarded(name, self._unpacked(File(local, name, file.member), citations)))

    def frame(self, frame: pl.DataFrame, citations: bool = False) -> Iterator[Batch]:
        return self.passed(self._table(FrameTable(frame), citations))

    def passed(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self._has_read = True
            yield self.selection.of(batch)

    def rest(self) -> Iterator[Batch]:
        """Joined tables, and the files that failed. If one did and nothing was read, that is an error."""
        for name, batches in self._staging.joined(self.selection):
            for batch in self._guarded(name, batches):
                self._has_read = True
                yield batch
        if len(self._failures) == 1 and not self._has_read:
            [only] = self._failures
            raise self._error or InputError(f"{only.source} {only.cause}")
        if self._unseen and not self._failures:
            raise InputError(f"--column names the header {quoted(next(iter(self._unseen)))}, which no table has")
        if self._failures:
            yield Batch(rejections=self._failures)

    def _guarded(self, name: str, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A file's failure costs the rest of that file only."""
        try:
            with formats.blamed(name):
                yield from batches
        except InputError as error:
            parts = re.fullmatch(r"(?:, ([^:]+):|:)? *(.*)", str(error).removeprefix(name), re.DOTALL)
            assert parts
            self._error = error
            self._failures.append(Rejection(name, parts[1] or WHOLE_FILE, parts[2]))

    def _unpacked(self, outermost: File, citations: bool) -> Iterator[Batch]:
        empty = True
        for found in unpacked(outermost):
            empty = False
            if isinstance(found, Skipped):
                self.skipped.append(found.name)
            elif isinstance(found, Rejection):
                self._failures.append(found)
            elif found.member and finding.may_be_index(found.name):
                yield from self._guarded(found.name, self._index(found, citations))
            else:
                yield from self._guarded(found.name, self._file(found, citations))
        if empty:
            raise InputError(f"{outermost.name} holds no files")

    def _index(self, file: File, citations: bool) -> Iterator[Batch]:
        held: list[Batch] = []
        batches = self._file(file, citations, drafts=False)
        try:
            for batch in batches:
                held.append(batch)
                if len(batch.documents) or len(batch.citations):
                    break
            else:
                held.clear()
        except InputError:
            held.clear()
        self.skipped += [] if held else [file.name]
        yield from held
        yield from batches

    def _file(self, file: File, citations: bool, drafts: bool = True) -> Iterator[Batch]:
        path, name = file.path, file.name
        kind = formats.container(path)
        if citations or kind in ("workbook", "parquet"):
            yield from self._sheets(formats.tables_in(path, name, self._own_headers), citations)
            return
        if not kind and formats.is_markup(path, name):
            from antecede.readers.xml import read_xml

            yield from read_xml(path, name)
            return
        if not kind and (batches := self._text(path, name)) is not None:
            yield from batches
        elif drafts and not file.cut:
            from antecede.readers.drafts import draft_document

            yield Batch.of([draft_document(path, name)])

    def _text(self, path: Path, name: str) -> Iterator[Batch] | None:
        """None for prose."""
        file, start = formats.text_file(path, name)
        if json_layout(start.lstrip()):
            from antecede.readers.json_formats import read_known_json

            if (known := read_known_json(file)) is not None:
                return known
        else:
            for module in (import_module(f"antecede.readers.{name}") for name in _TEXT_FORMATS):
                if module.recognises(start):
                    batches: Iterator[Batch] = module.read(file)
                    return batches
            if formats.is_prose(name, start):
                return None
        return self._table(formats.text_table(file, start, self._own_headers), citations=False)

    def _sheets(self, tables: Iterator[Table], citations: bool) -> Iterator[Batch]:
        """Sheets of notes, queries and charts are skipped, unless there is no other."""
        unknown: list[Table] = []
        has_data = False
        for table in tables:
            if Staging.wants(table) or sum(headers.is_known(name, self._own_headers) for name in table.columns) > 1:
                has_data = True
                yield from self._guarded(table.name, self._table(table, citations))
            else:
                unknown.append(table)
        if not has_data:
            unknown.sort(key=lambda table: sum(map(headers.is_known, table.columns)), reverse=True)
            first = unknown.pop(0)
            yield from self._guarded(first.name, self._table(first, citations))
        self.skipped += [table.name for table in unknown]

    def _table(self, table: Table, citations: bool) -> Iterator[Batch]:
        seen = [header for header in self._own_headers if headers.find(table.columns, header)]
        for header in seen:
            self._unseen.pop(header, None)
        if not table.columns:
            return
        if not seen and Staging.wants(table):
            if rejections := self._staging.take(table):
                yield Batch(rejections=rejections)
        elif not seen and Staging.has_no_use_for(table):
            self.skipped.append(table.name)
        else:
            yield from (citation_batches if citations else document_batches)(table, self._columns)


class _Ending(NamedTuple):
    """What another machine noted while it read one file."""

    skipped: list[str]
    left_out: int
    unseen: list[str]
    failures: list[Rejection]
    error: InputError | None


class _JoinedError(Exception):
    """A table must meet others, so the caller has to read it."""


class _NoStaging(Staging):
    def take(self, table: Table) -> list[Rejection]:
        raise _JoinedError


def _size(path: Path) -> int | None:
    return path.stat().st_size if path != finding.STANDARD_INPUT and path.is_file() else None


def _read_apart(
    columns: Mapping[str, str] | None, classes: Sequence[str], citations: bool, given: tuple[File, Path, int | None]
) -> Iterator[Batch | _Ending | None]:
    """A file's batches, and then its ending, or None if this machine cannot read it all."""
    file, path, size = given
    if size is None or _size(path) != size:
        yield None
        return
    with Reading(columns, classes) as own:
        own._staging = _NoStaging()
        try:
            yield from coalesced(own._local(File(path, file.name, file.member), citations))
        except _JoinedError:
            yield None
        else:
            yield _Ending(own.skipped, own.selection.left_out, list(own._unseen), own._failures, own._error)
