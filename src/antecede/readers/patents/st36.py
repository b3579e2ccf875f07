"""What the formats built on WIPO's standard ST.36 have in common."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from antecede.documents import Citation
from antecede.documents.references import application, doi_in, literature
from antecede.errors import InputError
from antecede.readers.languages import language_code
from antecede.readers.patents import printed
from antecede.readers.patents.phases import cited_by
from antecede.readers.xml.elements import Element, collapsed, fields, flattened, lines, text, texts

_SYMBOL_PARTS = ("section", "class", "subclass", "main-group", "subgroup")
_CLASS_LISTS = [
    etree.XPath(path)
    for path in (
        "classifications-cpc//classification-cpc",
        "patent-classifications/*[not(classification-scheme) or classification-scheme[starts-with(@scheme, 'CPC')]]",
        "classifications-ipcr/*",
        "classification-ipc/*[self::main-classification or self::further-classification]",
    )
]
_LETTERS = re.compile(r"[XIYAEPDLOTR&,\s]+")


def required(record: Element, path: str) -> Element:
    if (found := record.find(path)) is None:
        raise InputError(f"it has no <{path}>")
    return found


def language(element: Element | None) -> str | None:
    """Of the element or the nearest one around it. OPS says `ol` for any original language."""
    while element is not None:
        if code := language_code(element.get("lang")):
            return None if code == "ol" else code
        element = element.getparent()
    return None


def in_english(versions: Iterable[Element]) -> Element | None:
    """The English one if it has any text, else the first that has."""
    written = [version for version in versions if any(words.strip() for words in version.itertext())]
    return next((version for version in written if language(version) == "en"), written[0] if written else None)


def wording(titles: Iterable[Element], record: Element) -> dict[str, Any]:
    """A document's title, abstract, claims, description and language."""
    title, abstract = in_english(titles), in_english(record.iterchildren("abstract"))
    if abstract is not None:
        etree.strip_elements(abstract, "heading", with_tail=False)
    return {
        "title": text(title) or None,
        "abstract": text(abstract) or None,
        "claims": claims(in_english(record.iterchildren("claims"))),
        "description": lines(in_english(record.iterchildren("description"))) or None,
        "language": language(title if abstract is None else abstract),
    }


def claims(element: Element | None) -> str | None:
    if element is None:
        return None
    marked = list(element.iter("claim"))
    if len(marked) > 1 or (marked and marked[0].get("num")):
        return printed.numbered((claim.get("num"), text(claim)) for claim in marked)
    # OPS, and text recognised from page images, have all claims in one element.
    pieces = list(element.iterfind("claim/claim-text")) or list(element.iterchildren("p")) or [element]
    return printed.claims_in(line for piece in pieces for line in flattened(piece).decode().split("\n"))


def classes(bibliography: Element) -> list[str]:
    """Those assigned, never those searched."""
    return printed.classes(_symbol(entry) for listed in _CLASS_LISTS for entry in listed(bibliography))


def _symbol(entry: Element) -> str:
    parts = fields(entry)
    if whole := parts.get("text") or parts.get("classification-symbol") or (entry.text or "").strip():
        return whole
    return "{}{}{} {}/{}".format(*(parts.get(name, "") for name in _SYMBOL_PARTS))


def name(party: Element) -> str:
    book = party.find("addressbook")
    parts = {part.tag: part for part in (party if book is None else book)}
    person = texts(parts[tag] for tag in ("first-name", "middle-name", "last-name") if tag in parts)
    return " ".join(person) or text(parts.get("name")) or text(parts.get("orgname"))


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def parties(bibliography: Element) -> dict[str, Any]:
    """Owners and inventors. Until 2012 the US required inventors to be the applicants, which makes them no owners."""
    owners = [name(party) for party in bibliography.iterfind("assignees/assignee")]
    inventors = []
    for group in bibliography.iterchildren("parties", "us-parties"):
        applicants = []
        for party in group.iter("applicant", "us-applicant", "inventor", "deceased-inventor"):
            role = str(party.tag) + party.get("app-type", "")
            if "inventor" in role:
                inventors.append(name(party))
            elif "representative" not in role + party.get("applicant-authority-category", ""):
                applicants.append(name(party))
        invented = set(inventors)
        owners += [applicant for applicant in applicants if applicant not in invented]
    return {
        "organisations": list({owner.casefold(): owner for owner in owners if owner}.values()),
        "inventors": distinct(inventors),
    }


def citations(entries: Iterable[Element], by: str | None = None) -> Iterator[Citation]:
    """From `<citation>` elements. `by` is who cited where they do not say."""
    for entry in entries:
        work, said = None, ""
        for part in entry:
            if (tag := part.tag) == "category":
                said += part.text or ""
            elif tag == "patcit" or tag == "nplcit":
                work = part
        if work is None or not (target := cited(work)):
            continue
        if "cited" in said:  # the USPTO's "category" is who cited
            yield Citation(target, None, cited_by(said))
            continue
        marks = (mark.text or "" for mark in entry.iter("category"))
        letters = "".join(dict.fromkeys(re.sub(r"[,\s]", "", "".join(filter(_LETTERS.fullmatch, marks)))))
        who = cited_by(entry.get("cited-by")) or cited_by(entry.get("cited-phase")) or by
        yield Citation(target, letters or None, who)


def cited(work: Element) -> str | None:
    """The id of a `<patcit>` or `<nplcit>`."""
    if work.tag == "nplcit":
        return _cited_literature(work)
    chosen = None
    for spelling in work:
        if spelling.tag == "document-id" and (chosen is None or spelling.get("document-id-type") == "docdb"):
            chosen = spelling
    parts = fields(chosen)
    office, number = parts.get("country", ""), parts.get("doc-number") or work.get("dnum") or text(work.find("text"))
    if not number:
        return literature(words) if (words := " ".join(filter(None, parts.values()))) else None
    kind = parts.get("kind", "")
    if work.get("dnum-type") in ("L", "application number") and office and kind in ("", "A", "L", "W"):
        return _cited_application(office, number, kind)
    return printed.cited_patent(office, number, kind, parts.get("date", ""))


def _cited_application(office: str, number: str, kind: str) -> str:
    if kind == "W" and (filed := printed.international_application(office + number)):
        return filed
    # The EPO's spelling of a US application has the year in place of the series, and must not pass for another.
    return application(office, number + kind if office == "US" else number.partition(".")[0])


def _cited_literature(work: Element) -> str | None:
    if doi := doi_in(" ".join(texts(work.iter("doi")))):
        return doi
    words = text(work.find("text")) or text(work.find("othercit")) or collapsed(" ".join(work.itertext()))
    return literature(words) if words else None
