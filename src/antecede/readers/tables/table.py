"""What every format boils down to: named columns, and rows that can be read more than once."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import polars as pl

from antecede.documents import Rejection
from antecede.errors import InputError

DOCUMENT_ROWS = 50_000
CITATION_ROWS = 500_000
BATCH_BYTES = 64_000_000
RECORD_LIMIT = 64_000_000


@dataclass(frozen=True)
class Chunk:
    """Rows as the file has them. `numbers` says where each is, counted in `unit`s."""

    frame: pl.DataFrame
    source: str
    unit: str
    numbers: pl.Series
    rejections: Sequence[Rejection] = ()

    def sift(self, causes: Sequence[pl.Series], ids: pl.Series) -> tuple[pl.Series, list[Rejection]]:
        """Which rows have nothing against them, and a rejection for each of the others."""
        cause = pl.select(pl.coalesce(causes)).to_series()
        faulty = pl.DataFrame({"number": self.numbers, "id": ids, "cause": cause}).drop_nulls("cause")
        rejections = [
            Rejection(self.source, f"{self.unit} {number}" + (f" (id {quoted(id_)})" if id_ else ""), why)
            for number, id_, why in faulty.iter_rows()
        ]
        return cause.is_null(), [*self.rejections, *rejections]


class Table(Protocol):
    name: str
    columns: list[str]

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        """Those columns, from the top, with text tidied and without the rows that are wholly empty."""
        ...


def batched[Record](
    records: Iterable[tuple[int, int, Record | Rejection]], rows: int
) -> Iterator[tuple[pl.Series, list[Record], list[Rejection]]]:
    """Group records, given with their number and size, into as many as a chunk holds."""
    numbers: list[int] = []
    kept: list[Record] = []
    rejections: list[Rejection] = []
    total = count = 0
    for number, size, record in records:
        if count == rows or (count and total + size > BATCH_BYTES):
            yield pl.Series(numbers, dtype=pl.Int64), kept, rejections
            numbers, kept, rejections, total, count = [], [], [], 0, 0
        if isinstance(record, Rejection):
            rejections.append(record)
        else:
            numbers.append(number)
            kept.append(record)
        total += size
        count += 1
    if count:
        yield pl.Series(numbers, dtype=pl.Int64), kept, rejections


def cause_where(faulty: pl.Series, cause: str | pl.Series) -> pl.Series:
    return pl.select(pl.when(faulty).then(pl.lit(cause))).to_series()


def too_large(source: str, place: str) -> InputError:
    return InputError(f"{source}, {place}: a record is larger than the limit of {RECORD_LIMIT // 10**6} MB")


def quoted(value: str) -> str:
    """A user's value, on one line and short enough for a message."""
    return repr(value if len(value) <= 60 else value[:57] + "...")


def unused_name(name: str, taken: Collection[str]) -> str:
    candidate, copy = name, 1
    while candidate in taken:
        copy += 1
        candidate = f"{name}_{copy}"
    return candidate
