"""Parquet files and frames in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from antecede.errors import InputError, first_line
from antecede.readers.tables import table
from antecede.readers.tables.cells import tidied
from antecede.readers.tables.table import Chunk

_PANDAS_ROW_NUMBERS = "__index_level_0__"


class FrameTable:
    def __init__(self, frame: pl.DataFrame) -> None:
        self.name = "the table"
        self.columns = frame.columns
        self._frame = frame

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        frame = pl.DataFrame([self._frame[name] for name in columns])
        return _chunks(frame.iter_slices(rows), self.name)


class ParquetTable:
    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self._path = path
        with self._open() as file:
            names = file.schema_arrow.names
        if len(set(names)) < len(names):
            raise InputError(f"{name} has two columns named {max(names, key=names.count)!r}")
        self.columns = [column for column in names if column != _PANDAS_ROW_NUMBERS]

    def chunks(self, columns: Sequence[str], rows: int) -> Iterator[Chunk]:
        return _chunks(self._frames(columns, rows), self.name)

    def whole(self) -> pl.DataFrame:
        """Every row, untidied."""
        with self._open() as file:
            return pl.DataFrame(file.read(self.columns))

    def _frames(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        with self._open() as file:
            # The footer understates repeated text, so take small steps and weigh what arrives.
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            row_bytes = max((g.total_byte_size // g.num_rows for g in groups if g.num_rows), default=0)
            step = max(1, min(rows // 25, table.BATCH_BYTES // 8 // (row_bytes + 1)))
            held: list[pa.RecordBatch] = []
            count = size = 0
            for piece in file.iter_batches(step, columns=list(columns)):
                if held and (count + len(piece) > rows or size + piece.nbytes > table.BATCH_BYTES):
                    yield pl.DataFrame(pa.Table.from_batches(held))
                    held, count, size = [], 0, 0
                held.append(piece)
                count += len(piece)
                size += piece.nbytes
            if held:
                yield pl.DataFrame(pa.Table.from_batches(held))

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self._path, buffer_size=2**20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{self.name} is truncated or damaged Parquet: {first_line(error)}") from error


def _chunks(frames: Iterator[pl.DataFrame], source: str) -> Iterator[Chunk]:
    first = 1
    for frame in map(tidied, frames):
        numbers = pl.int_range(first, first + frame.height, eager=True)
        first += frame.height
        filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame, numbers = frame.filter(filled), numbers.filter(filled)
        sizes = pl.zeros(frame.height, pl.Int64, eager=True)
        for column in frame:
            if column.dtype == pl.String:
                sizes += column.str.len_bytes().fill_null(0)
        if len(oversized := numbers.filter(sizes > table.RECORD_LIMIT)):
            raise table.too_large(source, f"row {oversized[0]}")
        start, ends = 0, sizes.cum_sum()
        while start < frame.height:
            end = ends.search_sorted(ends[start] - sizes[start] + table.BATCH_BYTES, side="right")
            end = max(end, start + 1)
            yield Chunk(frame[start:end], source, "row", numbers[start:end])
            start = end
