"""Which records are one paper under the ids of different databases."""

import re
from collections import defaultdict

import polars as pl

from antecede.documents.ids import APPLICATION, PAPER_ID, office_of

IS_PATENT = (pl.col("kind") == "patent").fill_null(False) | office_of(pl.col("key")).is_not_null()
NAMES = pl.concat_list("key", pl.col("other_ids").fill_null([]))


def paper_names(records: pl.DataFrame) -> pl.Series:
    """Every id under which a stored document could be one of `records`. Patents merge by their number alone."""
    return records.filter(~IS_PATENT).select(NAMES.explode()).to_series()


def leading_keys(records: pl.DataFrame) -> dict[str, str]:
    """For each key that belongs with an earlier record's, the first key of its group.

    Records that one database tells apart stay apart, even if they share a DOI, as a letter and its reply do.
    """
    named = records.filter(~IS_PATENT).select("key", name=NAMES).explode("name").unique(maintain_order=True)
    named = named.filter(~pl.col("name").str.starts_with(APPLICATION))
    named = named.filter(pl.col("key").is_in(pl.col("key").filter(pl.col("name").is_duplicated()).implode()))
    names: dict[str, set[str]] = defaultdict(set)
    holders: dict[str, list[str]] = defaultdict(list)
    for key, name in named.iter_rows():
        names[key].add(name)
        holders[name].append(key)
    place = {key: number for number, key in enumerate(names)}
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while key in leaders:
            key = leaders[key]
        return key

    for first, *others in holders.values():
        for other in others:
            early, late = sorted((leader(first), leader(other)), key=place.__getitem__)
            if early != late and not _told_apart(names[early], names[late]):
                leaders[late] = early
                names[early] |= names[late]
    return {key: leader(key) for key in leaders}


def _told_apart(one: set[str], other: set[str]) -> bool:
    shared = {_scheme(name) for name in one & other}
    return bool({_scheme(name) for name in one} & {_scheme(name) for name in other} - shared)


def _scheme(name: str) -> str:
    """Users' own ids count as one scheme."""
    found = re.match(PAPER_ID, name)
    return found[1] if found else ""
