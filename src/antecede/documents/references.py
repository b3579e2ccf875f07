"""Ids for what a record names only in words."""

import hashlib
import re

from antecede.documents.ids import APPLICATION

LITERATURE = "npl:"
_DOI_IN_TEXT = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")
_CLOSERS = {")": "(", "]": "[", ">": "<"}


def doi_in(text: str) -> str | None:
    """The first DOI in running text, as an id, without the sentence's punctuation."""
    if not (found := _DOI_IN_TEXT.search(text)):
        return None
    doi = found[0].rstrip(".,;:'\u201d")
    while doi[-1] in _CLOSERS and doi.count(doi[-1]) > doi.count(_CLOSERS[doi[-1]]):
        doi = doi[:-1].rstrip(".,;:")
    return None if doi.endswith("/") else "doi:" + doi.lower()


def literature(text: str) -> str:
    """What a patent's free-text reference is cited as: its DOI, else the text itself."""
    return doi_in(text) or LITERATURE + " ".join(text.split())


def application(office: str, number: str) -> str:
    """The id that all publications of one application share. A US number includes its series, as in `16/123,456`."""
    digits = re.sub(r"\W", "", number.upper())
    return APPLICATION + office + (digits.zfill(8) if office == "US" else digits)


def made_up_id(title: str | None, first_author: str | None, year: int | None) -> str:
    """For a record with no id: the same wherever it is found, so that adding it again merges."""
    words = " ".join(re.findall(r"\w+", f"{title or ''} {first_author or ''} {year or ''}".casefold()))
    return "ref:" + hashlib.sha256(words.encode()).hexdigest()[:16]
