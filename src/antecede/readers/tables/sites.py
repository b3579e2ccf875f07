"""What each search site's export writes in a way of its own. Their plain headers are in `headers`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from antecede.documents.ids import identify
from antecede.documents.references import application, literature
from antecede.readers.papers.identifiers import paper_id
from antecede.readers.tables import headers
from antecede.readers.tables.cells import MISSING_MARKERS, as_text
from antecede.readers.tables.citations import CITATION_ITEM
from antecede.readers.tables.lists import TEXTS
from antecede.readers.tables.table import Chunk, Table

Row = Callable[[str], str]
"""A row's cell under a header, or the empty text."""

_TYPES = {"citations": pl.List(CITATION_ITEM), **dict.fromkeys(("inventors", "organisations", "other_ids"), TEXTS)}
_NAME_SUFFIX = r"(?:[JS]r|I{2,3}|IV|Ph\.? ?D|M\.D|Dr)\.?(?:,|$)"
_ESPACENET_CITATIONS = {
    "examiner": (
        ("Patents cited in the search report", "Literature cited in the search report"),
        ("Patents cited during examination", "Literature cited during examination"),
        ("International search citation", "International search NPL citation"),
        ("Supplementary international search citation", "Supplementary international search NPL citation"),
    ),
    "applicant": (("Patents cited by the applicant", "Literature cited by the applicant"),),
    "opponent": (("Patents used in opposition", "Literature used in opposition"),),
    "other": (("Other patent citations", "Other literature citations"),),
}


def publication_number(written: str) -> str:
    """`US-2019198156-A1`, `US 2011/0185700 A1` or `KR200367531Y (Y1)` as it is stored."""
    written = re.sub(r"(?<=\d)[A-Z]\d?\s*(?=\()", "", written.strip())
    if (known := identify(written)).office:
        return known.key
    return re.sub(r"[\s/()-]", "", written) if re.match(r"[A-Z]{2}", written) else written


def _items(cell: str, separator: str = r";|\n") -> list[str]:
    return [item for item in map(str.strip, re.split(separator, cell)) if item and item not in MISSING_MARKERS]


def _cited(ids: Iterable[str | None], cited_by: str | None = None) -> list[dict[str, str | None]]:
    return [{"cited": cited, "category": None, "cited_by": cited_by} for cited in dict.fromkeys(ids) if cited]


def _application(written: str) -> list[str]:
    """From DOCDB's spellings. Older US numbers lack their series there, and are no use."""
    number = re.sub(r"[\s/,]", "", written)
    if found := re.fullmatch(r"(US)(?:20\d\d)(\d{8})[AF]?|(EP)(\d{8})(?:A|\.\d)?", number):
        return [application(found[1] or found[3], found[2] or found[4])]
    found = re.fullmatch(r"EP\d\d(\d\d)0(\d{6})", number)
    return [application("EP", found[1] + found[2])] if found else []


def _google(row: Row) -> dict[str, Any]:
    number = publication_number(row("id"))
    inventors = _items(row("inventor/author"), rf";|\n|, (?!{_NAME_SUFFIX})")
    return {"id": number, "kind": "patent" if re.match("[A-Z]{2}", number) else "paper", "inventors": inventors}


def _lens_patent(row: Row) -> dict[str, Any]:
    owners = (re.sub(r"\s*\([\d-]{10}\)$", "", name) for name in _items(row("Owners") or row("Owners (US)"), ";;"))
    # The three lists of papers are not aligned, so citing from all of them would count a paper thrice.
    papers = [paper_id("doi", name) for name in _items(row("NPL Resolved External ID(s)"), ";;")]
    papers = [*filter(None, papers)] or [paper_id("lens", name) for name in _items(row("NPL Resolved Lens ID(s)"))]
    written = [literature(text) for text in _items(row("NPL Citations"), ";;")]
    members = _items(row("Simple Family Members"))
    number = row("Display Key") or row("Publication Number") or row("Publication Key").replace("_", " ")
    return {
        "id": publication_number(number) or paper_id("lens", row("Lens ID")),
        "kind": "patent",
        "organisations": list(dict.fromkeys([*_items(row("Applicants"), ";;"), *owners])),
        "family_id": f"lens:{min(members)}" if members else None,
        "other_ids": _application(row("Application Number")),
        "citations": _cited([*papers, *(name for name in written if not papers or name.startswith("doi:"))]),
    }


def _lens_paper(row: Row) -> dict[str, Any]:
    return {"kind": "paper", "citations": _cited(paper_id("lens", name) for name in _items(row("References")))}


def _espacenet(row: Row) -> dict[str, Any]:
    """A row is an application. Its dates do not follow the order of its numbers, so take the first of each."""
    numbers = [publication_number(number) for number in _items(row("Publication number"))]
    numbers.sort(key=lambda number: not re.search(r"\d[AU][12]?$", number))
    days = _items(row("Publication date"))
    priorities = re.findall(r" (\d{8})\b", row("Priority number(s)"))
    citations = [
        citation
        for who, columns in _ESPACENET_CITATIONS.items()
        for patents, papers in columns
        for citation in _cited(map(publication_number, _items(row(patents))), who)
        + _cited((literature(text.lstrip("- ")) for text in _items(row(papers), "\n")), who)
    ]
    return {
        "id": numbers[0] if numbers else None,
        "kind": "patent",
        "publication_date": min(days, key=lambda day: day[:10] if day[:4].isdigit() else "", default=None),
        "priority_date": row("Earliest priority") or min(priorities, default=None),
        "inventors": _without_countries(row("Inventors") or row("Inventor(s)")),
        "organisations": _without_countries(row("Applicants") or row("Applicant(s)")),
        "other_ids": _application(row("Application number")),
        "citations": citations,
        "later_publications": "; ".join(numbers[1:]),
    }


def _without_countries(cell: str) -> list[str]:
    return list(dict.fromkeys(re.sub(r"\s*\[[A-Z]{2}\]$", "", name) for name in _items(cell)))


def _patentscope(row: Row) -> dict[str, Any]:
    """Only for WO is `Application Id` a publication number. Elsewhere it merely looks like one."""
    own, number = row("Application Id"), row("Publication Number")
    office = own[:2] or row("Country")
    internal = [] if own.startswith("WO") or not own else [f"patentscope:{own}"]
    number = number and publication_number(number if number.startswith(office) else office + number)
    filed = re.sub(r"[/,]|\.\d$", "", row("Application Number"))
    priorities = re.findall(r"\b(\d\d)\.(\d\d)\.(\d{4})\b", row("Priorities Data"))
    return {
        "id": number or next(iter(internal), own),
        "kind": "patent",
        "office": office,
        "priority_date": min(("-".join(reversed(parts)) for parts in priorities), default=None),
        "url": f"https://patentscope.wipo.int/search/en/detail.jsf?docId={own}" if own.isalnum() else None,
        "other_ids": [application(office, filed)] if office in ("US", "EP") and re.fullmatch(r"\d{8}", filed) else [],
    }


@dataclass(frozen=True)
class Site:
    """A table is the site's if it has a header from each of `signs`. `spent` headers are not kept as own columns."""

    signs: Sequence[str]
    convert: Callable[[Row], dict[str, Any]]
    spent: str


_SITES = (
    Site(["id", "inventor/author|filing/creation date|result link"], _google, "id|inventor/author"),
    Site(
        ["Display Key|Lens ID", "Display Key|Publication Number|Publication Key|Jurisdiction|Application Date"],
        _lens_patent,
        "#|Display Key|Publication Number|Applicants|Owners",
    ),
    Site(["Lens ID"], _lens_paper, "#|References"),
    Site(
        ["Publication number", "Earliest publication|Family number|Date of application|International classification"],
        _espacenet,
        "No|Publication number|Publication date|Earliest priority|Inventors|Inventor(s)|Applicants|Applicant(s)|"
        + "|".join(name for columns in _ESPACENET_CITATIONS.values() for pair in columns for name in pair),
    ),
    Site(["Application Id", "Country|I P C|Application Number"], _patentscope, "Country|Publication Number"),
)


def as_native(source: Table, chosen: Mapping[str, str]) -> Table:
    """A site's export with its peculiar columns rewritten as native ones. Any other table is returned as it is."""
    for site in _SITES:
        has_signs = all(any(headers.find(source.columns, name) for name in sign.split("|")) for sign in site.signs)
        if has_signs and ("id" in site.signs or not headers.find(source.columns, "id")):
            return _Export(source, site, chosen)
    return source


class _Export:
    def __init__(self, source: Table, site: Site, chosen: Mapping[str, str]) -> None:
        self.name = source.name
        self._source, self._site = source, site
        self._headers: dict[str, str | None] = {}
        spent = {headers.find(source.columns, name) for name in site.spent.split("|")}
        spent -= {headers.find(source.columns, header) for header in chosen.values()}
        kept = [name for name in source.columns if name not in spent]
        # A column that the user has named, or has added to the export, is not overruled.
        given = {*chosen, *(headers.match(kept, headers.DOCUMENT_NAMES).keys() - {"id", "kind"})}
        self._made = [name for name in site.convert(lambda _: "") if name not in given]
        self.columns = [*self._made, *(name for name in kept if name not in self._made)]

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        for chunk in self._source.chunks(self._source.columns, rows):
            texts = pl.DataFrame([as_text(column).fill_null("") for column in chunk.frame])
            converted = [self._converted(row) for row in texts.iter_rows(named=True)]
            made = (
                pl.Series(name, [row[name] or None for row in converted], _TYPES.get(name, pl.String))
                for name in self._made
            )
            frame = chunk.frame.with_columns(made)
            for header in filter(None, (headers.find(frame.columns, name) for name in ("title", "abstract"))):
                frame = frame.with_columns(as_text(frame[header]).str.replace_all(r"\s+", " "))
            yield replace(chunk, frame=pl.DataFrame([frame[name] for name in columns if name in frame]))

    def _converted(self, row: dict[str, str]) -> dict[str, Any]:
        def cell(header: str) -> str:
            if header not in self._headers:
                self._headers[header] = headers.find(self._source.columns, header)
            text = row.get(self._headers[header] or "", "")
            return "" if text in MISSING_MARKERS else text

        return self._site.convert(cell)
