"""The claim that a user asks to chart."""

import re
from collections.abc import Sequence
from pathlib import Path

from antecede.corpus import Location
from antecede.documents.claims import Claim, parse_claims
from antecede.errors import InputError
from antecede.readers import formats
from antecede.readers.drafts import draft_document, read_draft
from antecede.readers.drafts.sections import sections
from antecede.search.filters import valid_text
from antecede.search.query import check_text

_CLAIM_LIKE = re.compile(
    r"(?:(?:An?|The|In an?|Use of) |[A-Z])[^.]{0,600}?"
    r"(?:\b(?:comprising|comprises|consisting|wherein|characteri[sz]ed|including|having)\b|:.*;)|.*其特征",
    re.DOTALL,
)


def drafted(text: str | None, file: Location | None) -> tuple[str, str | None, list[Claim]]:
    """A draft's name, title and claims."""
    if file is None:
        source, text = "the draft", valid_text(text or "")
        parts = sections(text)
        title, listing = parts["title"], parts["claims"]
    else:
        with formats.rereadable(Path(file)) as (local, name):
            document = draft_document(local, name)
            source, title, listing = Path(file).name, document.title, document.claims
            text = listing or read_draft(local)
    check_text(text, source)
    claims = parse_claims(listing) if listing else _without_heading(text)
    if not claims:
        raise InputError(f"{source} has no claims to chart: number them, and put them under the heading Claims")
    return source, title if listing else None, claims


def _without_heading(draft: str) -> list[Claim]:
    """A draft's claims from the first that reads as one: numbered headings and plain prose are none."""
    claims = parse_claims(draft)
    first = next((place for place, claim in enumerate(claims) if _reads_as_claim(claim.text)), len(claims))
    return claims[first:]


def _reads_as_claim(text: str) -> bool:
    """A claim is one sentence."""
    return bool(_CLAIM_LIKE.match(text[:1].upper() + text[1:])) and not re.search(r"[a-z]{4}\. [A-Z][a-z]", text)


def chosen(claims: Sequence[Claim], number: int | None, name: str) -> Claim:
    """Claim `number`, or the first independent one that is not cancelled."""
    if number is None:
        return next((claim for claim in claims if claim.independent), claims[0])
    if found := next((claim for claim in claims if claim.number == number), None):
        return found
    live = _ranges(sorted({claim.number for claim in claims}))
    raise InputError(f"{name} has no claim {number}, or it is cancelled; its claims are {live}")


def _ranges(numbers: Sequence[int]) -> str:
    firsts = [number for number in numbers if number - 1 not in numbers]
    lasts = [number for number in numbers if number + 1 not in numbers]
    return ", ".join(
        f"{first}-{last}" if first < last else str(first) for first, last in zip(firsts, lasts, strict=True)
    )
