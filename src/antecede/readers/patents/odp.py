"""The USPTO Open Data Portal: file wrappers, and the citations of office actions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from antecede.documents import Citation, Document
from antecede.documents.ids import identify
from antecede.documents.references import application, literature
from antecede.errors import InputError
from antecede.readers.collecting import Found, Link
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
)

BAGS = ("patentFileWrapperDataBag", "docs")
_LISTED_BY = {"examiner": "examinerCitedReferenceIndicator", "applicant": "applicantCitedExaminerReferenceIndicator"}
_CITATION_KEYS = {"citedDocumentIdentifier", "citationCategoryCode"}


def recognises(value: Any) -> bool:
    page = _unwrapped(value)
    if isinstance(page, dict) and (BAGS[0] in page or ("numFound" in page and not page.get("docs"))):
        return True
    record = first_record(page, *BAGS)
    if "patentApplicationNumber" in record:
        return not _CITATION_KEYS.isdisjoint(record)
    return isinstance(record.get("applicationMetaData"), dict) and "id" not in record


def found(value: Any, name: str) -> Iterator[Found]:
    return each(records_in(_unwrapped(value), *BAGS), _record, name)


def _unwrapped(value: Any) -> Any:
    return value["response"] if isinstance(value, dict) and isinstance(value.get("response"), dict) else value


def _record(record: Json) -> Iterator[Found]:
    return _citation(record) if "patentApplicationNumber" in record else _publications(record)


def _publications(wrapper: Json) -> Iterator[Document]:
    """The published application and the grant, or, while there is neither, the application itself."""
    facts = wrapper.get("applicationMetaData") or {}
    number = text(wrapper.get("applicationNumberText"))
    names = [printed.international_application(number) or application("US", number)] if number else []
    filed = facts.get("filingDate")
    priorities = listed(at(wrapper, "foreignPriorityBag", "filingDate"))
    priorities += listed(at(wrapper, "parentContinuityBag", "parentApplicationFilingDate"))
    inventors = texts([_person(one) for one in listed(facts.get("inventorBag"))] or facts.get("firstInventorName"))
    common = Document(
        "",
        title=prose(facts.get("inventionTitle")),
        kind="patent",
        priority_date=earliest([filed, facts.get("effectiveFilingDate"), *priorities]),
        filing_date=when(filed),
        classifications=printed.classes(texts(facts.get("cpcClassificationBag"))),
        organisations=_owners(wrapper, inventors),
        inventors=inventors,
        office="US",
        language="en",
        other_ids=names,
    )
    stages = [("US", "earliestPublicationNumber", "earliestPublicationDate"), ("US", "patentNumber", "grantDate")]
    if number and number.startswith("PCT"):
        stages.append(("WO", "pctPublicationNumber", "pctPublicationDate"))
    published = [
        replace(common, id=_number(office, serial), office=office, publication_date=when(facts.get(day)))
        for office, key, day in stages
        if (serial := text(facts.get(key)))
    ]
    if not published and not names:
        raise InputError("no application, publication or patent number")
    yield from published or [replace(common, id=names[0], other_ids=())]


def _number(office: str, serial: str) -> str:
    return identify(office + serial.removeprefix(office)).key


def _person(inventor: Json) -> Any:
    parts = (inventor.get(part) for part in ("firstName", "middleName", "lastName"))
    return inventor.get("inventorNameText") or " ".join(filter(None, parts))


def _owners(wrapper: Json, inventors: list[str]) -> list[str]:
    """Until 2012 the applicant was the inventor, and the company shows only in an assignment."""
    facts = wrapper.get("applicationMetaData")
    applicants = texts(at(facts, "applicantBag", "applicantNameText") or at(facts, "firstApplicantName"))
    sales = [one for one in listed(wrapper.get("assignmentBag")) if "ASSIGNOR" in str(at(one, "conveyanceText"))]
    return [name for name in applicants if name not in inventors] or texts(at(sales, "assigneeBag", "assigneeNameText"))


def _citation(row: Json) -> Iterator[Link]:
    if not (number := text(row["patentApplicationNumber"])):
        raise InputError("no application number")
    if not (cited := _cited(row)):
        return  # The office could not make out what its action cites, so the row says nothing.
    listed_by = [who for who in ("examiner", "applicant") if _flag(row, _LISTED_BY[who])]
    letters = "".join(re.findall(r"[A-Z&]", text(row.get("citationCategoryCode")) or ""))
    yield Link(application("US", number), Citation(cited, letters or None, next(iter(listed_by), "examiner")))


def _flag(row: Json, key: str) -> bool:
    return str(row.get(key)).lower() in ("true", "1")


def _cited(row: Json) -> str | None:
    written, serial = text(row.get("citedDocumentIdentifier")), text(row.get("publicationNumber"))
    if written and _flag(row, "nplIndicator"):
        return literature(written)
    if written and (known := identify(written)).office:
        return known.key
    if serial := serial or (written if re.fullmatch(r"[\d,/]+", written or "") else None):
        return _number(text(row.get("countryCode")) or "US", serial + (text(row.get("kindCode")) or ""))
    return literature(written) if written else None
