"""Telling what kind of draft a file is, and getting its text."""

import re
from collections.abc import Collection
from pathlib import Path

from antecede.documents import Document
from antecede.errors import InputError
from antecede.readers.drafts.sections import sections
from antecede.readers.formats import blamed
from antecede.readers.tables import table
from antecede.readers.text import TextFile

_ADVICE = "save the draft as plain text, Markdown, Word (.docx) or PDF"
_OTHER_FILES = {
    rb"\{\\rtf": "an RTF document",
    rb"PAR1": "a Parquet table",
    rb"PK\x03\x04.*opendocument": "an OpenDocument file",
    rb"\xd0\xcf\x11\xe0": "an old Word or Excel file (.doc, .xls), or one with a password",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]": "an archive",
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*": "an image",
}


def read_draft(path: Path) -> str:
    """All of a draft's text."""
    return _read(path, str(path))[0]


def draft_document(path: Path, name: str) -> Document:
    """A draft as a document whose id is `name`, with its parts found by their headings."""
    parts = sections(*_read(path, name))
    return Document(name, parts["title"], parts["abstract"], parts["claims"], parts["description"], kind="other")


def _read(path: Path, name: str) -> tuple[str, Collection[str]]:
    """The text, and the lines of it that are styled as headings."""
    with blamed(name):
        draft, headings = _by_content(path, name)
    if len(draft) > table.RECORD_LIMIT:
        raise table.too_large(name, "the draft")
    if not draft.strip():
        raise InputError(f"{name} is empty")
    return draft.strip(), headings


def _by_content(path: Path, name: str) -> tuple[str, Collection[str]]:
    with path.open("rb") as stream:
        start = stream.read(1024)
    for signature, format_name in _OTHER_FILES.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name} is {format_name}, which cannot be read: {_ADVICE}")
    if re.match(rb"(\xef\xbb\xbf)?\s*%PDF-", start):
        from antecede.readers.drafts.pdf import pdf_text

        return pdf_text(path, name), ()
    if start.startswith(b"PK\x03\x04"):
        from antecede.readers.drafts.word import word_text

        return word_text(path, name)
    draft = TextFile.at(path, name).start(table.RECORD_LIMIT + 1) if start else ""
    if "\0" in draft:
        raise InputError(f"{name} is not text: {_ADVICE}")
    return draft, ()
