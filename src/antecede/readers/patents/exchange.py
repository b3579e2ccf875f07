"""The EPO's exchange documents, as DOCDB delivers them and OPS serves them."""

import re

from antecede.documents import Document
from antecede.errors import InputError
from antecede.readers.patents import printed, st36
from antecede.readers.xml.elements import Element, collapsed, date, earliest, fields

NO_RECORDS = "this OPS reply holds no documents: ask for `biblio`, `abstract`, `claims` or `description`"

# Names and numbers repeat in several forms. The EPO's standard ones come first.
_FORMS = ("docdb", "epodoc", "docdba", "original", None)
_WITHDRAWN = ("D", "DV", "CV")
_COUNTRY = re.compile(r"\s*\[[A-Z]{2}\]$|,$")


def document(record: Element) -> Document:
    status = record.get("status", "")
    if status.lower() == "not found":
        raise InputError("OPS did not find this number")
    published = _publication(record)
    id_ = _id(published)
    if status in _WITHDRAWN:
        raise InputError(f"DOCDB marks {id_} as deleted or void (status {status}): remove it if the corpus has it")
    front = record.find("bibliographic-data")
    front = record if front is None else front
    filed = (date(when.text) for when in front.iterfind("application-reference/document-id/date"))
    return Document(
        id_,
        kind="patent",
        office=id_[:2],
        family_id=record.get("family-id", "").strip().lstrip("0") or None,
        publication_date=date(published.get("date")),
        filing_date=next(filter(None, filed), None),
        priority_date=earliest(when.text for when in front.iterfind("priority-claims//date")),
        classifications=st36.classes(front),
        organisations=_names(front, "applicant"),
        inventors=_names(front, "inventor"),
        citations=list(st36.citations(front.iterfind("references-cited/citation"))),
        **st36.wording(front.iterchildren("invention-title"), record),
    )


def full_text(record: Element) -> Document:
    """A reply with claims or a description. It says nothing else, so that it merges into its publication."""
    id_ = _id(_publication(record))
    return Document(id_, kind="patent", office=id_[:2], **st36.wording((), record))


def _publication(record: Element) -> dict[object, str]:
    parts: dict[object, str] = {}
    for spelling in reversed(record.findall("bibliographic-data/publication-reference/document-id")):
        given = {name: value for name, value in fields(spelling).items() if value}
        parts = parts | given if "country" in given else given | parts
    own = {name: record.get(name) for name in ("country", "doc-number", "kind")} | {"date": record.get("date-publ")}
    return parts | {name: value for name, value in own.items() if value}


def _id(published: dict[object, str]) -> str:
    number = published.get("doc-number", "")
    office = published.get("country") or number[:2]  # an `epodoc` number starts with its office
    return printed.publication(office, number.removeprefix(office), published.get("kind"))


def _names(front: Element, role: str) -> list[str]:
    forms: dict[str | None, list[str]] = {}
    for party in front.iterfind(f"parties/{role}s/{role}"):
        forms.setdefault(party.get("data-format"), []).append(collapsed(party.findtext(".//name")))
    names = next((forms[form] for form in (*_FORMS, *forms) if any(forms.get(form, ()))), [])
    return st36.distinct(_COUNTRY.sub("", name) for name in names)
