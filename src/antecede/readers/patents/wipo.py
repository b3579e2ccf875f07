"""PCT publications, in the layout of the ST.36 specimen and in those of WIPO's own data."""

from antecede.documents import Document
from antecede.errors import InputError
from antecede.readers.patents import printed, st36
from antecede.readers.xml.elements import Element, date, earliest, fields

ROOTS = (
    "patent-document",
    "wo-patent-document",
    "wo-published-application",
    "wo-international-application-status",
    "wo-bibliographic-data",
)


def document(record: Element) -> Document:
    front = next(record.iter("wo-bibliographic-data", "bibliographic-data"), record)
    published = fields(front.find("publication-reference/document-id"))
    filed = fields(front.find("application-reference/document-id"))
    office = published.get("country") or record.get("country") or "WO"
    number = published.get("doc-number", "").removeprefix(office).strip()
    when = date(published.get("date"))
    if office == "WO" and 0 < len(number) <= 6:
        if not when:
            raise InputError(f"its number, {number}, lacks the year, and it has no date")
        number = f"{when.year}{number.zfill(6)}"
    record.extend(list(front.iterchildren("abstract")) if front is not record else [])
    report = (*record.iterfind(".//srep-citations/citation"), *front.iterfind("references-cited/citation"))
    return Document(
        printed.publication(office, number, published.get("kind") or record.get("kind")),
        kind="patent",
        office=office,
        publication_date=when,
        filing_date=date(filed.get("date")),
        priority_date=earliest(
            claimed.text for claim in front.iter("priority-claim") for claimed in claim.iter("date")
        ),
        classifications=st36.classes(front),
        other_ids=_application(filed) if office == "WO" else [],
        citations=list(st36.citations(report, "examiner")),
        **st36.parties(front),
        **st36.wording(front.iterchildren("invention-title"), record),
    )


def _application(filed: dict[object, str]) -> list[str]:
    number = filed.get("doc-number", "")
    if number.isdigit():
        number = filed.get("country", "") + (filed.get("date", "")[:4] if len(number) <= 6 else "") + number
    return st36.distinct([printed.international_application(number) or ""])
