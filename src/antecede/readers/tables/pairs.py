"""Tables that begin with ids. Their other columns are the user's, so nothing in them is tidied."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import polars as pl

from antecede.documents import Rejection
from antecede.errors import InputError
from antecede.readers import formats
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import unguarded
from antecede.readers.tables.columnar import ParquetTable
from antecede.readers.tables.delimited import SEPARATORS, DelimitedTable, Top
from antecede.readers.tables.json_records import JsonTable, json_layout
from antecede.readers.tables.pair_headers import Held, Start, find_start, leading_ids
from antecede.readers.text import TextFile

# How pandas, R and Polars name a column of row numbers, when it comes first.
_ROW_NUMBERS = ("", "Unnamed: 0", "...1")
_LONGEST_LINE = 100_000
_MOST_BYTES_AT_ONCE = 2**30


def read_pairs(source: Path | pl.DataFrame, held: Held) -> tuple[pl.DataFrame, list[str]]:
    """The table, and the names of its columns from the first of ids on. A faulty row is an `InputError`.

    `held` says which spellings name a document, which tells a header from a first row.
    """
    if isinstance(source, pl.DataFrame):
        frame = source
    else:
        with formats.rereadable(source) as (path, name), formats.blamed(name):
            frame = _read(path, name, held)
    if not frame.width:
        raise InputError("the table of ids has no columns")
    if frame.width > 1 and frame.columns[0] in _ROW_NUMBERS:
        frame = frame.rename({"": table.unused_name("row", frame.columns)}, strict=False)
        return frame, frame.columns[1:]
    return frame, frame.columns


def _read(path: Path, name: str, held: Held) -> pl.DataFrame:
    kind = formats.container(path)
    if kind == "workbook":
        return _sheet(path, name, held)
    if kind == "parquet":
        return ParquetTable(path, name).whole()
    with path.open("rb") as stream:
        if re.match(rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\x00", stream.read(16)):
            return _stata(path, name)
    if kind or formats.is_markup(path, name):
        raise InputError(f"{name} is no table of ids: give CSV, TSV, Excel, Parquet, Stata, JSON or JSONL, unpacked")
    file, start = formats.text_file(path, name)
    if layout := json_layout(start.lstrip()):
        records = JsonTable(file, layout)
        chunks = list(records.chunks(records.columns, table.CITATION_ROWS))
        _refuse([rejection for chunk in chunks for rejection in chunk.rejections])
        return pl.concat([pl.DataFrame(), *(chunk.frame for chunk in chunks)], how="diagonal_relaxed")
    return _delimited(file, held)


def _stata(path: Path, name: str) -> pl.DataFrame:
    import pyreadstat

    try:
        return pl.DataFrame(pyreadstat.read_dta(path, output_format="polars")[0])
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{name} is a truncated or damaged Stata file: {error}") from error


def _sheet(path: Path, name: str, held: Held) -> pl.DataFrame:
    """The first sheet that begins with ids of the corpus, else the first."""
    from antecede.readers.tables.workbooks import cell_text, sheets, typed_column

    tops = (
        (sheet, [[cell_text(cell) or "" for cell in row] for _, row in islice(sheet.filled(), headers.LINES_ABOVE)])
        for sheet in sheets(path, name, ())
    )
    first = next(tops)
    sheet, top = next((one for one in chain([first], tops) if leading_ids(one[1], held)), first)
    if not top:
        raise InputError(f"{name} is empty")
    start = find_start(top, held)
    rows = [row for _, row in islice(sheet.filled(), start.body, None) if row != start.header]
    return _named([typed_column("", rows, [at]) for at in range(start.width)], start)


def _delimited(file: TextFile, held: Held) -> pl.DataFrame:
    lines = [line[:_LONGEST_LINE] for line in islice(file.lines(), headers.LINES_ABOVE)]
    grids = {separator: [_cells(line, separator) for line in lines] for separator in SEPARATORS + " "}
    separator = max(grids, key=lambda one: _fitness(grids[one], one, held))
    start = find_start(grids[separator], held)
    columns = _plain_columns(file, separator, start) or _any_columns(file, separator, start)
    frame = _named([unguarded(column) for column in columns], start)
    ids = 2 + (frame.columns[0] in _ROW_NUMBERS)
    return frame.with_columns(_as_numbers(column) for column in frame.get_columns()[ids:])


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return unguarded(pl.Series(cells, dtype=pl.String)).to_list() if "'" in line or "=" in line else cells


def _fitness(grid: list[list[str]], separator: str, held: Held) -> tuple[int, int]:
    """Ids hold commas and blanks too, so the separator is the one that yields ids, and then rows of one width."""
    widths = Counter(len(row) for row in grid if len(row) > 1 and separator != " ")
    return leading_ids(grid, held), max(widths.values(), default=0)


def _plain_columns(file: TextFile, separator: str, start: Start) -> list[pl.Series] | None:
    """Polars reads ten times as fast as `DelimitedTable`, but passes over faults: so only a file that has none."""
    if file.path.stat().st_size > _MOST_BYTES_AT_ONCE or separator == " ":
        return None
    with file.open() as stream:
        above = [stream.readline() for _ in range(start.body)]
        body = stream.read().lstrip("\ufeff").rstrip("\n") + "\n"
    between = re.escape(separator) if separator != "\t" else r"\t"
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n\x{{feff}}{between}]*)'
    whole = rf"\A(?:{cell}(?:{between}{cell}){{{start.width - 1}}}\n)*\z"
    header = above[-1] if start.header else ""
    if f"{separator} " in (header or body[: body.index("\n")]) or header.count('"') % 2 or start.width == 1:
        return None
    with suppress(pl.exceptions.ComputeError):  # too many columns for one pattern
        if pl.Series([body]).str.contains(whole).item():
            frame = pl.read_csv(body.encode(), has_header=False, separator=separator, infer_schema=False)
            blank = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "")
            again = [pl.nth(at).fill_null("") == name for at, name in enumerate(start.header or ())]
            kept = frame.filter(~blank, ~pl.all_horizontal(again or False))
            return kept.select(pl.all().replace("", None)).get_columns()
    return None


def _any_columns(file: TextFile, separator: str, start: Start) -> list[pl.Series]:
    top = Top(start.body - 1, separator) if start.header else Top(start.body, separator, start.names())
    parts = [pl.DataFrame(schema={str(at): pl.String for at in range(start.width)})]
    for _, rows, rejections in table.batched(DelimitedTable(file, top=top).rows(), table.CITATION_ROWS):
        _refuse(rejections)
        parts.append(
            pl.DataFrame({str(at): [row[at] or None for row in rows] for at in range(start.width)}, parts[0].schema)
        )
    return pl.concat(parts).get_columns()


def _refuse(rejections: Sequence[Rejection]) -> None:
    if rejections:
        raise InputError(str(rejections[0]))


def _named(columns: Sequence[pl.Series], start: Start) -> pl.DataFrame:
    """Without the columns that have neither a name nor a value."""
    given = start.header or [""] * start.width
    used = [at for at, column in enumerate(columns) if given[at].strip() or column.count()] or [0]
    kept = Start(start.body, len(used), start.header and [given[at] for at in used])
    return pl.DataFrame({name: columns[at] for at, name in zip(used, kept.names(), strict=True)})


def _as_numbers(text: pl.Series) -> pl.Series:
    """Numbers, where writing them gives the same text again: `2019` and `0.5`, but not `007` or `1.10`."""
    for dtype in (pl.Int64, pl.Float64):
        numbers = text.cast(dtype, strict=False)
        if text.count() and numbers.count() == text.count() and numbers.cast(pl.String).eq_missing(text).all():
            return numbers if numbers.is_finite().all() else text
    return text
