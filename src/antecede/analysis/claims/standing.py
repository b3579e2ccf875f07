"""What a publication's number and dates say of the right behind it. Nothing here is legal status."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from antecede.documents.ids import identify
from antecede.documents.records import event_date

HEADINGS = {"grant": "Grants", "application": "Applications", "unknown": "Not known to be either"}
STATUSES = tuple(HEADINGS)
TERM_YEARS = 20

# Where the plain rule, A for an application and B or C for a grant, does not hold. The first to fit a key decides.
_KINDS = (
    (r"WO.*", "application"),
    (r"US(?:\d{10,11}(?:[AP]\d?)?|\d+(?:A[129]|P[149]))", "application"),
    (r"USH?\d+H\d?|US[HT]\d+\w*", "unknown"),  # statutory registrations and defensive publications give no right
    (r"US(?:RE|PP|D)?\d{1,8}(?:[A-Z]\d?)?", "grant"),
    (r"(?:GB|CA)(?:1?\d{1,6})A|(?:CH|NZ|IL|ZA|SU)\d+A\d?", "grant"),
    (r"DE\d+T[234]|DE\d+D1|(?:ES|DK|PL)\d+T[345]", "grant"),  # translations of European patents
    (r"DE\d+T[15]|KR\d+U", "application"),
    (r"[A-Z]+\d+[BCUYS]\d?", "grant"),
    (r"[A-Z]+\d+A\d?", "application"),
)


def status(name: str) -> str:
    """One of `STATUSES`, by the kind code. A registered utility model is a grant."""
    key, _, office = identify(name)
    return next((status for pattern, status in _KINDS if office and re.fullmatch(pattern, key)), "unknown")


def over_term(document: Mapping[str, Any], today: date) -> bool | None:
    """Whether it was filed more than 20 years ago. None when its dates leave that open."""
    priority, filing, publication = (event_date(document, event) for event in ("priority", "filing", "publication"))
    if filing:
        earliest, latest = _day(filing.first_day), _day(filing.last_day)
    elif priority:
        # The filing follows within a year, and it is from there that the term runs.
        earliest, latest = _day(priority.first_day), _day(priority.last_day, years=1)
    else:
        earliest, latest = (0, 0, 0), (document["year"] or 9999, 12, 31)
    if publication:
        latest = min(latest, _day(publication.last_day))
    limit = _day(today, years=-TERM_YEARS)
    return True if latest < limit else False if earliest >= limit else None


def _day(day: date, years: int = 0) -> tuple[int, int, int]:
    """As numbers, since 29 February has no like in most years."""
    return day.year + years, day.month, day.day
