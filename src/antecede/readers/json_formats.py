"""Telling which service wrote a JSON file, and reading it."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, Protocol

from antecede.documents import Batch, Rejection
from antecede.errors import InputError
from antecede.readers import lens
from antecede.readers.collecting import Found, collected
from antecede.readers.json_stream import Broken, Item, JsonStream
from antecede.readers.papers import openalex, semantic_scholar
from antecede.readers.patents import bigquery, odp, ops_json
from antecede.readers.text import TextFile


class Format(Protocol):
    """Both functions take a parsed page or a single record."""

    def recognises(self, value: Any) -> bool: ...

    def found(self, value: Any, name: str) -> Iterator[Found]: ...


_FORMATS: tuple[Format, ...] = (openalex, ops_json, odp, lens, semantic_scholar, bigquery)
_BAGS = {"results", "response", *semantic_scholar.BAGS, *odp.BAGS}
# No service has these beside an `id`, so whatever other columns such a record has, it is a row of a table.
_NATIVE_KEYS = ("other_ids", "kind", "organisations", "classifications", "family_id", "publication_period")
_COMPLAINTS = ("error", "message", "detailedMessage", "errorDetails", "errorDetailed")
_ERROR_KEYS = {*_COMPLAINTS, "code", "status", "statusCode", "reference", "requestIdentifier", "timestamp", "path"}
_ITEMS_TO_TELL = 1_000
_VALUES_TO_TELL = 5


def read_known_json(file: TextFile) -> Iterator[Batch] | None:
    """None if no known service wrote the file."""
    with file.open() as stream:
        items = islice(JsonStream(stream, _BAGS), _ITEMS_TO_TELL)
        values = list(islice((item.value for item in items if isinstance(item.value, dict | list)), _VALUES_TO_TELL))
    if values and all(map(_is_error, values)):
        raise InputError(f"{file.name} is {_error_reply(values[0])}")
    known = next(filter(None, map(_format_of, values)), None)
    return collected(_found(file, known)) if known else None


def _format_of(value: Any) -> Format | None:
    if isinstance(value, dict) and "id" in value and any(key in value for key in _NATIVE_KEYS):
        return None
    return next((known for known in _FORMATS if known.recognises(value)), None)


def _found(file: TextFile, known: Format) -> Iterator[Found]:
    with file.open() as stream:
        for item in JsonStream(stream, _BAGS):
            value = item.value
            if isinstance(value, Broken) or _is_error(value):
                cause = str(value) if isinstance(value, Broken) else _error_reply(value)
                yield Rejection(file.name, _place(item), cause)
            elif value is not None:
                # Files joined end to end can be of several services.
                known = known if known.recognises(value) else _format_of(value) or known
                for record in known.found(value, file.name):
                    yield _placed(record, item) if isinstance(record, Rejection) else record


def _place(item: Item) -> str:
    return f"line {item.line}" + (f", record {item.listed}" if item.listed else "")


def _placed(rejection: Rejection, item: Item) -> Rejection:
    return replace(rejection, record=_place(item) + ("" if rejection.record == "record 1" else f", {rejection.record}"))


def _is_error(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() <= _ERROR_KEYS and any(value.get(key) for key in _COMPLAINTS)


def _error_reply(reply: Any) -> str:
    said = ": ".join(str(reply[key]) for key in ("code", *_COMPLAINTS) if reply.get(key))
    return f"a service's error reply, not records: {json.dumps(said[:300])}"
