"""Ranking metrics for each query, and how sure a mean of them is."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

DEPTH = 100
RESAMPLES = 2_000

Doubles = NDArray[np.float64]


def per_query(run: pl.DataFrame, relevant: pl.DataFrame) -> pl.DataFrame:
    """`query`, `ap` and `recall` at `DEPTH`, for every query of `relevant`.

    Both tables have `query` and `id`; `run` is in rank order. Both metrics divide by all that is relevant.
    """
    names = {f"map@{DEPTH}": "ap", f"recall@{DEPTH}": "recall"}
    return figures(run, relevant.select("query", "id"), names).rename(names)


def figures(run: pl.DataFrame, judged: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """`query` and a column for each name, as trec_eval counts them, for every query of `judged`.

    A name is `map`, `mrr`, `hit`, `precision`, `recall` or `ndcg` with a depth, as `map@10`, or `first_relevant`.
    If `judged` has a `grade`, only grades above zero are relevant.
    """
    ranked = run.select("query", "id", rank=pl.int_range(1, pl.len() + 1).over("query"))
    graded = judged.select("query", "id", grade="grade" if "grade" in judged.columns else pl.lit(1))
    found = graded.filter(pl.col("grade") > 0).join(ranked, ["query", "id"], "left").sort("rank", nulls_last=True)
    scored = found.group_by("query").agg(_figure(name).cast(pl.Float64).alias(name) for name in names)
    return graded.select("query").unique().join(scored, "query", "left").fill_null(0).sort("query")


def _figure(name: str) -> pl.Expr:
    """Over one query's relevant documents in rank order, those not found last."""
    metric, _, depth = name.partition("@")
    cut = int(depth) if depth else np.inf
    rank, nth, gain = pl.col("rank"), pl.int_range(1, pl.len() + 1), pl.col("grade")
    found = (rank <= cut).fill_null(False)
    ideal = (gain.sort(descending=True) / (nth + 1).log(2) * (nth <= cut)).sum()
    return {
        "map": (nth / rank * found).sum() / pl.len(),
        "mrr": (found / rank).max(),
        "hit": found.any(),
        "precision": found.sum() / cut,
        "recall": found.mean(),
        "ndcg": (gain / (rank + 1).log(2) * found).sum() / ideal,
        "first_relevant": rank.min(),
    }[metric]


def resampled_means(values: pl.Series) -> Doubles:
    """Bootstrap means. The draws depend only on the length, so two methods' results are paired."""
    return np.asarray(values.to_numpy()[_draws(len(values), 0)].mean(axis=1))


def resamples(queries: int, seed: int) -> Doubles:
    """How often each query is drawn, a row for each bootstrap sample. Row 0 is the real sample: each query once."""
    return np.array([np.ones(queries), *(np.bincount(drawn, minlength=queries) for drawn in _draws(queries, seed))])


def _draws(queries: int, seed: int) -> NDArray[np.int64]:
    return np.random.default_rng(seed).integers(queries, size=(RESAMPLES, queries))


def interval(samples: Doubles) -> tuple[float, float]:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)
