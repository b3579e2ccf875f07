"""USPTO grants and applications from 2005 on (DTD v4.x)."""

from lxml import etree

from antecede.documents import Citation, Document
from antecede.readers.patents import printed, st36
from antecede.readers.patents.phases import cited_by
from antecede.readers.xml.elements import Element, date, earliest, fields, text

_PRIORITIES = [
    etree.XPath(path + "/date/text()", smart_strings=False)
    for path in (
        "priority-claims/priority-claim",
        "pct-or-regional-filing-data/document-id",
        "us-related-documents/us-provisional-application/document-id",
        "us-related-documents/*[not(self::substitution)]/relation/parent-doc/document-id",
        "us-related-documents/*/relation/parent-doc/parent-pct-document/document-id",
    )
]
_WHO_CITED = etree.XPath("*/category/text()", smart_strings=False)


def document(record: Element) -> Document:
    front = st36.required(record, "us-bibliographic-data-" + str(record.tag).removeprefix("us-patent-"))
    record.set("lang", "en")
    published = fields(front.find("publication-reference/document-id"))
    filed = fields(front.find("application-reference/document-id"))
    references = front.iterchildren("us-references-cited", "references-cited")
    return Document(
        printed.publication("US", published.get("doc-number"), published.get("kind")),
        kind="patent",
        office="US",
        publication_date=date(published.get("date")),
        filing_date=date(filed.get("date")),
        priority_date=earliest(claimed for path in _PRIORITIES for claimed in path(front)),
        classifications=st36.classes(front),
        other_ids=printed.us_application(filed.get("doc-number")),
        citations=[citation for group in references for citation in _citations(group)],
        **st36.parties(front),
        **st36.wording(front.iterchildren("invention-title"), record),
    )


def _citations(group: Element) -> list[Citation]:
    """A grant may cite thousands, so the usual layout is read without visiting the rest of each entry."""
    targets, said = list(map(_cited, group.iter("doc-number", "othercit"))), _WHO_CITED(group)
    if len(targets) == len(said) == len(group) and all(targets):
        return [Citation(target, None, cited_by(who)) for target, who in zip(targets, said, strict=True)]
    return list(st36.citations(group))


def _cited(work: Element) -> str:
    if work.tag == "othercit":
        return printed.cited_literature(text(work))
    office, following, number = work.getprevious(), work.getnext(), work.text
    if office is None or not number:
        return ""
    if office.text == "US" and following is not None and following.tag == "kind":
        return printed.cited_patent("US", number, following.text or "")
    parts = fields(work.getparent())
    return printed.cited_patent(parts.get("country", ""), number, parts.get("kind", ""), parts.get("date", ""))
