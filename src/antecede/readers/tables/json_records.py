"""JSON records, one a line or in an array."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

import polars as pl
import pyarrow as pa

from antecede.documents import Rejection
from antecede.errors import InputError
from antecede.readers.shallow_json import DECODER
from antecede.readers.tables import table
from antecede.readers.tables.cells import tidied
from antecede.readers.tables.table import Chunk
from antecede.readers.text import REMARKS, TextFile

Layout = Literal["lines", "stream"]
Numbered = Iterator[tuple[int, int, dict[str, Any] | Rejection]]

_MOST_COLUMNS = 2_000
_MOST_FIELDS = 200
_BLOCK = 2**20
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")


def json_layout(start: str) -> Layout | None:
    """How a file that starts so holds its records, if it is JSON. A stream's records may span lines."""
    if re.match(r"\[\s*([{\]]|null\s*[,\]]|$)|\{[ \t]*\n", start):
        return "stream"
    lines = [line.lstrip() for line in start.split("\n") if line.strip() and not line.startswith(REMARKS)]
    records = sum(line.startswith('{"') for line in lines)
    return "lines" if start.startswith("{") or records > len(lines) / 2 else None


class JsonTable:
    def __init__(self, file: TextFile, layout: Layout) -> None:
        self.name = file.name
        self._file = file
        self._records, self._unit = (self._lines, "line") if layout == "lines" else (self._stream, "record")
        keys: dict[str, Any] = {}
        broken = None
        for *_, record in self._records():
            if isinstance(record, Rejection):
                broken = broken or record
                continue
            keys.update(record)
            if len(keys) > _MOST_COLUMNS:
                raise InputError(f"{self.name} has more than {_MOST_COLUMNS:,} different keys")
        if broken and not keys:
            raise InputError(str(broken))
        self._keys = {_encodable(key): key for key in keys}
        self.columns = list(self._keys)

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        filled = (
            (number, size, record)
            for number, size, record in self._records()
            if isinstance(record, Rejection) or not all(map(_is_blank, record.values()))
        )
        for numbers, records, rejections in table.batched(filled, rows):
            values = (
                _column([record.get(key) for record in records]).alias(name)
                for name, key in zip(columns, map(self._keys.__getitem__, columns), strict=True)
            )
            yield Chunk(tidied(pl.DataFrame(list(values))), self.name, self._unit, numbers, rejections)

    def _lines(self) -> Numbered:
        for number, line in enumerate(self._file.lines(), 1):
            if not (text := line.strip().removesuffix(",")) or text.startswith(REMARKS):
                continue
            try:
                record = self._checked(DECODER.decode(text), number)
            except (ValueError, RecursionError) as error:
                record = Rejection(self.name, f"line {number}", _fault(error))
            yield number, len(line), record

    def _stream(self) -> Numbered:
        with self._file.open() as stream:
            text = stream.read(_BLOCK).lstrip("\ufeff").lstrip()
            position = number = 0
            in_array = False
            while True:
                if gap := _BETWEEN_RECORDS.match(text, position):
                    position = gap.end()
                if text.startswith("]" if in_array else "[", position):
                    in_array, position = not in_array, position + 1
                    continue
                try:
                    value, end = DECODER.raw_decode(text, position)
                except (ValueError, RecursionError) as error:
                    # The record may only be unfinished: double what is held of it and try again.
                    text, position, place = text[position:], 0, f"record {number + 1}"
                    unfinished = getattr(error, "msg", "").startswith("Unterminated") or (
                        len(getattr(error, "doc", "")) - getattr(error, "pos", 0) < 16
                    )
                    if unfinished and len(text) > table.RECORD_LIMIT:
                        raise table.too_large(self.name, place) from error
                    if unfinished and (more := stream.read(max(_BLOCK, len(text)))):
                        text += more
                        continue
                    if not text and not in_array:
                        return
                    cause = _fault(error) + (": is the file cut short?" if unfinished else "")
                    yield (
                        number + 1,
                        0,
                        Rejection(self.name, place, cause if unfinished else cause + ": the rest is lost"),
                    )
                    return
                number += 1
                if end - position > table.RECORD_LIMIT:
                    raise table.too_large(self.name, f"record {number}")
                yield number, end - position, self._checked(value, number)
                position = end

    def _checked(self, value: Any, number: int) -> dict[str, Any] | Rejection:
        if isinstance(value, dict):
            return value
        return {} if value is None else Rejection(self.name, f"{self._unit} {number}", "not a JSON object")


def _fault(error: Exception) -> str:
    detail = error.msg if isinstance(error, json.JSONDecodeError) else "a value is too long or too deep"
    return f"broken JSON ({detail.removesuffix(' starting at')})"


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _column(values: list[Any]) -> pl.Series:
    """The values in their own type where they share one, else as text."""
    types = set(map(type, values)) - {type(None)}
    if str in types and len(types) > 1:
        values = [None if _is_blank(value) else value for value in values]
        types = set(map(type, values)) - {type(None)}
    # Objects used as maps would make a field of every key.
    is_map = types == {dict} and len({key for value in values for key in value or ()}) > _MOST_FIELDS
    if not is_map and (len(types) <= 1 or types == {int, float}):
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            array = pa.array(values)
            if "struct<>" not in str(array.type):
                return pl.Series(array)
    texts = (v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values)
    return pl.Series([text and _encodable(text) for text in texts], dtype=pl.String)


def _encodable(text: str) -> str:
    """JSON can escape half of a surrogate pair, which UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
