"""BibTeX and biblatex."""

import re
from collections.abc import Iterator

from antecede.documents import Batch, Document, PartialDate, Rejection
from antecede.documents.ids import identify
from antecede.errors import InputError
from antecede.readers.collecting import Found, collected
from antecede.readers.languages import language_code
from antecede.readers.papers.bibliography import best_date, first_year, ids_or_made_up, linked_ids, patent_number
from antecede.readers.papers.bibtex_entries import Entry, entries
from antecede.readers.papers.identifiers import paper_id, paper_ids
from antecede.readers.papers.latex import plain
from antecede.readers.text import TextFile
from antecede.readers.values import prose, texts

_ENTRY = re.compile(
    r"^[ \t]{0,40}@ ?(?:(?:string|preamble|comment)\s{0,9}[{(]|[a-z]+\s{0,9}[{(][^,\n]{0,200}\s{0,40},)", re.I | re.M
)
_PATENT_NOTE = re.compile(r".{0,30}\bpatent\b.{0,20}\d{3}", re.I)
_DATE_FIELDS = ("year", "month", "day", "date")
_WHOLES = ("proceedings", "book", "collection", "mvbook", "mvproceedings", "mvcollection", "periodical")


def recognises(start: str) -> bool:
    """Comments, or a few lines from the exporter, may come first. A Markdown text that quotes an entry is not one."""
    if not (found := _ENTRY.search(start)):
        return False
    before = [line.strip() for line in start[: found.start()].split("\n")]
    words = [line for line in before if line and not line.startswith("%")]
    return len(words) <= 5 and not any(line.startswith(("```", "~~~", "{", "[", "<")) for line in words)


def read(file: TextFile) -> Iterator[Batch]:
    return collected(_found(file))


def _found(file: TextFile) -> Iterator[Found]:
    # A chapter can take its date from the volume that it names in `crossref`, which comes later.
    dates: dict[str, dict[str, str]] = {}
    waiting: list[Entry] = []
    for entry in entries(file):
        if isinstance(entry, Rejection):
            yield entry
            continue
        dated = {name: entry.fields[name] for name in _DATE_FIELDS if name in entry.fields}
        if entry.type in _WHOLES:
            dates[entry.key.lower()] = dated
        if "crossref" in entry.fields and not dated:
            waiting.append(entry)
        elif entry.type not in ("set", "xdata", "control", "ieeetranbstctl"):
            yield _converted(entry, file.name)
    for entry in waiting:
        entry.fields.update(dates.get(entry.fields["crossref"].lower(), {}))
        yield _converted(entry, file.name)


def _converted(entry: Entry, source: str) -> Found:
    try:
        return _document(entry)
    except InputError as error:
        return Rejection(source, entry.place, str(error))


def _document(entry: Entry) -> Document:
    fields = entry.fields
    title = _text(fields, "title") or (_text(fields, "booktitle") if entry.type in _WHOLES else None)
    if title and (subtitle := _text(fields, "subtitle")):
        title = f"{title}: {subtitle}"
    people = _names(fields.get("author") or fields.get("inventor"))
    urls = [url for name in ("url", "howpublished") for url in re.findall(r"https?://\S+", _verbatim(fields, name))]
    year = first_year([fields.get("year"), fields.get("date")])
    # Google Scholar writes a patent as @misc, with a note such as "US Patent 6,285,999".
    note = _text(fields, "note") or "" if entry.type == "misc" else ""
    is_patent = entry.type == "patent" or bool(_PATENT_NOTE.match(note))
    places = (_text(fields, name) for name in ("nationality", "type", "country", "location", "address"))
    number = patent_number(note or _text(fields, "number"), places, urls) if is_patent else None
    ids = ids_or_made_up([number] if is_patent else _paper_ids(fields, urls), title, people, year)
    return Document(
        ids[0],
        title=title,
        abstract=_text(fields, "abstract"),
        kind="patent" if is_patent else "paper",
        filing_date=_date(fields, "filed", first_year([fields.get("yearfiled")])) or _year_filed(fields),
        publication_date=_date(fields, "", year),
        year=year,
        organisations=_names(fields.get("holder") or fields.get("assignee")),
        inventors=people if is_patent else (),
        authors=() if is_patent else people,
        office=number and identify(number).office,
        language=language_code(_text(fields, "language") or _text(fields, "langid")),
        url=next(iter(urls), None),
        other_ids=ids[1:],
    )


def _text(fields: dict[str, str], name: str) -> str | None:
    return prose(plain(fields[name])) if name in fields else None


def _verbatim(fields: dict[str, str], name: str) -> str:
    return (
        re.sub(r"\\url|\\(?=[_%&#~])|[{}]", "", fields[name].replace(r"\textunderscore", "_")) if name in fields else ""
    )


def _names(field: str | None) -> list[str]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    written = " ".join((field or "").split())
    names = split_multiple_persons_names(written) if "{" in written else re.split(" and ", written, flags=re.I)
    return texts([plain(name) for name in names if name != "others"])


def _date(fields: dict[str, str], suffix: str, year: int | None) -> PartialDate | None:
    month, day = (_text(fields, part + suffix) or "" for part in ("month", "day"))
    spelled = f"{year}-{month}-{day}".rstrip("-") if month.isdigit() else f"{day} {month} {year}".strip()
    return best_date([_text(fields, "date" + suffix), spelled if year and month else None], year)


def _year_filed(fields: dict[str, str]) -> PartialDate | None:
    return PartialDate(year) if (year := first_year([fields.get("yearfiled")])) else None


def _paper_ids(fields: dict[str, str], urls: list[str]) -> list[str | None]:
    archive = (fields.get("eprinttype") or fields.get("archiveprefix") or "").lower()
    eprint, journal = _verbatim(fields, "eprint"), fields.get("journal", "")
    return [
        paper_id("doi", _verbatim(fields, "doi")),
        *paper_ids(
            pmid=_verbatim(fields, "pmid") or ("pubmed" in archive and eprint),
            pmcid=_verbatim(fields, "pmcid"),
            arxiv=eprint if "arxiv" in archive else "arXiv:" in journal and journal,
        ),
        *linked_ids(urls),
    ]
