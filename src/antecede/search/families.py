"""Choosing the hits: one for each family, prior art first."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from antecede.search import timing
from antecede.search.timing import IS_LATE
from antecede.store import Cutoff, Snapshot, Where

MEMBER_COLUMNS = ("id", "family_id", "borrowed_from", *timing.COLUMNS)
# Documents with no family stand alone.
FAMILY = pl.coalesce("f" + pl.col("family_id"), "d" + pl.col("id")).alias("family_key")


def one_per_family(scored: pl.DataFrame) -> pl.DataFrame:
    """A family has its best member's score. The member shown is the surest prior art, with its own text if it can."""
    standing = pl.col("timing").replace_strict(timing.TIMINGS, range(len(timing.TIMINGS)), default=0)
    return (
        scored.with_columns(FAMILY)
        .sort(standing, pl.col("borrowed_from").is_not_null(), -pl.col("score"), "id", nulls_last=True)
        .with_columns(pl.col("score").max().over("query", "family_key"))
        .unique(["query", "family_key"], keep="first")
        .drop("family_key")
    )


def with_earlier_members(
    snapshot: Snapshot, families: pl.DataFrame, prior_art: Where, cutoff: Cutoff, hidden: Sequence[str]
) -> pl.DataFrame:
    """A family found through a late or undated member is prior art if another member was public in time."""
    doubtful = families.filter(pl.col("timing") != "prior").select("query", "family_id").drop_nulls()
    if not len(doubtful):
        return families
    members = snapshot.get("family_id", doubtful["family_id"], MEMBER_COLUMNS, replace(prior_art, with_text=True))
    members = members.filter(~pl.col("id").is_in(hidden)).with_columns(timing=timing.timing(cutoff))
    others = doubtful.join(members, "family_id").join(families, ["query", "id"], "anti")
    return one_per_family(pl.concat([families, others], how="diagonal"))


def best(scored: pl.DataFrame, top: int) -> pl.DataFrame:
    """The `top` of the prior art; after them, the E and P documents that would have been among them."""
    place = pl.int_range(pl.len()).over("query", IS_LATE)
    kept = scored.sort("query", IS_LATE, -pl.col("score"), "id", nulls_last=True).filter(place < top)
    lowest = pl.when(~IS_LATE & (place == top - 1)).then("score").max().over("query")
    kept = kept.filter(~IS_LATE | (pl.col("score") >= lowest).fill_null(True))
    return kept.with_columns(rank=pl.int_range(1, pl.len() + 1).over("query"))
