"""Which of a table's columns is which of ours."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from antecede.documents.records import DOCUMENT_SCHEMA, EVENTS
from antecede.errors import InputError
from antecede.readers.tables.table import Table, quoted, unused_name

Vocabulary = Mapping[str, Sequence[str]]

# The usual names of each column, best first. Its native name goes before them all.
_USUAL_NAMES = {
    "id": "display key, publication number, publication no, pub number, pub no, patent number, patent no, patent id, "
    "document id, doc id, document number, paper id, identifier, doi",
    "title": "invention title, patent title, article title, paper title, document title",
    "abstract": "patent abstract, abstract text, abstract note, text",
    "claims": "claims text, claim",
    "priority_date": "earliest priority date, earliest priority",
    "filing_date": "application date, date of application, filing/creation date, date filed, filed",
    "publication_date": "pub date, date published, date of publication, published",
    "year": "publication year, pub year",
    "family_id": "family, family number, simple family id, docdb family id",
    "classifications": "classification, cpc, cpc codes, cpc classifications, cooperative patent classification, "
    "ipc, ipc codes, ipc classifications, ipcr classifications, international classification",
    "organisations": "organizations, organisation, organization, owners, owner, assignees, assignee, "
    "applicants, applicant",
    "inventors": "inventor, inventor/author",
    "authors": "author, author/s",
    "office": "patent office, jurisdiction",
    "language": "lang",
    "url": "link, result link, external url",
    "citations": "cited patents, cited documents, backward citations",
}
LINES_ABOVE = 50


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
# In the order in which one stands in for a missing id.
PAPER_ID_NAMES = {
    "doi": ["doi"],
    "openalex": ["openalex id", "openalex"],
    "pmid": ["pmid", "pubmed id"],
    "pmcid": ["pmcid"],
    "arxiv": ["arxiv id", "arxiv"],
    "lens": ["lens id"],
}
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


@lru_cache(maxsize=2**12)
def _key(header: str) -> str:
    return re.sub(r"[\s_.\-\u200b\ufeff]+|\(s\)", "", unicodedata.normalize("NFKC", header).casefold())


_KNOWN = {
    _key(name)
    for vocabulary in (DOCUMENT_NAMES, CITATION_NAMES, QUERY_NAMES, PAPER_ID_NAMES)
    for names in vocabulary.values()
    for name in names
}


def is_known(header: str, own_headers: Collection[str] = ()) -> bool:
    return _key(header) in _KNOWN or _key(header) in map(_key, own_headers)


def is_exported(headers: Collection[str]) -> bool:
    """A corpus's export keeps its sources' headers as own columns, which must not be read a second time."""
    return all(name in headers for name in ("id", "kind", "publication_period", "other_ids"))


def likelihood(cells: Sequence[str], line: int, own_headers: Collection[str]) -> tuple[int, bool, int, int]:
    """Orders the rows at the top of a table: the header has the most known names. Titles and `sep=;` have none."""
    filled = {cell.strip() for cell in cells} - {""}
    known = sum(is_known(cell, own_headers) or cell.lower().endswith("_id") for cell in filled)
    return known, len(filled) > 1, -line, len(filled)


def positions(cells: Sequence[str]) -> dict[str, int]:
    """Each column's place under a name of its own. A nameless first one is the row number of pandas and R."""
    found: dict[str, int] = {}
    for position, cell in enumerate(cells):
        if position or cell.strip() not in ("", "Unnamed: 0"):
            found[unused_name(cell.strip() or f"column_{position + 1}", found)] = position
    return found


def find(headers: Sequence[str], wanted: str) -> str | None:
    if wanted in headers:
        return wanted
    key = _key(wanted)
    return next((header for header in headers if _key(header) == key), None) if key else None


def chosen(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's choice of headers, under native names. An empty header says that a table has no such column."""
    names = {**DOCUMENT_NAMES, **CITATION_NAMES}
    found = {}
    for name, header in columns.items():
        if not (matched := match([name], names)):
            raise InputError(f"--column names {quoted(name)}, which is not one of {', '.join(names)}")
        found[next(iter(matched))] = header.strip()
    return found


def with_chosen(table: Table, vocabulary: Vocabulary, choice: Mapping[str, str]) -> dict[str, str]:
    """As `match`, but the user's choice comes first. Among several tables, one may do without it."""
    found = {name: find(table.columns, header) for name, header in choice.items() if name in vocabulary}
    matched = match([header for header in table.columns if header not in found.values()], vocabulary)
    if "id" not in matched:  # as when one column is both the id and the title
        matched |= match(table.columns, {name: usual for name, usual in vocabulary.items() if name == "id"})
    for name, header in found.items():
        if header:
            matched[name] = header
        elif not choice[name]:
            matched.pop(name, None)
        elif name not in matched:
            raise lacking(table, f"column {quoted(choice[name])}, which --column names")
    return matched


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


def lacking(table: Table, what: str, advice: str = "") -> InputError:
    found = ", ".join(map(quoted, table.columns[:40])) + (", ..." if len(table.columns) > 40 else "")
    return InputError(f"{table.name} has no {what}; its columns are {found}" + (f": {advice}" if advice else ""))
