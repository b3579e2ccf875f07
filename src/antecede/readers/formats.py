"""Finding files, and telling their format from their content."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from antecede.errors import InputError, first_line
from antecede.readers.tables import table
from antecede.readers.tables.columnar import FrameTable, ParquetTable
from antecede.readers.tables.delimited import DelimitedTable
from antecede.readers.tables.json_records import JsonTable, json_layout
from antecede.readers.text import TextFile

TABLE_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json")

_UNREAD_FILES = {
    rb"%PDF-": "a PDF",
    rb"PK\x03\x04.*xl/": "an Excel workbook",
    rb"PK\x03\x04.*word/": "a Word document",
    rb"PK\x03\x04.*opendocument": "an OpenDocument file",
    rb"PK\x03\x04|PK\x05\x06": "a ZIP archive",
    rb"\xd0\xcf\x11\xe0": "an Excel or Word file",
    rb"\{\\rtf": "an RTF document",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]": "an archive",
    rb"<stata_dta>": "a Stata file",
    rb"ARROW1": "an Arrow file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*": "an image",
}
_UNREAD_TEXTS = {
    r"<[?!]?[A-Za-z][^>]*>": "XML or HTML",
    r"TY  - ": "an RIS file",
    r"@[A-Za-z]+\{": "a BibTeX file",
}
_TABLE_ADVICE = "give a Parquet, CSV, TSV, JSON or JSONL table"
_DRAFT_ADVICE = "save the draft as plain text or Markdown"


def table_files(path: Path) -> list[Path]:
    """The path itself, or the table files below a folder, sorted, without the hidden ones."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from error

    found: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=refuse):
        folders[:] = [name for name in folders if not _hidden(name)]
        tables = [name for name in names if name.lower().endswith(TABLE_SUFFIXES) and not _hidden(name)]
        found += [Path(folder, name) for name in tables]
    if not found:
        raise InputError(f"{path} holds no table files ({', '.join(TABLE_SUFFIXES)})")
    return sorted(found)


def read_draft(path: Path) -> str:
    """The text of a plain text or Markdown file."""
    with _readable(path, _DRAFT_ADVICE) as local:
        if _is_parquet(local):
            raise InputError(f"{path} is a Parquet table: {_DRAFT_ADVICE}")
        draft = TextFile.at(local, str(path)).start(table.RECORD_LIMIT + 1)
    if len(draft) > table.RECORD_LIMIT:
        raise table.too_large(str(path), "the draft")
    if "\0" in draft:
        raise InputError(f"{path} is not text: {_DRAFT_ADVICE}")
    if not draft.strip():
        raise InputError(f"{path} is empty")
    return draft.strip()


@contextmanager
def open_table(source: Path | pl.DataFrame) -> Iterator[table.Table]:
    """Within the block, whatever goes wrong with the file is an `InputError` that names it."""
    if isinstance(source, pl.DataFrame):
        yield FrameTable(source)
        return
    with _readable(Path(source), _TABLE_ADVICE) as path:
        yield ParquetTable(path, str(source)) if _is_parquet(path) else _text_table(path, str(source))


def _text_table(path: Path, name: str) -> table.Table:
    file = TextFile.at(path, name)
    start = file.start(2**16).lstrip()
    if not start:
        raise InputError(f"{name} is empty")
    if "\0" in start.partition("\n")[0]:
        raise InputError(f"{name} is in an unknown format: {_TABLE_ADVICE}")
    for signature, format_name in _UNREAD_TEXTS.items():
        if re.match(signature, start):
            raise InputError(f"{name} is {format_name}, which cannot be read: {_TABLE_ADVICE}")
    layout = json_layout(start)
    return JsonTable(file, layout) if layout else DelimitedTable(file)


@contextmanager
def _readable(path: Path, advice: str) -> Iterator[Path]:
    try:
        with _rereadable(path) as local:
            with local.open("rb") as stream:
                start = stream.read(2**14)
            if not start:
                raise InputError(f"{path} is empty")
            for signature, format_name in _UNREAD_FILES.items():
                if re.match(signature, start, re.DOTALL):
                    raise InputError(f"{path} is {format_name}, which cannot be read: {advice}")
            yield local
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or first_line(error)}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is cut short or mixes encodings: save it again as UTF-8") from error


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A table is read more than once, so a pipe is copied to a file first."""
    if not path.is_fifo():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "piped")
        with path.open("rb") as pipe, copy.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
        yield copy


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"
