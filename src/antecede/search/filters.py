"""Checking what the user asked to filter by."""

import re
from collections.abc import Sequence
from datetime import date
from typing import TypedDict

from antecede.documents import PartialDate
from antecede.documents.records import KINDS
from antecede.documents.terms import class_path, name_words
from antecede.errors import InputError
from antecede.store import Where

Several = str | Sequence[str] | None
MAX_FILTER_VALUES = 1_000
MAX_FILTER_CHARACTERS = 1_000


class Filters(TypedDict, total=False):
    """Different filters must all hold. Of a filter's several values any will do, except that each `must` is needed."""

    before: date | str | None
    after: date | str | None
    kind: Several
    office: Several
    classification: Several
    owner: Several
    inventor: Several
    must: Several
    without: Several


def parse_filters(filters: Filters) -> Where:
    """Everything but `before`, which is a cut-off and not a plain filter."""
    if unknown := filters.keys() - Filters.__annotations__:
        raise TypeError(f"unknown filter {min(unknown)!r}; there are {', '.join(Filters.__annotations__)}")
    kinds = tuple(kind.lower() for kind in _values("kind", filters.get("kind")))
    if wrong := [kind for kind in kinds if kind not in KINDS]:
        raise InputError(f"kind must be patent, paper or other, not {wrong[0]!r}")
    after, before = filters.get("after"), filters.get("before")
    if after and before and day(after) >= day(before):
        raise InputError(f"nothing can be published both from {day(after)} on and before {day(before)}")
    return Where(
        kinds=kinds,
        offices=tuple(office.upper() for office in _values("office", filters.get("office"))),
        classes=tuple(class_path(code)[-1] for code in _values("class", filters.get("classification"))),
        owners=tuple(tuple(name_words(name)) for name in _values("owner", filters.get("owner"))),
        people=tuple(tuple(name_words(name)) for name in _values("inventor", filters.get("inventor"))),
        must=_values("must", filters.get("must")),
        without=_values("without", filters.get("without")),
        after=None if after is None else day(after),
    )


def day(value: date | str) -> date:
    """A year or a month stands for its start, so `before` and `after` of one value split the corpus in two."""
    return PartialDate.parse(value).first_day


def _values(name: str, given: Several) -> tuple[str, ...]:
    values = tuple(valid_text(value).strip() for value in ([given] if isinstance(given, str) else given or ()))
    if len(values) > MAX_FILTER_VALUES or any(len(value) > MAX_FILTER_CHARACTERS for value in values):
        raise InputError(
            f"the {name} filter takes {MAX_FILTER_VALUES} values of {MAX_FILTER_CHARACTERS} characters at most"
        )
    for value in values:
        if not re.search(r"[^\W_]", value):
            raise InputError(f"the {name} filter needs a letter or a digit, and {value!r} has none")
    return values


def valid_text(text: str) -> str:
    """A terminal can hand over bytes that are no characters, which no library below accepts."""
    return text.encode("utf-8", "replace").decode()
