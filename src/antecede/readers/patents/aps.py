"""USPTO grants of 1976 to 2001, in the text format of the Automated Patent System."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from antecede.documents import Batch, Citation, Document, Rejection
from antecede.documents.references import literature
from antecede.errors import InputError
from antecede.readers.collecting import Found, collected
from antecede.readers.patents import printed, st36
from antecede.readers.tables import table
from antecede.readers.text import TextFile
from antecede.readers.xml.elements import collapsed, date, earliest

_START = re.compile(r"^PATN\s*\nWKU ", re.M)
_NUMBER = re.compile(r"(RE|PP|[DHT]|)(\d{6,8})\S")  # the last is a check digit
_KINDS = {"": "A", "D": "S", "RE": "E", "PP": "P", "H": "H"}
_DESCRIPTION = ("GOVT", "PARN", "BSUM", "DRWD", "DETD")
_CLAIMS = ("CLMS", "DCLM")
_PRIORITIES = {"PRIR": "APD", "RLAP": "APD", "REIS": "APD", "PCTA": "PD3"}
# The first years name countries as was usual before 1978. Later ones add a letter or digit, as in `JPX` and `GB2`.
_OLD_COUNTRIES = {"DT": "DE", "DL": "DD", "UK": "GB", "EN": "GB", "JA": "JP", "SW": "SE", "OE": "AT", "SF": "FI"}


@dataclass
class _Section:
    name: str
    fields: list[list[str]] = field(default_factory=list)  # a tag, and then its lines

    def all(self, tag: str | None = None) -> list[str]:
        return [collapsed(" ".join(lines)) for name, *lines in self.fields if tag in (None, name)]

    def get(self, tag: str) -> str:
        return next(iter(self.all(tag)), "")


def recognises(start: str) -> bool:
    found = _START.search(start)
    return found is not None and len(start[: found.start()].strip().splitlines()) <= 3


def read(file: TextFile) -> Iterator[Batch]:
    return collected(_found(file))


def _found(file: TextFile) -> Iterator[Found]:
    for line, sections, last_line in _records(file):
        try:
            if last_line is not None and _is_cut_short(sections, last_line):
                raise InputError("the file is cut short: it ends before this record's last claim does")
            yield _document(sections)
        except InputError as error:
            number = sections[0].get("WKU")[:20]
            yield Rejection(file.name, f"line {line}" + (f" (number {number})" if number else ""), str(error))


def _records(file: TextFile) -> Iterator[tuple[int, list[_Section], str | None]]:
    """Each with the line at which it starts, and the final one with the file's last line."""
    sections: list[_Section] = []
    fields: list[list[str]] = []
    start = size = 0
    line = ""
    for number, line in enumerate(file.lines(), 1):
        if (size := size + len(line) + 50) > 2 * table.RECORD_LIMIT:  # a line takes more memory than its text
            raise table.too_large(file.name, f"line {start or number}")
        if line[:1].isspace():
            if fields:
                fields[-1].append(line)
            continue
        tag = line[:4].rstrip()
        # A number always starts a record, so that a damaged PATN line does not join two.
        if tag == "PATN" or (tag == "WKU" and (len(sections) != 1 or fields)):
            if sections:
                yield start, sections, None
            sections, start, size = [_Section("PATN")], number, 0
            fields = sections[0].fields
        elif len(tag) == 4 and sections and not line[4:].strip():
            sections.append(_Section(tag))
            fields = sections[-1].fields
        if len(tag) < 4 or line[4:].strip():
            fields.append([tag, line[4:]])
    if sections:
        yield start, sections, line


def _is_cut_short(sections: list[_Section], last_line: str) -> bool:
    """The format has no end mark, but the claims come last and the front page counts them."""
    claims = [section for section in sections if section.name in _CLAIMS]
    if not claims:
        return not (sections[0].get("WKU").startswith("T") and last_line.endswith("\n"))  # these have no claims
    numbers = claims[-1].all("NUM")
    highest = max([len(numbers), 1, *(int(digits) for digits in re.findall(r"\d{1,4}", " ".join(numbers)))])
    stated = sections[0].get("NCL")[:4]
    ending = "".join(claims[-1].all()[-1:]).rstrip("\x1a ")
    ended = ending.endswith((".", "#", "]", "!")) and claims[-1].fields[-1][0] != "NUM"
    return (stated.isdecimal() and highest < int(stated)) or not (ended or last_line.endswith("\n"))


def _document(sections: list[_Section]) -> Document:
    def named(*names: str) -> list[_Section]:
        return [section for section in sections if section.name in names]

    front = sections[0]
    if not (number := _NUMBER.fullmatch(front.get("WKU"))):
        raise InputError("it has no patent number (WKU)")
    issued = date(front.get("ISD"))
    # Since 2001 a grant is B1 or B2, and the format does not say which.
    kind = "" if issued and issued.year > 2000 and number[1] in ("", "PP") else _KINDS.get(number[1])
    symbols = (lines[0][1:] for section in named("CLAS") for tag, *lines in section.fields if tag == "ICL")
    claims = (lines for section in named(*_CLAIMS) for lines in _claims(section))
    return Document(
        printed.publication("US", number[1] + number[2], kind),
        kind="patent",
        office="US",
        language="en",
        title=front.get("TTL") or None,
        abstract=" ".join(paragraph for section in named("ABST") for paragraph in section.all()) or None,
        claims=printed.numbered(claims),
        description="\n".join(filter(None, (p for section in named(*_DESCRIPTION) for p in section.all()))) or None,
        publication_date=issued,
        filing_date=date(front.get("APD")),
        priority_date=earliest(section.get(_PRIORITIES[section.name]) for section in named(*_PRIORITIES)),
        classifications=printed.classes(symbols),
        organisations=st36.distinct(_name(section.get("NAM")) for section in named("ASSG")),
        inventors=st36.distinct(_name(section.get("NAM")) for section in named("INVT")),
        other_ids=_application(front) if number[1] != "D" else [],  # designs have their own series since 1992
        citations=[Citation(cited) for section in named("UREF", "FREF", "OREF") for cited in _cited(section)],
    )


def _claims(section: _Section) -> Iterator[tuple[str | None, str]]:
    claims: list[tuple[str | None, list[str]]] = []
    for (tag, *_), words in zip(section.fields, section.all(), strict=True):
        if tag == "NUM":
            claims.append((words.strip(". "), []))
        elif tag != "STM" or claims:
            claims = claims or [(None, [])]
            claims[-1][1].append(words)
    return ((number, " ".join(pieces)) for number, pieces in claims)


def _cited(section: _Section) -> list[str]:
    if section.name == "OREF":
        return [literature(words) for words in section.all() if words]
    country = section.get("CNT") if section.name == "FREF" else "US"
    office = _OLD_COUNTRIES.get(country, country[:2])
    return [printed.cited_patent(office, number, "", section.get("ISD")) for number in section.all("PNO") if number]


def _name(written: str) -> str:
    """A person is `Daniels; Everette E.`"""
    last, _, first = written.partition("; ")
    return f"{first} {last}".strip()


def _application(front: _Section) -> list[str]:
    series, serial = front.get("SRC"), front.get("APN")
    return printed.us_application(series.zfill(2) + serial[:6]) if series.isdecimal() and len(serial) == 7 else []
