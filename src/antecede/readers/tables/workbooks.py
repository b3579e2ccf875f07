"""Excel and OpenDocument workbooks: a table for each sheet."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from antecede.errors import InputError, first_line
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import CONTINUED, tidied
from antecede.readers.tables.table import Chunk

# A sheet is held whole, as a grid that reaches to its last row and column.
UNPACKED_LIMIT = 500_000_000
CELL_LIMIT = 25_000_000

_ADVICE = "save it as CSV"


def sheets(path: Path, name: str, own_headers: Collection[str]) -> Iterator["SheetTable"]:
    """Those that hold anything. With several, each is named `file [sheet]`."""
    found = False
    try:
        _check_size(path, name)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            titles = [about.name for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
            for title in titles:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                if sheet.height:
                    found = True
                    yield SheetTable(sheet, f"{name} [{title}]" if len(titles) > 1 else name, own_headers)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        causes = "it is cut short, damaged, under a password, or an old Word file"
        raise InputError(f"{name} cannot be read as an Excel workbook: {causes} ({first_line(error)})") from error
    if not found:
        raise InputError(f"{name} is empty")


class SheetTable:
    def __init__(self, sheet: CalamineSheet, name: str, own_headers: Collection[str]) -> None:
        self.name = name
        self._sheet = sheet
        top = [[_text(cell) or "" for cell in row] for _, row in islice(self._filled(), headers.LINES_ABOVE)]
        self._skipped = max(
            range(len(top)), key=lambda at: headers.likelihood(top[at], at, own_headers), default=len(top)
        )
        self._header = top[self._skipped] if top else []
        used = (
            {at for _, row in self._body() for at, cell in enumerate(row) if cell != ""} if "" in self._header else ()
        )
        positions = headers.positions(self._header)
        self._positions: dict[str, list[int]] = {}
        for column, at in positions.items():
            whole = re.sub(CONTINUED + "$", "", column)
            if self._header[at].strip() or at in used:
                self._positions.setdefault(whole if whole in positions else column, []).append(at)
        self.columns = list(self._positions)

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        sized = ((number, sum(len(cell) for cell in row if type(cell) is str), row) for number, row in self._body())
        for numbers, records, _ in table.batched(sized, rows):
            frame = pl.DataFrame([_column(name, records, self._positions[name]) for name in columns])
            yield Chunk(tidied(frame), self.name, "row", numbers)

    def _body(self) -> Iterator[tuple[int, list[Any]]]:
        rows = islice(self._filled(), self._skipped + 1, None)
        return ((number, row) for number, row in rows if row != self._header)

    def _filled(self) -> Iterator[tuple[int, list[Any]]]:
        rows = enumerate(self._sheet.iter_rows(), 1)
        return ((number, row) for number, row in rows if any(type(cell) is not str or cell.strip() for cell in row))


def _column(name: str, rows: list[list[Any]], positions: list[int]) -> pl.Series:
    """The cells in their own type where they share one, else as text."""
    if len(positions) > 1:
        return pl.Series(name, ["".join(_text(row[at]) or "" for at in positions) for row in rows], pl.String)
    cells = [None if (cell := row[positions[0]]) == "" else cell for row in rows]
    types = set(map(type, cells)) - {type(None)}
    if types and types <= {int, float}:
        whole = all(cell is None or (float(cell).is_integer() and abs(cell) < 1e15) for cell in cells)
        return pl.Series(name, cells, pl.Float64).cast(pl.Int64 if whole else pl.Float64)
    if types in ({bool}, {date}, {datetime}):
        return pl.Series(name, cells)
    return pl.Series(name, list(map(_text, cells)), pl.String)


def _text(cell: Any) -> str | None:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    return None if cell is None else str(cell)


def _check_size(path: Path, name: str) -> None:
    too_large = InputError(f"{name} holds more than the limit of {UNPACKED_LIMIT // 10**6} MB: {_ADVICE}")
    if path.stat().st_size > UNPACKED_LIMIT:
        raise too_large
    with path.open("rb") as stream:
        if stream.read(2) != b"PK":
            return
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".bin"))]
        if sum(part.file_size for part in parts) > UNPACKED_LIMIT:
            raise too_large
        # Reading each part to its end also proves its stated size.
        for part in parts:
            height, width, text = 1, 1, b""
            with archive.open(part) as stream:
                while block := stream.read(2**22):
                    text = text[-200:] + block
                    height = max([height, *map(int, re.findall(rb' r="[A-Z]{1,3}(\d{1,9})"[^>/]*>', text))])
                    width = max([width, *map(_column_number, set(re.findall(rb' r="([A-Z]{1,3})\d+"[^>/]*>', text)))])
            if height * width > CELL_LIMIT:
                raise InputError(f"{name} has a sheet of more than the limit of {CELL_LIMIT:,} cells: {_ADVICE}")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
