"""Backward and forward similarity, after Kelly, Papanikolaou, Seru and Taddy.

A document's cosines with a year's documents add up to its product with their sum, so no pair is ever formed.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from antecede.analysis.timeline import Timeline
from antecede.measures.rows import Rows, sizes, unit
from antecede.progress import Progress

YearRows = Callable[[int, int], Rows]
"""Given two years, unit rows for the documents of the first, as they are compared with those of the second."""

# Taking a family's share out of a sum leaves rounding, which a ratio would blow up.
ROUNDING = 1e-10


def term_rows(timeline: Timeline, counts: Any) -> YearRows:
    """Both documents of a pair are weighted by how rare each term was before the earlier one's year."""

    @lru_cache(maxsize=1)
    def weights(year: int) -> Any:
        end = timeline.span(year, year).start
        lengths = sizes(counts)[:end]
        earlier = _firsts(timeline.families_in(year - 1), slice(0, end)) & (lengths > 0)
        used = counts.indices[: counts.indptr[end]][np.repeat(earlier, lengths)]
        return np.log((earlier.sum() + 2) / (np.bincount(used, minlength=counts.shape[1]) + 1))

    def rows(year: int, other: int) -> Rows:
        weighted = counts[timeline.span(year, year)].astype(np.float64)
        weighted.data *= weights(min(year, other))[weighted.indices]
        return unit(weighted)

    return rows


def vector_rows(timeline: Timeline, years_held: int) -> YearRows:
    stored = lru_cache(years_held)(lambda year: timeline.population.take(timeline.span(year, year)).vectors())
    return lambda year, _: stored(year).astype(np.float64)


def similarity_sums(
    timeline: Timeline, rows_of: YearRows, known: Any, back: int, forward: int, progress: Progress
) -> pl.DataFrame:
    """A row for each place. `known` marks the documents that have a row to compare."""
    sums = {side: np.zeros(len(timeline)) for side in ("backward", "forward")}
    counted = {side: np.zeros(len(timeline), np.int32) for side in sums}
    years = dict(timeline.by_year())
    for year, early in years.items():
        earlier = rows_of(year, year)
        for later_year in (other for other in years if 0 < other - year <= max(back, forward)):
            late, later = years[later_year], rows_of(later_year, year)
            if later_year - year <= forward:
                firsts = _firsts(timeline.families, late) & known[late]
                sums["forward"][early] += earlier @ (firsts.astype(float) @ later)
                counted["forward"][early] += firsts.sum()
            if later_year - year <= back:
                families = timeline.families_in(later_year)
                firsts = _firsts(families, early) & known[early]
                sums["backward"][late] += later @ (firsts.astype(float) @ earlier)
                counted["backward"][late] += firsts.sum()
                own = families[late]
                kin = np.flatnonzero((own >= early.start) & (own < early.stop) & known[own])
                sums["backward"][kin + late.start] -= (later[kin] * earlier[own[kin] - early.start]).sum(axis=1)
                counted["backward"][kin + late.start] -= 1
        progress("Summing similarities", early.stop, len(timeline))

    columns = []
    for side, offset in (("backward", -back), ("forward", forward)):
        whole = pl.lit(pl.Series(known & timeline.covers(offset)))
        total = np.where(np.abs(sums[side]) < ROUNDING, 0, sums[side])
        columns += [pl.when(whole).then(pl.Series(total)).alias(f"{side}_similarity")]
        columns += [pl.when(whole).then(pl.Series(counted[side])).alias(f"{side}_families")]
    backward = pl.col("backward_similarity")
    return pl.select(columns).with_columns(
        similarity_ratio=pl.when(backward > 0).then(pl.col("forward_similarity") / backward)
    )


def _firsts(families: Any, rows: slice) -> Any:
    """Which of these places stand for their families."""
    return families[rows] == np.arange(rows.start, rows.stop)
