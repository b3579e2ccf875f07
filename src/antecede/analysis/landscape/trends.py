"""Clusters over time: which years can be trusted, and which clusters rise or fade in them."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

WINDOW = 5
# An application is secret for this long, so the filings of the latest months are not all known.
SECRECY = "18mo"
# One of the last three years is taken as incomplete if it has less than this share of the mean of the three before it.
SHORTFALL = 0.7
FEWEST_TO_JUDGE_A_YEAR = 20
LEAST_CHANGE = 1.2
FALSE_DISCOVERIES = 0.05

CHANGE = pl.Schema(
    {
        "earlier_families": pl.Int64(),
        "recent_families": pl.Int64(),
        "earlier_share": pl.Float64(),
        "recent_share": pl.Float64(),
        "p_value": pl.Float64(),
        "trend": pl.String(),
    }
)


@dataclass(frozen=True)
class Years:
    first: int
    last: int
    last_complete: int
    earlier: range
    recent: range
    """The two periods that a trend compares. Both are empty if there are not two complete years with families."""

    @classmethod
    def of(cls, families: pl.DataFrame, published: pl.Series) -> Years | None:
        """From each family's `year` and `first_filed`, and the publication dates of their documents."""
        dated = families.drop_nulls("year")
        if dated.is_empty():
            return None
        years = dated["year"].to_numpy()
        first, last = int(years.min()), int(years.max())
        end = min(_last_by_calendar(dated["first_filed"], published, last), _last_by_counts(years))
        complete = years[years <= end]
        start = max(int(np.quantile(complete, 2 / 3, method="lower")) if len(complete) else end, end - WINDOW + 1)
        start = max(start, first + 1)
        earlier, recent = range(max(first, start - WINDOW), start), range(start, end + 1)
        if not (np.isin(years, earlier).any() and np.isin(years, recent).any()):
            earlier = recent = range(0)
        return cls(first, last, end, earlier, recent)


def _last_by_calendar(filed: pl.Series, published: pl.Series, last: int) -> int:
    by_filing = filed.null_count() < len(filed) / 2
    days = published.filter(published <= date.today()).sort().tail(1)
    if by_filing and len(days):
        days = days.dt.offset_by(f"-{SECRECY}")
    if by_filing and published.count() < len(filed) / 2:
        days = filed.filter(filed <= date.today()).sort().tail(1)
    if days.is_empty() or (not by_filing and days[0].year < last):
        return last
    return int(days[0].year - (days[0].month < 12))


def _last_by_counts(years: np.ndarray) -> int:
    """Records trickle in for years, above all where only grants are held."""
    last = int(np.quantile(years, 0.995, method="higher"))  # a few stray dates do not extend the data
    for year in range(last, last - 3, -1):
        usual = np.isin(years, range(year - 3, year)).sum() / 3
        if usual < FEWEST_TO_JUDGE_A_YEAR or (years == year).sum() >= SHORTFALL * usual:
            return year
    return last - 3


def by_year(families: pl.DataFrame, clusters: pl.DataFrame, years: Years) -> pl.DataFrame:
    """A row for each of `clusters` and each year: its `families`, their `share` of the year, and `complete`."""
    span = pl.select(year=pl.int_range(years.first, years.last + 1, dtype=pl.Int32))
    counts = families.group_by("cluster", "year").agg(families=pl.len().cast(pl.Int64))
    grid = clusters.select("cluster", "cluster_name").join(span, how="cross").join(counts, ["cluster", "year"], "left")
    count = pl.col("families").fill_null(0)
    share = (count / count.sum().over("year")).fill_nan(None)
    grid = grid.with_columns(count, share=share, complete=pl.col("year") <= years.last_complete)
    return grid.sort("cluster", "year")


def changes(families: pl.DataFrame, count: int, years: Years | None) -> pl.DataFrame:
    """`CHANGE` for clusters 1 to `count`. Shares are compared, since a field's own growth lifts every count."""
    from scipy import stats

    if not years or not years.recent:
        return CHANGE.to_frame().clear(count)
    earlier, recent = (
        np.bincount(families.filter(pl.col("year").is_in(period))["cluster"].to_numpy(), minlength=count + 1)[1:]
        for period in (years.earlier, years.recent)
    )
    if not earlier.any() or not recent.any():
        columns = {"earlier_families": pl.Series(earlier), "recent_families": pl.Series(recent)}
        return CHANGE.to_frame().clear(count).with_columns(**columns)
    tables = np.array([[earlier, earlier.sum() - earlier], [recent, recent.sum() - recent]]).transpose(2, 0, 1)
    p_values = np.array([stats.fisher_exact(table).pvalue for table in tables])
    sure = stats.false_discovery_control(p_values) <= FALSE_DISCOVERIES
    before, now = earlier / earlier.sum(), recent / recent.sum()
    moved = [sure & (now >= LEAST_CHANGE * before), sure & (before >= LEAST_CHANGE * now)]
    trend = np.select(moved, ["rising", "fading"], "no clear change")
    return pl.DataFrame(dict(zip(CHANGE, (earlier, recent, before, now, p_values, trend), strict=True)), CHANGE)
