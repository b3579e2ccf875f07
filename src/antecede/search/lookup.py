"""Stored documents by the ids that people type."""

from collections.abc import Sequence

import polars as pl

from antecede.documents.ids import KIND_MATTERS, best_matches, identities, with_office
from antecede.errors import UnknownIdError
from antecede.search.filters import valid_text
from antecede.store import Snapshot
from antecede.store.names import named, under_every_name

# Past this share of the corpus, reading every id is quicker than asking for some.
SCANNED_SHARE = 0.05


def resolve(snapshot: Snapshot, spellings: Sequence[str], strict: bool = False) -> list[str]:
    """The stored id for each spelling. `strict`, for deleting, never guesses at a kind code."""
    typed = [valid_text(str(spelling)) for spelling in spellings]
    found, tries, held = _matched(snapshot, typed, strict)
    if found.has_nulls():
        first = found.is_null().arg_true()[0]
        similar = held.filter(pl.col("number") == tries["number"][first])["id"].sort()
        hint = f"; give one of {', '.join(similar)}" if len(similar) else ""
        others = f" (and {found.null_count() - 1} more)" if found.null_count() > 1 else ""
        raise UnknownIdError(f"unknown id {typed[first]!r}{others}: the corpus has no such document{hint}")
    return found.to_list()


def find(snapshot: Snapshot, spellings: pl.Series) -> pl.Series:
    """As `resolve` for a long column, with null for what names no document."""
    distinct = spellings.drop_nulls().unique()
    if len(distinct) > snapshot.counts.documents * SCANNED_SHARE > 0:
        stored = pl.concat(snapshot.scan(["id"]))["id"]
    else:
        stored = snapshot.get("id", distinct, ["id"])["id"]
    as_stored = distinct.is_in(stored.implode())
    exact, others = distinct.filter(as_stored), distinct.filter(~as_stored)
    found = _matched(snapshot, others.to_list(), strict=False)[0]
    if others.is_empty():
        return spellings
    return spellings.replace_strict(pl.concat([exact, others]), pl.concat([exact, found]), default=None)


def _matched(snapshot: Snapshot, typed: list[str], strict: bool) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame]:
    """The stored ids, the identities that were tried, and the documents that were considered."""
    tries = identities(pl.Series([*typed, *(with_office(text) or text for text in typed)], dtype=pl.String))
    held = under_every_name(named(snapshot, tries["number"], ["id", "key", "number", "other_ids", "dated"]))
    matches = tries.join(best_matches(tries, held), "key", "left", maintain_order="left")
    if strict:
        kindless = held.filter(pl.col("key") == pl.col("number"))["id"].implode()
        repeated = held.filter(pl.col("key").is_duplicated())["key"].implode()
        shared = pl.col("key").is_in(repeated) & ~pl.col("id").is_in(typed)
        the_only = (pl.col("choices") == 1) & ((pl.col("key") == pl.col("number")) | pl.col("id").is_in(kindless))
        matches = matches.with_columns(id=pl.when(pl.col("exact") & ~shared | the_only).then("id"))
    return matches["id"].head(len(typed)).fill_null(matches["id"].tail(len(typed))), tries, held


def own_family(snapshot: Snapshot, document: dict[str, str]) -> tuple[str, ...]:
    """The document, its family, and the other publications of its application."""
    members = snapshot.get("family_id", [document["family_id"]] if document["family_id"] else [], ["id"])["id"]
    numbers = [] if document["number"].startswith(KIND_MATTERS) else [document["number"]]
    return tuple({document["id"], *members, *snapshot.get("number", numbers, ["id"])["id"]})
