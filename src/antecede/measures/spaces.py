"""Where documents get their rows: from their vectors, their text or their citations."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import polars as pl

from antecede.encoder import Model, load_encoder
from antecede.errors import CorpusError, InputError
from antecede.measures.protocol import Items
from antecede.measures.reading import DOCUMENTS_PER_READ, prose, stored_prose
from antecede.measures.rows import Rows, sets, stacked
from antecede.store import Snapshot

VECTORS_PER_READ = 125_000


class Space(ABC):
    """Keeps the rows that it loaded last, since measures that share a space are asked about the same documents."""

    _last: tuple[pl.DataFrame, Rows] | None = None

    @abstractmethod
    def stored(self, ids: pl.Series) -> Rows:
        """A row for each of these distinct ids."""

    @abstractmethod
    def written(self, texts: pl.DataFrame) -> Rows:
        """A row for each `title` and `abstract`."""

    def load(self, items: Items) -> tuple[Rows, Any]:
        """Rows for the distinct items, and the row of each item."""
        if isinstance(items, pl.DataFrame):
            asked = items.select(pl.col("title", "abstract").cast(pl.String).str.strip_chars().replace("", None))
            distinct = asked.unique(maintain_order=True)
            return self.written(distinct), _places(asked, distinct).to_numpy()
        asked = items.cast(pl.String).to_frame("id")
        distinct = asked.unique().sort("id")
        last = self._last
        if last and not (held := _places(distinct, last[0])).has_nulls():
            rows = last[1] if len(distinct) == len(last[0]) else last[1][held.to_numpy()]
        else:
            last = self._last = None  # not both in memory at once
            rows = self.stored(distinct["id"])
            self._last = distinct, rows
        return rows, _places(asked, distinct).to_numpy()


def _places(asked: pl.DataFrame, among: pl.DataFrame) -> pl.Series:
    numbered = among.with_row_index("place")
    return asked.join(numbered, asked.columns, "left", nulls_equal=True, maintain_order="left")["place"]


class VectorSpace(Space):
    def __init__(self, snapshot: Snapshot) -> None:
        if not snapshot.counts.vectors:
            raise CorpusError("the corpus has no vectors yet; `antecede add CORPUS` encodes its documents")
        self._snapshot = snapshot

    def stored(self, ids: pl.Series) -> Rows:
        rows = None
        for start in range(0, len(ids) or 1, VECTORS_PER_READ):
            part = ids.slice(start, VECTORS_PER_READ)
            found = self._snapshot.vectors("id", part)
            places = _places(found.select("id"), part.to_frame("id")).to_numpy() + start
            for first in range(0, len(found) or 1, DOCUMENTS_PER_READ):  # NumPy's view of them all would be a copy
                vectors = found["vector"].slice(first, DOCUMENTS_PER_READ).to_numpy()
                if rows is None:
                    rows = np.full((len(ids), vectors.shape[1]), np.nan, np.float32)
                rows[places[first : first + DOCUMENTS_PER_READ]] = vectors
        return rows

    def written(self, texts: pl.DataFrame) -> Rows:
        encoder = load_encoder(Model.of(self._snapshot.settings))
        joined = [encoder.join(title, abstract) for title, abstract in texts.iter_rows()]
        rows = encoder.encode(joined)
        rows[[not text for text in joined]] = np.nan
        return rows


class TextSpace(Space):
    """`embed` makes rows from a frame of `text` and `english`."""

    def __init__(self, snapshot: Snapshot, embed: Callable[[pl.DataFrame], Rows]) -> None:
        self._snapshot, self._embed = snapshot, embed

    def stored(self, ids: pl.Series) -> Rows:
        return stacked([self._embed(part) for part in stored_prose(self._snapshot, ids)])

    def written(self, texts: pl.DataFrame) -> Rows:
        return stacked([self._embed(prose(part)) for part in texts.iter_slices(DOCUMENTS_PER_READ)])


class CitationSpace(Space):
    """By `source`, what each document cites; by `target`, what cites it. The other end need not be held.

    Given `citers`, only the citations that those make are seen.
    """

    def __init__(self, snapshot: Snapshot, by: Literal["source", "target"], citers: pl.Series | None) -> None:
        self._snapshot, self._by, self._citers = snapshot, by, citers

    def stored(self, ids: pl.Series) -> Rows:
        other, number = ("target", "cited_number") if self._by == "source" else ("source", "citing_number")
        found = self._snapshot.citations(self._by, ids, ["source", "target", number])
        found = found.filter(pl.col("source").ne_missing(pl.col("target")))
        if self._citers is not None:
            found = found.filter(pl.col("source").is_in(self._citers.implode()))
        found = found.join(ids.to_frame(self._by).with_row_index("row"), self._by)
        return sets(found.select("row", feature=pl.coalesce(other, number)), len(ids))

    def written(self, texts: pl.DataFrame) -> Rows:
        raise InputError("coupling and cocitation compare stored documents: a bare text has no citations")


class HashSpace(Space):
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def stored(self, ids: pl.Series) -> Rows:
        return ids.hash(self._seed).to_numpy()[:, None]

    def written(self, texts: pl.DataFrame) -> Rows:
        return texts.hash_rows(self._seed).to_numpy()[:, None]
