"""The owner that a user means, and the others whose families lie closest to its own."""

import polars as pl

from antecede.analysis.nearest import nearest
from antecede.analysis.owners import Owners
from antecede.analysis.population import Population
from antecede.errors import InputError
from antecede.progress import Progress

NEAR = 5
# Words that fit several owners mean the one that has this share of their documents, if one does.
DOMINANT = 0.75


def chosen(owners: Owners, names: list[str], filtered: bool) -> tuple[Owners, str]:
    """The owners with those that were named made one, and what that one is called."""
    if not names:
        raise InputError("name an owner")
    try:
        meant = list(dict.fromkeys(owner for name in names for owner in _meant(owners, name)))
    except InputError as error:
        raise InputError(f"among what passes the filters, {error}" if filtered else str(error)) from None
    name = (
        meant[0] if len(meant) == 1 else f"{meant[0]} and {meant[1] if len(meant) == 2 else f'{len(meant) - 1} more'}"
    )
    return Owners(owners.spellings.with_columns(pl.col("owner").replace(meant, name))), name


def _meant(owners: Owners, name: str) -> list[str]:
    fitting = owners.matching(name)
    if fitting and name.rstrip().endswith("*"):
        return fitting
    try:
        return [owners.find(name)]
    except InputError as error:
        if not fitting:
            raise
        held = owners.spellings.filter(pl.col("owner").is_in(fitting))
        if held.filter(owner=fitting[0])["documents"].sum() < DOMINANT * float(held["documents"].sum()):
            raise InputError(f"{error}. End the name with * to take them together") from None
        return fitting[:1]


def close_pairs(families: Population, owner: str, progress: Progress) -> pl.DataFrame:
    """For each of the owner's families, the `NEAR` nearest of other named owners: `id`, `neighbour`, `competitor`."""
    mine = pl.col("owners").list.contains(owner)
    others = families.filter(~mine & (pl.col("owners").list.len() > 0))
    found = nearest(families.filter(mine), others, NEAR, relatives=True, progress=progress)
    found = found.with_columns(competitor=others.documents["owners"].gather(found["neighbour_row"]))
    return found.explode("competitor").select("competitor", "id", "neighbour", "cosine")


def ranked(holdings: pl.DataFrame, pairs: pl.DataFrame, owner: str) -> pl.DataFrame:
    """Every owner in `pairs`, closest first. `holdings` has an `id`, its `cluster` and one `owner` in each row.

    Closeness is the geometric mean of the two portfolios' shares that are in a pair. One share alone would favour
    giants, and the other owners of a single patent.
    """
    own = holdings.filter(owner=owner)
    counts = holdings.group_by("owner", "cluster").agg(count=pl.len().cast(pl.Int64))
    both = counts.join(counts.filter(owner=owner).select("cluster", own="count"), "cluster", "left")
    count, length = pl.col("count"), float((own["cluster"].unique_counts().cast(pl.Int64) ** 2).sum()) ** 0.5
    profiles = both.group_by(competitor="owner").agg(
        families=count.sum(), proximity=(count * pl.col("own")).sum() / (count**2).sum().sqrt() / length
    )
    joint = holdings.join(own, "id", "semi").group_by(competitor="owner").agg(joint_families=pl.len())
    near = pairs.group_by("competitor").agg(
        own_near=pl.col("id").n_unique().cast(pl.Int64), theirs_near=pl.col("neighbour").n_unique().cast(pl.Int64)
    )
    closeness = (pl.col("own_near") / len(own) * pl.col("theirs_near") / pl.col("families")).sqrt()
    table = near.join(profiles, "competitor").join(joint, "competitor", "left").with_columns(closeness=closeness)
    return table.sort(pl.col("closeness").round(9), "families", "competitor", descending=[True, True, False]).select(
        pl.int_range(1, pl.len() + 1).alias("rank"),
        "competitor",
        "families",
        "closeness",
        "own_near",
        "theirs_near",
        "proximity",
        pl.col("joint_families").fill_null(0).cast(pl.Int64),
    )
