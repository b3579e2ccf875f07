"""The EPO's "EP full-text data for text analytics": a line for each part of a publication, in each language."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from lxml import etree

from antecede.documents import Batch, Document, Rejection
from antecede.errors import InputError
from antecede.readers.collecting import Found, collected
from antecede.readers.patents import ep_xml, printed, st36
from antecede.readers.tables import table
from antecede.readers.text import REMARKS, TextFile
from antecede.readers.xml.elements import date
from antecede.readers.xml.parsing import escaped, parse

_SEPARATOR = re.compile(r"[\t,;]")
_START = re.compile(r"EP\t\d+\t[A-Z]\d?\t[^\t]*\t[^\t]*\t[A-Z]{5}")
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"(\s*)')
_PARTS = {
    "TITLE": "invention-title",
    "ABSTR": "abstract",
    "DESCR": "description",
    "CLAIM": "claims",
    "SREPT": "search-report-data",
    "SRPRT": "search-report-data",
}

Line = tuple[int, list[str]]


def recognises(start: str) -> bool:
    return any(_START.fullmatch("\t".join(_cells(line)[:6])) for line in start.lstrip().split("\n", 5)[:5])


def read(file: TextFile) -> Iterator[Batch]:
    return collected(_found(file))


def _found(file: TextFile) -> Iterator[Found]:
    written = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    rows = ((number, _cells(line)) for number, line in written if not line.startswith(REMARKS))
    for key, group in groupby(rows, lambda row: row[1][:3]):
        lines, size = [], 0
        for row in group:
            if (size := size + len(row[1][-1])) > table.RECORD_LIMIT:
                raise table.too_large(file.name, f"line {row[0]}")
            lines.append(row)
        try:
            yield _document(lines)
        except InputError as error:
            yield Rejection(file.name, f"line {lines[0][0]} ({table.quoted(''.join(key))})", str(error))


def _cells(line: str) -> list[str]:
    """The EPO quotes nothing, but a program that filters its files does."""
    *keys, last = _SEPARATOR.split(line, 6)
    if quoted := _QUOTED.fullmatch(last):
        last = quoted[1].replace('""', '"') + quoted[2]
    return [*(unicodedata.normalize("NFKC", key).strip('" .').upper() for key in keys), last]


def _document(lines: list[Line]) -> Document:
    record, url = etree.Element("record"), None
    for number, cells in lines:
        try:
            if len(cells) < 7:
                raise InputError(f"it has {len(cells)} of the 7 columns")
            if tag := _PARTS.get(part := cells[5]):
                record.append(parse(_wrapped(tag, cells[6])))
                record[-1].set("lang", re.sub("[^A-Za-z]", "", cells[4]))
            elif part == "PDFEP":
                url = cells[6].strip()
        except InputError as error:
            cause = error if cells[-1].endswith("\n") else "the file is cut short"
            raise InputError(f"line {number}: {cause}") from error
    office, serial, kind, published = lines[0][1][:4]
    if office != "EP":
        raise InputError("it does not start with EP")
    return Document(
        printed.publication(office, serial.zfill(7) if serial else None, kind),
        kind="patent",
        office=office,
        publication_date=date(published),
        url=url,
        citations=ep_xml.citations(record),
        **st36.wording(record.iterchildren("invention-title"), record),
    )


def _wrapped(tag: str, fragment: str) -> bytes:
    return b"<%s>%s</%s>" % (tag.encode(), escaped(fragment.encode()), tag.encode())
