"""The one interface of all measures."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Items = pl.Series | pl.DataFrame
"""Stored ids, or a frame of `title` and `abstract` for texts that are not stored."""


class Measure(Protocol):
    """Higher is more alike, so distances are negated. NaN stands for what cannot be known."""

    def pairs(self, left: Items, right: Items) -> Floats:
        """Each of `left` against the one in the same place in `right`."""

    def matrix(self, left: Items, right: Items) -> Floats:
        """A row for each of `left`, and a column for each of `right`."""


def texts(abstracts: Sequence[str | None], titles: Sequence[str | None] | None = None) -> pl.DataFrame:
    """Texts as `Items`."""
    columns = {"title": [None] * len(abstracts) if titles is None else titles, "abstract": abstracts}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
