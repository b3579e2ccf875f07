"""One owner's name, reduced to what all its spellings share."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from antecede.analysis import owner_words as known
from antecede.documents.terms import name_words

_LONGEST_FORM = max(len(form.split()) for form in known.LEGAL_FORMS)
_LONGEST_NAME = 500
_REMARK = re.compile(
    r"""[\s,](?: an?\ (?:corp\w*|company)\.?\ (?:of|organi[sz]ed)\b | (?:aka|dba|fka|[adf]/[kb]/a|through\ its)\s ).*
    | (?: , | (?<=\binc) | (?<=\binc\.) | (?<=\bcorp) )\ an?\ [\w. ]*\b(?:corp\w*|company|partnership)\.?$""",
    re.IGNORECASE | re.VERBOSE,
)
_BRACKETED = re.compile(r"\s*[\[(]([^\[\]()]*)[\])]$")
_US_AGENCY = re.compile(
    r"^(?:government )?(?:united states?(?: \w+)?|usa?)(?: government)? "
    r"(?:(?:as )?\w+ented by |(?=secretary|department))(?:(?:secretary|administrator|department|us) )*"
)
_UNIVERSITY = re.compile(r"\buniv(\b|ersi)", re.IGNORECASE)
_INSTITUTE = re.compile(r"\binst\w*\.? of tech|polyte|hochschule|\b(eth|epfl|mit|tu)\b", re.IGNORECASE)
_COMPANY = re.compile(r"\w \W*(inc|corp\w*|ltd|gmbh|ag|llc)\b|\bnat\w*\.? lab", re.IGNORECASE)
_COMMON_WORDS = {*known.ABBREVIATIONS.values(), "state", "indian", "group"}


class Name(NamedTuple):
    shown: str
    """As it was spelled, without address or remarks."""
    key: str
    """Empty if it names nobody."""
    country: str
    """Whose legal form it has."""


def parsed(spelling: str) -> Name:
    spelling = " ".join(unicodedata.normalize("NFKC", spelling[:_LONGEST_NAME]).split())
    shown = _institution(_without_remarks(spelling))
    words, country = _without_legal_form(plain_words(re.sub(known.UNSPACED_FORMS, " ", shown)))
    key = "".join(_in_standard_order(spelled_out(words)))
    in_place = " ".join(plain_words(spelling[max(0, spelling.find(shown)) :])).removeprefix("the ")
    if key and re.match(known.NAMESAKES, in_place):
        key += " namesake"
    return Name(shown, key, country)


def plain_words(name: str) -> list[str]:
    """Initials are one word, however they were punctuated: `S.p.A.` is `spa`."""
    words: list[str] = []
    for initials, run in groupby(name_words(name.replace("*", " ")), lambda word: len(word) == 1 and word.isascii()):
        corrected = list(map(_corrected, run))
        words += ["".join(corrected)] if initials else corrected
    return words


def spelled_out(words: list[str]) -> list[str]:
    return " ".join(known.ABBREVIATIONS.get(word, word) for word in words if word not in known.LINKING).split()


def _without_remarks(name: str) -> str:
    name = _REMARK.sub("", name).strip(" ,;")
    while (found := _BRACKETED.search(name)) and found.start():
        remark = found[1]
        acronym = remark.isupper() and remark.isalpha() and (len(remark) == 2 or not name.isupper())
        if not (acronym or remark.lower() in known.COUNTRIES or remark.lower() == "publ"):
            break
        name = name[: found.start()].strip(" ,;")
    return name


def _institution(name: str) -> str:
    """An author's affiliation names a department, an institution and a place. Any other name is kept whole."""
    parts = [part for part in map(str.strip, name.split(",")) if part]
    if len(parts) < 2:
        return name
    last = " ".join(plain_words(parts[-1]))
    is_department = [bool(re.match(known.DEPARTMENT, part, re.IGNORECASE)) for part in parts]
    state = len(parts) > 2 and len(last) == 2 and last not in known.LEGAL_FORMS
    academic = any(map(_UNIVERSITY.search, parts)) and (any(is_department) or "Univ." in name)
    if not (last in known.COUNTRIES or state or academic):
        return name
    candidates = [
        *(at for sign in (_UNIVERSITY, _INSTITUTE, _COMPANY) for at, part in enumerate(parts) if sign.search(part)),
        *(at for at in range(1) if not is_department[at]),
        # After a department comes its institution, unless all that is left is a city and a country.
        *(at for at in range(len(parts) - 2) if not is_department[at]),
    ]
    if not candidates:
        return name
    at = candidates[0]
    # Many cities have a `Univ. of Technol.`, and many companies a `Res. Lab.`
    is_common = _COMMON_WORDS.issuperset(spelled_out(plain_words(parts[at])))
    return ", ".join(parts[at : at + 1 + is_common])


def _without_legal_form(words: list[str]) -> tuple[list[str], str]:
    words = [word for word in words if word not in ("the", "and", "und", "et")]
    forms: list[str] = []
    while words:
        sizes = range(min(_LONGEST_FORM, len(words)), 0, -1)
        if size := next((size for size in sizes if " ".join(words[-size:]) in known.LEGAL_FORMS), 0):
            if size == len(words) and words[0] not in ("inc", "ltd", "llc", "co", "corp", "gmbh"):
                break  # `SAS Inc` and `SE` are names
            words, forms = words[:-size], [*forms, " ".join(words[-size:])]
        elif size := next((size for size in sizes if " ".join(words[:size]) in known.LEADING_FORMS), 0):
            if forms and len(words[0]) == 2:
                break  # `AB Science SA` has had its legal form
            words, forms = words[size:], [*forms, " ".join(words[:size])]
        elif not forms and (at := next((at for at in range(1, len(words)) if words[at] in known.INNER_FORMS), 0)):
            after = [word for word in words[at + 1 :] if word not in known.INNER_FORMS]
            words, forms = after + words[:at], [words[at]]
        else:
            break
    countries = (known.LEGAL_FORMS.get(form, known.ANYWHERE) for form in forms)
    return words, next((country for country in countries if country != known.ANYWHERE), known.ANYWHERE)


def _in_standard_order(words: list[str]) -> list[str]:
    """DOCDB writes `UNIV DRESDEN TECH` and `US NAVY`."""
    if "university" in words or "college" in words:
        while words[0] in known.GOVERNORS:
            words = words[1:]
    name = _US_AGENCY.sub("us ", " ".join(words))
    words = known.ALIASES.get(name, name).split()
    if "university" not in words:
        return words
    return sorted(words, key=lambda word: {"university": 0, "technology": 2}.get(word, 1))


@lru_cache(maxsize=100_000)
def _corrected(word: str) -> str:
    if len(word) < 8:
        return word
    return next((meant for meant in known.OFTEN_MISTYPED if _one_slip_apart(word, meant)), word)


def _one_slip_apart(word: str, meant: str) -> bool:
    """A letter was added, dropped or changed, or two were swapped."""
    if abs(len(word) - len(meant)) > 1:
        return False
    at = next((at for at, (a, b) in enumerate(zip(word, meant, strict=False)) if a != b), min(len(word), len(meant)))
    a, b = word[at:], meant[at:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
