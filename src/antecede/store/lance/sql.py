"""Filters as LanceDB's SQL. Every value passes through `literal`, so users' text stays text."""

import re
from collections.abc import Iterable
from datetime import date
from itertools import permutations

import polars as pl

from antecede.documents.terms import UNSPACED
from antecede.store.protocol import Values
from antecede.store.table_snapshot import Only
from antecede.store.where import Cutoff, Where

_GAP = r"[\s\-\u2010-\u2015]+"
_SPACED_WORD_CHARACTER = re.compile(rf"[^\W{UNSPACED}]")
MAX_REORDERED_WORDS = 4
ONLY: dict[Only, str | None] = {"with text": "digest IS NOT NULL", "first passages": "place = 0", None: None}


def literal(value: str | int | date) -> str:
    if isinstance(value, date):
        return f"date '{value.isoformat()}'"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(int(value))


def among(column: str, values: Values) -> str:
    listed = ",".join(map(literal, values.to_list() if isinstance(values, pl.Series) else values))
    return f"{column} IN ({listed})" if listed else "false"


def all_of(conditions: Iterable[str | None]) -> str | None:
    return " AND ".join(f"({condition})" for condition in conditions if condition) or None


def any_of(conditions: Iterable[str]) -> str:
    return " OR ".join(f"({condition})" for condition in conditions)


def fields(where: Where) -> str | None:
    """The part of `where` that needs no text, and so holds for the vectors table too."""
    return all_of(
        [
            among("kind", where.kinds) if where.kinds else None,
            among("office", where.offices) if where.offices else None,
            f"array_has_any(class_paths, [{','.join(map(literal, where.classes))}])" if where.classes else None,
            any_of(_matches("owner_words", _name_pattern(words)) for words in where.owners),
            any_of(_matches("people_words", _name_pattern(words)) for words in where.people),
            f"year_end IS NULL OR year_end >= {literal(where.after)}" if where.after else None,
            f"public_from IS NULL OR public_from < {literal(where.before.last)}" if where.before else None,
            _late_but_relevant(where.despite) if where.despite else None,
            f"dated < {literal(where.dated_before)}" if where.dated_before else None,
            "digest IS NOT NULL" if where.with_text else None,
        ]
    )


def phrases(where: Where) -> str | None:
    needed = (_matches("text", _phrase_pattern(phrase)) for phrase in where.must)
    barred = (f"text IS NULL OR NOT {_matches('text', _phrase_pattern(phrase))}" for phrase in where.without)
    return all_of([*needed, *barred])


def _late_but_relevant(cutoff: Cutoff) -> str | None:
    grounds = [f"first_filed < {literal(cutoff.last)}"]
    if cutoff.filing:
        grounds.append(f"public_by IS NOT NULL AND public_from < {literal(cutoff.filing)}")
    return all_of([f"public_from >= {literal(cutoff.last)}", any_of(grounds)])


def _matches(column: str, pattern: str) -> str:
    return f"regexp_like({column}, {literal(pattern)})"


def _phrase_pattern(phrase: str) -> str:
    stem = phrase.rstrip("*").strip()
    words = [word for word in re.split(_GAP, stem) if word]
    start = r"(?:^|\W)" if _SPACED_WORD_CHARACTER.match(words[0][0]) else ""
    end = r"(?:$|\W)" if _SPACED_WORD_CHARACTER.match(words[-1][-1]) and not phrase.endswith("*") else ""
    return "(?i)" + start + _GAP.join(pl.escape_regex(word) for word in words) + end


def _name_pattern(words: tuple[str, ...]) -> str:
    """Stored names look like ` acme corp | other name `."""
    parts = [pl.escape_regex(word.rstrip("*")) + (r"[^ ]*" if word.endswith("*") else "") for word in words]
    orders = permutations(parts) if len(parts) <= MAX_REORDERED_WORDS else [tuple(parts)]
    return "|".join(" " + " (?:[^|]* )?".join(order) + " " for order in orders)
