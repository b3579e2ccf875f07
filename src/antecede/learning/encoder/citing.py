"""A citation graph as arrays: its documents with text, numbered from the earliest."""

from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from antecede.documents.categories import Grade, letters
from antecede.evaluation.graph import CitationGraph

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Citing:
    """Citations inside a family teach nothing, and are left out."""

    def __init__(self, graph: CitationGraph) -> None:
        # Where all is of one year, the date orders nothing.
        dated = pl.when(pl.col("dated").drop_nulls().n_unique() > 1).then("dated")
        everyone = graph.documents.with_columns(pl.col("family").rank("dense").cast(pl.Int64) - 1)
        self.documents = (
            everyone.filter("has_text").sort("dated", "id", nulls_last=True).with_columns(row=pl.int_range(pl.len()))
        )
        self.ids = self.documents["id"]
        self.family: Rows = self.documents["family"].to_numpy()
        self.family_sizes = np.bincount(self.family, minlength=len(everyone))
        self.earlier: Rows = (
            self.documents.select((dated.rank("min").cast(pl.Int64) - 1).fill_null(pl.len())).to_series().to_numpy()
        )
        """For each row, how many rows are earlier. With no date of its own, any may be."""
        links = graph.links.filter(pl.col("grade") != Grade.FAMILY.value)
        self._family_links = _adjacency(_numbered(links, everyone.select("id", row="family")), len(everyone))
        self.links = _numbered(links, self.documents).with_columns(coded=letters(pl.col("category")).is_not_null())
        self.cites = _adjacency(self.links, len(self.ids))

    def cited_by(self, rows: Rows) -> Rows:
        return np.unique(self.cites[rows].indices).astype(np.int64)

    def related_families(self, row: int) -> Rows:
        """Its own family, and all that any member cites, with text or without."""
        own = self.family[[row]]
        return np.union1d(own, self._family_links[own].indices)

    def judge(self, anchors: Rows, candidates: Rows) -> tuple[Mask, Mask]:
        """Which candidates each anchor cites, and which it could have cited but is not related to."""
        left, right = self.family[anchors], self.family[candidates]
        related = self._family_links[left][:, right].toarray() | (left[:, None] == right)
        return self.cites[anchors][:, candidates].toarray(), ~related & (candidates < self.earlier[anchors, None])

    def names(self, rows: Rows) -> list[str]:
        return self.ids.gather(rows).to_list()


def dated_before(graph: CitationGraph, cut: date) -> CitationGraph:
    """A document with no date may be later, so it goes too."""
    documents = graph.documents.filter(pl.col("dated") < cut)
    kept = documents["id"].implode()
    return CitationGraph(documents, graph.links.filter(pl.col("source").is_in(kept), pl.col("target").is_in(kept)))


def _numbered(links: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    for end in ("source", "target"):
        rows = documents.select("row", pl.col("id").alias(end))
        links = links.join(rows, end).drop(end).rename({"row": end})
    return links.sort("source", "target")


def _adjacency(links: pl.DataFrame, size: int) -> csr_array:
    ends = links["source"].to_numpy(), links["target"].to_numpy()
    return csr_array((np.ones(len(links), bool), ends), shape=(size, size))
