"""Graded triplets: a document, one that it cites, and one that is less like it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.errors import CorpusError
from antecede.evaluation.graph import CitationGraph

Places = NDArray[np.int64]
# After this many unlucky draws a pool is mostly barred, and so small enough to list.
BLIND_DRAWS = 12


def draw_triplets(
    graph: CitationGraph, ids: pl.Series, count: int, random: np.random.Generator, anchors: pl.Series | None = None
) -> Places:
    """`count` rows of places in `ids`: a citing document, a positive and a negative.

    The document is any of `anchors`, or of all, with equal chance, and the positive is any of its citations. The
    negative is one of its citations of a lower grade; else an uncited document that shares a subclass with it; else
    any uncited one. A relative of the document, or of one that its family cites, does not pass as uncited.
    """
    documents = graph.documents.with_columns(pl.col("family").rank("dense").cast(pl.Int64))
    usable = documents.join(ids.to_frame("id").with_row_index("place"), "id").sort("place")
    usable = usable.with_columns(pl.col("place").cast(pl.Int64))
    uncited = _Uncited(graph.links, documents, usable, len(ids))
    links = graph.links if anchors is None else graph.links.filter(pl.col("source").is_in(anchors.implode()))
    links = (
        links.join(usable.select(source="id", anchor="place"), "source")
        .join(usable.select(target="id", cited="place"), "target")
        .sort("anchor", "grade", "cited")
        .with_columns(lower=pl.col("grade").rank("min").over("anchor").cast(pl.Int64) - 1)
    )
    anchor, cited, lower = (links[column].to_numpy() for column in ("anchor", "cited", "lower"))
    citing, starts, lengths = np.unique(anchor, return_index=True, return_counts=True)
    # A document that cites all others can only have a negative among its citations, so its lowest are no positives.
    no_pool = uncited.draw(citing, random) < 0
    skipped = np.where(no_pool, np.bincount(np.searchsorted(citing, anchor[lower == 0]), minlength=len(citing)), 0)
    able = np.flatnonzero(skipped < lengths)
    if not len(able):
        raise CorpusError("there is nothing to learn from: no document cites one of the others and leaves one uncited")
    chosen = able[random.integers(len(able), size=count)]
    link = starts[chosen] + random.integers(skipped[chosen], lengths[chosen])
    negative = cited[starts[chosen] + random.integers(np.maximum(lower[link], 1))]
    lowest = lower[link] == 0
    negative[lowest] = uncited.draw(anchor[link][lowest], random)
    return np.column_stack([anchor[link], cited[link], negative])


class _Uncited:
    """Draws documents that have no tie to an anchor."""

    def __init__(self, links: pl.DataFrame, documents: pl.DataFrame, usable: pl.DataFrame, size: int) -> None:
        self._families = len(documents) + 1
        self._family = np.zeros(size, np.int64)
        self._family[usable["place"].to_numpy()] = usable["family"].to_numpy()
        tied = links.join(documents.select(source="id", own="family"), "source")
        tied = tied.join(documents.select("family", target="id"), "target")
        self._tied = (tied["own"] * self._families + tied["family"]).unique().implode()
        by_subclass = usable.select("place", group="subclasses").explode("group").drop_nulls()
        self._pools = _Pool(by_subclass, size), _Pool(usable.select("place", group=0), size)

    def draw(self, anchors: Places, random: np.random.Generator) -> Places:
        """-1 where there is none."""
        drawn = np.full(len(anchors), -1)
        for pool in self._pools:
            drawn[drawn < 0] = pool.draw(anchors[drawn < 0], self._allowed, random)
        return drawn

    def _allowed(self, anchors: Places, others: Places) -> Any:
        own, other = self._family[anchors], self._family[others]
        return (own != other) & ~pl.Series(own * self._families + other).is_in(self._tied).to_numpy()


class _Pool:
    """For each document, the members of all its groups, as one range of numbers that is never written out."""

    def __init__(self, memberships: pl.DataFrame, size: int) -> None:
        members = memberships.sort("group", "place").with_row_index("at")
        self._members = members["place"].to_numpy()
        spans = members.select("place", "group", first=pl.col("at").min().over("group"), size=pl.len().over("group"))
        spans = spans.sort("place", "group")
        self._firsts = spans["first"].to_numpy().astype(np.int64)
        self._edges = np.concatenate([[0], spans["size"].to_numpy().cumsum(dtype=np.int64)])
        self._ranges = self._edges[np.searchsorted(spans["place"].to_numpy(), np.arange(size + 1))]

    def draw(self, anchors: Places, allowed: Callable[[Places, Places], Any], random: np.random.Generator) -> Places:
        drawn = np.full(len(anchors), -1)
        waiting = np.flatnonzero(self._ranges[anchors] < self._ranges[anchors + 1])
        for _ in range(BLIND_DRAWS):
            asking = anchors[waiting]
            tried = self._member(random.integers(self._ranges[asking], self._ranges[asking + 1]))
            fit = allowed(asking, tried)
            drawn[waiting[fit]], waiting = tried[fit], waiting[~fit]
        left, which = np.unique(anchors[waiting], return_inverse=True)
        sizes = self._ranges[left + 1] - self._ranges[left]
        owner = np.repeat(np.arange(len(left)), sizes)
        listed = self._member(np.arange(sizes.sum()) + (self._ranges[left] + sizes - sizes.cumsum())[owner])
        fit = allowed(left[owner], listed)
        bounds = np.searchsorted(owner[fit], np.arange(len(left) + 1))
        some = bounds[which] < bounds[which + 1]
        drawn[waiting[some]] = listed[fit][random.integers(bounds[which[some]], bounds[which[some] + 1])]
        return drawn

    def _member(self, numbers: Places) -> Any:
        span = np.searchsorted(self._edges, numbers, "right") - 1
        return self._members[self._firsts[span] + numbers - self._edges[span]]
