"""The user's own columns: JSON in each row, with their types remembered for export."""

import base64
import json
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import polars as pl
import pyarrow as pa

from antecede.documents.records import DOCUMENT_SCHEMA

SETTING = "extra_columns"


def stored_types(settings: Mapping[str, Any]) -> pl.Schema:
    if SETTING not in settings:
        return pl.Schema()
    return pl.DataFrame(pa.ipc.read_schema(pa.py_buffer(base64.b64decode(settings[SETTING]))).empty_table()).schema


def pack(documents: pl.DataFrame, settings: Mapping[str, Any]) -> tuple[pl.DataFrame, dict[str, str]]:
    """The documents with their own columns folded into `extra`, and the setting that describes all seen so far."""
    own = documents.drop(DOCUMENT_SCHEMA.names())
    known = documents.select(DOCUMENT_SCHEMA.names())
    if not own.width:
        return known.with_columns(extra=pl.lit(None, pl.String)), {}
    own = pl.DataFrame([column if _fits_json(column.dtype) else _as_text(column) for column in own])
    types = stored_types(settings)
    for name, dtype in own.schema.items():
        types[name] = _common_type(types.get(name, pl.Null()), dtype)
    described = base64.b64encode(types.to_frame().to_arrow().schema.serialize().to_pybytes()).decode()
    rows = [
        _json({name: value for name, value in row.items() if value is not None}) for row in own.iter_rows(named=True)
    ]
    return known.with_columns(extra=pl.Series(rows, dtype=pl.String)), {SETTING: described}


def merged(old: str, new: str) -> str | None:
    return _json(json.loads(old) | json.loads(new))


def unpack(extra: pl.Series, types: pl.Schema) -> list[pl.Series]:
    rows = [json.loads(row or "{}") for row in extra]
    return [_column(name, [row.get(name) for row in rows], dtype) for name, dtype in types.items()]


def _json(values: dict[str, Any]) -> str | None:
    return json.dumps(values, ensure_ascii=False, sort_keys=True, default=str) if values else None


def _is_moment(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime)


def _fits_json(dtype: Any) -> bool:
    if isinstance(dtype, pl.List | pl.Array):
        return _fits_json(dtype.inner) and not _is_moment(dtype.inner)  # type: ignore[arg-type]
    if isinstance(dtype, pl.Struct):
        return all(_fits_json(part.dtype) and not _is_moment(part.dtype) for part in dtype.fields)  # type: ignore[arg-type]
    return bool(
        dtype.is_integer() or dtype.is_float() or dtype in (pl.String, pl.Boolean, pl.Null) or _is_moment(dtype)
    )


def _as_text(column: pl.Series) -> pl.Series:
    return _column(column.name, column.to_list(), pl.String())


def _common_type(old: pl.DataType, new: pl.DataType) -> pl.DataType:
    if old == new or (new in (pl.Null, pl.List(pl.Null)) and old != pl.Null):
        return old
    if old == pl.Null or (old == pl.List(pl.Null) and isinstance(new, pl.List)):
        return new
    if old.is_numeric() and new.is_numeric():
        return pl.Int64() if old.is_integer() and new.is_integer() else pl.Float64()
    return pl.String()


def _column(name: str, values: list[Any], dtype: pl.DataType) -> pl.Series:
    if dtype == pl.String:
        values = [
            json.dumps(v, default=str) if isinstance(v, list | dict) else v if v is None else str(v) for v in values
        ]
    elif _is_moment(dtype):
        parse = date.fromisoformat if dtype == pl.Date else datetime.fromisoformat
        values = [value and parse(value) for value in values]
    return pl.Series(name, values, dtype, strict=False)
