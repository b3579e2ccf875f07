"""OPS replies in JSON, turned back into the XML that they were made from."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from antecede.documents import Rejection
from antecede.errors import InputError
from antecede.readers.collecting import Found
from antecede.readers.patents.exchange import NO_RECORDS
from antecede.readers.xml.elements import Element
from antecede.readers.xml.formats import READERS, REPLY, read_record
from antecede.readers.xml.parsing import DEPTH_LIMIT

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_ROOTS = (REPLY, "exchange-documents", "exchange-document", "fault")


def recognises(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    roots = _ROOTS if len(value) == 1 else (REPLY,)  # a user's own record may have a column called `fault`
    return any(_local(key) in roots and isinstance(content, dict | list) for key, content in value.items())


def found(value: Any, name: str) -> Iterator[Found]:
    """Raises `InputError` if the reply is a fault, or of a service that gives no documents."""
    reply = etree.Element("reply")
    try:
        _fill(reply, value, 0)
        for fault in reply.iterchildren("fault"):
            yield from read_record(fault, name)
        records = list(reply.iter(*READERS))
        if not records and not reply.xpath("//*[@total-result-count = '0'] | //exchange-documents"):
            raise InputError(NO_RECORDS)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    for position, record in enumerate(records, 1):
        try:
            yield from read_record(record, name)
        except InputError as error:
            number = record.get("doc-number")
            yield Rejection(name, f"record {position}" + (f" (number {number[:30]})" if number else ""), str(error))


def _fill(element: Element, value: Any, depth: int) -> None:
    """Attributes are `@name` and text is `$`. An element is an object when single, and a list when repeated."""
    if depth > DEPTH_LIMIT:
        raise InputError(f"it is nested deeper than the limit of {DEPTH_LIMIT} levels")
    for key, content in (value if isinstance(value, dict) else {"$": value}).items():
        if key == "$":
            element.text = _text(content)
        elif not _NAME.fullmatch(name := _local(key)) or key == "@xmlns":
            continue
        elif key.startswith("@"):
            element.set(name, _text(content))
        else:
            for one in content if isinstance(content, list) else [content]:
                _fill(etree.SubElement(element, name), one, depth + 1)


def _local(key: object) -> str:
    return str(key).removeprefix("@").rpartition(":")[2]


def _text(content: Any) -> str:
    pieces = content if isinstance(content, list) else [content]
    return _NOT_IN_XML.sub(" ", " ".join(str(piece) for piece in pieces if isinstance(piece, str | int | float)))
