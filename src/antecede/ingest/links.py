"""Tying citations to the documents that they name, as those come and go."""

from collections.abc import Sequence

import polars as pl

from antecede.documents.ids import best_matches, fuller_key, identities
from antecede.store import Snapshot, schema
from antecede.store.names import named, under_every_name

NUMBERS = ["citing_number", "cited_number"]
HELD = ["id", "key", "number", "other_ids", "dated"]


def citation_changes(
    snapshot: Snapshot, incoming: pl.DataFrame, changed: pl.DataFrame, removed: Sequence[str], absorbed: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The citation rows to add and to drop.

    `changed` has `HELD` for every document that arrives, moves in time, gains an id or is `removed`. The citations
    that a removed document made go with it; those to it stay. An `absorbed` one lives on in a changed one.
    """
    columns = schema.CITATIONS.names()
    incoming = _identified(incoming)
    numbers = under_every_name(changed.select(HELD))["number"]
    made = snapshot.citations("citing_number", pl.concat([incoming["citing_number"], numbers]), columns)
    stored = pl.concat([made, snapshot.citations("cited_number", numbers, columns)]).unique(schema.CITATION_PAIR)
    kept = stored.filter(~pl.col("source").is_in(removed).fill_null(False))
    rows = _without_repeats(pl.concat([kept.select(incoming.columns), incoming]))
    if len(rows):
        held = named(snapshot, pl.concat([rows[column] for column in NUMBERS]), HELD)
        held = pl.concat([changed.select(HELD), held]).unique("id", keep="first")
        held = held.filter(~pl.col("id").is_in([*removed, *absorbed]))
        names = under_every_name(held)
        rows = resolved(resolved(rows, names, "citing", "source"), names, "cited", "target")
        rows = rows.join(held.select(source="id", source_dated="dated"), "source", "left").select(columns)
    else:
        rows = stored.clear()
    return rows.join(stored, columns, "anti", nulls_equal=True), stored.join(rows, columns, "anti", nulls_equal=True)


def _identified(citations: pl.DataFrame) -> pl.DataFrame:
    citations = citations.with_columns(pl.all().str.strip_chars().replace("", None))
    ends = (identities(citations[end]).select(pl.all().name.prefix(f"{end}_")) for end in ("citing", "cited"))
    return citations.with_columns(column for end in ends for column in end)


def _without_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """One row a pair, under its first spelling, with every category letter; an examiner outranks others."""
    repeated = pl.struct(NUMBERS).is_duplicated()
    category, cited_by = pl.col("category").drop_nulls(), pl.col("cited_by").drop_nulls()
    letters = (
        category.str.join("").str.to_uppercase().str.extract_all("[A-Z&]").first().list.unique(maintain_order=True)
    )
    are_letters = (category.n_unique() > 1) & category.str.contains(r"^(?i)([AXYIEPDLOTR&][ ,]*)+$").all()
    joined = (
        rows.filter(repeated)
        .with_columns(
            fuller_key(f"{end}_key", f"{end}_number", NUMBERS).alias(f"{end}_key") for end in ("citing", "cited")
        )
        .group_by(schema.CITATION_PAIR)
        .agg(
            pl.col("citing", "cited", *NUMBERS).first(),
            category=pl.when(are_letters).then(letters.list.join("")).otherwise(category.last()),
            cited_by=pl.coalesce(cited_by.filter(cited_by.str.contains("(?i)examiner")).last(), cited_by.last()),
        )
    )
    return pl.concat([rows.filter(~repeated), joined.select(rows.columns)])


def resolved(rows: pl.DataFrame, held: pl.DataFrame, end: str, name: str) -> pl.DataFrame:
    """Add the column `name`: the held document that this `end` of each citation means."""
    matches = best_matches(rows.select(key=f"{end}_key", number=f"{end}_number"), held)
    return rows.join(matches.select(pl.col("key").alias(f"{end}_key"), pl.col("id").alias(name)), f"{end}_key", "left")
