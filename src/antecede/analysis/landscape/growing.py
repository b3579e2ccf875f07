"""A landscape grown from a few seed documents."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from antecede.analysis.nearest import MAX_TOP, nearest
from antecede.analysis.population import Population
from antecede.errors import InputError

MAX_SEEDS = 200
USUAL_SIZE = 1_000
# A document that cites a seed, or that a seed cites, counts as if it were this many times nearer the top.
CITATION_LIFT = 4


def check_growth(seeds: Sequence[str], size: int | None) -> None:
    if size is not None and not seeds:
        raise InputError("--size is for a landscape grown from seeds; name them with --like")
    if size is not None and not len(set(seeds)) < size <= MAX_TOP:
        raise InputError(f"the size must be more than the number of seeds and at most {MAX_TOP:,}, not {size}")
    if len(seeds) > MAX_SEEDS:
        raise InputError(f"a landscape takes {MAX_SEEDS} seeds at most, not {len(seeds):,}")


def grown(seeds: Population, among: Population, size: int | None) -> Population:
    """The seeds and the families nearest to them, `size` in all. Seeds take turns, so each has its surroundings."""
    own = seeds.documents["group"].unique()
    size = size or len(own) + int(np.clip(among.documents["group"].n_unique() // 5, 20, USUAL_SIZE - len(own)))
    found = nearest(seeds, among, min(size * CITATION_LIFT, MAX_TOP))
    found = found.with_columns(group=among.documents["group"].gather(found["neighbour_row"]))
    linked = among.documents.filter(pl.col("id").is_in(_linked(seeds).implode()))["group"]
    turn = pl.col("rank") / pl.when(pl.col("group").is_in(linked.implode())).then(CITATION_LIFT).otherwise(1)
    ranked = found.filter(~pl.col("group").is_in(own.implode())).sort(turn, -pl.col("cosine"), "neighbour")
    groups = pl.concat([own, ranked["group"].unique(maintain_order=True).head(size - len(own))])
    members = among.documents.filter(pl.col("group").is_in(groups.implode()))
    return Population(among.snapshot, pl.concat([seeds.documents, members]).unique("id").sort("id"))


def _linked(seeds: Population) -> pl.Series:
    cited = seeds.snapshot.citations("source", seeds.documents["id"], ["target"])["target"]
    citing = seeds.snapshot.citations("target", seeds.documents["id"], ["source"])["source"]
    return pl.concat([cited, citing]).drop_nulls()
