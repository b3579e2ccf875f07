"""Ranking metrics for each query, and how sure a mean of them is."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

DEPTH = 100
RESAMPLES = 2_000


def per_query(run: pl.DataFrame, relevant: pl.DataFrame) -> pl.DataFrame:
    """`query`, `ap` and `recall` at `DEPTH`, for every query of `relevant`.

    Both tables have `query` and `id`; `run` is in rank order. Both metrics divide by all that is relevant.
    """
    place = pl.int_range(1, pl.len() + 1).over("query")
    found = (
        run.select("query", "id", rank=place)
        .filter(pl.col("rank") <= DEPTH)
        .join(relevant, ["query", "id"], "semi", maintain_order="left")
        .with_columns(precision=place / pl.col("rank"))
        .group_by("query")
        .agg(pl.col("precision").sum(), found=pl.len())
    )
    totals = relevant.group_by("query").len().join(found, "query", "left").fill_null(0).sort("query")
    return totals.select("query", ap=pl.col("precision") / pl.col("len"), recall=pl.col("found") / pl.col("len"))


def resampled_means(values: pl.Series) -> NDArray[np.float64]:
    """Bootstrap means. The draws depend only on the length, so two methods' results are paired."""
    draws = np.random.default_rng(0).integers(len(values), size=(RESAMPLES, len(values)))
    return np.asarray(values.to_numpy()[draws].mean(axis=1))


def interval(samples: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)
