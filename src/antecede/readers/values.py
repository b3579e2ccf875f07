"""Loosely typed values of JSON records and bibliographies, made fit for a `Document`.

A value of the wrong type raises, and `each` turns that into the rejection of its record alone.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from antecede.documents import PartialDate, Rejection
from antecede.errors import InputError, first_line
from antecede.readers.collecting import Found
from antecede.readers.tables import dates
from antecede.readers.tables.table import quoted

Json = dict[str, Any]

_ID_KEYS = ("id", "paperId", "corpusid", "lens_id", "applicationNumberText", "publication_number")
# Only the tags that publishers use, so that `a<b and c>d` survives.
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
_BLOCK_TAG = re.compile(r"</?(?:jats:)?(?:p|br|div|h\d|li|ul|ol|sec|title|abstract|list(?:-item)?)" + _ATTRIBUTES, re.I)
_INLINE_TAG = re.compile(
    r"</?(?:(?:jats|mml|ns\d):[\w-]+|[abiu]|em|strong|su[bp]|inf|scp?|span|font|tt|italic|bold|small|"
    r"(?:inline|disp)-formula|formula|tex(?:-math)?|ext-link|xref)" + _ATTRIBUTES,
    re.I,
)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,30};)")


def each(records: list[Any], convert: Callable[[Json], Iterable[Found]], source: str) -> Iterator[Found]:
    """What each record holds, or why it cannot be taken. A null stands for an id that the service did not know."""
    for number, record in enumerate(records, 1):
        if record is None:
            continue
        try:
            if not isinstance(record, dict):
                raise InputError("not a JSON object")
            found = list(convert(record))
        except InputError as error:
            found = [Rejection(source, _place(record, number), str(error))]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"a field has an unexpected shape ({first_line(error)})"
            found = [Rejection(source, _place(record, number), cause)]
        yield from found


def _place(record: Any, number: int) -> str:
    name = next((record[key] for key in _ID_KEYS if record.get(key)), None) if isinstance(record, dict) else None
    return f"id {quoted(str(name))}" if name else f"record {number}"


def records_in(value: Any, *bags: str) -> list[Any]:
    """The records of a page that keeps them under one of those keys, of a bare list, or the one record itself."""
    if isinstance(value, dict):
        return next((listed(value[bag]) for bag in bags if bag in value), [value])
    return listed(value)


def first_record(value: Any, *bags: str) -> Json:
    return next((record for record in records_in(value, *bags) if isinstance(record, dict)), {})


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def at(value: Any, *path: str) -> Any:
    """What lies under those keys, or None if any is missing. A list on the way gives a flat list."""
    for step, key in enumerate(path):
        if isinstance(value, list):
            return [found for item in value for found in listed(at(item, *path[step:]))]
        if not value:
            return None
        value = value.get(key)
    return value


def text(value: Any) -> str | None:
    """On one line, or None if it is blank."""
    if type(value) is not str:
        if value is None or value == []:
            return None
        if type(value) not in (int, float):
            raise TypeError(f"{quoted(str(value))} is not text")
        return str(value).removesuffix(".0")
    if value.isprintable() and "  " not in value:
        return value.strip() or None
    # JSON can escape half of a surrogate pair, which UTF-8 cannot hold.
    return " ".join(value.encode(errors="replace").decode().replace("\0", " ").split()) or None


def prose(value: Any) -> str | None:
    """`text` without HTML or JATS markup."""
    if isinstance(value, str):
        if "&" in value:
            value = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]}"), value)
        if "<" in value:
            value = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", value))
    return text(value)


def texts(values: Any) -> list[str]:
    """Without blanks and repeats."""
    return list(dict.fromkeys(filter(None, map(text, listed(values)))))


def when(value: Any) -> PartialDate | None:
    """A date in any spelling that leaves no doubt which number is the day."""
    if not (written := text(value)):
        return None
    readings = {dates.attempt(written, day_first) for day_first in (True, False)}
    possible = [reading for reading in readings if not isinstance(reading, str)]
    if len(possible) == 1:
        return possible[0]
    fault = "could have the day or the month first: write YYYY-MM-DD" if possible else readings.pop()
    raise InputError(f"the date {quoted(written)} {fault}")


def year_of(value: Any) -> int | None:
    return known.year if (known := when(value)) else None


def earliest(values: Iterable[Any]) -> PartialDate | None:
    return min(filter(None, map(when, values)), key=lambda known: known.last_day, default=None)
