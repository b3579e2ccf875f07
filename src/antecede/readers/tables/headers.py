"""Which of a table's columns is which of ours."""

import re
from collections.abc import Mapping, Sequence

from antecede.documents.records import DOCUMENT_SCHEMA, EVENTS
from antecede.errors import InputError
from antecede.readers.tables.table import Table, quoted

Vocabulary = Mapping[str, Sequence[str]]

# The usual names of each column, best first. Its native name goes before them all.
_USUAL_NAMES = {
    "id": "publication number, publication no, pub number, pub no, patent number, patent no, patent id, "
    "document id, doc id, document number, paper id, identifier, doi",
    "title": "invention title, patent title, article title, paper title, document title",
    "abstract": "patent abstract, abstract text, text",
    "claims": "claims text, claim",
    "priority_date": "earliest priority date, earliest priority",
    "filing_date": "application date, date filed, filed",
    "publication_date": "pub date, date published, published",
    "year": "publication year, pub year",
    "family_id": "family, family number, simple family id, docdb family id",
    "classifications": "classification, cpc, cpc codes, cpc classifications, ipc, ipc codes, ipc classifications",
    "organisations": "organizations, organisation, organization, owners, owner, assignees, assignee, "
    "applicants, applicant",
    "inventors": "inventor",
    "authors": "author",
    "office": "patent office, jurisdiction",
    "language": "lang",
    "url": "link",
}


def _vocabulary(names: Mapping[str, str]) -> Vocabulary:
    return {native: [native, *filter(None, usual.split(", "))] for native, usual in names.items()}


DOCUMENT_NAMES = _vocabulary({name: _USUAL_NAMES.get(name, "") for name in (*DOCUMENT_SCHEMA, "citations")})
CITATION_NAMES = _vocabulary(
    {
        "citing": "citing id, citing patent, citing paper, citing document, citing doi",
        "cited": "cited id, cited patent, cited paper, cited document, cited doi",
        "category": "citation category",
        "cited_by": "",
    }
)
CITED_ITEM_NAMES = {**CITATION_NAMES, "cited": [*CITATION_NAMES["cited"], *DOCUMENT_NAMES["id"]]}
QUERY_NAMES = _vocabulary(
    {
        "id": "query id, qid, " + _USUAL_NAMES["id"],
        "title": _USUAL_NAMES["title"],
        "abstract": "patent abstract, abstract text",
        "text": "query text, query",
    }
)
DATE_COLUMNS = [f"{event}_{precision}" for event in EVENTS for precision in ("date", "period")]


def _key(header: str) -> str:
    return re.sub(r"[\s_.\-\u200b\ufeff]+|\(s\)", "", header.casefold())


_KNOWN = {
    _key(name)
    for vocabulary in (DOCUMENT_NAMES, CITATION_NAMES, QUERY_NAMES)
    for names in vocabulary.values()
    for name in names
}


def is_known(header: str) -> bool:
    return _key(header) in _KNOWN


def match(headers: Sequence[str], vocabulary: Vocabulary) -> dict[str, str]:
    """The header that stands for each native name, for those that have one."""
    by_key = {_key(header): header for header in reversed(headers)}
    matched = {}
    for native, names in vocabulary.items():
        if native in headers:
            matched[native] = native
        elif found := [by_key[key] for key in map(_key, names) if key in by_key]:
            matched[native] = found[0]
    return matched


def lacking(table: Table, what: str) -> InputError:
    found = ", ".join(map(quoted, table.columns[:40])) + (", ..." if len(table.columns) > 40 else "")
    return InputError(f"{table.name} has no {what}; its columns are {found}")
