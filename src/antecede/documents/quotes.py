"""A document's text as passages that can be quoted, each with the location that a searcher cites."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import polars as pl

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
_LINE_BREAK = re.compile(r"[\r\n]\s*")
_WIDE_BREAK = re.compile(r"\n(?:\s*\n|[ \t]+)")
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
    yield "claims", text


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    marks = list(_PARAGRAPH_NUMBER.finditer(text))
    if not any(mark[1].startswith("0") for mark in marks):  # years of law reports, or the planes of a crystal
        marks = []
    marks = _in_sequence(text, marks)
    if not marks:
        yield from _counted_paragraphs(text)
        return
    yield f"description, before paragraph [{marks[0][1]}]", text[: marks[0].start()]
    for mark, end in zip(marks, [*(later.start() for later in marks[1:]), len(text)], strict=True):
        yield f"paragraph [{mark[1]}]", text[mark.end() : end]


def _in_sequence(text: str, marks: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those that number a paragraph, and do not only refer to one, as in "see [0012]" or "the [0001] plane"."""
    kept: list[re.Match[str]] = []
    for mark in marks:
        before = text[max(0, mark.start() - 40) : mark.start()].rstrip(" \t")
        last_word = (before.split() or [""])[-1]
        opens_line = not before or before[-1] in "\r\n"
        within_sentence = last_word.isalpha() and last_word.islower()
        step = int(mark[1]) - (int(kept[-1][1]) if kept else 0)
        if (step == 1 and (opens_line or not within_sentence or len(kept) > 1)) or (
            step > 0 and (opens_line or (step < 5 and last_word.endswith((".", "。"))))
        ):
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
        if len(paragraph) <= HEADING_CHARACTERS and paragraph[-1].isalnum() and not paragraph.endswith(" and"):
            headings += f"{paragraph} "
        else:
            count += 1
            yield f"description, paragraph {count}", headings + paragraph
            headings = ""
    yield f"description, paragraph {count + 1}", headings
