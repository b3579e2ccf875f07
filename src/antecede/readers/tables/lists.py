"""Cells that hold several values."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import polars as pl

from antecede.readers.tables.cells import MISSING_MARKERS, as_ids, as_json, null_where, without_markers
from antecede.readers.tables.table import cause_where

TEXTS = pl.List(pl.String)

_SEPARATORS = r";|\r\n"
_WRITTEN_LIST = r"""^(\[\s*(["'{]|\]$|[0-9][0-9\s,.]*\]$|null|None)|\{\s*["']|c?\(["'].*["'],?\)$)"""
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_ITEMS = re.compile(rf"(?:\[|c?\(|\{{)(?:\s*{_QUOTED}\s*,?)*+\s*[\])}}]")
_NAME_FIELDS = ("name", "display_name", "code")


def as_lists(column: pl.Series, name: str) -> tuple[pl.Series, pl.Series]:
    """Lists of tidy texts, null when empty, and a cause for each cell that cannot be read."""
    if column.dtype == TEXTS:
        return _tidy(column), pl.repeat(None, len(column), dtype=pl.String, eager=True)
    plain, written, broken = split_cells(column, name, lambda item: _item_text(item) or "", pl.String())
    return _tidy(plain.zip_with(written.is_null(), written)), broken


def as_classes(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """As `as_lists`, with `G21C 3/32 (EP,US)` and `G21C 3/32 20060101 ALI` as `G21C3/32`, and no repeats."""
    if column.dtype == pl.String:
        column = column.str.replace_all(r"([0-9])\s*\([A-Z0-9,. ]*\)", "${1}")
    lists, causes = as_lists(column, "classifications")
    symbol = r"^([A-HY])\s*([0-9]{2})\s*([A-Z])\s*([0-9]+)\s*/\s*([0-9]+)(?:\s+[0-9]{8}[ 0-9A-Z]*)?$"
    return lists.list.eval(
        pl.element().str.replace(symbol, "${1}${2}${3}${4}/${5}").unique(maintain_order=True)
    ), causes


def united(first: pl.Series, second: pl.Series) -> pl.Series:
    both = pl.select(pl.concat_list(pl.lit(first).fill_null([]), pl.lit(second).fill_null([]))).to_series()
    return _tidy(both.list.unique(maintain_order=True))


def split_cells(
    column: pl.Series, name: str, convert: Callable[[Any], Any], item_type: pl.DataType
) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The cells split at separators, those written as JSON or Python with items converted, and causes."""
    text = as_json(column) if column.dtype.is_nested() else without_markers(as_ids(column))
    written = text.str.contains(_WRITTEN_LIST) | column.dtype.is_nested()
    cells = text.filter(written).drop_nulls().unique()
    items = [None if (found := _parse(cell)) is None else list(map(convert, found)) for cell in cells]
    parsed = pl.DataFrame({"cell": cells, "items": pl.Series(items, dtype=pl.List(item_type))})
    lists = text.to_frame("cell").join(parsed, on="cell", how="left", maintain_order="left")["items"]
    plain = null_where(text, written).str.replace_all(f"[{_separators(name)}]", ";").str.split(";")
    broken = written & text.is_not_null() & lists.is_null()
    return plain, lists, cause_where(broken, f"{name} starts like a JSON or Python list but is not one")


def joined(lists: pl.Series) -> pl.Series:
    """Lists of texts joined with `; ` where `as_lists` would read that back, else as JSON."""
    awkward = pl.element().str.contains(rf"[{_separators(lists.name)}]|^\s|\s$|^$").fill_null(True)
    text = lists.list.join("; ")
    misread = text.is_in(MISSING_MARKERS) | text.str.contains(_WRITTEN_LIST + r"|^[0-9]+(\.0)?$")
    misread |= lists.list.eval(awkward).list.any()
    text = as_json(lists).zip_with(misread, text) if misread.any() else text
    return null_where(text, text == "")


def _separators(name: str) -> str:
    # Names hold commas: "Smith, J." and "Acme, Inc.".
    return _SEPARATORS + ("," if name == "classifications" else "")


def _tidy(lists: pl.Series) -> pl.Series:
    item = pl.element().str.strip_chars()
    lists = lists.list.eval(item.filter(item != ""))
    return null_where(lists, lists.list.len() == 0)


def _parse(cell: str) -> list[Any] | None:
    with suppress(ValueError, RecursionError):
        return _listed(json.loads(cell))
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # NumPy puts no commas between items, and Python would run such strings together.
        if _QUOTED_ITEMS.fullmatch(cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell)]
        return _listed(ast.literal_eval(re.sub(r"\}\n \{", "}, {", cell)))
    return None


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _item_text(item: Any) -> str | None:
    if isinstance(item, dict):
        item = next((item[field] for field in _NAME_FIELDS if field in item), item)
    return scalar_text(item)


def scalar_text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict) else str(value)
    return text.encode(errors="replace").decode().strip() or None
