"""Many small batches as few large ones, because a write costs much the same whatever its size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from antecede.documents import Batch
from antecede.readers.tables import table
from antecede.readers.tables.cells import as_json, as_text
from antecede.readers.tables.lists import TEXTS

# Every frame has its overhead, so they are folded together as they come.
_LOOSE = 256


def coalesced(batches: Iterable[Batch | None]) -> Iterator[Batch]:
    """Nothing that comes before a None waits for what comes after it."""
    folded: list[Batch] = []
    loose: list[Batch] = []
    fullness = 0.0
    for batch in batches:
        share = _share(batch) if batch else 2
        if fullness + share > 1 and (folded or loose):
            yield _joined(folded + loose)
            folded, loose, fullness = [], [], 0.0
        if not batch:
            continue
        if share > 0.9:
            yield batch
            continue
        loose.append(batch)
        fullness += share
        if len(loose) == _LOOSE:
            folded, loose = [*folded, _joined(loose)], []
    if folded or loose:
        yield _joined(folded + loose)


def _share(batch: Batch) -> float:
    """How much of a full batch it is."""
    documents, citations = batch.documents, batch.citations
    size = documents.estimated_size() + citations.estimated_size()
    return max(len(documents) / table.DOCUMENT_ROWS, len(citations) / table.CITATION_ROWS, size / table.BATCH_BYTES)


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return Batch(
        pl.concat(_alike([batch.documents for batch in batches]), how="diagonal_relaxed", rechunk=True),
        pl.concat((batch.citations for batch in batches), rechunk=True),
        [rejection for batch in batches for rejection in batch.rejections],
    )


def _alike(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """An own column that is of several types, numbers aside, becomes text, as it does in a corpus."""
    types = defaultdict(set)
    for frame in frames:
        for name, dtype in frame.schema.items():
            if dtype != pl.Null:
                types[name].add(pl.Float64() if dtype.is_numeric() else TEXTS if dtype == pl.List(pl.Null) else dtype)
    mixed = [name for name, found in types.items() if len(found) > 1]
    if not mixed:
        return frames
    columns = ([frame[name] for name in mixed if name in frame] for frame in frames)
    return [
        frame.with_columns((as_json if column.dtype.is_nested() else as_text)(column) for column in own)
        for frame, own in zip(frames, columns, strict=True)
    ]
