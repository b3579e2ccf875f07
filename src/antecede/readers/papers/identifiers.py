"""A paper's ids, from the bare numbers and links that sources give."""

import re
from typing import Any

from antecede.documents.ids import identify
from antecede.documents.references import doi_in
from antecede.readers.values import text

_LONGEST = 1_000
# What to write before the bare id, and how to find it.
_BARE = {
    "openalex": ("openalex:", re.compile(r"(?:^|[/:])(W\d+)$", re.I)),
    "pmid": ("pmid:", re.compile(r"(?:^|[/: ])(\d+)/?$")),
    "pmcid": ("pmcid:PMC", re.compile(r"(?:^|/|PMC)(\d+)/?$", re.I)),
    "arxiv": ("arxiv:", re.compile(r"(?:^|abs/|:) ?(\d{4}\.\d{4,5}|[a-z.-]{1,30}/\d{7})(?:v\d+)?(?: |$)", re.I)),
    "corpusid": ("corpusid:", re.compile(r"^(\d+)$")),
    "s2": ("s2:", re.compile(r"(?:^|/)([0-9a-f]{40})$")),
    "lens": ("lens:", re.compile(r"(?:^|/)((?:\d{3}-){4}\d\d[\dX])$")),
}


def paper_id(scheme: str, value: Any) -> str | None:
    if not (given := text(value)) or len(given) > _LONGEST:
        return None
    if scheme == "doi":
        key = identify(given).key
        return key if key.startswith("doi:") else doi_in(given)
    prefix, pattern = _BARE[scheme]
    return prefix + found[1] if (found := pattern.search(given)) else None


def paper_ids(**given: Any) -> list[str]:
    """Those that are well formed, in the order given."""
    return [known for scheme, value in given.items() if value and (known := paper_id(scheme, value))]
