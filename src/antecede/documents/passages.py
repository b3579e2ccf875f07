"""Cutting a long text into passages short enough to have one meaning."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence

# About 450 tokens of English, so that a passage fits a BERT model.
PASSAGE_CHARACTERS = 2000
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.;!?]\s|[。\n]"), re.compile(r"\s"))

Span = tuple[int, int]


def passages(text: str, limit: int = PASSAGE_CHARACTERS) -> list[str]:
    """All of `text`, in near-equal pieces of at most `limit` characters, cut at the widest break at hand."""
    pieces = (text[start:end].strip() for start, end in even_spans(text, (0, len(text)), limit, _BREAKS))
    return list(filter(None, pieces))


def digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def even_spans(text: str, within: Span, limit: int, breaks: Sequence[re.Pattern[str]]) -> Iterator[Span]:
    start, stop = within
    while (left := stop - start) > limit:
        even = left // math.ceil(left / limit)
        earliest, latest = start + even // 2 + 1, start + min(limit, even + even // 4)
        ends = ([found.end() for found in kind.finditer(text, earliest, latest)] for kind in breaks)
        end = min(next(filter(None, ends), [start + even]), key=lambda end: abs(end - start - even))
        yield start, end
        start = end
    yield start, stop
