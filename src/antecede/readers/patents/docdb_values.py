"""What the JSON formats that are made from DOCDB have in common."""

import re
from functools import lru_cache
from typing import Any

from antecede.documents import Citation
from antecede.documents.references import application
from antecede.readers.languages import language_code
from antecede.readers.patents import printed
from antecede.readers.patents.phases import cited_by
from antecede.readers.values import Json, listed, prose, text, texts

_CATEGORY = re.compile(r"[XIYAEPDLOTR&]+")


def publication(office: str, number: str, kind: str | None) -> str:
    """DOCDB drops a zero from the number of a US application, which is put back."""
    if office == "US" and len(number) == 10 and number.startswith("20"):
        number = f"{number[:4]}0{number[4:]}"
    return printed.publication(office, number, kind)


def application_ids(office: str | None, number: str | None, kind: str | None) -> list[str]:
    """Only where DOCDB's number is whole: before 2010 or so it left out a US application's series."""
    if kind == "W":
        return texts(printed.international_application(f"{office}{number}"))
    if office == "US" and re.fullmatch(r"20\d{10}", number or ""):
        return [application("US", (number or "")[4:])]
    return [application("EP", number)] if office == "EP" and kind == "A" and number and len(number) == 8 else []


def in_english(versions: Any, language_key: str, text_key: str = "text") -> tuple[Any, str | None]:
    """The English one of several versions, else the first; and its language."""
    given: list[Json] = [{text_key: one} if isinstance(one, str) else one for one in listed(versions) if one]
    options = [(one[text_key], language_code(text(one.get(language_key)))) for one in given if one.get(text_key)]
    return min(options, key=lambda option: option[1] != "en", default=(None, None))


def paragraphs(description: str | None) -> str | None:
    return "\n".join(filter(None, map(prose, (description or "").split("\n")))) or None


def citation(cited: str, *codes: Any) -> Citation:
    """`codes` hold letters and phases, in whichever field the source puts them."""
    return Citation(cited, *_grading(" ".join(filter(None, [text(word) for code in codes for word in listed(code)]))))


@lru_cache(1024)
def _grading(codes: str) -> tuple[str | None, str | None]:
    letters = "".join(word for word in re.split("[,; ]", codes) if not cited_by(word) and _CATEGORY.fullmatch(word))
    return "".join(dict.fromkeys(letters)) or None, cited_by(codes)
