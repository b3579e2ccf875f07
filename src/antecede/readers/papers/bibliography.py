"""What RIS and BibTeX have in common: loose dates, loose patent numbers, and often no id at all."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from unicodedata import normalize

from antecede.documents import PartialDate
from antecede.documents.ids import identify, with_office
from antecede.documents.references import made_up_id
from antecede.errors import InputError
from antecede.readers.papers.identifiers import paper_id
from antecede.readers.values import when

_YEAR = re.compile(r"(?<!\d)(?:1[4-9]|2[01])\d\d(?!\d)")
_SITES = {
    "doi": "doi.org/",
    "pmid": r"pubmed\.ncbi\.nlm\.nih\.gov/|ncbi\.nlm\.nih\.gov/pubmed/",
    "arxiv": "arxiv.org/abs/",
    "openalex": "openalex.org/",
    "lens": "lens.org/",
}
_OFFICES = {
    "US": r"\bu\.? ?s\.?a?\b|united states|uspto|(patent|patreq|country)us",
    "EP": r"\be[pu]o?\b|europe|(patent|patreq|country)e[pu]",
    "WO": r"wipo|world|pct",
    "DE": r"german|deutsch|(patent|patreq|country)de",
    "FR": r"france|french|(patent|patreq|country)fr",
    "GB": r"\buk\b|united kingdom|brit|(patent|patreq|country)uk",
    "JP": "japan",
    "CN": "chin",
    "KR": "korea",
    "CA": "canad",
}
_PATENT_WORDS = re.compile(r"^.{0,30}?\bpat(?:ent|\.)(?: app(?:lication|\.)?)?(?: (?:no\.?|number|#))?:? ?", re.I)
_PATENT_LINK = re.compile(r"/patents?/([A-Z]{2}\w+)")


def first_year(values: Iterable[str | None]) -> int | None:
    return next((int(found[0]) for value in values if (found := _YEAR.search(value or ""))), None)


def best_date(values: Iterable[str | None], year: int | None = None) -> PartialDate | None:
    """The first that says more than a year, within `year` if that is known. `Spring` or `03/04/2020` says no more."""
    for value in filter(None, values):
        # RIS writes 2019/05//Spring, and a range starts at its first date.
        if start := re.match(r"\d{4}(?:[/-]\d\d?\b){1,2}|\d{8}$", value):
            value = start[0]
        elif not _YEAR.search(value):
            value = f"{value} {year}"
        with suppress(InputError):
            known = when(value)
            if known and known.month and year in (None, known.year):
                return known
    return None


def linked_ids(urls: Sequence[str]) -> list[str]:
    """The ids that links to the big databases give away."""
    found = (paper_id(scheme, url) for scheme, site in _SITES.items() for url in urls if re.search(site, url))
    return list(filter(None, found))


def patent_number(written: str | None, places: Iterable[str | None], urls: Sequence[str]) -> str | None:
    """From `US 5,973,252 A`, from a bare number and words for its office, or from a link."""
    spellings = [found[1] for url in urls if (found := _PATENT_LINK.search(url))]
    if written:
        written = written[:200]
        bare = _PATENT_WORDS.sub("", written)
        said = list(filter(None, [written.removesuffix(bare), *places]))
        offices = [office for words in said for office, signs in _OFFICES.items() if re.search(signs, words, re.I)]
        offices += [words for words in said if re.fullmatch("[A-Z]{2}", words)]
        # Only the US is usually written with commas; other bare numbers could be any office's.
        guessed = [with_office(bare) or ""] if "," in bare else []
        # 12/345,678 is an application, whose digits are also some other patent's.
        if not re.search(r"(?<!\d)\d\d/\d{3},?\d{3}(?!\d)", bare) or bare.startswith("WO"):
            spellings = [bare, *spellings, *(office + bare for office in offices[:1]), *guessed]
    return next((known.key for known in map(identify, spellings) if known.office), None)


def ids_or_made_up(ids: Iterable[str | None], title: str | None, people: Sequence[str], year: int | None) -> list[str]:
    """One id of each scheme, DOI first. A made-up one uses the surname alone, which all formats spell alike."""
    by_scheme: dict[str, str] = {}
    for known in filter(None, ids):
        by_scheme.setdefault(known.partition(":")[0], known)
    if by_scheme:
        return sorted(by_scheme.values(), key=lambda known: not known.startswith("doi:"))
    if not title:
        raise InputError("no title and no id")
    surname = people[0].partition(",")[0].rpartition(" ")[2] if people else ""
    return [made_up_id(normalize("NFC", title), normalize("NFC", surname), year)]
