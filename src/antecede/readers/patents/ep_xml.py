"""EP full text, as the European Publication Server has it."""

from collections.abc import Iterator

from antecede.documents import Citation, Document
from antecede.documents.ids import identify
from antecede.documents.references import application, literature
from antecede.readers.patents import printed, st36
from antecede.readers.xml.elements import Element, date, earliest, text, texts

_PRIORITIES = ("B300/B320/date", "B600/B620//pdoc//date")


def document(record: Element) -> Document:
    front = st36.required(record, "SDOBI")
    number = record.get("doc-number") or text(front.find("B100/B110"))
    filed_as = text(front.find("B200/B210")).partition(".")[0]
    symbols = front.iterfind("B500/*/classification-ipcr/text"), front.iterfind("B500//classification-cpc/text")
    return Document(
        printed.publication("EP", number, record.get("kind") or text(front.find("B100/B130"))),
        kind="patent",
        office="EP",
        publication_date=date(record.get("date-publ") or text(front.find("B100/B140"))),
        filing_date=date(text(front.find("B200/B220/date"))),
        priority_date=earliest(claimed.text for path in _PRIORITIES for claimed in front.iterfind(path)),
        classifications=printed.classes(
            symbol.text or "" for group in (*symbols, front.iter("B511", "B512")) for symbol in group
        ),
        organisations=_names(front, "B731") or _names(front, "B711"),
        inventors=_names(front, "B721"),
        other_ids=[application("EP", filed_as)] if filed_as else [],
        citations=citations(record),
        **st36.wording(_titles(front), record),
    )


def citations(record: Element) -> list[Citation]:
    """The search report's, the front page's, and then those in the description that neither has."""
    made = list(st36.citations(record.iterfind("search-report-data//citation"), "examiner"))
    for more in (_on_front_page(record), _in_description(record)):
        known = {identify(citation.cited).number for citation in made}
        made += [citation for citation in more if identify(citation.cited).number not in known]
    return made


def _on_front_page(record: Element) -> Iterator[Citation]:
    for entry in record.iterfind("SDOBI/B500/B560/*"):
        if entry.tag in ("B561", "B562") and (words := text(entry)):
            cited = printed.cited_patent("", words) if entry.tag == "B561" else literature(words)
            yield Citation(cited, None, "examiner")


def _in_description(record: Element) -> Iterator[Citation]:
    listed = record.find("ep-reference-list")
    for part in record.iterchildren("description") if listed is None else [listed]:
        for cited in st36.distinct(st36.cited(work) or "" for work in part.iter("patcit", "nplcit")):
            yield Citation(cited, None, "applicant")


def _titles(front: Element) -> Iterator[Element]:
    """Each follows its language."""
    for title in front.iterfind("B500/B540/B542"):
        title.set("lang", text(title.getprevious()))
        yield title


def _names(front: Element, tag: str) -> list[str]:
    return st36.distinct(texts(front.iterfind(f"B700//{tag}/snm")))
