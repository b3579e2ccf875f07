"""Frames as the lines of a bulk request, and hits as frames."""

from base64 import b64decode
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store import schema
from antecede.store.manifest import CITATIONS, DOCUMENTS, LONG_TEXTS, PASSAGES, VECTORS, kind_of
from antecede.store.opensearch.client import Json
from antecede.store.opensearch.mappings import is_by_column
from antecede.store.table_snapshot import NO_VECTORS

BLOBS = "blobs"
COLUMNS = {
    DOCUMENTS: schema.DOCUMENTS,
    CITATIONS: schema.CITATIONS,
    LONG_TEXTS: schema.LONG_TEXTS,
    VECTORS: pl.Schema({**schema.DOCUMENTS, "vector": NO_VECTORS}),
    PASSAGES: pl.Schema({**schema.DOCUMENTS, **schema.PASSAGES, "vector": NO_VECTORS}),
    BLOBS: pl.Schema({"id": pl.String(), "place": pl.Int32(), "content": pl.String()}),
}
_ABSENT = [None]


def quantised(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Eight bits a number. Cosine ignores length, so each vector has its own scale and nothing is trained."""
    scaled = vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))
    return np.ascontiguousarray(np.rint(scaled), np.int8)


def creations(rows: pl.DataFrame, first_row: int, write: int) -> list[bytes]:
    """Each row's number is its id, so that sending it twice stores it once."""
    rows = rows.with_columns(
        pl.col(pl.Date).cast(pl.Int32), row=pl.int_range(first_row, first_row + len(rows)), born=write
    )
    if "vector" in rows.columns:
        vectors = rows["vector"].to_numpy()
        packed = pl.Series([vector.tobytes() for vector in vectors.astype("<f4")]).bin.encode("base64")
        rows = rows.with_columns(vector=packed, code=pl.Series(quantised(vectors)))
    body = pl.struct(pl.all()).struct.json_encode()
    lines = pl.concat_str(pl.lit('{"create":{"_id":"'), "row", pl.lit('"}}\n'), body, pl.lit("\n"))
    return rows.select(lines.cast(pl.Binary)).to_series().to_list()


class Fetch:
    """Some columns of a table: how to ask for them, and how to read the answer."""

    def __init__(self, table: str, columns: Sequence[str]) -> None:
        known = {**COLUMNS[kind_of(table)], "row": pl.Int64()}
        self._types = {name: known[name] for name in columns}
        self._by_column = [name for name, dtype in self._types.items() if is_by_column(name, dtype)]
        stored = [name for name in columns if name not in self._by_column]
        self.is_light = not stored
        self.request: Json = {"_source": stored} if stored else {"stored_fields": "_none_"}
        self.request["docvalue_fields"] = list({"row", *self._by_column})

    def frame(self, hits: Sequence[Json]) -> pl.DataFrame:
        return pl.DataFrame([self._column(hits, name, dtype) for name, dtype in self._types.items()])

    def _column(self, hits: Sequence[Json], name: str, dtype: pl.DataType) -> pl.Series:
        if name not in self._by_column:
            return pl.Series(name, [hit["_source"].get(name) for hit in hits], dtype)
        values = [hit["fields"].get(name, _ABSENT)[0] for hit in hits]
        if name == "vector" and values:
            packed = b"".join(b64decode(f"{value}==") for value in values)  # OpenSearch drops the padding
            return pl.Series(name, np.frombuffer(packed, "<f4").reshape(len(values), -1))
        return pl.Series(name, values, pl.Int32).cast(pl.Date) if dtype == pl.Date else pl.Series(name, values, dtype)
