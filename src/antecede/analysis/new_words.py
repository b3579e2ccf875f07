"""Words, bigrams and pairs of words that a document is the first to use, after Arts, Hou and Gomez.

A corpus has hundreds of pairs for each document. They are dealt into shares by their first term, and one share at a
time is made, sorted and counted.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from antecede.analysis.timeline import Timeline
from antecede.analysis.wording import Wording
from antecede.measures.rows import sizes
from antecede.progress import Progress

USES_PER_SHARE = 2_000_000

Shares = Iterator[Any]
"""Arrays of distinct uses, each packed as feature * documents + place. All uses of a feature are in one array."""


def new_words(timeline: Timeline, wording: Wording, back: int, forward: int, progress: Progress) -> pl.DataFrame:
    """A row for each place. The first `back` years only supply what is known, so their counts are missing."""
    counts, tally = wording.counts, _Tally(timeline, forward)
    places = np.repeat(np.arange(len(timeline), dtype=np.int32), sizes(counts))
    features = {
        "new_words": _listed((places, counts.indices, np.zeros(len(places), np.int8)), counts.shape),
        "new_bigrams": _listed(wording.bigrams, counts.shape),
        "new_pairs": _pairs(counts, places, progress),
    }
    measured = (sizes(counts) > 0) & timeline.covers(-back)
    columns = {}
    for name, shares in features.items():
        new, reuse = sum(map(tally.count, shares), np.zeros((2, len(timeline)), np.int64))
        columns[name] = pl.when(pl.Series(measured)).then(pl.Series(new))
        columns[f"{name}_reuse"] = pl.when(pl.Series(measured & timeline.covers(forward))).then(pl.Series(reuse))
    return pl.select(column.alias(name) for name, column in columns.items())


def _share_count(uses: int, shape: tuple[int, int]) -> int:
    """Enough to bound memory, and for a packed use to fit in 63 bits."""
    documents, terms = map(int, shape)
    return 1 + max(int(uses) // USES_PER_SHARE, terms * terms * documents >> 62)


def _dealt(terms: Any, count: int) -> Iterator[Any]:
    shares = (terms % count).astype(np.min_scalar_type(count))
    return (np.flatnonzero(shares == share) for share in range(count))


def _listed(uses: Any, shape: tuple[int, int]) -> Shares:
    places, firsts, seconds = uses
    count = _share_count(len(places), shape)
    for at in _dealt(firsts, count):
        yield (firsts[at].astype(np.int64) // count * shape[1] + seconds[at]) * shape[0] + places[at]


def _pairs(counts: Any, places: Any, progress: Progress) -> Shares:
    documents, terms = counts.shape
    # With the rarer term first, a common one leads few pairs, and the shares come out even.
    rarity = np.argsort(np.argsort(np.bincount(counts.indices, minlength=terms))).astype(np.int32)
    ranked = sparse.csr_array((np.ones(counts.nnz, bool), rarity[counts.indices], counts.indptr), counts.shape)
    ranked.sort_indices()
    lengths = sizes(ranked).astype(np.int64)
    count = _share_count((lengths * (lengths - 1) // 2).sum(), counts.shape)
    for done, at in enumerate(_dealt(ranked.indices, count), 1):
        partners = ranked.indptr[places[at] + 1] - at - 1
        bases = ranked.indices[at].astype(np.int64) // count * terms * documents + places[at]
        yield np.repeat(bases, partners) + ranked.indices[_ranges(at + 1, partners)].astype(np.int64) * documents
        progress("Finding new word pairs", done, count)


def _ranges(starts: Any, lengths: Any) -> Any:
    """Ranges of these starts and lengths, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)


class _Tally:
    def __init__(self, timeline: Timeline, forward: int) -> None:
        self._timeline = timeline
        self._window_ends = np.searchsorted(timeline.years, timeline.years + forward, "right")
        self._has_kin = np.bincount(timeline.families)[timeline.families] > 1
        cells = tuple(timeline.strangers.to_numpy().T)
        self._strangers = sparse.csr_array((np.ones(len(timeline.strangers), bool), cells), (len(timeline),) * 2)

    def count(self, uses: Any) -> Any:
        """For each place, how many of these features it introduces, and how often other families take them up."""
        timeline, documents = self._timeline, len(self._timeline)
        uses.sort()
        features, places = np.divmod(uses, documents)
        begins = np.diff(features, prepend=-1) > 0
        starts, runs = np.flatnonzero(begins), begins.cumsum() - 1
        families = timeline.families[places]

        # A feature's uses are in order of date. What its first family must beat is the first use by any other.
        since = timeline.last_days[places[starts]][runs]
        of_first = families == families[starts][runs]
        others = np.flatnonzero(~of_first)
        others = others[np.diff(runs[others], prepend=-1) > 0]
        by_others = np.full(len(starts), np.iinfo(np.int32).max, np.int32)
        by_others[runs[others]] = timeline.last_days[places[others]]
        new = np.flatnonzero(np.where(of_first, by_others[runs], since) >= timeline.first_days[places])
        new = self._unknown_to_strangers(new, uses, places)

        is_first_of_family = ~self._has_kin[places]
        kin = np.flatnonzero(~is_first_of_family)
        is_first_of_family[kin[np.unique(runs[kin] * documents + families[kin], return_index=True)[1]]] = True
        seen = np.concatenate([[0], is_first_of_family.cumsum()])
        ends = np.searchsorted(uses, uses[new] - places[new] + self._window_ends[places[new]])
        reuse = seen[ends] - seen[starts[runs[new]]] - 1
        return np.stack([np.bincount(places[new], weights, documents).astype(np.int64) for weights in (None, reuse)])

    def _unknown_to_strangers(self, new: Any, uses: Any, places: Any) -> Any:
        lengths = sizes(self._strangers)[places[new]]
        strangers = self._strangers.indices[_ranges(self._strangers.indptr[places[new]], lengths)]
        theirs = np.repeat(uses[new] - places[new], lengths) + strangers
        return np.delete(new, np.repeat(np.arange(len(new)), lengths)[uses[np.searchsorted(uses, theirs)] == theirs])
