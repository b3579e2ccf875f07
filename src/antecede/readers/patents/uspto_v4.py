"""USPTO grants and applications from 2005 on (DTD v4.x)."""

from lxml import etree

from antecede.documents import Document
from antecede.readers.patents import printed, st36
from antecede.readers.xml.elements import Element, date, earliest, fields

_PRIORITIES = etree.XPath(
    "priority-claims/priority-claim/date | pct-or-regional-filing-data/document-id/date"
    " | us-related-documents/us-provisional-application/document-id/date"
    " | us-related-documents/*[not(self::substitution)]//parent-doc/document-id/date"
    " | us-related-documents//parent-pct-document/document-id/date"
)


def document(record: Element) -> Document:
    front = st36.required(record, "us-bibliographic-data-" + str(record.tag).removeprefix("us-patent-"))
    published = fields(front.find("publication-reference/document-id"))
    filed = fields(front.find("application-reference/document-id"))
    references = (entry for group in front.iterchildren("us-references-cited", "references-cited") for entry in group)
    return Document(
        printed.publication("US", published.get("doc-number"), published.get("kind")),
        kind="patent",
        office="US",
        publication_date=date(published.get("date")),
        filing_date=date(filed.get("date")),
        priority_date=earliest(claimed.text for claimed in _PRIORITIES(front)),
        classifications=st36.classes(front),
        other_ids=printed.us_application(filed.get("doc-number")),
        citations=list(st36.citations(references)),
        **st36.parties(front),
        **st36.wording(front.iterchildren("invention-title"), record) | {"language": "en"},
    )
