"""Filters as OpenSearch's queries. Users' text only ever goes where it has no syntax."""

import re
from collections.abc import Iterable
from datetime import date

from antecede.documents.terms import UNSPACED
from antecede.store.opensearch.client import Json
from antecede.store.table_snapshot import Only
from antecede.store.where import Cutoff, Where

_EPOCH = date(1970, 1, 1)
_LAST_WORD = re.compile(rf"(.*?)([^\W{UNSPACED}]+)", re.DOTALL)
MAX_COMPLETIONS = 1_000
MAX_NAME_WORDS = 100


def has(field: str) -> Json:
    return {"exists": {"field": field}}


ONLY: dict[Only, list[Json]] = {"with text": [has("digest")], "first passages": [{"term": {"place": 0}}], None: []}


def among(field: str, values: Iterable[str | int]) -> Json:
    return {"terms": {field: list(values)}}


def within(field: str, **bounds: int | date) -> Json:
    return {"range": {field: {side: (at - _EPOCH).days if isinstance(at, date) else at for side, at in bounds.items()}}}


def all_of(*queries: Json) -> Json:
    return {"bool": {"filter": list(queries)}}


def any_of(*queries: Json) -> Json:
    return {"bool": {"should": list(queries), "minimum_should_match": 1}}


def none_of(*queries: Json) -> Json:
    return {"bool": {"must_not": list(queries)}}


def fields(where: Where) -> list[Json]:
    """The part of `where` that needs no text, and so holds for vectors too."""
    found = [
        where.kinds and among("kind", where.kinds),
        where.offices and among("office", where.offices),
        where.classes and among("class_paths", where.classes),
        where.owners and any_of(*(_name("owner_words", words) for words in where.owners)),
        where.people and any_of(*(_name("people_words", words) for words in where.people)),
        where.after and none_of(within("year_end", lt=where.after)),
        where.before and none_of(within("public_from", gte=where.before.last)),
        where.despite and _late_but_relevant(where.despite),
        where.dated_before and within("dated", lt=where.dated_before),
    ]
    return [query for query in found if isinstance(query, dict)] + ONLY["with text" if where.with_text else None]


def phrases(where: Where) -> list[Json]:
    return [*map(_phrase, where.must), *(none_of(_phrase(phrase)) for phrase in where.without)]


def documents(where: Where) -> list[Json]:
    return fields(where) + phrases(where)


def _late_but_relevant(cutoff: Cutoff) -> Json:
    grounds = [within("first_filed", lt=cutoff.last)]
    if cutoff.filing:
        grounds.append(all_of(has("public_by"), within("public_from", lt=cutoff.filing)))
    return all_of(within("public_from", gte=cutoff.last), any_of(*grounds))


def _phrase(phrase: str) -> Json:
    stem = phrase.rstrip("*").strip()
    if not phrase.endswith("*") or not (parts := _LAST_WORD.fullmatch(stem)):
        return {"match_phrase": {"text.phrases": stem}}
    start, last = parts[1].strip(" -"), parts[2].lower()
    if not start:
        return {"prefix": {"text.phrases": last}}
    # Not match_phrase_prefix, which silently tries only the first fifty completions.
    steps = [
        {"match": {"query": start, "ordered": True, "max_gaps": 0}},
        {"wildcard": {"pattern": f"{last}*", "max_expansions": MAX_COMPLETIONS}},
    ]
    return {"intervals": {"text.phrases": {"all_of": {"intervals": steps, "ordered": True, "max_gaps": 0}}}}


def _name(field: str, words: tuple[str, ...]) -> Json:
    """Stored names look like ` acme corp | other name `."""
    steps = [{"prefix": {"prefix": word[:-1]}} if word.endswith("*") else {"match": {"query": word}} for word in words]
    one_name = {"not_containing": {"match": {"query": "|"}}}
    return {"intervals": {field: {"all_of": {"intervals": steps, "max_gaps": MAX_NAME_WORDS, "filter": one_name}}}}
