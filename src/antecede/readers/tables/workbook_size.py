"""Measuring a workbook before it is opened.

A sheet is held whole, as a grid that reaches to its last row and column, with every repeat of a text spelled out.
A small file can ask for more of that than there is memory, and the library would end the process.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.parsers import expat

from antecede.errors import InputError

BYTE_LIMIT = 500_000_000
CELL_LIMIT = 25_000_000

_FILLED_CELL = re.compile(rb'\sr="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_SHARED_TEXT = re.compile(rb'\st="s"[^>/]*>\s*<(?:\w+:)?v>(\d{1,9})<')


def check_size(path: Path, name: str) -> None:
    for cells, size in _measures(path):
        if cells > CELL_LIMIT or size > BYTE_LIMIT:
            limit = f"{CELL_LIMIT:,} cells a sheet" if cells > CELL_LIMIT else f"{BYTE_LIMIT // 10**6} MB"
            raise InputError(f"{name} holds more than the limit of {limit}: save it as CSV")


def _measures(path: Path) -> Iterator[tuple[int, int]]:
    yield 0, path.stat().st_size
    with path.open("rb") as stream:
        if stream.read(2) != b"PK":
            return
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if not re.search(r"\.(png|jpe?g|gif|tiff?)$", part.filename)]
        yield 0, sum(part.file_size for part in parts)
        lengths: list[int] = []
        # Reading a part to its end also proves its stated size.
        for part in sorted(parts, key=lambda part: "sharedStrings" not in part.filename):
            with archive.open(part) as content:
                if part.filename == "content.xml":
                    yield _OpenDocument().measure(content)
                elif "sharedStrings" in part.filename:
                    lengths += [len(text) for block in _blocks(content, b"si>") for text in _shared(block)]
                else:
                    yield _sheet(content, lengths)


def _blocks(content: IO[bytes], ending: bytes) -> Iterator[bytes]:
    held: list[bytes] = []
    while block := content.read(2**22):
        whole, found, rest = block.rpartition(ending)
        if found:
            yield b"".join([*held, whole, found])
            held = []
        held.append(rest)


def _shared(block: bytes) -> list[bytes]:
    return re.split(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>", block)[:-1]


def _sheet(content: IO[bytes], lengths: list[int]) -> tuple[int, int]:
    height = width = size = 0
    for block in _blocks(content, b"row>"):
        cells = _FILLED_CELL.findall(block)
        height = max([height, *map(int, {row for _, row in cells})])
        for letters in {column for column, _ in cells}:
            width = max(width, sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))
        size += sum(lengths[index] for index in map(int, _SHARED_TEXT.findall(block)) if index < len(lengths))
    return height * width, size


class _OpenDocument:
    """Rows and cells say how often they repeat. Empty ones do so to the sheet's end, and cost nothing."""

    def __init__(self) -> None:
        self._row = self._column = self._rows = self._columns = self._width = self._cells = self._size = 0

    def measure(self, content: IO[bytes]) -> tuple[int, int]:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        parser.ParseFile(content)
        return self._cells, self._size

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._row = self._width = 0
        elif tag == "table:table-row":
            self._rows = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self._row, self._column = self._row + self._rows, 0
        elif tag.endswith("table-cell"):
            self._columns = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self._column += self._columns
            if any(name.startswith("office:") for name in attributes):
                self._width = max(self._width, self._column)
                self._cells = max(self._cells, self._row * self._width)

    def _text(self, text: str) -> None:
        self._size += len(text) * self._rows * self._columns
