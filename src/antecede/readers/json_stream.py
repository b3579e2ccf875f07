"""The values of a JSON file one by one, in flat memory, however it is laid out."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, TextIO

from antecede.readers.shallow_json import DECODER
from antecede.readers.tables import table
from antecede.readers.text import REMARKS

MOST_CONTAINERS = 2_000_000

_BLOCK = 2**20
_GAP = re.compile(r"[\s,\ufeff]*")
_COLON = re.compile(r"[\s:]*")
_DEEPEST_PAGE = 3


class Broken(Exception):
    """Why a value cannot be read."""


class Item(NamedTuple):
    """`value` is `Broken` if nothing could be read. `listed` is its number in the array that it was taken out of."""

    line: int
    listed: int | None
    value: Any


class JsonStream:
    """Yields each value at the top of a file, and each item of an array there.

    A page too long for one block, or broken inside, is taken apart at the keys `bags`, which hold its records:
    each of those comes as a page of its own.
    """

    def __init__(self, stream: TextIO, bags: Collection[str]) -> None:
        self._stream, self._bags = stream, bags
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0
        self._indent = ""

    def __iter__(self) -> Iterator[Item]:
        while first := self._peek():
            line = self._line_here()
            if self._text.startswith(REMARKS, self._at) or first == "#":
                self._skip_to("\n")
                continue
            try:
                if first == "[":
                    yield from self._items(())
                elif (whole := self._buffered()) is not None:
                    yield Item(line, None, whole)
                elif first == "{":
                    yield from self._page(line)
                else:
                    yield Item(line, None, self._value())
            except Broken as fault:
                yield Item(line, None, fault)
                self._skip_to("\n{")

    def _buffered(self) -> Any:
        if len(self._text) - self._at < _BLOCK // 4:
            self._fill()
        try:
            value, self._at = DECODER.raw_decode(self._text, self._at)
        except ValueError, RecursionError:
            return None
        return value

    def _page(self, line: int) -> Iterator[Item]:
        if (path := self._path_to_records()) is None:
            yield Item(line, None, self._value())
            return
        yield from self._items(path)
        for _ in path:
            while self._peek() != "}":
                self._value()
                self._peek(_COLON)
            self._at += 1

    def _path_to_records(self) -> list[str] | None:
        """Moves to the array of a page's records, if one opens in the text at hand, and gives the keys above it."""
        path: list[str] = []
        at, text = self._at + 1, self._text
        try:
            while len(path) < _DEEPEST_PAGE:
                key, at = DECODER.raw_decode(text, _past(_GAP, text, at))
                at = _past(_COLON, text, at)
                if not isinstance(key, str) or key in ("id", "lens_id"):
                    break
                if key not in self._bags or not text.startswith(("[", "{"), at):
                    at = DECODER.raw_decode(text, at)[1]
                    continue
                path.append(key)
                if text[at] == "[":
                    self._at = at
                    return path
                at += 1
        except ValueError, RecursionError:
            pass
        return None

    def _items(self, path: Sequence[str]) -> Iterator[Item]:
        self._at += 1
        number = 0
        while self._peek() != "]":
            number += 1
            line, indent = self._line_here(), self._indent
            try:
                value = self._value()
                for depth, key in enumerate(reversed(path)):
                    value = {key: value if depth else [value]}
            except Broken as fault:
                # Only the layout can show where the next record starts.
                if indent == "" or not self._skip_to(indent + "{"):
                    raise Broken(f"record {number}: {fault}; no record after it in the list was read") from fault
                value = fault
            yield Item(line, number, value)
        self._at += 1

    def _value(self) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Unterminated") and len(self._text) - error.pos > 16:
                    raise Broken(f"broken JSON ({error.msg})") from None
                self._check_size(len(self._text))
                if not self._fill():
                    closed = not error.msg.startswith("Unterminated") and "}" in error.doc[error.pos :]
                    raise Broken(f"broken JSON ({error.msg if closed else 'the file is cut short'})") from None
            except RecursionError:
                raise Broken("nested too deeply") from None
            except ValueError:
                raise Broken("a number is too long") from None
            else:
                # A number at the end of the block may go on in the next.
                if end < len(self._text) or not isinstance(value, int | float) or not self._fill():
                    self._check_size(end)
                    self._at = end
                    return value

    def _check_size(self, end: int) -> None:
        if end - self._at > table.RECORD_LIMIT:
            raise Broken(f"a record is larger than the limit of {table.RECORD_LIMIT // 10**6} MB")
        if end - self._at > _BLOCK and sum(self._text.count(c, self._at, end) for c in "[{") > MOST_CONTAINERS:
            raise Broken(f"a record has more than the limit of {MOST_CONTAINERS:,} lists and objects")

    def _peek(self, gap: re.Pattern[str] = _GAP) -> str:
        """The next character that matters. Notes the line break and indent before it, if it starts a line."""
        while (end := _past(gap, self._text, self._at)) == len(self._text):
            self._at = max(self._at, end - 200)
            if not self._fill():
                self._at = len(self._text)
                return ""
        line_break = self._text.rfind("\n", self._at, end)
        self._indent, self._at = "" if line_break < 0 else self._text[line_break:end], end
        return self._text[end]

    def _skip_to(self, start: str) -> bool:
        """Moves on to the next `start`, or to the end."""
        while (found := self._text.find(start, self._at)) < 0:
            self._at = max(self._at, len(self._text) - len(start))
            if not self._fill():
                self._at = len(self._text)
                return False
        self._at = found
        return True

    def _fill(self) -> bool:
        """Drops what has been read, and at least doubles what is left, so that retries stay linear."""
        left = len(self._text) - self._at
        if not (more := self._stream.read(max(_BLOCK, min(left, table.RECORD_LIMIT + 1 - left)))):
            return False
        self._line_here()
        self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return True

    def _line_here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line


def _past(gap: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := gap.match(text, at)) else at
