"""The years that a page has room for."""

from typing import Any

import polars as pl

SHOWN_YEARS = 25


def yearly(trends: pl.DataFrame | None) -> dict[int, list[dict[str, Any]]]:
    """Each cluster's rows for the years that a page shows: the latest, without a thin tail at the start."""
    if trends is None:
        return {}
    totals = trends.group_by("year").agg(pl.col("families").sum()).sort("year")
    years = totals.filter(pl.col("families").cum_sum() >= 0.01 * pl.col("families").sum())["year"].tail(SHOWN_YEARS)
    shown = trends.filter(pl.col("year").is_in(years.implode()))
    return {part["cluster"][0]: part.to_dicts() for part in shown.partition_by("cluster")}
