"""A claim taken apart into its preamble and elements, as the rows of a claim chart."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from antecede.documents.claims import Claim, lineage
from antecede.documents.empty_words import EMPTY_WORDS

# A part that a semicolon ends is one element, unless it is so long that no passage would show all of it.
LONG_ELEMENT = 450
_SHORT_LEAD_IN = 90
_LONGEST_CHOICE = 3_000

_LABEL = r"(?:\(?(?:[a-zA-Z]|[ivx]{1,4}|\d{1,2}|[a-z]\d)\)|(?:[a-zA-Z]|[ivx]{1,4}|\d{1,2})\.(?=\s)|[-*•\u2013](?=\s))"
_FILLER = r"(?:,? in combination,?)?(?:,? (?:the |a )?(?:following )?(?:steps?|acts)(?: of)?)?"
_TRANSITIONS = tuple(
    re.compile(rf"\b(?:{words}){_FILLER}", re.IGNORECASE)
    for words in (
        r"compris(?:ing|es|ed of|e\b)|(?<!group )consist(?:ing|s)(?: essentially)? of|characteri[sz]ed (?:in that|by)",
        r"includ(?:ing|es)|containing|having",
    )
)
_CLAUSE = re.compile(r"\b(?:and )?(?:wherein|whereby|characteri[sz]ed (?:in that|by))|其特征在于")
_STOP = re.compile(r"[;\uff1b\uff1a]|(?<!\bNO)(?<!\bNO[sS]):(?!\s?\d+(?![.)\d]))|\s(?=• )")
_LINE_END = re.compile(r"(?:,|\band)[ \t]*\r?\n")
_BULLET = re.compile(r"\s(?=[-*\u2013] +[^\W\d])")
_LABELLED = re.compile(r"(?:,|\band|\n)\s{0,20}+(?=(?:\((?:[a-h]|[ivx]{1,4})\)|[a-h]\))\s(?!of|and|or|to|is|in|with))")
_STEP = (
    r"(?!(?:includ|compris|hav|be|us|accord|dur|consist|correspond|depend|extend|result)ing)"
    r"[a-z-]{3,}ing,?(?= (?:an?|the|said|by|at|each|from|to|with)\b)"
)
_NEW_THING = rf"(?:an?|at least (?:one|two)|one or more|two|first and second|plural|(?:[\w-]+ ){{0,3}}means|{_STEP})"
_SAID_MORE = r"(?:each of )?(?:said|the) (?:[\w-]+ ){1,7}?(?:[a-z]+ing|is|are|has|have|comprises|includes)"
_COMMA = re.compile(rf",\s+(?=(?:and\s+)?(?:{_NEW_THING}\s|{_SAID_MORE}\b))")
_AND = re.compile(
    rf"\s(?=and\s+(?:(?:an?|at least one|means)\s(?:[\w-]+\s){{1,5}}?(?:for|[a-z]{{3,}}(?:ed|ing))|{_STEP})\s)"
)
_CHOICE = re.compile(r"(?:group consisting of|selected from|(?:one|any|more) of(?: the following(?: \w+)?)?(?=\s*:))")
_LAST_CHOICE = re.compile(r"[;,]\s*(?:and/or|and|or)\b[^;]*?(?=;|\bwherein|,\s*\n|\Z)")
_OR = re.compile(r"\s*(?:and/)?or\b")
_OPENERS = re.compile(rf"(?:[\s,;:.\uff0c]+|and\b(?!/)|{_LABEL})*")
_CLOSERS = re.compile(r"(?:[\s,;:.。\uff0c\uff1a\uff1b]|\band){1,20}$")
_BRACKETS = re.compile(r"\([^()]{0,300}\)|\[[^\[\]]{0,300}\]")
_LEAD_IN = re.compile(r"(?:wherein|characteri|said|the|each|which)\b.*(?:ing|es|of|to|that|by|wherein|comprise)$", re.S)


@dataclass(frozen=True)
class Element:
    label: str
    """Such as `1.pre` or `3.b`: the claim that recites it, and its place there."""
    text: str
    start: int
    """Where it begins in the list of claims."""

    @property
    def is_preamble(self) -> bool:
        return self.label.endswith(".pre")


def elements(claims: Sequence[Claim], claim: Claim) -> list[Element]:
    """All that a claim requires: the elements of the claims that it depends on, and then its own."""
    found: list[Element] = []
    known: set[str] = set()
    for link in lineage(claims, claim):
        for element in own_elements(link):
            # "The dryer of claim 1" only points back. "A kit with the dryer of claim 1" says more.
            if not (element.is_preamble and found and (element.text[:4] == "The " or _words(element.text) <= known)):
                found.append(element)
        known |= _words(link.text)
    return found


def own_elements(claim: Claim) -> list[Element]:
    text = claim.text
    # Punctuation in brackets divides nothing, though a label there may.
    plain = _BRACKETS.sub(lambda found: re.sub(r"[;:,]", " ", found[0]), text)
    body = _body_start(plain, claim.reference)
    cuts = [body, *_cuts(plain, body), len(text)]
    spans = _joined(text, [span for span in (_trimmed(text, *cut) for cut in pairwise(cuts)) if span[0] < span[1]])
    labelled = [(_letters(place), span) for place, span in enumerate(spans)]
    if body:
        labelled.insert(0, ("pre", _trimmed(text, 0, body, is_opening=True)))
    return [
        Element(f"{claim.number}.{letters}", " ".join(text[start:end].split()), claim.start + start)
        for letters, (start, end) in labelled
    ]


def _body_start(text: str, reference: tuple[int, int] | None) -> int:
    """Where the preamble ends; 0 if the claim is all one statement."""
    stop, clause = _STOP.search(text), _CLAUSE.search(text)
    limit = min(stop.end() if stop else len(text), clause.start() if clause else len(text))
    transition = next(filter(None, (words.search(text, 0, limit) for words in _TRANSITIONS)), None)
    if reference and reference[1] <= (transition.end() if transition else limit):
        end = reference[1]
    elif transition and text.startswith("In a"):  # the known apparatus is recited in full, and is required too
        end = min(found.end() for words in _TRANSITIONS if (found := words.search(text, 0, limit)))
    elif transition and not (stop and stop[0] == ":" and stop.end() == limit and limit - transition.end() < 30):
        end = transition.end()
    else:
        end = limit
    return end if _words(text[end:]) else 0


def _cuts(text: str, body: int) -> list[int]:
    # A draft that is wrapped to the page's width breaks its lines anywhere.
    lines = text[body:].strip().splitlines()
    is_wrapped = sum(not line.rstrip().endswith((",", ";", ":", ".", "and", "or")) for line in lines) > len(lines) / 3
    has_semicolons = ";" in text[body:]
    is_laid_out = len(lines) > 1 and not is_wrapped and not has_semicolons
    kinds = [_STOP, _LABELLED, *[_LINE_END] * is_laid_out, *[_BULLET] * bool(_BULLET.search(text, body, body + 12))]
    stops = [found.end() for kind in kinds for found in kind.finditer(text, body + 1)]
    marked = sorted({*stops, *(found.start() for found in _CLAUSE.finditer(text, body + 1))})
    # Where the drafter set the elements apart, the commas inside one only qualify it.
    by_commas = not has_semicolons and not (is_laid_out and len(lines) > 2)
    cuts = set(marked)
    for start, end in pairwise([body, *marked, len(text)]):
        if by_commas or end - start > LONG_ELEMENT:
            commas = [found.end() for found in _COMMA.finditer(text, start + 1, end)]
            if not commas and start == body:
                commas = [found.end() for found in _AND.finditer(text, start + 1, end)]
            cuts.update(commas)
    kept = sorted(cuts)
    for start, end in list(_choices(text, body, kept)):
        del kept[bisect_left(kept, start) : bisect_left(kept, end)]
    return kept


def _choices(text: str, body: int, cuts: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Lists of alternatives. Any one of them meets the claim, so together they are one element."""
    for opening in _CHOICE.finditer(text, body):
        is_listed = text[opening.end() : opening.end() + 9].lstrip()[:1] == ":"
        last = _LAST_CHOICE.search(text, opening.end(), opening.end() + _LONGEST_CHOICE)
        if last and (is_listed or not re.search(r";|wherein", text[opening.end() : last.start() + 1])):
            yield opening.end(), last.end()
    for cut in cuts:
        if _OR.match(text, cut):
            colon = text.rfind(":", body, cut)
            yield (colon if colon > body else cut), cut + 1


def _joined(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Words that only lead to the next element, such as "the arm comprising", become part of it."""
    joined: list[tuple[int, int]] = []
    waiting = None
    for start, end in spans:
        piece = text[start:end]
        leads = end - start < _SHORT_LEAD_IN and text[end : end + 2].strip()[:1] == ":" and _LEAD_IN.match(piece)
        start = start if waiting is None else waiting
        waiting = start if leads or not _words(piece) else None
        if waiting is None:
            joined.append((start, end))
    if waiting is not None:
        joined[-1:] = [(joined[-1][0] if joined else waiting, spans[-1][1])]
    return joined


def _trimmed(text: str, start: int, end: int, is_opening: bool = False) -> tuple[int, int]:
    openers = None if is_opening else _OPENERS.match(text, start, end)
    start = openers.end() if openers else start
    closers = _CLOSERS.search(text, start, end)
    return start, closers.start() if closers else end


def _words(text: str) -> set[str]:
    drafting = {"step", "steps", "characterized", "characterised", "preceding", "recited", "defined", "forth"}
    return set(re.findall(r"[^\W\d_]{2,}", text.lower())) - EMPTY_WORDS - drafting


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("a") + place % 26)
