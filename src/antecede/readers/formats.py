"""Telling a file's format from its content."""

import csv
import re
import shutil
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from antecede.errors import InputError, first_line
from antecede.readers.finding import STANDARD_INPUT
from antecede.readers.tables import headers
from antecede.readers.tables.columnar import FrameTable, ParquetTable
from antecede.readers.tables.delimited import SEPARATORS, DelimitedTable
from antecede.readers.tables.json_records import JsonTable, json_layout
from antecede.readers.tables.table import Table
from antecede.readers.text import TextFile

START = 2**16

_CONTAINERS = {
    rb"PAR1": "parquet",
    rb"%PDF-": "draft",
    rb"PK\x03\x04|PK\x05\x06": "zip",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY": "bzip2",
    rb"\xfd7zXZ": "xz",
    rb".{257}ustar[\x00 ]": "tar",
}
_OFFICE_PARTS = {"xl/workbook.xml": "workbook", "xl/workbook.bin": "workbook", "word/document.xml": "draft"}
_UNREAD = {
    rb"\{\\rtf": "an RTF document: save it as .docx or PDF",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a Zstandard, 7z or RAR archive: unpack it first",
    rb"<stata_dta>": "a Stata file: save it as CSV",
    rb"ARROW1": "an Arrow file: save it as Parquet",
    rb"SQLite format 3\x00": "an SQLite database: export its tables as CSV",
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*": "an image, which has no text to read",
}
_TABLE_SUFFIX = re.compile(r"\.(csv|tsv|tab|jsonl?|ndjson|parquet|pq|xlsx?)(\.(gz|bz2|xz))?$", re.I)
_PARAGRAPH_NUMBER = re.compile(r"^\s*(\[\d+\]|\(?\w{1,3}[.)]|[-*\u2022])?\t", re.MULTILINE)


def container(path: Path) -> str | None:
    """What a file is that is not plain text: `parquet`, `workbook`, `draft`, or a kind of archive."""
    start = _first_bytes(path)
    kind = next((kind for signature, kind in _CONTAINERS.items() if re.match(signature, start, re.DOTALL)), None)
    if kind != "zip":
        return kind
    if start.startswith(b"mimetypeapplication/vnd.oasis.opendocument.", 30):
        return "workbook" if b"opendocument.spreadsheet" in start[:100] else "draft"
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if not (members := archive.infolist()) or min(member.header_offset for member in members) == 0:
            if {"content.xml", "META-INF/manifest.xml"} <= set(archive.namelist()):
                return "workbook"
            return next((_OFFICE_PARTS[name] for name in archive.namelist() if name in _OFFICE_PARTS), "zip")
    # An Office file that is cut short is no archive to salvage.
    if start.startswith((b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/", b"word/"), 30):
        return "draft" if b"word/" in start else "workbook"
    return "zip"


def is_markup(path: Path, name: str) -> bool:
    """XML names its own encoding, so this looks at bytes. Markdown may open with HTML."""
    start = _first_bytes(path).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if name.lower().endswith((".md", ".markdown")):
        return start.startswith(b"<?xml")
    return bool(re.match(rb"<(\?xml|!DOCTYPE|!--|[a-z][\w.:-]*(\s|/?>))", start, re.I)) and b"<stata_dta>" not in start


def text_file(path: Path, name: str) -> tuple[TextFile, str]:
    """The file as text, and its start."""
    first = _first_bytes(path)
    for signature, what in _UNREAD.items():
        if re.match(signature, first):
            raise InputError(f"{name} is {what}")
    file = TextFile.at(path, name) if first else None
    if not file or not (start := file.start(START)).strip():
        raise InputError(f"{name} is empty")
    if "\0" in start.lstrip().partition("\n")[0]:
        raise InputError(f"{name} is in an unknown format")
    return file, start


def is_prose(name: str, start: str) -> bool:
    """Whether text is a draft, and not a table. Where only the name tells, as for a list of ids, the name decides."""
    if _TABLE_SUFFIX.search(name):
        return False
    lines = [line for line in _PARAGRAPH_NUMBER.sub("", start).splitlines() if line.strip()][:200]
    # A Markdown table belongs to its draft.
    lines = ["" if line.startswith("|") else line for line in lines]
    return not any(_is_tabular(lines, separator) for separator in SEPARATORS)


def _is_tabular(lines: list[str], separator: str) -> bool:
    rows = list(csv.reader(lines, delimiter=separator))
    for row in rows[:50]:
        if "id" in (known := headers.match(row, headers.DOCUMENT_NAMES)) and len(known) > 1:
            return True
    if len(rows) < 2:
        return False
    first = rows[0]
    is_header = len(first) > 1 and all(len(cell.split()) <= 3 for cell in first) and not lines[0].endswith((".", ":"))
    # Sentences put a blank after a comma or semicolon, and few tables do.
    if is_header and f"{separator} " not in lines[0]:
        return sum(len(row) > 1 for row in rows) >= 0.75 * len(rows)
    if separator in ",;" and not (is_header and len(rows) > 2):
        rows = list(csv.reader((re.sub(separator + r"( |$)", " ", line) for line in lines), delimiter=separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0) >= max(2, 0.75 * len(rows))


def tables_in(path: Path, name: str, own_headers: Collection[str] = ()) -> Iterator[Table]:
    """One table, or one for each sheet of a workbook."""
    kind = container(path)
    if kind == "workbook":
        from antecede.readers.tables.workbooks import sheets

        yield from sheets(path, name, own_headers)
    elif kind == "parquet":
        yield ParquetTable(path, name)
    elif kind or is_markup(path, name):
        what = "XML or HTML" if not kind else "a PDF or Word document" if kind == "draft" else "an archive"
        raise InputError(f"{name} is {what}: give a CSV, TSV, Excel, Parquet, JSON or JSONL table")
    else:
        yield text_table(*text_file(path, name), own_headers)


def text_table(file: TextFile, start: str, own_headers: Collection[str]) -> Table:
    layout = json_layout(start.lstrip())
    return JsonTable(file, layout) if layout else DelimitedTable(file, own_headers)


@contextmanager
def open_table(source: Path | pl.DataFrame) -> Iterator[Table]:
    """One table: of a workbook, the first sheet with a known header. Any fault is an `InputError` that names it."""
    if isinstance(source, pl.DataFrame):
        yield FrameTable(source)
        return
    with rereadable(Path(source)) as (path, name), blamed(name):
        tables = tables_in(path, name)
        first = next(tables)
        known = (table for group in ([first], tables) for table in group if any(map(headers.is_known, table.columns)))
        yield next(known, first)


@contextmanager
def blamed(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or first_line(error)}") from error
    except UnicodeError as error:
        raise InputError(f"{name} is cut short or mixes encodings: save it again as UTF-8") from error


@contextmanager
def rereadable(path: Path) -> Iterator[tuple[Path, str]]:
    """A path and its name for messages. A file is read more than once, so a pipe is copied first."""
    piped = path == STANDARD_INPUT
    if not (piped or path.is_fifo()):
        yield path, str(path)
        return
    with tempfile.TemporaryDirectory(prefix="antecede-") as folder:
        copy = Path(folder, "piped")
        with copy.open("wb") as stream, open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as pipe:
            shutil.copyfileobj(pipe, stream)
        yield copy, "standard input" if piped else str(path)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(2**13)
