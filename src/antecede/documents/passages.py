"""Cutting a long text into passages short enough to have one meaning."""

import math
import re

# About 450 tokens of English, so that a passage fits a BERT model.
PASSAGE_CHARACTERS = 2000
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.;!?]\s|[。\n]"), re.compile(r"\s"))


def passages(text: str, limit: int = PASSAGE_CHARACTERS) -> list[str]:
    """All of `text`, in near-equal pieces of at most `limit` characters, cut at the widest break at hand."""
    pieces, start = [], 0
    while (left := len(text) - start) > limit:
        even = left // math.ceil(left / limit)
        earliest, latest = start + even // 2 + 1, start + min(limit, even + even // 4)
        ends = ([found.end() for found in kind.finditer(text, earliest, latest)] for kind in _BREAKS)
        end = min(next(filter(None, ends), [start + even]), key=lambda end: abs(end - start - even))
        pieces.append(text[start:end])
        start = end
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]
