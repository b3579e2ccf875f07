"""RIS, as reference managers and publishers export it.

Not read with rispy, which holds a whole file, and drops or joins records that lack their end without a word.
"""

import re
from collections.abc import Iterator

from antecede.documents import Batch, Document, Rejection
from antecede.documents.ids import identify
from antecede.errors import InputError
from antecede.readers.collecting import Found, collected
from antecede.readers.languages import language_code
from antecede.readers.papers.bibliography import best_date, first_year, ids_or_made_up, linked_ids, patent_number
from antecede.readers.papers.identifiers import paper_id, paper_ids
from antecede.readers.patents import printed
from antecede.readers.patents.docdb_values import application_ids
from antecede.readers.tables import table
from antecede.readers.text import TextFile
from antecede.readers.values import prose, texts

_TAG = re.compile(r"\s{0,8}([A-Z][A-Z0-9])[ \t\xa0]{1,4}[-\u2013](?:\s|$)|\s{0,8}([A-Z][A-Z0-9])  -")
_START = re.compile(
    r"^[^\S\n]{0,8}\ufeff?TY[^\S\n]{1,4}[-\u2013][^\S\n]{0,4}\w.*\n\s*[A-Z][A-Z0-9][^\S\n]{1,4}[-\u2013]", re.M
)
_LINES_BEFORE = 20
# A wrapped line of these is another value, not more of the same.
_ONE_A_LINE = {"AU", "A1", "UR", "DO", "AD"}
_LINE_COST = 60
_DOCDB_APPLICATION = re.compile(r"([A-Z]{2}) (\d+) ([A-Z])")
_CLASS = re.compile(r"\b[A-HY]\d\d[A-Z] ?\d{1,4}/\d{2,6}")


def recognises(start: str) -> bool:
    """Publishers put a few lines about themselves first."""
    found = _START.search(start)
    return found is not None and len(re.findall(r"\S.*", start[: found.start()])) <= _LINES_BEFORE


def read(file: TextFile) -> Iterator[Batch]:
    return collected(_found(file))


class _Record:
    def __init__(self, line: int) -> None:
        self.line, self.size = line, 0
        self.values: dict[str, list[list[str]]] = {}

    def all(self, *tags: str) -> list[str]:
        return texts([" ".join(lines) for tag in tags for lines in self.values.get(tag, ())])

    def first(self, *tags: str) -> str | None:
        return next(iter(self.all(*tags)), None)


def _found(file: TextFile) -> Iterator[Found]:
    record, tag = None, ""
    for number, line in enumerate(file.lines(), 1):
        if found := _TAG.match(line):
            tag, line = found[1] or found[2], line[found.end() :]
            if record and (tag == "ER" or (tag == "TY" and tag in record.values)):
                yield _converted(record, file.name)
                record = None
            if tag == "ER":
                continue
            record = record or _Record(number)
        if record is None:
            continue
        record.size += len(line) + _LINE_COST
        if record.size > table.RECORD_LIMIT:
            yield Rejection(
                file.name,
                f"line {record.line}",
                f"larger than the limit of {table.RECORD_LIMIT // 10**6} MB, so the rest of the file was not read",
            )
            return
        if found or tag in _ONE_A_LINE:
            record.values.setdefault(tag, []).append([line.strip()])
        else:
            record.values[tag][-1].append(line.strip())
    if record:
        yield Rejection(file.name, f"line {record.line}", "the record has no closing ER: the file is cut short")


def _converted(record: _Record, source: str) -> Found:
    try:
        return _patent(record) if (record.first("TY") or "").upper() == "PAT" else _paper(record)
    except InputError as error:
        return Rejection(source, f"line {record.line}", str(error))


def _title(record: _Record) -> str | None:
    return prose(record.first("TI", "T1", "CT", "TT") or record.first("BT", "ST"))


def _abstract(record: _Record) -> str | None:
    return prose(" ".join(record.all("AB") or record.all("N2")))


def _urls(record: _Record) -> list[str]:
    return [url.rstrip(";") for value in record.all("UR") for url in value.split() if "://" in url]


def _paper(record: _Record) -> Document:
    title, authors, urls = _title(record), record.all("AU", "A1"), _urls(record)
    year = first_year(record.all("PY", "Y1", "DA"))
    # An accession number is a PubMed id only in a record from there.
    from_pubmed = re.search(r"pubmed|\bnlm\b", " ".join(record.all("DB", "DP")), re.I)
    accession, central = record.first("AN") or "", record.first("C2") or ""
    given = [
        *(paper_id("doi", value) for value in record.all("DO", "DI", "M3", "L3")),
        *paper_ids(pmid=from_pubmed and accession.isdigit() and accession, pmcid=central.startswith("PMC") and central),
        *linked_ids(urls),
    ]
    ids = ids_or_made_up(given, title, authors, year)
    return Document(
        ids[0],
        title=title,
        abstract=_abstract(record),
        kind="paper",
        publication_date=best_date(record.all("DA", "Y1", "PY"), year),
        year=year,
        authors=authors,
        language=language_code(record.first("LA")),
        url=next(iter(urls), None),
        other_ids=ids[1:],
    )


def _patent(record: _Record) -> Document:
    """The first RIS put the number in IS, the owner in A2 and the filing date in Y2; now they are SN, PB and C1."""
    is_old = "SN" not in record.values and "IS" in record.values
    title, inventors, urls = _title(record), record.all("AU", "A1"), _urls(record)
    year = first_year(record.all("C2", "PY", "Y1", "DA"))
    number = patent_number(record.first("SN", "IS"), [] if is_old else record.all("C3", "A2", "CY"), urls)
    filed = _DOCDB_APPLICATION.fullmatch(record.first("M1") or "")
    return Document(
        ids_or_made_up([number], title, inventors, year)[0],
        title=title,
        abstract=_abstract(record),
        kind="patent",
        filing_date=best_date(record.all("Y2" if is_old else "C1")),
        publication_date=best_date(record.all("C2") or record.all("DA", "Y1", "PY"), year),
        year=year,
        classifications=printed.classes(_CLASS.findall(" ".join(record.all("M1", "SE")))),
        organisations=record.all("A2" if is_old else "PB"),
        inventors=inventors,
        office=number and identify(number).office,
        other_ids=application_ids(*filed.groups()) if filed else (),
        language=language_code(record.first("LA")),
        url=next(iter(urls), None),
    )
