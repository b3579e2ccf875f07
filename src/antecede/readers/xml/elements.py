"""Text and dates out of parsed elements."""

from collections.abc import Iterable

import numpy as np
from lxml import etree

from antecede.documents import PartialDate
from antecede.errors import InputError

type Element = etree._Element

_PARAGRAPHS = ("p", "heading", "paragraph", "invention-title")
_MAY_FOLLOW_TEXT = ("claim-text", "ul", "ol", "dl", "tables")
_SET_APART = (*_MAY_FOLLOW_TEXT, "entry", "br", "li", "dt", "dd", "td")
_BREAK = "\x7f"
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_NEW_LINE = ord("\n")


def collapsed(words: str | None) -> str:
    if words and words.isprintable() and "  " not in words:
        return words.strip()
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
    whole = flattened(element)
    if _NO_BREAK_SPACE[-1] in whole:
        whole = whole.replace(_NO_BREAK_SPACE, b" ")
    # Descriptions are most of a bulk file, so only the paragraphs that need tidying are taken apart.
    blank = np.frombuffer(whole, np.uint8) == ord(" ")
    untidy = b"\t" in whole or b"\r" in whole or bool((blank[1:] & blank[:-1]).any())
    paragraphs = (
        b" ".join(words.split()) if _NEW_LINE in words or (untidy and _is_untidy(words)) else words
        for words in map(bytes.strip, whole.split(_BREAK.encode()))
    )
    return b"\n".join(filter(None, paragraphs)).decode()


def _is_untidy(words: bytes) -> bool:
    return b"\t" in words or b"\r" in words or b"  " in words


def flattened(element: Element) -> bytes:
    """The text within, with the ends of paragraphs marked and cells and list items kept apart."""
    for inner in element.iterdescendants(_PARAGRAPHS + _SET_APART):
        if (tag := inner.tag) in _PARAGRAPHS:
            inner.tail = _BREAK + (inner.tail or "")
            continue
        if not (after := inner.tail or "")[:1].isspace():
            inner.tail = " " + after
        if tag in _MAY_FOLLOW_TEXT:
            inner.text = " " + (inner.text or "")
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
