"""Rows of Google's `patents.publications` table, exported from BigQuery as JSON."""

import re
from collections.abc import Iterator
from typing import Any

from antecede.documents import Citation, Document
from antecede.documents.references import application, literature
from antecede.errors import InputError
from antecede.readers.collecting import Found
from antecede.readers.patents import docdb_values as docdb
from antecede.readers.patents import printed
from antecede.readers.values import Json, at, each, first_record, listed, prose, text, texts, when

_NUMBER = re.compile(r"([A-Z]{2})-([^-]+(?:-\d+)*)(?:-([A-Z]\d?)?)?")
_TEXT_KEYS = ("title_localized", "abstract_localized", "claims_localized", "description_localized")
_NESTED_KEYS = ("cpc", "ipc", "citation", "assignee_harmonized", "inventor_harmonized")


def recognises(value: Any) -> bool:
    """A query that flattened every field gives an ordinary table."""
    row = first_record(value)
    if "id" in row or "publication_number" not in row:
        return False
    is_nested = any(first_record(row.get(key)) for key in _NESTED_KEYS) and "title" not in row and "abstract" not in row
    return is_nested or any(isinstance(row.get(key), list | dict) for key in _TEXT_KEYS)


def found(value: Any, name: str) -> Iterator[Found]:
    return each(listed(value), _row, name)


def _row(row: Json) -> Iterator[Document]:
    if not (number := _publication(row.get("publication_number"))):
        raise InputError("no publication_number")
    (title, title_language), (abstract, language), (claims, _), (description, _) = (
        docdb.in_english(row.get(key), "language") for key in _TEXT_KEYS
    )
    family = text(row.get("family_id"))
    filed = _NUMBER.fullmatch(text(row.get("application_number")) or "")
    yield Document(
        number,
        title=prose(title),
        abstract=prose(abstract),
        claims=printed.claims_in((docdb.paragraphs(claims) or "").split("\n")),
        description=docdb.paragraphs(description),
        kind="patent",
        priority_date=when(row.get("priority_date")),
        filing_date=when(row.get("filing_date")),
        publication_date=when(row.get("publication_date")),
        family_id=None if family in ("-1", "0") else family,
        classifications=printed.classes(texts(at(row, "cpc", "code")) + texts(at(row, "ipc", "code"))),
        organisations=texts(row.get("assignee") or at(row, "assignee_harmonized", "name")),
        inventors=texts(row.get("inventor") or at(row, "inventor_harmonized", "name")),
        office=number[:2],
        language=language if abstract else title_language,
        other_ids=docdb.application_ids(*filed.groups()) if filed else (),
        citations=[one for one in map(_citation, listed(row.get("citation"))) if one],
    )


def _publication(written: Any) -> str | None:
    number = text(written)
    return docdb.publication(*parts.groups()) if (parts := _NUMBER.fullmatch(number or "")) else number


def _citation(entry: Json) -> Citation | None:
    cited = _publication(entry.get("publication_number"))
    if not cited and (words := text(entry.get("npl_text"))):
        cited = literature(words)
    if not cited and (filed := _NUMBER.fullmatch(text(entry.get("application_number")) or "")):
        # With its kind left on, a number that is not whole cannot be taken for another application's.
        [cited] = docdb.application_ids(*filed.groups()) or [application(filed[1], filed[2] + (filed[3] or "A"))]
    return docdb.citation(cited, entry.get("type"), entry.get("category")) if cited else None
