"""Tables that wait, as Parquet in a scratch folder, until all that they are joined with have come."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from antecede.documents import Batch, Rejection
from antecede.documents.records import TEXT_COLUMNS
from antecede.readers.joined.dataset import Dataset, Part, file_name
from antecede.readers.joined.patentsview import PATENTSVIEW
from antecede.readers.joined.patstat import PATSTAT
from antecede.readers.selection import Selection
from antecede.readers.tables import headers
from antecede.readers.tables.cells import as_codes, as_ids, as_json, as_text, rounded_ids, without_markers
from antecede.readers.tables.date_columns import DateColumns
from antecede.readers.tables.table import Chunk, Table, cause_where

ROWS = 100_000

_DATASETS = (PATENTSVIEW, PATSTAT)
_CODES = re.compile(r"key|kind|.*_(id|nr|auth|kind|replenished)")
# Of the first layout's own columns, these only repeat the number.
_REPEATS = ("id", 'x"id"', "country")


class Staging(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._folder: Path | None = None
        self._files: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        self._count = 0

    @staticmethod
    def wants(table: Table) -> bool:
        """Not if it has text that would be lost: then it is somebody's own table, with a column from such a one."""
        matches = list(_matches(table))
        if not matches or headers.is_exported(table.columns):
            return False
        used = {header for _, _, found in matches for header in found.values()}
        known = headers.match(table.columns, headers.DOCUMENT_NAMES)
        return all(header in used for name, header in known.items() if name in TEXT_COLUMNS)

    @staticmethod
    def has_no_use_for(table: Table) -> bool:
        """The tables of a download that hold nothing that a corpus keeps."""
        named = re.match(r"(tls\d{3}|p?g)_", file_name(table)) or {"uuid", "patent_id"} <= set(table.columns)
        known = headers.match([name for name in table.columns if name != "text"], headers.DOCUMENT_NAMES)
        return bool(named) and not known.keys() & {"title", "abstract"}

    def take(self, table: Table) -> list[Rejection]:
        matches = list(_matches(table))
        used = list(dict.fromkeys(header for _, _, found in matches for header in found.values()))
        keeps_rest = any(part.keeps_rest for _, part, _ in matches)
        rest = [header for header in table.columns if keeps_rest and header not in (*used, *_REPEATS)]
        dates = [DateColumns(table, found) for _, _, found in matches]
        is_settled = False
        rejections: list[Rejection] = []
        for chunk in table.chunks([*used, *rest], ROWS):
            # Settling costs a pass over the table, which the databases' own dates do not need.
            if not is_settled and not all(_are_year_first(chunk.frame, columns) for columns in dates):
                is_settled = True
                for columns in dates:
                    for whole in table.chunks(columns.needed, ROWS) if columns.needed else ():
                        columns.observe(whole.frame)
                    columns.settle()
            for (dataset, part, found), columns in zip(matches, dates, strict=True):
                frame, faulty = _staged(chunk, found, columns, rest if part.keeps_rest else [])
                rejections += faulty
                self._write(dataset, part, frame)
        for dataset, part, _ in matches:
            self._files[dataset.name].setdefault(part.role, [])
        return list(dict.fromkeys(rejections))

    def joined(self, selection: Selection) -> Iterator[tuple[str, Iterator[Batch]]]:
        for dataset in _DATASETS:
            if dataset.name in self._files:
                from antecede.readers.joined.joining import joined

                yield dataset.name, joined(dataset, self._files[dataset.name], self._scratch(), selection)

    def _write(self, dataset: Dataset, part: Part, frame: pl.DataFrame) -> None:
        self._count += 1
        frame.write_parquet(path := self._scratch() / f"{self._count}.parquet", row_group_size=10_000)
        self._files[dataset.name][part.role].append(path)

    def _scratch(self) -> Path:
        self._folder = self._folder or Path(self.enter_context(tempfile.TemporaryDirectory(prefix="antecede-")))
        return self._folder


def _matches(table: Table) -> Iterator[tuple[Dataset, Part, dict[str, str]]]:
    """One table may fill several roles, as an export of joined ones does."""
    for dataset in _DATASETS:
        for part in dataset.parts:
            if found := part.headers_in(table):
                yield dataset, part, found


def _are_year_first(frame: pl.DataFrame, dates: DateColumns) -> bool:
    return all(as_text(frame[dates.headers[name]]).str.contains(r"^[0-9]{4}").all() for name in dates.names)


def _cells(name: str, cells: pl.Series) -> pl.Series:
    return as_codes(cells) if _CODES.fullmatch(name) else without_markers(as_ids(cells))


def _staged(
    chunk: Chunk, found: dict[str, str], dates: DateColumns, rest: list[str]
) -> tuple[pl.DataFrame, list[Rejection]]:
    columns = {name: _cells(name, chunk.frame[header]) for name, header in found.items()}
    keys = next(iter(columns.values()))
    causes = [cause_where(keys.is_null(), f"no {keys.name}")]
    causes += [rounded_ids(cells, cells.name) for name, cells in columns.items() if _CODES.fullmatch(name)]
    if "title" in columns:
        causes.append(
            cause_where(columns["title"].is_null() & columns["publication_date"].is_null(), "no title or date")
        )
    for name, read in dates.read(chunk.frame).items():
        columns[name] = read["date"].cast(pl.String).fill_null(read["period"])
        causes.append(read["cause"])
    if own := [as_text(chunk.frame[header]) for header in rest if header in chunk.frame]:
        columns["own"] = as_json(pl.DataFrame(own).to_struct())
    sound, rejections = chunk.sift(causes, keys)
    return pl.DataFrame(columns).filter(sound), rejections
