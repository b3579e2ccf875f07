"""A measure as a space and a comparison, worked in pieces so that memory stays flat."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from antecede.errors import InputError
from antecede.measures.comparisons import Comparison
from antecede.measures.protocol import Floats, Items
from antecede.measures.rows import Rows
from antecede.measures.spaces import Space

# 770 MB of the default encoder's vectors.
MAX_LOADED = 500_000
PAIRS_PER_STEP = 4_096
CELLS_PER_STEP = 16_000_000


@dataclass(frozen=True)
class SpaceMeasure:
    space: Space
    comparison: Comparison

    def pairs(self, left: Items, right: Items) -> Floats:
        if len(left) != len(right):
            raise InputError(f"pairs need two lists of one length, not of {len(left)} and {len(right)}")
        scores = np.empty(len(left), np.float32)
        for part in _loadable(left, right):
            scores[part] = self._pairs(left[part], right[part])
        return scores

    def matrix(self, left: Items, right: Items) -> Floats:
        scores = np.empty((len(left), len(right)), np.float32)
        for down in _slices(len(left), MAX_LOADED // 2):
            for across in _slices(len(right), MAX_LOADED // 2):
                (first, firsts), (second, seconds) = self._sides(left[down], right[across])
                tile, second = scores[down, across], second[seconds]
                for step in _slices(len(firsts), max(1, CELLS_PER_STEP // len(seconds))):
                    tile[step] = self.comparison.matrix(first[firsts[step]], second)
        return scores

    def _pairs(self, left: Items, right: Items) -> Any:
        (first, firsts), (second, seconds) = self._sides(left, right)
        steps = _slices(len(left), PAIRS_PER_STEP)
        return np.concatenate([self.comparison.pairs(first[firsts[step]], second[seconds[step]]) for step in steps])

    def _sides(self, left: Items, right: Items) -> tuple[tuple[Rows, Any], tuple[Rows, Any]]:
        """For each side, rows that are ready to compare, and which of them each item has."""
        if isinstance(left, pl.Series) and isinstance(right, pl.Series):
            rows, places = self.space.load(_joined(left, right))
            (first, firsts), (second, seconds) = ((rows, part) for part in np.split(places, [len(left)]))
        else:
            (first, firsts), (second, seconds) = self.space.load(left), self.space.load(right)
        return (self.comparison.left(first), firsts), (self.comparison.right(second), seconds)


def _joined(left: pl.Series, right: pl.Series) -> pl.Series:
    return pl.concat([left.cast(pl.String), right.cast(pl.String)])


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def _loadable(left: Items, right: Items) -> list[Any]:
    """The pairs' places, in parts whose documents fit in memory together."""
    parts = _slices(len(left), MAX_LOADED // 2)
    if len(parts) < 2 or isinstance(left, pl.DataFrame) or isinstance(right, pl.DataFrame):
        return parts
    if _joined(left, right).to_frame().select(pl.all().approx_n_unique()).item() <= MAX_LOADED:
        return [slice(None)]
    places = left.arg_sort().to_numpy()  # so that a document on the left is loaded once
    return [places[part] for part in parts]
