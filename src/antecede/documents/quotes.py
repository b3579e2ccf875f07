"""A document's text as passages that can be quoted, each with the location that a searcher cites."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from antecede.documents.claims import is_numbered, parse_claims
from antecede.documents.passages import Span, even_spans
from antecede.documents.records import TEXT_COLUMNS

PASSAGES = pl.Schema(
    {
        "id": pl.String(),
        "place": pl.Int32(),  # its order in the document, from 0
        "field": pl.String(),  # title, abstract, claims or description
        "location": pl.String(),
        "text": pl.String(),
    }
)

# Whole sentences are joined up to the first length, and one is cut only past the second.
USUAL_CHARACTERS, MAX_CHARACTERS = 400, 600
FRAGMENT_CHARACTERS = 60
HEADING_CHARACTERS = 100
WRAPPED_LINE_CHARACTERS = 135
# How far a paragraph's number may jump ahead, at the start of a line or within one. Scanning loses some.
LOST_LINES, LOST_IN_LINE = 500, 10
# Some sources run all paragraphs together. Past this length, a location also names the part.
LONG_PARAGRAPH_CHARACTERS = 5_000

_ABBREVIATIONS = ("fig", "figs", "no", "nos", "ser", "pat", "al", "e.g", "i.e", "u.s", "approx", "ref", "eq", "vol")
_SENTENCE_END = re.compile(
    r"[.!?]" + "".join(rf"(?<!\b(?i:{re.escape(word)})\.)" for word in _ABBREVIATIONS) + r"\s+(?![a-z])|;\s+|[。；]"  # noqa: RUF001
)
_CLAUSE_BREAKS = (
    re.compile(r":\s|,\s(?=wherein|whereby|and\s|the\s|an?\s|said\s)"),
    re.compile(r",\s"),
    re.compile(r"\s"),
)
_PARAGRAPH_NUMBER = re.compile(r"(?:^|(?<=[\s.。]))[\[【]\s?(\d{4,5})\s?[\]】]")
_RUNS_ON = re.compile(r"(?i)(?:\b(?:the|a|in|to|of|at|and|or|see|along|paragraphs?|paras?\.?)|[,\]])$")
_LINE_BREAK = re.compile(r"[\r\n]\s*")
_WIDE_BREAK = re.compile(r"\n(?:\s*\n|[ \t]+(?![\sa-z]))")
_WORD = re.compile(r"[^\W_]")


class Passage(NamedTuple):
    field: str
    location: str
    text: str


def passages_of(documents: pl.DataFrame) -> pl.DataFrame:
    """`PASSAGES` for rows of `id` and `TEXT_COLUMNS`. Borrowed text stands in other columns, so it is never quoted."""
    rows = [
        (name, place, *passage)
        for name, *texts in documents.select("id", *TEXT_COLUMNS).iter_rows()
        for place, passage in enumerate(located(*texts))
    ]
    return pl.DataFrame(rows, PASSAGES, orient="row")


def located(title: str | None, abstract: str | None, claims: str | None, description: str | None) -> Iterator[Passage]:
    """Each passage is word for word the document's, with its white space tidied."""
    parts = [
        ("title", "title", title or ""),
        ("abstract", "abstract", abstract or ""),
        *(("claims", *claim) for claim in _claims(claims or "")),
        *(("description", *paragraph) for paragraph in _paragraphs(description or "")),
    ]
    for field, location, text in parts:
        is_long = len(text) > LONG_PARAGRAPH_CHARACTERS
        for number, quote in enumerate(quotable(text), 1):
            yield Passage(field, f"{location}, part {number}" if is_long else location, quote)


def indexed_passages(field: str, text: str) -> list[Passage]:
    """Those of the claims or of the description. There is always one, or the text would await its passages for ever."""
    found = located(None, None, text, None) if field == "claims" else located(None, None, None, text)
    return list(found) or [Passage(field, field, text[:MAX_CHARACTERS])]


def quotable(text: str) -> list[str]:
    """All of a paragraph, as runs of whole sentences short enough to match one element of a claim."""
    text = " ".join(text.split())
    runs: list[Span] = []
    for sentence in pairwise([0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]):
        for start, end in even_spans(text, sentence, MAX_CHARACTERS, _CLAUSE_BREAKS):
            first = runs[-1][0] if runs else 0
            is_fragment = min(end - start, start - first) < FRAGMENT_CHARACTERS
            if runs and end - first <= (MAX_CHARACTERS if is_fragment else USUAL_CHARACTERS):
                runs[-1] = (first, end)
            else:
                runs.append((start, end))
    return [text[start:end].strip() for start, end in runs if _WORD.search(text, start, end)]


def _claims(text: str) -> Iterator[tuple[str, str]]:
    """Cancelled claims say nothing, and are left out."""
    if is_numbered(text):
        yield from ((f"claim {claim.number}", claim.text) for claim in parse_claims(text))
    else:
        yield "claims", text


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    marks = _paragraph_numbers(text)
    if not marks:
        yield from _counted_paragraphs(text)
        return
    yield f"description, before paragraph [{marks[0][1]}]", text[: marks[0].start()]
    for mark, end in zip(marks, [*(later.start() for later in marks[1:]), len(text)], strict=True):
        yield f"paragraph [{mark[1]}]", text[mark.end() : end]


def _paragraph_numbers(text: str) -> list[re.Match[str]]:
    """Not those within a sentence, as in "see [0012]" or "the [0001] plane", nor the years of law reports."""
    kept: list[re.Match[str]] = []
    for mark in _PARAGRAPH_NUMBER.finditer(text):
        before = text[max(0, mark.start() - 40) : mark.start()].rstrip(" \t")
        after = text[mark.end() : mark.end() + 10].lstrip()
        opens_line = not before or before[-1] in "\r\n"
        if (not opens_line and _RUNS_ON.search(before)) or (after[:1].islower() and not (opens_line and kept)):
            continue
        step = int(mark[1]) - int(kept[-1][1]) if kept else None
        if mark[1].startswith("0") if step is None else 0 < step <= (LOST_LINES if opens_line else LOST_IN_LINE):
            kept.append(mark)
    return kept


def _counted_paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Headings go with the paragraph that follows them, since offices do not number them either."""
    lines = _LINE_BREAK.split(text.strip())
    short = sum(len(line) <= WRAPPED_LINE_CHARACTERS for line in lines)
    continued = sum(line[:1].islower() for line in lines)
    is_wrapped = short > 0.95 * len(lines) and continued > 0.4 * len(lines)
    count, headings = 0, ""
    for paragraph in filter(None, map(str.strip, _WIDE_BREAK.split(text) if is_wrapped else lines)):
        is_unfinished = paragraph[-1].isalnum() and not paragraph.endswith(" and")
        if len(paragraph) <= HEADING_CHARACTERS and (is_unfinished or paragraph.isupper()):
            headings += f"{paragraph} "
        else:
            count += 1
            yield f"description, paragraph {count}", headings + paragraph
            headings = ""
    yield f"description, paragraph {count + 1}", headings
