"""Keeping only the documents of some classes."""

from collections.abc import Iterable, Sequence

import polars as pl

from antecede.documents import Batch
from antecede.documents.terms import class_path
from antecede.errors import InputError


class Selection:
    """With no classes it keeps everything. `left_out` counts the documents that it did not keep."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = {class_path(code)[-1] for code in classes}
        if "" in self.classes:
            raise InputError("a class is empty: give one such as C12N")
        self.left_out = 0

    def among(self, codes: Iterable[str]) -> list[str]:
        return [code for code in codes if not self.classes.isdisjoint(class_path(code))]

    def of(self, batch: Batch) -> Batch:
        """Without the other documents and the citations that they make."""
        if not self.classes:
            return batch
        codes = batch.documents["classifications"]
        wanted = pl.Series(self.among(codes.explode().drop_nulls().unique()), dtype=pl.String)
        passes = codes.list.eval(pl.element().is_in(wanted.implode())).list.any().fill_null(False)
        kept, others = batch.documents.filter(passes), batch.documents.filter(~passes)
        self.left_out += len(others)
        gone = others.join(kept, "id", "anti").select(citing="id")
        return Batch(kept, batch.citations.join(gone, "citing", "anti", maintain_order="left"), batch.rejections)
