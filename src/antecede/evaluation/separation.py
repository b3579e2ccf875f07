"""How well a similarity tells related pairs from random ones.

Pairs are a table of `query`, `related` and `score`, which is null where the measure cannot know it.
"""

import numpy as np
import polars as pl
from scipy.special import ndtri

from antecede.evaluation.metrics import Doubles


def sums(pairs: pl.DataFrame) -> Doubles:
    """All that a correlation needs, a row for each query. Rows add up, so any sample of queries can be pooled."""
    related, score = pl.col("related"), pl.col("score").cast(pl.Float64)
    totals = (
        pairs.with_columns(score=score - score.mean())  # else the squares of like scores cancel
        .group_by("query")
        .agg(
            count=score.count(),
            related=score.filter(related).count(),
            total=score.sum(),
            related_total=score.filter(related).sum(),
            squares=(score**2).sum(),
        )
    )
    return totals.sort("query").drop("query").to_numpy().astype(np.float64)


def correlations(sums: Doubles) -> dict[str, Doubles]:
    """For each row of sums. NaN without both kinds of pair; zero if the scores are all equal."""
    count, related, total, related_total, squares = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        share = related / count
        variance = squares / count - (total / count) ** 2
        gap = related_total / related - (total - related_total) / (count - related)
        spread = np.sqrt(share * (1 - share))
        point = np.where(variance > 1e-12 * squares / count, gap * spread / np.sqrt(variance), 0)
        point = np.where(spread > 0, point, np.nan)
        ordinate = np.exp(-(ndtri(share) ** 2) / 2) / np.sqrt(2 * np.pi)
        return {"point_biserial": point, "biserial": point * spread / ordinate}


def area_under_curve(pairs: pl.DataFrame, resamples: Doubles) -> Doubles:
    """The chance that a related pair scores above a random one, whatever their queries, in each sample."""
    known = pairs.drop_nulls("score").sort("score")
    related, unrelated = known.filter("related"), known.filter(~pl.col("related"))
    below, not_above = (
        np.searchsorted(unrelated["score"].to_numpy(), related["score"].to_numpy(), side) for side in ("left", "right")
    )
    owners, others = related["query"].to_numpy(), unrelated["query"].to_numpy()

    def area(drawn: Doubles) -> float:
        beaten = np.concatenate([[0], drawn[others].cumsum()])
        compared = drawn[owners].sum() * beaten[-1]
        return float(drawn[owners] @ (beaten[below] + beaten[not_above]) / 2 / compared) if compared else np.nan

    return np.array([area(drawn) for drawn in resamples])
