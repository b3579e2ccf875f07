"""The exact nearest documents of one population in another, worked in tiles so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from antecede.analysis.population import Population
from antecede.errors import InputError
from antecede.measures.protocol import Floats
from antecede.progress import Progress, unwatched

MAX_TOP = 10_000
# A tile of scores is 8 MB, so it is still in the processor's cache when it is searched.
# `_order` has ten bits for a query.
TILE_QUERIES, TILE_CANDIDATES = 1_024, 2_048
# Many candidates are read again for each part of the queries, so parts are as large as their results allow.
PART_QUERIES, PART_RESULTS = 32_768, 2_000_000
# Up to here the candidates are read once and kept: 300 MB of the default encoder's vectors.
HELD_ROWS = 200_000
TASK = "Finding neighbours"

NEAREST = pl.Schema(
    {
        "id": pl.String(),
        "rank": pl.Int32(),
        "neighbour": pl.String(),
        "cosine": pl.Float32(),
        "row": pl.UInt32(),  # of `id` in the queries' frame
        "neighbour_row": pl.UInt32(),  # of `neighbour` in the other
    }
)


def nearest(
    queries: Population,
    among: Population,
    top: int,
    *,
    earlier: str | None = None,
    relatives: bool = False,
    progress: Progress = unwatched,
) -> pl.DataFrame:
    """The `top` nearest for each query as `NEAREST`, in the queries' order. One with no neighbour has no row.

    A query's own group is left out, and any other counts once, by its nearest member; `relatives` lifts both rules.
    `earlier` names a column of dates or years in both frames: a neighbour's must be known, and less than the query's.
    """
    search = Search(among, top, earlier, relatives)
    order = queries.documents.select(pl.arg_sort_by(earlier) if earlier else pl.int_range(pl.len())).to_series()
    found = [NEAREST.to_frame()]
    for start in range(0, len(queries), search.part_size):
        rows = order.slice(start, search.part_size).cast(pl.UInt32)
        part = search.run(queries.take(rows), shifted(progress, start, len(queries)))
        found.append(part.with_columns(row=rows.gather(part["row"])))
    return pl.concat(found).sort("row", "rank")


def check_top(top: int) -> None:
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"the number of neighbours must be from 1 to {MAX_TOP:,}, not {top}")


def shifted(progress: Progress, start: int, total: int) -> Progress:
    """The progress of a part, as that of the whole."""
    return lambda task, done, _: progress(task, start + done, total)


class Search:
    """`nearest` for a caller that takes the queries in parts of `part_size` itself."""

    def __init__(self, among: Population, top: int, earlier: str | None = None, relatives: bool = False) -> None:
        check_top(top)
        self.part_size = min(PART_QUERIES, PART_RESULTS // top)
        self._top, self._earlier, self._relatives = top, earlier, relatives
        kept = among.documents.with_row_index("_row")
        if earlier:
            kept = kept.drop_nulls(earlier).sort(earlier, maintain_order=True)
        if not relatives:
            # Copies score alike but for rounding, so the first stands for them all.
            kept = kept.filter(pl.col("digest").is_first_distinct())
        self._rows, self._among = kept["_row"], among.take(kept["_row"])
        if len(self._among) <= HELD_ROWS:
            self._among = self._among.holding(self._among.vectors())
        self._labels = _Labels.of(self._among.documents, earlier)

    def run(self, queries: Population, progress: Progress = unwatched) -> pl.DataFrame:
        known = queries.documents.with_row_index("_row")
        if self._earlier:
            known = known.drop_nulls(self._earlier).sort(self._earlier, maintain_order=True)
        if known.is_empty() or not len(self._among):
            progress(TASK, len(queries), len(queries))
            return NEAREST.to_frame()
        vectors, labels = queries.take(known["_row"]).vectors(), _Labels.of(known, self._earlier)
        tiles = [slice(start, start + TILE_QUERIES) for start in range(0, len(known), TILE_QUERIES)]
        boards = [_Board(vectors[tile], labels[tile], self._labels, self._top, self._relatives) for tile in tiles]
        # Dates are in order, so whatever follows this is too late for every query.
        end = len(self._among) if labels.dates is None else np.searchsorted(self._labels.dates, labels.dates[-1])
        for rows, block in self._among.take(slice(end)).blocks():
            for number, board in enumerate(boards):
                board.meet(block, rows.start)
                share = (rows.start + len(block) * number / len(boards)) / end
                progress(TASK, int(share * len(queries)), len(queries))
        progress(TASK, len(queries), len(queries))
        found = pl.concat(board.results(tile.start) for tile, board in zip(tiles, boards, strict=True))
        columns = {
            "id": known["id"].gather(found["query"]),
            "rank": found["rank"],
            "neighbour": self._among.documents["id"].gather(found["candidate"]),
            "cosine": found["score"].clip(-1, 1) if queries.held is None else found["score"],
            "row": known["_row"].gather(found["query"]),
            "neighbour_row": self._rows.gather(found["candidate"]),
        }
        return pl.DataFrame(columns, NEAREST).sort("row", "rank")


@dataclass(frozen=True)
class _Labels:
    groups: Any
    digests: Any
    dates: Any

    @classmethod
    def of(cls, documents: pl.DataFrame, earlier: str | None) -> _Labels:
        dates = documents[earlier].to_physical().to_numpy() if earlier else None
        return cls(documents["group"].to_numpy(), documents["digest"].to_numpy(), dates)

    def __getitem__(self, rows: slice) -> _Labels:
        return _Labels(self.groups[rows], self.digests[rows], None if self.dates is None else self.dates[rows])


class _Board:
    """The best so far for a tile of queries.

    Selecting from every score would cost more than the product that made them. But a score matters only if it beats
    the query's last place, and soon few do: one comparison finds them, and only they are sorted.
    """

    def __init__(self, vectors: Floats, own: _Labels, others: _Labels, top: int, relatives: bool) -> None:
        self._vectors, self._own, self._others, self._top, self._relatives = vectors, own, others, top, relatives
        self._floors = np.full((len(vectors), 1), -np.inf, np.float32)
        self._entries: list[tuple[Any, Any, Any]] = [(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))]
        self._unsorted = 0

    def meet(self, block: Floats, first: int) -> None:
        """Score a block of candidates, whose first has the place `first` among them all."""
        own, others = self._own, self._others
        for start, stop in self._tiles(first, first + len(block)):
            scores = self._vectors @ block[start - first : stop - first].T
            passing = scores > self._floors
            if own.dates is not None and others.dates[stop - 1] >= own.dates[0]:
                passing &= others.dates[start:stop] < own.dates[:, None]
            cells = np.flatnonzero(passing)
            queries = cells // (stop - start)
            candidates = cells - queries * (stop - start) + start
            if not self._relatives:
                apart = own.groups[queries] != others.groups[candidates]
                apart &= own.digests[queries] != others.digests[candidates]
                cells, queries, candidates = cells[apart], queries[apart], candidates[apart]
            self._entries.append((queries, candidates, scores.ravel()[cells]))
            self._unsorted += len(cells)
            if self._unsorted >= len(self._vectors) * self._top:
                self._settle()

    def results(self, first: int) -> pl.DataFrame:
        ranks = self._settle()
        queries, candidates, scores = self._entries[0]
        return pl.DataFrame({"query": queries + first, "rank": ranks + 1, "candidate": candidates, "score": scores})

    def _tiles(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """They double in width at first, so that each brings a query about `top` entries."""
        if self._own.dates is not None:
            end = min(end, int(np.searchsorted(self._others.dates, self._own.dates[-1])))
        while start < end:
            stop = min(end, start + min(TILE_CANDIDATES, max(start, 4 * self._top)))
            yield start, stop
            start = stop

    def _settle(self) -> Any:
        """Keep each query's best, in order, raise its floor, and return the ranks from 0."""
        queries, candidates, scores = (np.concatenate(column) for column in zip(*self._entries, strict=True))
        order = _order(queries, _descending(scores))
        if not self._relatives:
            by_group = _order(queries[order], self._others.groups[candidates[order]])
            pairs = (queries[order] << 32 | self._others.groups[candidates[order]])[by_group]
            order = np.delete(order, by_group[1:][pairs[1:] == pairs[:-1]])
        counts = np.bincount(queries[order], minlength=len(self._floors))
        ranks = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
        last, kept = order[ranks == self._top - 1], order[ranks < self._top]
        self._floors[queries[last], 0] = scores[last]
        self._entries, self._unsorted = [(queries[kept], candidates[kept], scores[kept])], 0
        return ranks[ranks < self._top]


def _descending(scores: Floats) -> Any:
    """Whole numbers of 32 bits that rise as the scores fall."""
    bits = scores.view(np.uint32)
    return np.where(bits >> 31, bits, ~bits & 0x7FFFFFFF)


def _order(queries: Any, keys: Any) -> Any:
    """A stable order by query, then key. Sorting packed numbers is several times faster than a stable argsort."""
    if len(queries) > 2**22:
        return np.lexsort((keys, queries))
    packed = queries.astype(np.uint64) << 54 | keys.astype(np.uint64) << 22 | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return (packed & 2**22 - 1).astype(np.intp)
