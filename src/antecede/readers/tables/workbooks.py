"""Excel and OpenDocument workbooks: a table for each sheet."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from antecede.errors import InputError, first_line
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import CONTINUED, tidied
from antecede.readers.tables.table import Chunk
from antecede.readers.tables.workbook_size import check_size


def sheets(path: Path, name: str, own_headers: Collection[str]) -> Iterator[SheetTable]:
    """Those that hold anything. With several, each is named `file [sheet]`."""
    found = False
    try:
        check_size(path, name)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            titles = [about.name for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
            for title in titles:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                if sheet.height:
                    found = True
                    yield SheetTable(sheet, f"{name} [{title}]" if len(titles) > 1 else name, own_headers)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ExpatError, ValueError) as error:
        causes = "it is cut short, damaged, under a password, or an old Word file"
        raise InputError(f"{name} cannot be read as an Excel workbook: {causes} ({first_line(error)})") from error
    if not found:
        raise InputError(f"{name} is empty")


class SheetTable:
    def __init__(self, sheet: CalamineSheet, name: str, own_headers: Collection[str]) -> None:
        self.name = name
        self._sheet = sheet
        top = [[cell_text(cell) or "" for cell in row] for _, row in islice(self.filled(), headers.LINES_ABOVE)]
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
            frame = pl.DataFrame([typed_column(name, records, self._positions[name]) for name in columns])
            yield Chunk(tidied(frame), self.name, "row", numbers)

    def _body(self) -> Iterator[tuple[int, list[Any]]]:
        rows = islice(self.filled(), self._skipped + 1, None)
        return ((number, row) for number, row in rows if row != self._header)

    def filled(self) -> Iterator[tuple[int, list[Any]]]:
        rows = enumerate(self._sheet.iter_rows(), 1)
        return ((number, row) for number, row in rows if any(type(cell) is not str or cell.strip() for cell in row))


def typed_column(name: str, rows: list[list[Any]], positions: list[int]) -> pl.Series:
    """The cells in their own type where they share one, else as text."""
    if len(positions) > 1:
        return pl.Series(name, ["".join(cell_text(row[at]) or "" for at in positions) for row in rows], pl.String)
    cells = [None if (cell := row[positions[0]]) == "" else cell for row in rows]
    types = set(map(type, cells)) - {type(None)}
    if types and types <= {int, float}:
        whole = all(cell is None or (float(cell).is_integer() and abs(cell) < 1e15) for cell in cells)
        return pl.Series(name, cells, pl.Float64).cast(pl.Int64 if whole else pl.Float64)
    if types in ({bool}, {date}, {datetime}):
        return pl.Series(name, cells)
    return pl.Series(name, list(map(cell_text, cells)), pl.String)


def cell_text(cell: Any) -> str | None:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    return None if cell is None else str(cell)
