"""Numbers, classes and claims as offices print them and applicants type them."""

import re
from collections.abc import Iterable

from antecede.documents.ids import identify
from antecede.documents.references import LITERATURE, application, literature
from antecede.errors import InputError

_US_SERIES = re.compile(r"(?:(DES|D)|(RE)|(P\.?P|PLT|PLANT))\.?\s*(?=\d)")
_US_KINDS = frozenset(("", "A", "A1", "A2", "B1", "B2"))
_KIND = re.compile(r"[A-Z]\d?")
_KIND_FIRST = re.compile(r"([ABCUY]\d?)[\s-]+(?=[\dHS])")
_KIND_LAST = re.compile(r"(?<=\d)[\s-]*\(?([A-Z]\d?)\)?$")
_ERA = re.compile(r"(H|S)(?:EISEI|EI|HOWA|HO)?[\s.-]*(?=\d)")
_INTERNATIONAL = re.compile(r"(?:PCT)?[\s/-]*([A-Z]{2})[\s/-]*(\d{4}|\d\d)[\s/-]*(\d{5,6})")
_CLASS = re.compile(r"\d?([A-HY]) ?(\d\d) ?([A-Z])(?:\s*0*(\d{1,4})\s*[/:]\s*(\d{1,6})|( *\d+))?")
_CLAIM_NUMBER = re.compile(r"\[?(?:Claim )?(\d{1,4})(?: ?[.):\]](?!\d) ?| (?=[A-Z]))")
_CLAIM_RANGE = re.compile(r"\d+ ?\.? ?[-\u2013] ?\d+")


def publication(office: str | None, number: str | None, kind: str | None) -> str:
    """A record's own id, in its office's spelling."""
    office, digits = (office or "").strip().upper(), re.sub(r"[\s/,.-]", "", number or "").upper()
    if not office or not digits:
        raise InputError("it has no publication number")
    if office == "US":
        digits = re.sub(r"^([A-Z]*)0+", r"\1", digits)
    return office + digits + (kind or "").strip().upper()


def cited_patent(office: str, number: str, kind: str = "", date: str = "") -> str:
    """A cited number, however it was typed, in a spelling that equals its office's own."""
    digits = number.replace("/", "")
    if office == "US" and digits.isdigit() and len(digits) in (7, 8, 11) and kind in _US_KINDS:
        return office + digits.lstrip("0") + kind
    office, number, kind = office.upper(), " ".join(number.upper().split())[:80], kind.strip().upper()
    if "XP" in (office, number[:2]):
        return LITERATURE + "XP" + number.removeprefix("XP").strip()  # the EPO's number for a paper
    if number.startswith("PCT") and (filed := international_application(number)):
        return filed
    if not office:
        office = number[:2]
    number = number.removeprefix("W0" if office == "WO" and number[:2] == "W0" else office)
    number = number.lstrip(" ./-").removeprefix("NO.").lstrip()
    kind = kind if _KIND.fullmatch(kind) else ""
    if found := _KIND_FIRST.match(number) or _KIND_LAST.search(number):
        kind, number = found[1], number[: found.start()] + number[found.end() :]
    if office == "EP" and re.fullmatch(r"\d{8}\.\d", number.replace(" ", "")):
        return application(office, number[:-1])
    number = _plain_number(office, number, kind, date)
    identity = identify(office + number + kind)
    return identity.key if identity.office else office + re.sub(r"[\s,-]", "", number) + kind


def cited_literature(words: str) -> str:
    """`references.literature` for tidy text, without the search for a DOI where there can be none."""
    return literature(words) if "10." in words else words and LITERATURE + words


def _plain_number(office: str, number: str, kind: str, date: str) -> str:
    if office == "US" and (series := _US_SERIES.match(number)):
        return ("D", "RE", "PP")[(series.lastindex or 1) - 1] + number[series.end() :]
    if office == "JP":
        return _japanese_number(number, kind, date)
    if office in ("KR", "WO"):
        return re.sub(r"\s*[/-]\s*", "-" if office == "KR" else "/", number)
    if office == "DE":
        number = re.sub(r"\.\d$", "", number)  # published under its application number, less the check digit
    return number.replace("-", "") if office != "US" else number


def _japanese_number(number: str, kind: str, date: str) -> str:
    number = re.sub(r"\s*[/-]\s*", "-", _ERA.sub(r"\1", number, count=1)).replace(",", "")
    if re.fullmatch(r"([HS]?\d\d?|20\d\d) \d{4,6}", number):
        return number.replace(" ", "-")
    number = number.replace(" ", "")
    # `8179521` may be a grant, H8-179521 or S81-79521. The year of publication tells.
    if number.isdigit() and len(number) <= 7 and date[:4].isdecimal() and 1950 < (year := int(date[:4])) < 2000:
        for era_year in (year - 1925, year - 1988):
            prefix = f"{era_year:0{2 if number.startswith('0') else 1}}"
            if 0 < era_year <= 64 and number.startswith(prefix) and len(number) > len(prefix):
                return f"{prefix}-{number[len(prefix) :]}"
    return "0" + number if kind == "A" and number.isdigit() and len(number) == 7 else number


def international_application(number: str) -> str | None:
    """`PCT/GB03/04926` and `GB2003/004926` as one id."""
    if not (found := _INTERNATIONAL.fullmatch(number)):
        return None
    year = found[2] if len(found[2]) == 4 else ("19" if found[2] >= "78" else "20") + found[2]
    return application("WO", found[1] + year + found[3].zfill(6))


def us_application(number: str | None) -> list[str]:
    """As other ids: nothing, unless the number is whole, with its series."""
    digits = re.sub(r"\D", "", number or "")
    return [application("US", digits)] if len(digits) == 8 else []


def classes(symbols: Iterable[str]) -> list[str]:
    """IPC and CPC symbols as `G06F15/16`, once each. A design's Locarno class is not one of them."""
    found = (_CLASS.match(symbol.strip()) for symbol in symbols)
    return list(dict.fromkeys(_symbol(*parts.groups()) for parts in found if parts))


def _symbol(section: str, class_: str, subclass: str, group: str | None, subgroup: str | None, run: str | None) -> str:
    if run and len(run.strip()) in range(3, 8):
        # The old layout has no slash: the group fills three columns, and the subgroup at least two.
        cut = 3 if len(run) >= 5 and run[:3].strip() else len(run) - 2
        group, subgroup = run[:cut].strip().lstrip("0"), run[cut:]
    return section + class_ + subclass + (f"{group}/{subgroup}" if group else "")


def numbered(claims: Iterable[tuple[str | None, str]]) -> str | None:
    """One claim a line, each starting `1. `. A claim comes with the number that its markup gives it, if any."""
    lines = []
    for position, (given, claim) in enumerate(claims, 1):
        if found := _CLAIM_NUMBER.match(claim):
            lines.append(f"{int(found[1])}. {claim[found.end() :]}")
        elif _CLAIM_RANGE.match(claim):
            lines.append(claim)
        elif claim:
            lines.append(f"{given.lstrip('0') if given and given.isdecimal() else position}. {claim}")
    return "\n".join(lines) or None


def claims_in(pieces: Iterable[str]) -> str | None:
    """From running text, in which a piece starts a claim only if it has the next number."""
    before: list[str] = []
    claims: list[list[str]] = []
    last = 0
    for piece in filter(None, (" ".join(piece.split()) for piece in pieces)):
        found = _CLAIM_NUMBER.match(piece)
        if found and (not claims or last < int(found[1]) <= last + 3):
            claims.append([piece])
            last = int(found[1])
        else:
            (claims[-1] if claims else before).append(piece)
    # What precedes claim 1 is a heading. What precedes any other is a claim whose number was lost.
    if before and not (claims and re.match(r"\D*0*1\b", claims[0][0])):
        claims.insert(0, before)
    return numbered((None, " ".join(claim)) for claim in claims)
