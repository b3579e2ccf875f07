"""USPTO applications of 2001 to 2004 (`pap` v1.5 and v1.6)."""

from lxml import etree

from antecede.documents import Document
from antecede.readers.patents import printed, st36
from antecede.readers.xml.elements import Element, date, earliest, fields, lines, text, texts

_PRIORITIES = (
    "foreign-priority-data/filing-date",
    "continuity-data//parent/document-id/document-date",
    "continuity-data//non-provisional-of-provisional/document-id/document-date",
    "international-conventions/pct-application/document-id/document-date",
)


def document(record: Element) -> Document:
    front = st36.required(record, "subdoc-bibliographic-information")
    published = fields(front.find("document-id"))
    description = record.find("subdoc-description")
    if description is not None:
        etree.strip_elements(description, "number", with_tail=False)
    return Document(
        printed.publication("US", published.get("doc-number"), published.get("kind-code")),
        kind="patent",
        office="US",
        language="en",
        title=text(front.find("technical-information/title-of-invention")) or None,
        abstract=" ".join(texts(record.iterfind("subdoc-abstract/paragraph"))) or None,
        claims=printed.numbered((None, text(claim)) for claim in record.iterfind("subdoc-claims//claim")),
        description=lines(description) or None,
        publication_date=date(published.get("document-date")),
        filing_date=date(front.findtext("domestic-filing-data/filing-date")),
        priority_date=earliest(claimed.text for path in _PRIORITIES for claimed in front.iterfind(path)),
        classifications=printed.classes(texts(front.iter("ipc"))),
        organisations=st36.distinct(map(_name, front.iterchildren("assignee"))),
        inventors=st36.distinct(map(_name, front.iterfind("inventors/*"))),
        other_ids=printed.us_application(front.findtext("domestic-filing-data/application-number/doc-number")),
    )


def _name(party: Element) -> str:
    person = texts(party.iter("given-name", "middle-name", "family-name"))
    return text(party.find("organization-name")) or " ".join(person)
