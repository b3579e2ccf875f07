"""Tables out, to a file in the format that its suffix names or to a stream."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

import polars as pl

from antecede import stamps
from antecede.errors import AntecedeError, InputError, first_line
from antecede.files import replacing
from antecede.readers.tables.cells import as_json, as_text, guarded
from antecede.readers.tables.lists import TEXTS, joined
from antecede.readers.tables.table import unused_name
from antecede.stamps import About

Frames = Iterable[pl.DataFrame]

_SLICE_ROWS, _SLICE_BYTES = 5_000, 4_000_000
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_STATA_COLUMNS, _STATA_NAME_LENGTH = 32_767, 32
_STATA_RESERVED = re.compile(
    r"_all|_b|byte|_coef|_cons|double|float|if|in|int|long|_n|_N|_pi|_pred|_rc|_skip|str\d+|strL|using|with"
)
_STATA_END = b"</stata_dta>"
_INSTEAD = "write .parquet, .csv or .jsonl instead"
# These name an open stream even when the shell has pointed it at a regular file.
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def check_output(path: Path) -> None:
    """Raise `InputError` if `write_table` could not write there, so that no work is done in vain."""
    check_place(path)
    if _suffix(path) not in _WRITERS:
        raise InputError(f"{path} names no format: end it with one of {', '.join(_WRITERS)}")


def check_place(path: Path) -> None:
    """As `check_output`, for a file of any kind."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file to write")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: the folder {path.parent} does not exist")
    if not is_stream(path) and not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is read-only")


def check_rows(path: Path, rows: int) -> None:
    """For a long job that knows its size beforehand."""
    if _suffix(path) == ".xlsx" and rows > _EXCEL_ROWS:
        raise InputError(f"an Excel sheet holds at most {_EXCEL_ROWS:,} rows, not {rows:,}: {_INSTEAD}")


def write_table(frames: Frames, path: Path, about: About | None = None) -> int:
    """Write frames of one schema as one table, whole or not at all, and return the number of rows.

    `about`, the record of how it was made, goes in the file or, with a text format, beside it.
    """
    check_output(path)
    inside = _suffix(path) in stamps.INSIDE
    write = partial(_WRITERS[_suffix(path)], **({"about": about} if inside else {}))
    if is_stream(path):
        with path.open("ab") as stream:
            return write(frames, stream)
    with replacing(path.resolve()) as partial_path, partial_path.open("wb") as stream:
        rows = write(frames, stream)
        stamps.beside(path).unlink(missing_ok=True)  # the old table's record must not outlive it
    if about and not inside:
        stamps.write_json(about, stamps.beside(path))
    return rows


def print_table(frames: Frames, format: Literal["json", "jsonl", "csv"], stream: BinaryIO) -> int:
    """Write frames of one schema to a stream as they come, and return the number of rows."""
    rows = _WRITERS[f".{format}"](frames, stream)
    stream.flush()
    return rows


def is_stream(path: Path) -> bool:
    return path.exists() and (not path.is_file() or path.parent in _STREAM_FOLDERS)


def _suffix(path: Path) -> str:
    return path.suffix.lower() or (".csv" if is_stream(path) else "")


def _slices(frames: Frames) -> Iterator[pl.DataFrame]:
    """Small pieces, at least one a frame, with the types that no text format has turned into text."""
    for frame in frames:
        frame = frame.with_columns(pl.col(pl.Binary).bin.encode("hex"), pl.col(pl.Duration).dt.to_string())
        rows = max(_SLICE_ROWS, int(frame.height * _SLICE_BYTES / (frame.estimated_size() + 1)))
        yield from frame.iter_slices(rows) if frame.height else [frame]


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    def flatten(column: pl.Series) -> pl.Series:
        if column.dtype == TEXTS:
            return joined(column)
        if column.dtype.is_nested():
            return as_json(column)
        return as_text(column) if column.dtype in (pl.Categorical, pl.Enum, pl.Null, pl.Time) else column

    return pl.DataFrame([flatten(column) for column in frame])


def _write_parquet(frames: Frames, stream: BinaryIO, about: About | None) -> int:
    import pyarrow.parquet as pq

    tables = (frame.to_arrow() for frame in frames)
    first = next(tables)
    rows: int = first.num_rows
    schema = first.schema.with_metadata({stamps.PARQUET_KEY: json.dumps(about)}) if about else first.schema
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
            rows += table.num_rows
    return rows


def _write_delimited(frames: Frames, stream: BinaryIO, separator: str) -> int:
    rows = 0
    for index, frame in enumerate(map(_flat, _slices(frames))):
        safe = pl.DataFrame([guarded(column) if column.dtype == pl.String else column for column in frame])
        safe.columns = guarded(pl.Series(frame.columns, dtype=pl.String)).to_list()
        stream.write(safe.write_csv(include_header=index == 0, separator=separator).encode())
        rows += frame.height
    return rows


def _write_jsonl(frames: Frames, stream: BinaryIO) -> int:
    rows = 0
    for frame in _slices(frames):
        stream.write(frame.write_ndjson().encode())
        rows += frame.height
    return rows


def _write_json(frames: Frames, stream: BinaryIO) -> int:
    rows = 0
    for frame in _slices(frames):
        if frame.height:
            records = frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
            stream.write((b",\n" if rows else b"[\n") + records.encode())
            rows += frame.height
    stream.write(b"\n]\n" if rows else b"[]\n")
    return rows


def _through_file(write: Callable[..., int], frames: Frames, stream: BinaryIO, about: About | None) -> int:
    """For libraries that want a path of their own, and leave scraps beside it when they fail."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "table")
        rows = write(frames, path, about)
        with path.open("rb") as written:
            shutil.copyfileobj(written, stream)
    return rows


def _write_excel(frames: Frames, path: Path, about: About | None) -> int:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    rows = 0
    try:
        with xlsxwriter.Workbook(path, options | {"default_date_format": "yyyy-mm-dd"}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for index, frame in enumerate(_within_cells(map(_flat, _slices(frames)), path.parent)):
                if rows + frame.height > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
                    limits = f"{_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns"
                    raise InputError(f"an Excel sheet holds at most {limits}: {_INSTEAD}")
                if index == 0:
                    _write_excel_row(sheet, 0, frame.columns)
                frame = frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
                for values in frame.iter_rows():
                    rows += 1
                    _write_excel_row(sheet, rows, values)
            if about:
                sheet = book.add_worksheet(stamps.SHEET)
                sheet.set_column(0, 0, 24)
                for row, (name, value) in enumerate(stamps.lines(about)):
                    _write_excel_row(sheet, row, [name, *_cells(value)])
    except (xlsxwriter.exceptions.XlsxWriterException, pl.exceptions.ComputeError) as error:
        raise AntecedeError(f"the Excel file cannot be written: {first_line(error)}") from error
    return rows


def _within_cells(frames: Frames, folder: Path) -> Iterator[pl.DataFrame]:
    """Text too long for a cell goes on in further columns. How many must be known first, so the frames wait on disk."""
    pieces: dict[str, int] = {}
    paths = []
    for number, frame in enumerate(frames):
        for text in (column for column in frame if column.dtype == pl.String):
            longest = max(map(len, map(_cells, text.filter(text.str.len_bytes() > _EXCEL_CHARACTERS))), default=1)
            pieces[text.name] = max(pieces.get(text.name, 1), longest)
        paths.append(folder / f"{number}.parquet")
        frame.write_parquet(paths[-1])
    for frame in map(pl.read_parquet, paths):
        for name, count in pieces.items():
            if count > 1:
                cells = pl.Series([_cells(text) if text else None for text in frame[name]], dtype=TEXTS)
                names = [name, *(f"{name} (continued {number})" for number in range(1, count))]
                frame = frame.with_columns(cells.list.get(at, null_on_oob=True).alias(names[at]) for at in range(count))
        yield frame


def _cells(text: str) -> list[str]:
    # Excel counts a character beyond the basic plane twice.
    step = _EXCEL_CHARACTERS // (2 if max(text) > "\uffff" else 1)
    return [text[start : start + step] for start in range(0, len(text), step)]


def _write_excel_row(sheet: Any, row: int, values: Iterable[Any]) -> None:
    for column, value in enumerate(values):
        if value is None or value != value:
            continue
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        # What Excel would round (past 15 digits) or cannot count (days before 1900) goes in as text.
        elif type(value) is date and value.year > 1900:
            sheet.write_datetime(row, column, value)
        elif not isinstance(value, str | date) and abs(value) < (1e308 if type(value) is float else 1e15):
            sheet.write_number(row, column, value)
        elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy such a text into the sheet as markup.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)


def _write_stata(frames: Frames, path: Path, about: About | None) -> int:
    import pyreadstat

    table = pl.concat(map(_flat, _slices(frames)))
    if table.width > _STATA_COLUMNS:
        raise InputError(f"a Stata file holds at most {_STATA_COLUMNS:,} columns: {_INSTEAD}")
    columns: dict[str, pl.Series] = {}
    for column in table:
        columns[_stata_name(column.name, columns)] = _stata_values(column)
    bare = path.with_suffix(".bare") if about else path
    try:
        pyreadstat.write_dta(pl.DataFrame(columns), bare, column_labels=[name[:80] for name in table.columns])
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise AntecedeError(f"the Stata file cannot be written: {first_line(error)}") from error
    # pyreadstat does not notice when its last write fails.
    with bare.open("rb") as written:
        written.seek(max(0, bare.stat().st_size - len(_STATA_END)))
        if written.read() != _STATA_END:
            raise AntecedeError("the Stata file was cut short: is the disk full?")
    if about:
        with bare.open("rb") as source, path.open("wb") as target:
            stamps.copy_with_stata_notes(source, target, about)
    return table.height


def _stata_values(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        if column.str.contains("\0", literal=True).any():
            raise InputError(f"{column.name!r} holds a NUL character, where Stata would cut it: {_INSTEAD}")
        # Stata's missing text is the empty one, and pyreadstat fails on a null among long texts.
        return column.fill_null("")
    if not column.dtype.is_numeric():
        return column
    numbers = column.cast(pl.Float64).fill_nan(None)
    if (numbers.abs() >= (8e307 if column.dtype.is_float() else 2**53)).any():
        raise InputError(f"{column.name!r} holds numbers too large for Stata: {_INSTEAD}")
    fits_long = column.dtype.is_integer() and (numbers.abs() < 2e9).all()
    return column.cast(pl.Int32) if fits_long else numbers


def _stata_name(name: str, taken: dict[str, pl.Series]) -> str:
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    if not name[:1].isalpha() or _STATA_RESERVED.fullmatch(name):
        name = "v_" + name
    name = name[:_STATA_NAME_LENGTH]
    return unused_name(name[: _STATA_NAME_LENGTH - 6], taken) if name in taken else name


_WRITERS: dict[str, Callable[..., int]] = {
    ".parquet": _write_parquet,
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".json": _write_json,
    ".jsonl": _write_jsonl,
    ".xlsx": partial(_through_file, _write_excel),
    ".dta": partial(_through_file, _write_stata),
}
