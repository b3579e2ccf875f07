"""USPTO grants of 2001 to 2004 (ST.32: SGML v2.4 and XML v2.5)."""

from collections.abc import Iterator

from antecede.documents import Citation, Document
from antecede.documents.references import literature
from antecede.readers.patents import printed, st36
from antecede.readers.xml.elements import Element, collapsed, date, earliest

_PRIORITIES = ("B300/B320/DATE", "B600//PDOC/DOC/DATE", "B600/B680US/DOC/DATE", "B800/B860/B861/DOC/DATE")
_PARAGRAPHS = ("PARA", "H")
_SET_APART = ("PTEXT", "STEXT", "FNM", "SNM", "entry", "ENTRY")


def document(record: Element) -> Document:
    front = st36.required(record, "SDOBI")
    return Document(
        printed.publication("US", _text(front.find("B100/B110")), _text(front.find("B100/B130"))),
        kind="patent",
        office="US",
        language="en",
        title=_text(front.find("B500/B540")) or None,
        abstract=_text(record.find("SDOAB")) or None,
        claims=printed.numbered((None, _text(claim)) for claim in record.iterfind("SDOCL//CLM")),
        description="\n".join(_paragraphs(record.find("SDODE"))) or None,
        publication_date=date(_text(front.find("B100/B140"))),
        filing_date=date(_text(front.find("B200/B220"))),
        priority_date=earliest(_text(claimed) for path in _PRIORITIES for claimed in front.iterfind(path)),
        classifications=printed.classes(symbol.findtext("PDAT", "") for symbol in front.iter("B511", "B512")),
        organisations=st36.distinct(map(_text, front.iterfind("B700/B730/B731//NAM"))),
        inventors=st36.distinct(map(_text, front.iterfind("B700/B720/B721//NAM"))),
        other_ids=printed.us_application(_text(front.find("B200/B210"))),
        citations=list(_citations(front)),
    )


def _citations(front: Element) -> Iterator[Citation]:
    for entry in front.iter("B561", "B562"):
        marks = {part.tag for part in entry}
        by = "examiner" if "CITED-BY-EXAMINER" in marks else "other" if "CITED-BY-OTHER" in marks else None
        parts = {part.tag: _text(part) for part in entry.iterfind("PCIT/DOC/*")}
        if number := parts.get("DNUM"):
            office = parts.get("CTRY", "")[:2] or "US"
            yield Citation(printed.cited_patent(office, number, parts.get("KIND", ""), parts.get("DATE", "")), None, by)
        elif words := _text(entry).rstrip("* "):  # the printed page marks the examiner's with a star
            yield Citation(literature(words), None, by)


def _text(element: Element | None) -> str:
    return " ".join(_paragraphs(element))


def _paragraphs(element: Element | None) -> list[str]:
    """Only what is inside `PDAT` is text: the blanks between other tags are layout."""
    if element is None:
        return []
    paragraphs: list[list[str]] = [[]]
    for part in element.iter("PDAT", *_PARAGRAPHS, *_SET_APART):
        if (tag := part.tag) == "PDAT":
            paragraphs[-1].append(part.text or "")
        elif tag in _PARAGRAPHS:
            paragraphs.append([])
        else:
            paragraphs[-1].append(" ")
    return [words for pieces in paragraphs if (words := collapsed("".join(pieces)))]
