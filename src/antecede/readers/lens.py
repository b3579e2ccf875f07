"""The Lens's JSON, of patents and of scholarly works: exports, and replies of its API."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from antecede.documents import Citation, Document, PartialDate
from antecede.documents.references import doi_in, literature
from antecede.errors import InputError
from antecede.readers.collecting import Found
from antecede.readers.languages import language_code
from antecede.readers.papers.identifiers import paper_id, paper_ids
from antecede.readers.patents import docdb_values as docdb
from antecede.readers.patents import printed
from antecede.readers.values import (
    Json,
    at,
    each,
    earliest,
    first_record,
    listed,
    prose,
    records_in,
    text,
    texts,
    when,
    year_of,
)

_PATENT_KEYS = ("biblio", "doc_key", "doc_number", "families", "jurisdiction", "claims", "legal_status")


def recognises(value: Any) -> bool:
    if isinstance(value, dict) and value.keys() >= {"total", "results"} and not value.get("data"):
        return isinstance(value["results"], int)
    record = first_record(value, "data")
    return "id" not in record and (paper_id("lens", str(record.get("lens_id"))) is not None or "doc_key" in record)


def found(value: Any, name: str) -> Iterator[Found]:
    is_empty = isinstance(value, dict) and "total" in value and "data" not in value
    return each([] if is_empty else records_in(value, "data"), _record, name)


def _record(record: Json) -> Iterator[Document]:
    is_patent = any(key in record for key in _PATENT_KEYS) or isinstance(record.get("abstract"), list)
    yield _patent(record) if is_patent else _work(record)


def _patent(record: Json) -> Document:
    biblio = record.get("biblio") or {}
    keyed = dict(zip(("jurisdiction", "doc_number", "kind"), str(record.get("doc_key")).split("_"), strict=False))
    number = _number(record) or _number(biblio.get("publication_reference")) or _number(keyed)
    ids = [*filter(None, [number]), *paper_ids(lens=record.get("lens_id"))]
    if not ids:
        raise InputError("no publication number and no Lens id")
    title, title_language = docdb.in_english(biblio.get("invention_title"), "lang")
    abstract, language = docdb.in_english(record.get("abstract"), "lang")
    claims, _ = docdb.in_english(record.get("claims"), "lang", "claims")
    filing = biblio.get("application_reference") or {}
    priorities = [
        at(biblio, "priority_claims", "earliest_claim", "date"),
        *listed(at(biblio, "priority_claims", "claims", "date")),
    ]
    classes = (at(biblio, f"classifications_{scheme}", "classifications", "symbol") for scheme in ("cpc", "ipcr"))
    return Document(
        ids[0],
        title=prose(title),
        abstract=prose(abstract),
        claims=_claims(listed(claims)),
        description=docdb.paragraphs(docdb.in_english(record.get("description"), "lang")[0]),
        kind="patent",
        priority_date=earliest([*priorities, filing.get("date")]) if any(priorities) else None,
        filing_date=when(filing.get("date")),
        publication_date=when(record.get("date_published") or at(biblio, "publication_reference", "date")),
        family_id=_family(at(record, "families", "simple_family")),
        classifications=printed.classes(symbol for scheme in classes for symbol in texts(scheme)),
        organisations=texts(at(biblio, "parties", "applicants", "extracted_name", "value")),
        inventors=texts(at(biblio, "parties", "inventors", "extracted_name", "value")),
        office=number and number[:2],
        language=language if abstract else title_language,
        other_ids=[*ids[1:], *docdb.application_ids(*_parts(filing))],
        citations=[one for one in map(_citation, listed(at(biblio, "references_cited", "citations"))) if one],
    )


def _claims(claims: list[Json]) -> str | None:
    pieces = [list(filter(None, map(prose, listed(at(claim, "claim_text"))))) for claim in claims]
    if len(pieces) != 1 or not any(re.match(r"1 ?\.", piece) for piece in pieces[0]):
        return printed.numbered((None, " ".join(claim)) for claim in pieces)
    # Scanned claims come as one, and can have lost numbers, which counting would get wrong.
    text = re.sub(r"(?m)^(\d+) \.", r"\1.", "\n".join(pieces[0]))
    return re.sub(r"(?<!\.)\n(?!\d+\. )", " ", text)


def _parts(reference: Json) -> tuple[str | None, str | None, str | None]:
    return text(reference.get("jurisdiction")), text(reference.get("doc_number")), text(reference.get("kind"))


def _number(reference: Json | None) -> str | None:
    office, number, kind = _parts(reference or {})
    return docdb.publication(office, number, kind) if office and number else None


def _family(family: Json | None) -> str | None:
    """Named after a member, because older exports have no family id, and the Lens's own is not DOCDB's."""
    members = texts(at(family, "members", "lens_id"))
    return f"lens:{min(members)}" if members else None


def _citation(entry: Json) -> Citation | None:
    if patent := entry.get("patcit"):
        cited = _number(patent.get("document_id")) or paper_id("lens", patent.get("lens_id"))
    else:
        dois = map(doi_in, texts(at(entry, "nplcit", "external_ids")))
        words = text(at(entry, "nplcit", "text"))
        cited = next(filter(None, dois), None) or (words and literature(words))
    return docdb.citation(cited, entry.get("category"), entry.get("cited_phase")) if cited else None


def _work(record: Json) -> Document:
    known = {
        str(one.get("type")).strip().lower(): one.get("value") for one in reversed(listed(record.get("external_ids")))
    }
    ids = paper_ids(
        doi=known.get("doi"),
        lens=record.get("lens_id"),
        openalex=known.get("openalex"),
        pmid=known.get("pmid"),
        pmcid=known.get("pmcid"),
    )
    if not ids:
        raise InputError("no Lens id and no DOI")
    authors = listed(record.get("authors"))
    cited = (paper_id("lens", one) for one in listed(at(record, "references", "lens_id")))
    return Document(
        ids[0],
        title=prose(record.get("title")),
        abstract=prose(record.get("abstract")),
        kind="paper",
        publication_date=_published(record),
        year=year_of(record.get("year_published")),
        organisations=texts(at(authors, "affiliations", "name")),
        authors=texts([_author(one) for one in authors]),
        language=language_code(next(iter(texts(record.get("languages"))), None)),
        url=next(iter(texts(at(record, "source_urls", "url"))), None),
        other_ids=ids[1:],
        citations=[Citation(one) for one in cited if one],
    )


def _published(record: Json) -> PartialDate | None:
    """`date_published` has a day even where `date_published_parts` shows that none is known."""
    parts = takewhile(str.isdigit, (text(part) or "" for part in listed(record.get("date_published_parts"))))
    return when("-".join(parts) or record.get("date_published"))


def _author(author: Json) -> Any:
    names = (author.get("first_name") or author.get("initials"), author.get("last_name"))
    return " ".join(filter(None, names)) or author.get("collective_name") or author.get("display_name")
