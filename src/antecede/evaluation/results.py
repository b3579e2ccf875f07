"""What a protocol finds, and its table of means with bootstrap intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from antecede.evaluation import metrics
from antecede.evaluation.metrics import Doubles

# The cut-off protocol's main interval has a short name.
_BOUNDS = {"cutoff": {"map@100_low": "map_low", "map@100_high": "map_high"}}


@dataclass(frozen=True)
class Method:
    name: str
    figures: pl.DataFrame
    """`query` and its figures, in order, for every query. Null is unknown. Methods are compared on the first."""
    run: pl.DataFrame
    """`query` and `id`, in rank order."""
    pooled: Callable[[Doubles], Mapping[str, Doubles]] = lambda _: {}
    """Figures that are no mean over queries, for each row of `metrics.resamples`."""
    pairs: pl.DataFrame | None = None
    """`query`, `id`, `related` and `score`, if pairs were scored."""

    @classmethod
    def of(cls, name: str, run: pl.DataFrame, judged: pl.DataFrame, figures: Sequence[str]) -> Method:
        """A method with no answer to any query has unknown figures, which are not zero."""
        found = metrics.figures(run, judged, figures)
        return cls(name, found if len(run) else found.with_columns(pl.exclude("query") * None), run)


@dataclass(frozen=True)
class Comparison:
    """Methods side by side on the same queries. `query` is a row of `queries` throughout."""

    protocol: str
    queries: pl.Series
    judged: pl.DataFrame
    """`query`, `id` and perhaps `grade`."""
    methods: Sequence[Method]
    seen: Mapping[str, int]
    """For a method, how many of the queries its training may have seen."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    kind: str | None = None
    """What was searched, where kinds are scored apart."""

    def table(self, seed: int) -> pl.DataFrame:
        """A row for each method: every figure with its interval, and the paired difference from the best method."""
        resamples = metrics.resamples(len(self.queries), seed)
        sampled = {method.name: _sampled(method, resamples) for method in self.methods}
        leading = {name: next(iter(figures.values())) for name, figures in sampled.items()}
        best = max(leading, key=lambda name: np.nan_to_num(leading[name][0], nan=-np.inf))
        rows = []
        for method in self.methods:
            row: dict[str, Any] = self._named(method)
            for name, samples in (sampled[method.name] | {"difference": leading[method.name] - leading[best]}).items():
                row |= _estimate(name, samples)
            if method.pairs is not None:
                row["scored"] = method.pairs["score"].is_not_null().mean()
            rows.append(row | {"best": best, "seen": self.seen.get(method.name, 0)})
        table = pl.concat((pl.DataFrame([row]) for row in rows), how="diagonal").fill_nan(None)
        facts = {name: pl.lit(value) for name, value in self.facts.items()}
        return table.rename(_BOUNDS.get(self.protocol, {})).with_columns(queries=len(self.queries), **facts)

    def per_query(self) -> pl.DataFrame:
        named = (
            method.figures.select(
                *(pl.lit(value).alias(name) for name, value in self._named(method).items()),
                self.queries.alias("query"),
                pl.exclude("query"),
            )
            for method in self.methods
        )
        return pl.concat(named, how="diagonal")

    def _named(self, method: Method) -> dict[str, str]:
        return ({"kind": self.kind} if self.kind else {}) | {"method": method.name}


def _sampled(method: Method, resamples: Doubles) -> dict[str, Doubles]:
    figures = method.figures.drop("query")
    values = figures.cast(pl.Float64).to_numpy()
    with np.errstate(invalid="ignore"):
        means = (resamples @ np.nan_to_num(values)) / (resamples @ np.isfinite(values))
    return {**dict(zip(figures.columns, means.T, strict=True)), **method.pooled(resamples)}


def _estimate(name: str, samples: Doubles) -> dict[str, float]:
    known = samples[1:][np.isfinite(samples[1:])]
    low, high = metrics.interval(known) if len(known) else (np.nan, np.nan)
    return {name: float(samples[0]), f"{name}_low": low, f"{name}_high": high}


def with_bounds(row: Mapping[str, Any], figure: str) -> tuple[float, float, float] | None:
    """A figure of one row of a table, and its interval; None if it is unknown."""
    if row.get(figure) is None:
        return None
    low, high = (row[key] if key in row else row[_BOUNDS["cutoff"][key]] for key in (f"{figure}_low", f"{figure}_high"))
    return row[figure], low, high
