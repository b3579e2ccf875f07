"""A product's description, cut so that an element can be found in one sentence or across two."""

import re
from itertools import pairwise

import polars as pl

from antecede.documents.quotes import MAX_CHARACTERS, PASSAGES, quotable

# A line of a data sheet stands alone. A line that was wrapped is long, and stops in the middle of a sentence.
_PARAGRAPH_END = re.compile(r"\n\s*\n|(?<=[.:;!?|])[ \t]*\n|\n(?=[ \t]*(?:[-*•#|]|\w{1,2}[.)] ))")
_WRAPPED_CHARACTERS = 50
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?]) (?=[A-Z])|(?<=;) |(?<=[。\uff1b])(?=.)")


def written_passages(text: str) -> pl.DataFrame:
    """`PASSAGES` of a text that is not stored. They have no id, so their vectors are never cached."""
    lines = (line + "\n" * (len(line.strip()) < _WRAPPED_CHARACTERS) for line in text.splitlines())
    paragraphs = filter(None, map(quotable, _PARAGRAPH_END.split("\n".join(lines))))
    quotes = [(f"paragraph {number}", quote) for number, quotes in enumerate(paragraphs, 1) for quote in quotes]
    return pl.DataFrame(
        [(None, place, "description", *quote) for place, quote in enumerate(quotes)], PASSAGES, orient="row"
    )


def finely_cut(passages: pl.DataFrame) -> pl.DataFrame:
    """Each sentence, each two that follow each other in a paragraph, and the passages themselves.

    An element that the product has must not be missed for being split between passages, or drowned in one.
    """
    rows = passages.select(PASSAGES.names()).rows()
    single = [(*where, sentence) for *where, text in rows for sentence in _SENTENCE_END.split(text)]
    double = [
        (*first[:-1], f"{first[-1]} {second[-1]}")
        for first, second in pairwise(single)
        if first[-2] == second[-2] and len(first[-1]) + len(second[-1]) < MAX_CHARACTERS
    ]
    cut = pl.DataFrame([*single, *double, *rows], PASSAGES, orient="row")
    return cut.unique("text", keep="first", maintain_order=True)
