"""CSV and its relatives, with any of the usual separators."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from antecede.documents import Rejection
from antecede.errors import InputError
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import tidied, unguarded
from antecede.readers.tables.table import Chunk
from antecede.readers.text import REMARKS, TextFile

SEPARATORS = ",\t;|"
_LONGEST_HEADER = 100_000
_UNCLOSED = "a quotation mark is never closed, so the rest is lost: is the file cut short?"


class Top(NamedTuple):
    """Where a table begins, for a caller that knows better than its headers tell."""

    skipped: int
    separator: str
    names: list[str] | None = None
    """For a table without a header."""


class DelimitedTable:
    def __init__(self, file: TextFile, own_headers: Collection[str] = (), top: Top | None = None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), table.RECORD_LIMIT))
        self.name = file.name
        self._file = file
        self._skipped, self._separator, names = top or Top(*_find_header(file, own_headers))
        self._header_rows = 0 if names else 1
        self._header = names or next(self._records())[2]
        if not self._header:
            raise InputError(f"{self.name}, line {self._skipped + 1}: {_UNCLOSED}")
        self._positions = headers.positions(unguarded(pl.Series(self._header, dtype=pl.String)).to_list())
        self._nameless = {name for name, at in self._positions.items() if not self._header[at].strip()}
        self.columns = list(self._positions)

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        for numbers, records, rejections in table.batched(self.rows(), rows):
            cells = (
                pl.Series(name, [record[at] for record in records], pl.String)
                for name, at in zip(columns, map(self._positions.__getitem__, columns), strict=True)
            )
            frame = tidied(pl.DataFrame([unguarded(column) for column in cells]))
            unused = [name for name in self._nameless.intersection(columns) if frame[name].count() == 0]
            yield Chunk(frame.drop(unused), self.name, "line", numbers, rejections)

    def rows(self) -> Iterator[tuple[int, int, list[str] | Rejection]]:
        """Each row's line number, size and untidied cells."""
        width, separator = len(self._header), re.escape(self._separator)
        cell = rf'(?: *+"(?:[^"]++|"")*+" *+|(?! *")[^{separator}\n]*+)'
        well_quoted = re.compile(rf"{cell}(?:{separator}{cell})*+\n?")
        ragged = False
        for number, lines, cells in islice(self._records(), self._header_rows, None):
            if not cells and '"' in lines[0]:
                yield number, 0, Rejection(self.name, f"line {number}", _UNCLOSED)
                return
            if not any(map(str.strip, cells)) or cells == self._header:
                continue
            text, cause = "".join(lines), None
            if len(lines) > 1 and not well_quoted.fullmatch(text):
                cause = f"a stray quotation mark runs this row into line {number + len(lines) - 1}"
            elif len(cells) > width and any(map(str.strip, cells[width:])):
                cause = f"{len(cells)} cells under {width} headers: quote cells that hold {self._separator!r}"
            elif len(cells) < width:
                if text.lstrip().startswith(REMARKS):
                    continue
                if len(cells) == 1:
                    cause = f"{table.quoted(cells[0])} is a single cell under {width} headers"
                elif not ragged and not text.endswith("\n"):
                    cause = f"the file ends after {len(cells)} of this row's {width} cells: is it cut short?"
                ragged = True
                cells += [""] * (width - len(cells))
            yield number, len(text), Rejection(self.name, f"line {number}", cause) if cause else cells

    def _records(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """From the header on: each record's first line number, its lines, and its cells unless a quote is left open."""
        lines: list[str] = []
        number = self._skipped + 1

        def feed() -> Iterator[str]:
            size = 0
            for line in islice(self._file.lines(), self._skipped, None):
                size = size + len(line) if lines else len(line)
                if size > table.RECORD_LIMIT:
                    raise table.too_large(self.name, f"line {number}")
                lines.append(line)
                yield line
            unclosed.extend(lines)

        unclosed: list[str] = []
        for cells in csv.reader(feed(), delimiter=self._separator, skipinitialspace=True):
            yield number, lines, [] if unclosed else cells
            number += len(lines)
            lines = []


def _find_header(file: TextFile, own_headers: Collection[str]) -> tuple[int, str]:
    """The likeliest line and separator."""
    candidates = []
    for index, line in enumerate(islice(file.lines(), headers.LINES_ABOVE)):
        for separator in SEPARATORS if line.strip() else ():
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])
            candidates.append((headers.likelihood(cells, index, own_headers), index, separator))
    if not candidates:
        raise InputError(f"{file.name} has no header in its first {headers.LINES_ABOVE} lines")
    _, index, separator = max(candidates, key=lambda candidate: candidate[0])
    return index, separator
