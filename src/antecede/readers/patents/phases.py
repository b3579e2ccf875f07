"""Who made a citation, from the many ways in which offices say so."""

import re
from functools import lru_cache

_SIGNS = {
    "examiner": r"examin|search|chapter|\b(sea|isr|sup|prs|exa|ch2)\b",
    "applicant": r"applica|\bapp\b",
    "opponent": r"oppo|\b(opp|fop)\b",
    "third-party": r"third|\b(tpo|115)\b",
    "other": r"other|appeal|\bapl\b",
}


@lru_cache(256)
def cited_by(said: str | None) -> str | None:
    """From words (`cited by examiner`, `national-search-report`) or a phase's code (`SEA`, `APP`)."""
    return next((who for who, signs in _SIGNS.items() if re.search(signs, said or "", re.I)), None)
