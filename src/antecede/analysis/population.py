"""The documents that a job is about, and which of them are one invention told again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from antecede.documents.ids import APPLICATION, KIND_MATTERS
from antecede.errors import CorpusError, InputError
from antecede.measures.protocol import Floats
from antecede.measures.spaces import VectorSpace
from antecede.search.filters import Filters, day, parse_filters
from antecede.store import EVERYTHING, Cutoff, Snapshot, Where, schema

# 75 MB of the default encoder's vectors.
BLOCK_ROWS = 50_000
# Unrelated documents share a title, or a notice such as "No abstract available", but nothing this long.
TELLING_BYTES = 100

_groups: WeakKeyDictionary[Snapshot, pl.DataFrame] = WeakKeyDictionary()


@dataclass(frozen=True)
class Population:
    """`documents` has `id`, `digest`, `group` and the columns asked for. Vectors stay in the store until needed."""

    snapshot: Snapshot
    documents: pl.DataFrame
    held: Floats | None = None
    """A row for each document, used in place of the stored vectors."""

    def __len__(self) -> int:
        return len(self.documents)

    def take(self, rows: slice | pl.Series | np.ndarray) -> Population:
        """The documents at these places, in that order."""
        places = rows.to_numpy() if isinstance(rows, pl.Series) else rows
        return Population(self.snapshot, self.documents[places], None if self.held is None else self.held[places])

    def filter(self, condition: pl.Expr) -> Population:
        return self.take(self.documents.select(pl.arg_where(condition)).to_series())

    def with_columns(self, *columns: pl.Expr | pl.Series, **named: pl.Expr | pl.Series) -> Population:
        return replace(self, documents=self.documents.with_columns(*columns, **named))

    def holding(self, vectors: Floats) -> Population:
        return replace(self, held=vectors)

    def blocks(self, size: int = BLOCK_ROWS) -> Iterator[tuple[slice, Floats]]:
        """Places and their vectors, a block at a time."""
        for start in range(0, len(self), size):
            rows = slice(start, min(start + size, len(self)))
            if self.held is None:
                yield rows, VectorSpace(self.snapshot).stored(self.documents["id"][rows])
            else:
                yield rows, self.held[rows]

    def vectors(self) -> Floats:
        """All at once, a row for each document."""
        if self.held is not None:
            return self.held
        vectors = np.empty((0, 0), np.float32)
        for rows, block in self.blocks():
            if not rows.start:
                vectors = np.empty((len(self), block.shape[1]), np.float32)
            vectors[rows] = block
        return vectors


def where_of(filters: Filters) -> Where:
    """The filters of `search`, with `before` as a plain one."""
    before = filters.get("before")
    return replace(parse_filters(filters), before=None if before is None else Cutoff(day(before), day(before)))


def population(
    snapshot: Snapshot, where: Where = EVERYTHING, columns: Sequence[str] = (), *, encoded: bool = True
) -> Population:
    """The documents with text that pass, by id: one at least. With `encoded`, each must have its vector."""
    names = list(dict.fromkeys(["id", "digest", *columns]))
    parts = snapshot.scan(names, replace(where, with_text=True)) if snapshot.counts.documents else ()
    documents = pl.concat([schema.DOCUMENTS.to_frame().select(names), *parts])
    if documents.is_empty():
        raise InputError(
            "no document with text passes the filters" if where != EVERYTHING else "the corpus has no text"
        )
    if encoded and snapshot.counts.vectors < snapshot.counts.with_text:
        waiting = documents.join(snapshot.unencoded(), "id", "semi").height
        if waiting:
            lack = f"{waiting:,} of {len(documents):,} documents have no vectors yet"
            raise CorpusError(f"{lack}; `antecede add CORPUS` encodes them")
    return Population(snapshot, documents.join(groups(snapshot), "id").sort("id"))


def passing(snapshot: Snapshot, where: Where, columns: Sequence[str] = ()) -> pl.DataFrame:
    """`id` and `columns` of the documents that pass, with text or without: one at least."""
    found = [part for part in snapshot.scan(["id", *columns], where) if len(part)] if snapshot.counts.documents else []
    if not found:
        raise InputError("no document passes the filters" if where != EVERYTHING else "the corpus is empty")
    return pl.concat(found)


def groups(snapshot: Snapshot) -> pl.DataFrame:
    """`id` and `group` for the whole corpus, so that the groups of two populations agree.

    A group joins a family, the publications of one application, and documents with the same abstract or text.
    """
    if snapshot not in _groups:
        _groups[snapshot] = grouped(ties_of(snapshot))
    return _groups[snapshot]


def ties_of(snapshot: Snapshot) -> pl.DataFrame:
    """`id`, and a column for each thing that joins the documents which share it."""
    names = ["id", "family_id", "number", "other_ids", "digest", "abstract", "english_abstract"]
    parts = [schema.DOCUMENTS.to_frame().select(names)], snapshot.scan(names)
    return pl.concat(_ties(part) for source in parts for part in source).sort("id")


def grouped(ties: pl.DataFrame) -> pl.DataFrame:
    """`id` and `group` for any rows of `ties_of`, as if the corpus held no others."""
    # Short texts would chain unrelated families together, so only one of a family's ties it to others.
    first = pl.col("family").is_null() | (pl.col("short") == pl.col("short").min().over("family"))
    ties = ties.with_columns(short=pl.when(first).then("short"))
    return ties.select("id", group=_components(ties.drop("id")))


def _ties(documents: pl.DataFrame) -> pl.DataFrame:
    abstract = pl.coalesce("english_abstract", "abstract")
    telling = (abstract.str.len_bytes() >= TELLING_BYTES).fill_null(False)
    return documents.select(
        "id",
        family="family_id",
        application=pl.col("other_ids").list.filter(pl.element().str.starts_with(APPLICATION)).list.min(),
        number=pl.when(~pl.col("number").str.head(2).is_in(KIND_MATTERS)).then("number"),
        abstract=pl.when(telling).then(abstract.str.to_lowercase().hash()),
        short=pl.when(~telling).then("digest"),
    )


def _components(ties: pl.DataFrame) -> pl.Series:
    """Rows that share a value in any column, directly or through others, get one number."""
    numbered = ties.with_row_index("row")
    edges = pl.concat(
        numbered.drop_nulls(name).select("row", first=pl.col("row").min().over(name)) for name in ties.columns
    )
    graph = sparse.coo_array((np.ones(len(edges), bool), tuple(edges.to_numpy().T)), shape=(len(ties), len(ties)))
    return pl.Series(connected_components(graph, directed=False)[1], dtype=pl.Int32)
