"""Text and dates out of parsed elements."""

from collections.abc import Iterable
from typing import TypeAlias

from lxml import etree

from antecede.documents import PartialDate
from antecede.errors import InputError

Element: TypeAlias = etree._Element

_PARAGRAPHS = ("p", "heading", "paragraph")
_SET_APART = ("entry", "br", "li", "dt", "dd", "td", "claim-text")
_BREAK = "\x7f"


def collapsed(words: str | None) -> str:
    return " ".join(words.split()) if words else ""


def text(element: Element | None) -> str:
    """All the text within, without markup, on one line."""
    if element is None:
        return ""
    return collapsed(flattened(element).decode().replace(_BREAK, " ") if len(element) else element.text)


def texts(elements: Iterable[Element]) -> list[str]:
    return [words for words in map(text, elements) if words]


def lines(element: Element | None) -> str:
    """A paragraph a line."""
    if element is None:
        return ""
    return b"\n".join(filter(None, map(one_line, flattened(element).split(_BREAK.encode())))).decode()


def one_line(words: bytes) -> bytes:
    """Descriptions are most of a bulk file, so the paragraphs that need no tidying are not taken apart."""
    words = words.strip()
    untidy = b"\n" in words or b"\t" in words or b"\r" in words or b"  " in words
    return b" ".join(words.split()) if untidy else words


def flattened(element: Element) -> bytes:
    """The text within, with the ends of paragraphs marked and cells and list items kept apart."""
    for inner in element.iterdescendants(_PARAGRAPHS + _SET_APART):
        if inner.tag in _PARAGRAPHS:
            inner.tail = _BREAK + (inner.tail or "")
            continue
        if not (tail := inner.tail) or not tail[0].isspace():
            inner.tail = " " + (tail or "")
        if (parent := inner.getparent()) is not None and inner.getprevious() is None:
            if (before := parent.text) and not before[-1].isspace():
                parent.text = before + " "
        elif (previous := inner.getprevious()) is not None and not (before := previous.tail or "")[-1:].isspace():
            previous.tail = before + " "
    return etree.tostring(element, method="text", encoding="utf-8", with_tail=False)


def fields(element: Element | None) -> dict[object, str]:
    """The children's own text by their names, which is quicker than looking for each."""
    return {} if element is None else {child.tag: (child.text or "").strip() for child in element}


def date(written: str | None) -> PartialDate | None:
    """Offices write an unknown date as zeros or as the year 9999. Any other that cannot be is an error."""
    written = (written or "").strip()
    return None if not written.strip("0") or written.startswith("9999") else PartialDate.parse(written)


def earliest(written: Iterable[str | None]) -> PartialDate | None:
    """Of claimed priorities. These are typed by applicants, and one that cannot be does not spoil the others."""
    known = []
    for one in written:
        try:
            known.append(date(one))
        except InputError:
            continue
    return min((when for when in known if when and when.year > 1780), key=lambda when: when.last_day, default=None)
