"""PubMed XML: the baseline and update files, and what `efetch` returns."""

import re
from collections.abc import Iterable, Iterator

from antecede.documents import Citation, Document, PartialDate, Rejection
from antecede.documents.references import doi_in, literature
from antecede.errors import InputError
from antecede.readers.languages import language_code
from antecede.readers.patents.st36 import distinct, required
from antecede.readers.xml.elements import Element, fields, text, texts

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ONE_MONTH = re.compile(r"\d{4} ([A-Za-z]{3})(?: \d\d?(?:-\d\d?)?)?")
_ADDRESS = re.compile(r"(?:Electronic address: ?)?(?<!\S)[^\s@]++@\S+")
_SCHEMES = {"pubmed": "pmid:", "pmc": "pmcid:", "pmcid": "pmcid:"}


def article(record: Element) -> Document:
    citation = required(record, "MedlineCitation")
    paper = required(citation, "Article")
    located = (place for place in paper.iterchildren("ELocationID") if place.get("ValidYN") != "N")
    ids = [*record.iterfind("PubmedData/ArticleIdList/ArticleId"), *located]
    return _document(record, citation, paper, ids, paper.find("Journal/JournalIssue/PubDate"))


def book(record: Element) -> Document:
    """A chapter, or a whole book."""
    chapter = required(record, "BookDocument")
    ids = [*chapter.iterfind("ArticleIdList/ArticleId"), *record.iterfind("PubmedBookData/ArticleIdList/ArticleId")]
    return _document(record, chapter, chapter, ids, chapter.find("Book/PubDate"))


def deletions(record: Element) -> list[Rejection]:
    cause = "PubMed has deleted this record: remove it if the corpus has it"
    return [Rejection("", f"pmid:{pmid}", cause) for pmid in texts(record.iterchildren("PMID"))]


def _document(
    record: Element, citation: Element, paper: Element, ids: list[Element], issue: Element | None
) -> Document:
    if not (pmid := text(citation.find("PMID"))).isdecimal():
        raise InputError("it has no PMID")
    known = _ids(ids) | {"pmid": f"pmid:{pmid}"}
    id_ = known.get("doi", known["pmid"])
    title = text(paper.find("ArticleTitle")) or text(paper.find("Book/BookTitle"))
    title = "" if title.lower().strip("[].") == "not available" else title
    abstract, language = _abstract(citation, paper)
    printed, online = _date(issue), _date(paper.find("ArticleDate"))
    authors = _authors(paper)
    return Document(
        id_,
        kind="paper",
        title=title or text(paper.find("VernacularTitle")) or None,
        abstract=abstract or None,
        # Titles are in English, save for the few that were never translated.
        language=language if abstract else "en" if title else language_code(text(paper.find("Language"))),
        # A paper is prior art from the day it is online, which may be long before its issue.
        publication_date=online if online and not (printed and printed.last_day < online.first_day) else printed,
        year=printed.year if printed else None,
        authors=list(filter(None, map(_name, authors))),
        organisations=distinct(
            _ADDRESS.sub("", place).strip(" .") for author in authors for place in texts(author.iter("Affiliation"))
        ),
        other_ids=[other for other in known.values() if other != id_],
        citations=list(_references(record)),
    )


def _ids(listed: Iterable[Element]) -> dict[str, str]:
    known: dict[str, str] = {}
    for one in listed:
        scheme, value = one.get("IdType") or one.get("EIdType") or "pubmed", text(one)
        if scheme == "doi" and doi_in(value):
            known.setdefault("doi", "doi:" + value[value.index("10.") :].lower().replace(" ", ""))
        elif (prefix := _SCHEMES.get(scheme)) and (digits := value.removeprefix("PMC")).isdecimal():
            known.setdefault(prefix[:-1], prefix + ("PMC" if prefix == "pmcid:" else "") + digits)
    return known


def _abstract(citation: Element, paper: Element) -> tuple[str, str | None]:
    others = sorted(citation.iterchildren("OtherAbstract"), key=lambda other: other.get("Language", "eng") != "eng")
    for abstract in (*paper.iterchildren("Abstract"), *others):
        if words := " ".join(texts(abstract.iterchildren("AbstractText"))):
            return words, language_code(abstract.get("Language", "eng"))
    return "", None


def _date(element: Element | None) -> PartialDate | None:
    """`MedlineDate` is free text. A span such as `1998 Dec-1999 Jan` is known only by the year in which it starts."""
    parts = fields(element)
    free = parts.get("MedlineDate", "")
    if not (year := re.search(r"\b[12]\d{3}\b", parts.get("Year") or free)):
        return None
    month = (found[1] if (found := _ONE_MONTH.fullmatch(free)) else parts.get("Month", ""))[:3].lower()
    if month in _MONTHS:
        month = str(_MONTHS.index(month) + 1)
    try:
        return PartialDate.parse("-".join(filter(None, (year[0], month, month and parts.get("Day")))))
    except InputError:  # publishers have sent 31 February
        return PartialDate(int(year[0]))


def _authors(paper: Element) -> list[Element]:
    lists = paper.findall("AuthorList") or paper.findall("Book/AuthorList")
    listed = (author for group in lists if group.get("Type") != "editors" for author in group)
    return [author for author in listed if author.get("ValidYN") != "N"]


def _name(author: Element) -> str:
    parts = {part.tag: part for part in author}
    given = text(parts.get("ForeName")) or text(parts.get("Initials"))
    return f"{given} {text(parts.get('LastName'))}".strip() or text(parts.get("CollectiveName"))


def _references(record: Element) -> Iterator[Citation]:
    for reference in record.iter("Reference"):
        known = _ids(reference.iter("ArticleId"))
        if cited := known.get("doi") or known.get("pmid") or known.get("pmcid"):
            yield Citation(cited)
        elif words := text(reference.find("Citation")):
            yield Citation(literature(words))
    # Files from before 2019 list references here.
    for pmid in texts(record.iterfind("MedlineCitation/CommentsCorrectionsList/*[@RefType='Cites']/PMID")):
        yield Citation(f"pmid:{pmid}")
