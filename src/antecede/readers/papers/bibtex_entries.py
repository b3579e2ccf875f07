"""The entries of a BibTeX file, one at a time, with abbreviations filled in."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from antecede.documents import Rejection
from antecede.errors import InputError, first_line
from antecede.readers.tables import table
from antecede.readers.text import TextFile

ENTRY_LIMIT = 4_000_000
STRING_LIMIT = 10_000

# It would print each broken entry, which we report ourselves.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())

_OPENING = re.compile(r"\s*@\s*[A-Za-z]+\s*[{(]")
_ONE_PIECE = re.compile(r'\{[^{}]*\}|"[^"{}]*"')
_DELIMITER = re.compile(r'(?<!\\)[{}"]')
_BARE = re.compile(r'[^\s#{}"=]+')
_BETWEEN = re.compile(r"\s*(?:#\s*|(?:%.*\s*)?$)")


class Entry(NamedTuple):
    """Field names are in lower case, and their values are still LaTeX."""

    place: str
    type: str
    key: str
    fields: dict[str, str]


def entries(file: TextFile) -> Iterator[Entry | Rejection]:
    from bibtexparser import model
    from bibtexparser.splitter import Splitter

    strings: dict[str, str] = {}
    for first, text in _stretches(file):
        if len(text) > ENTRY_LIMIT:
            yield Rejection(file.name, f"line {first}", f"larger than the limit of {ENTRY_LIMIT // 10**6} MB")
            continue
        for block in Splitter(text).split().blocks:
            place = f"line {first + (block.start_line or 0)}"
            # A key or a field that is given twice does no harm.
            while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
                block = block.ignore_error_block
            try:
                if isinstance(block, model.String):
                    strings[block.key.lower()] = _value(block.value, strings, STRING_LIMIT)
                elif isinstance(block, model.Entry):
                    place += f" (key {table.quoted(block.key)})"
                    # A comment after one field ends up before the name of the next.
                    given = {f.key.rpartition("\n")[2].strip().lower(): f.value for f in reversed(block.fields)}
                    fields = {name: _value(raw, strings, ENTRY_LIMIT) for name, raw in given.items()}
                    yield Entry(place, block.entry_type.lower(), block.key, fields)
                elif isinstance(block, model.ParsingFailedBlock) and _is_entry(block.raw or ""):
                    raise InputError(_fault(getattr(block.error, "abort_reason", None) or first_line(block.error)))
            except InputError as error:
                yield Rejection(file.name, place, str(error))
    if re.fullmatch(r"@\w*", text.rstrip().rpartition("\n")[2].strip()):
        yield Rejection(file.name, f"after line {first}", "broken BibTeX: the file is cut short")


def _is_entry(raw: str) -> bool:
    return not raw.lower().startswith(("@comment", "@preamble"))


def _fault(reason: str) -> str:
    if "end of file" in reason:
        return "broken BibTeX: a brace or quote is never closed, or the file is cut short"
    return f"broken BibTeX ({' '.join(reason.split())[:120]})"


def _stretches(file: TextFile) -> Iterator[tuple[int, str]]:
    """From each line that opens an entry up to the next, without lines that are commented out."""
    lines: list[str] = []
    first, depth, size = 1, 0, 0
    for number, line in enumerate(file.lines(), 1):
        if "@" in line and _OPENING.match(line):
            if lines:
                yield first, "".join(lines)
            lines, first, depth, size = [], number, 0, 0
            line = re.sub(r"@\s+", "@", line, count=1)
        elif depth <= 1 and line.lstrip().startswith("%"):
            line = "\n"
        depth += line.count("{") - line.count("}")
        if size <= ENTRY_LIMIT:
            lines.append(line)
            size += len(line)
    yield first, "".join(lines)


def _value(raw: str, strings: dict[str, str], limit: int) -> str:
    """Joins the pieces of `{a} # name # "b"`, which bibtexparser leaves as they are."""
    if len(raw) <= limit and _ONE_PIECE.fullmatch(raw):
        return raw[1:-1]
    pieces, at, size = [], 0, 0
    while at < len(raw):
        if raw[at] in '{"':
            end = _closed_at(raw, at)
            pieces.append(raw[at + 1 : end - 1])
        elif word := _BARE.match(raw, at):
            end = word.end()
            pieces.append(strings.get(word[0].lower(), word[0]))
        else:
            end = at
        if end == at or not (gap := _BETWEEN.match(raw, end)):
            raise InputError(f"broken BibTeX: a comma or brace is missing before {table.quoted(raw[end:].strip())}")
        at, size = gap.end(), size + len(pieces[-1])
        if size > limit:
            raise InputError(f"a value expands past the limit of {limit:,} characters")
    return "".join(pieces)


def _closed_at(raw: str, start: int) -> int:
    depth = 0
    for mark in _DELIMITER.finditer(raw, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0 and mark.start() > start and (mark[0] == '"') == (raw[start] == '"'):
            return mark.end()
    raise InputError("broken BibTeX: a brace or quote is never closed")
