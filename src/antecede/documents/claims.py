"""A list of claims, as offices, scanners and drafters write it, taken apart into its claims."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_TO = r"(?:[-\u2010-\u2014~]|to|through|thru|bis|à|至)"
_MARKER = re.compile(
    r"(?:^|(?<=[.。)\]:])|(?<=[.。)\]:][ \t])|(?<=[.。)\]:][ \t]{2}))(?P<indent>[ \t#*_]{0,12})(?P<open>[\[(【])?"
    r"(?P<word>(?i:claims?|anspruch|revendication) {0,2}|請求項|청구항 ?)?"
    rf"(?P<first>\d{{1,4}}|[lI](?=\. ))(?: ?\.? ?{_TO} ?(?P<last>\d{{1,4}}))?"
    r"(?P<stop> ?[.):\]】、\uff0e](?!\d)-?|(?= [A-Z(]| are | have |[ \t*]*\r?$))[*_]{0,2}\s*",
    re.MULTILINE,
)
_STATUS = re.compile(
    r"[(\[] ?(?:(?:currently|previously|originally|once|twice|withdrawn)[ ,-]+)*"
    r"(?:amended|presented|original|new|added|withdrawn|allowed)[)\]][ .:]*\s*",
    re.IGNORECASE,
)
_CANCELLED = re.compile(
    r"\W*+(?:\w\W++)?(?:(?:are|is|have been|previously|currently|hereby) )*"
    r"(?:cancell?(?:ed)?|deleted|withdrawn|omitted|reserved|void|gestrichen|supprimée|削除|삭제|删除)"
    r"(?:[ \t]*(?:[)\].]|$)| without prejudice)",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(
    r"\s*+(?:[^\n:]{0,150}\b(?:claim(?:ed|s)?|letters patent)\b[^\n:]{0,90}:|\W{0,9}claims?\W{0,9}\n)\s*", re.I
)
_LEADS_TO_NUMBER = re.compile(r"(?:\b(?:claims?|figs?\.?|no[.:]|to|through)|\d,? (?:or|and))$", re.IGNORECASE)
_UNFINISHED = re.compile(r"(?:[;,]|\band|\bor)$")
_OPENING = re.compile(r"(?:An?|The|In an?|Use|Method|Apparatus|Device|System|Process) ")

_CLAIM = r"(?:\b(?:c[l1I]a[il1]?ms?|anspr[uü]che?n?|revendications?)|权利要求|請求項)"
_NUMBER = r"(?:\d{1,4}|[lI](?![a-z]))"
_JOINER = rf"\s?(?:,|{_TO}|and/or|or|and|oder|ou|或)"
_NUMBERS = rf"{_NUMBER}(?:(?:{_JOINER}){{1,2}}\s?(?:claims? )?{_NUMBER}(?=\W|wherein|$)){{0,50}}"
_EARLIER = r"(?:preceding|previous|foregoing|above|prior|earlier|aforementioned|proceeding)"
_REFERENCE = re.compile(
    rf"{_CLAIM}(?:\(s\)|:| nos?\.)?\s*(?P<numbers>{_NUMBERS})"
    rf"|(?P<previous>\b(?:in|to|of) the {_EARLIER} claim\b)"
    rf"|(?P<any>(?:{_EARLIER} \.?claims?|claims above|"
    r"gehenden ansprüche|revendications précédentes)\b(?! \d))"
    # What scanning leaves of a reference, when it loses the number or the word "claim".
    r"|^(?:The|An?) [\w -]{1,60}? (?:of|according to|as claimed in)(?: (?P<bare>\d{1,3}))?"
    r"(?: claim(?: [a-hj-km-z]{1,2})?)?(?=\s*,? (?:wherein|further|in which)\b)"
    r"|\b(?:according to|claimed in) claim\b(?=,| as | for )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Claim:
    number: int
    text: str
    """As written, without its number."""
    start: int
    """Where `text` begins in the list."""
    parents: tuple[int, ...] = ()
    """The claims that it may depend on. Empty too when a dependent claim's reference cannot be read."""
    reference: tuple[int, int] | None = None
    """Where in `text` it refers to another claim."""

    @property
    def independent(self) -> bool:
        return self.reference is None


def parse_claims(listing: str) -> list[Claim]:
    """The claims that are not cancelled, in the order written. A text with no numbers has a claim a paragraph."""
    claims: list[Claim] = []
    for number, start, end in _spans(listing):
        if status := _STATUS.match(listing, start, end):
            start = status.end()
        text = listing[start:end].rstrip()
        if not _CANCELLED.match(text) and re.search(r"[^\W\d_]{2}", text):
            claims.append(_claim(number, text, start, claims))
    return claims


def is_numbered(listing: str) -> bool:
    return any(_markers(listing))


def lineage(claims: Sequence[Claim], claim: Claim) -> list[Claim]:
    """From the independent claim down to `claim`. Of alternative parents the first counts, which is the broadest.

    The first of the list is itself dependent when its parent is cancelled or unknown.
    """
    unused: dict[int, list[Claim]] = defaultdict(list)
    for other in claims:
        unused[other.number] += [other] * (other is not claim)
    line = [claim]
    while held := next((unused[number] for number in sorted(line[-1].parents) if unused[number]), None):
        # Where amended claims follow the original ones, a number means the last claim before that has it.
        parent = next((other for other in reversed(held) if other.start < line[-1].start), held[0])
        held.remove(parent)
        line.append(parent)
    return line[::-1]


def _claim(number: int, text: str, start: int, earlier: Sequence[Claim]) -> Claim:
    # The first claim has none to refer to, so an insurer's "prior claims" are only its subject.
    found = _REFERENCE.search(text) if number > 1 else None
    if not found:
        return Claim(number, text, start)
    if found["previous"] or found["any"]:
        parents = [claim.number for claim in (earlier[-1:] if found["previous"] else earlier[-200:])]
    else:
        parents = list(_listed(found["numbers"] or found["bare"] or ""))
    return Claim(number, text, start, tuple(dict.fromkeys(n for n in parents if n != number)), found.span())


def _listed(numbers: str) -> Iterator[int]:
    digits = re.sub(r"\b[lI]\b", "1", numbers)
    for first, last in re.findall(rf"(\d+)(?:\s?{_TO}\s?(?:claims? )?(\d+))?", digits):
        yield from range(int(first), max(int(first), int(last or 0)) + 1)


def _spans(listing: str) -> Iterator[tuple[int, int, int]]:
    markers = list(_markers(listing))
    heading = _HEADING.match(listing)
    opening = heading.end() if heading else len(listing) - len(listing.lstrip())
    if not markers:
        starts = [opening, *(found.end() for found in re.finditer(r"\.[ \t\r]*+\n\s*+(?=[A-Z])", listing))]
        starts = [start for start in starts if start >= opening]
        yield from zip(range(1, len(starts) + 1), starts, [*starts[1:], len(listing)], strict=True)
        return
    numbers = [_number(marker) for marker in markers]
    if set(numbers) == {1}:  # Markdown numbers such a list as it shows it
        numbers = list(range(1, len(markers) + 1))
    if numbers[0] > 1 and opening < markers[0].start():  # a claim whose number was lost
        yield numbers[0] - 1, opening, markers[0].start()
    ends = [*(marker.start() for marker in markers[1:]), len(listing)]
    for number, marker, end in zip(numbers, markers, ends, strict=True):
        # A reissued patent prints the claims that it gave up in square brackets.
        if not (marker["open"] == "[" and "]" not in marker["stop"]):
            yield number, marker.end(), end


def _number(marker: re.Match[str]) -> int:
    return int(marker["first"]) if marker["first"].isdecimal() else 1


def _markers(listing: str) -> Iterator[re.Match[str]]:
    """The numbers that open a claim, and not those of a step, a figure or a wrapped reference."""
    last, step = 0, None
    for marker in _MARKER.finditer(listing):
        number = _number(marker)
        gap = listing[max(0, marker.start() - 300) : marker.start()]
        before, after = gap.rstrip(" \t\r\n*_#"), listing[marker.end() : marker.end() + 200]
        on_new_line = not before or "\n" in gap[len(before) :]
        finished = before.endswith((".", "。", ")", "]")) or bool(_CANCELLED.search(before[-12:]))
        opens = bool(_OPENING.match(after) or _STATUS.match(after))
        plainly = bool(_CANCELLED.match(after) or (opens and _REFERENCE.search(after.partition("\n")[0])))
        if _LEADS_TO_NUMBER.search(before) and (last or not on_new_line) and not (on_new_line and plainly):
            continue
        if marker["last"] or not (marker["stop"] or marker["word"]):
            accepted = plainly or (on_new_line and opens and number == last + 1)
        elif not last:
            starts = not before or _HEADING.fullmatch(before + "\n")
            accepted = plainly or bool(starts) or ((on_new_line or opens) and not after[:1].islower())
        elif number == step or (number == 1 and not finished):
            accepted = plainly or (finished and opens and number == last + 1)
            step = number + 1
        elif number == last + 1:
            follows = (opens or not _UNFINISHED.search(before)) if on_new_line else finished and not after[:1].islower()
            accepted = plainly or follows
        else:
            accepted = on_new_line and (plainly or (finished and opens)) and marker["first"].isdecimal()
            accepted = accepted or (on_new_line and finished and last < number <= last + 3)
        if accepted:
            last, step = int(marker["last"] or number), None
            yield marker
