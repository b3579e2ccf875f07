"""What reading has in common in every store that keeps the tables of a manifest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store import schema
from antecede.store.manifest import CITATIONS, DOCUMENTS, LONG_TEXTS, Manifest
from antecede.store.protocol import Counts, Values
from antecede.store.where import EVERYTHING, Where

Only = Literal["with text", "first passages"] | None
Search = Callable[[NDArray[np.float32], int], pl.DataFrame]

NO_VECTORS = pl.Array(pl.Float32, 1)
# A first guess at how many near passages it takes to name one more document.
PASSAGES_PER_DOCUMENT = 5
MAX_PASSAGES_ASKED = 100_000


class TableSnapshot(ABC):
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest

    @abstractmethod
    def _at(self, manifest: Manifest) -> Self: ...

    @abstractmethod
    def _count(self, table: str, only: Only = None) -> int: ...

    @abstractmethod
    def _among(self, table: str, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame: ...

    @abstractmethod
    def _scan(self, table: str, columns: Sequence[str], only: Only = None) -> Iterator[pl.DataFrame]: ...

    @abstractmethod
    def _search(self, table: str, where: Where) -> Search | None:
        """How to find the nearest rows that pass; None if none does. Passages come with `digest` and `location`."""

    @abstractmethod
    def _with_vectors(self, passages: pl.DataFrame) -> pl.DataFrame:
        """What a search of passages found, with each one's `vector`."""

    @abstractmethod
    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]: ...

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.manifest.settings

    @property
    def blobs(self) -> Sequence[str]:
        return list(self.manifest.blobs)

    @cached_property
    def counts(self) -> Counts:
        def count(table: str, only: Only = None) -> int:
            return self._count(table, only) if table in self.manifest.tables else 0

        return Counts(
            documents=count(DOCUMENTS),
            with_text=count(DOCUMENTS, "with text"),
            vectors=count(self.manifest.vectors),
            citations=count(CITATIONS),
            passages=count(self.manifest.passages),
            awaiting_passages=count(LONG_TEXTS) - count(self.manifest.passages, "first passages"),
        )

    @cached_property
    def staged(self) -> Self | None:
        return self._at(self.manifest.switched()) if self.manifest.staged else None

    def nearest(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        search = self._search(self.manifest.vectors, where) if self.counts.vectors else None
        return search(vectors, top).select(schema.RANKED.names()) if search else schema.RANKED.to_frame()

    def passages(self, by: str, values: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        if not self.counts.passages or is_empty(values):
            return pl.DataFrame(schema={**schema.PASSAGES, "vector": NO_VECTORS}).select(columns)
        return self._among(self.manifest.passages, by, values, columns)

    def unencoded_passages(self) -> pl.DataFrame:
        if not self.counts.awaiting_passages:
            return schema.LONG_TEXTS.to_frame()
        wanted = self._long_texts(LONG_TEXTS)
        if not self.counts.passages:
            return wanted
        return wanted.join(self._long_texts(self.manifest.passages, "first passages"), wanted.columns, "anti")

    def nearest_passages(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        search = self._search(self.manifest.passages, where) if self.counts.passages else None
        if not search or not len(best := best_of_each_document(search, vectors, top)):
            return pl.DataFrame(schema={**schema.RANKED, "location": pl.String, "vector": NO_VECTORS})
        return self._with_vectors(best).select(*schema.RANKED, "location", "vector")

    def citations(self, by: str, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        if not self.counts.citations or is_empty(values):
            return schema.CITATIONS.to_frame().select(columns)
        return self._among(CITATIONS, by, values, columns)

    def scan_citations(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return self._scan(CITATIONS, columns)

    def faults(self) -> Iterator[str]:
        if self.staged:
            yield from (f"in the unfinished switch of model, {fault}" for fault in self.staged.faults())
        if LONG_TEXTS in self.manifest.tables:
            yield from self._passage_faults()
        if not self.counts.vectors:
            return
        seen = []
        for rows in self._scan(self.manifest.vectors, schema.COPIED):
            seen.append(rows["id"])
            yield from (f"the vector of {name} does not match its document" for name in self._stale(rows))
        ids = pl.concat(seen)
        yield from (f"{name} has more than one vector" for name in ids.filter(ids.is_duplicated()).unique())

    def _passage_faults(self) -> Iterator[str]:
        names = schema.LONG_TEXTS.names()
        texts = (schema.long_texts(rows).select(names) for rows in self.scan(["id", *schema.LONG_FIELDS]))
        held = pl.concat([schema.LONG_TEXTS.to_frame(), *texts])
        wrong = pl.concat([held, self._long_texts(LONG_TEXTS)]).filter(pl.len().over(names) != 2)
        for name, field, _ in wrong.unique(["id", "field"]).sort(names).rows():
            yield f"the list of long texts is wrong about the {field} of {name}"
        stale: set[str] = set()
        for rows in self._scan(self.manifest.passages, [*names, *schema.FILTERED]) if self.counts.passages else ():
            stale.update(self._stale(rows.select(schema.COPIED_TO_PASSAGES)), rows.join(held, names, "anti")["id"])
        yield from (f"the passages of {name} do not match their document" for name in sorted(stale))

    def _stale(self, copies: pl.DataFrame) -> pl.Series:
        originals = self._among(DOCUMENTS, "id", copies["id"], copies.columns)
        return copies.join(originals, copies.columns, "anti", nulls_equal=True)["id"]

    def _long_texts(self, table: str, only: Only = None) -> pl.DataFrame:
        return pl.concat([schema.LONG_TEXTS.to_frame(), *self._scan(table, schema.LONG_TEXTS.names(), only)])


def is_empty(values: Values) -> bool:
    """Even a query for nothing takes a store milliseconds."""
    return len(values) == (values.null_count() if isinstance(values, pl.Series) else 0)


def with_spare(top: int) -> int:
    """Indexes round vectors to eight bits, which moves a few near rows just past the end of the list."""
    return int(top * 1.1) + 10


def digests_in(share: tuple[float, float]) -> tuple[int, int]:
    """The first and the last digest of a share of all texts."""
    return int(share[0] * 2**63), int(share[1] * 2**63) - 1


def best_of_each_document(search: Search, vectors: NDArray[np.float32], top: int, asked: int = 0) -> pl.DataFrame:
    """One long document can fill a list of passages, so the queries that are left short ask again for more."""
    asked = asked or top * PASSAGES_PER_DOCUMENT
    found = search(vectors, asked)
    best = found.unique(["query", "id"], keep="first", maintain_order=True)
    best = best.filter(pl.int_range(pl.len()).over("query") < top)
    sizes = found.group_by("query").agg(rows=pl.len(), documents=pl.col("id").n_unique())
    short = sizes.filter(pl.col("rows") == asked, pl.col("documents") < top)["query"].sort()
    if not len(short) or asked >= MAX_PASSAGES_ASKED:
        return best
    deeper = best_of_each_document(search, vectors[short.to_numpy()], top, asked * 4)
    deeper = deeper.with_columns(query=short.gather(deeper["query"]))
    return pl.concat([best.filter(~pl.col("query").is_in(short.implode())), deeper]).sort("query", maintain_order=True)
