"""Citations, from a table of their own or from a column of a documents table."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from antecede.documents import Batch
from antecede.documents.records import CITATION_SCHEMA
from antecede.readers.formats import open_table
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import as_ids, rounded_ids, tidied, without_markers
from antecede.readers.tables.lists import TEXTS, scalar_text, split_cells
from antecede.readers.tables.table import Table, cause_where

_FIELDS = ("cited", "category", "cited_by")
CITATION_ITEM = pl.Struct(dict.fromkeys(_FIELDS, pl.String))


def read_citations(source: Path | pl.DataFrame) -> Iterator[Batch]:
    """Batches from a table with `citing` and `cited`, and perhaps `category` and `cited_by`."""
    with open_table(source) as opened:
        if opened.columns:
            yield from citation_batches(opened, {})


def citation_batches(source: Table, chosen: Mapping[str, str]) -> Iterator[Batch]:
    matched = headers.with_chosen(source, headers.CITATION_NAMES, chosen)
    if absent := [name for name in ("citing", "cited") if name not in matched]:
        raise headers.lacking(source, f"{' or '.join(absent)} column", f"name one with --column {absent[0]}=HEADER")
    for chunk in source.chunks(list(dict.fromkeys(matched.values())), table.CITATION_ROWS):
        columns = {name: without_markers(as_ids(chunk.frame[header])) for name, header in matched.items()}
        unknown = {name: pl.lit(None, pl.String) for name in CITATION_SCHEMA if name not in matched}
        citations = pl.DataFrame(columns).with_columns(**unknown).select(CITATION_SCHEMA.names())
        ends = citations["citing"], citations["cited"]
        causes = [cause_where(ids.is_null(), f"no {ids.name} id") for ids in ends]
        causes += [rounded_ids(ids, f"the {ids.name} id") for ids in ends]
        sound, rejections = chunk.sift(causes, citations["citing"])
        yield Batch(citations=citations.filter(sound), rejections=rejections)


def as_citation_lists(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell as a list of structs, and a cause for each cell that cannot be read."""
    nothing = pl.lit(None, pl.String)
    id_only = pl.struct(cited=pl.element(), category=nothing, cited_by=nothing)
    if column.dtype in (TEXTS, pl.List(CITATION_ITEM)):
        lists = column.list.eval(id_only) if column.dtype == TEXTS else column
        return lists, pl.repeat(nothing, len(column), eager=True)
    plain, written, broken = split_cells(column, "citations", _item, CITATION_ITEM)
    nameless = written.list.eval(pl.element().struct.field("cited").is_null()).list.any()
    causes = broken.fill_null(cause_where(nameless, "a citation has no 'cited' field"))
    return plain.list.eval(id_only).zip_with(written.is_null(), written), causes


def citations_from_lists(citing: pl.Series, lists: pl.Series) -> pl.DataFrame:
    rows = tidied(pl.DataFrame({"citing": citing, "item": lists}).explode("item").unnest("item"))
    return rows.with_columns(without_markers(rows[name]) for name in _FIELDS).drop_nulls("cited")


def _item(item: Any) -> dict[str, str | None]:
    """`cited` is null if the item does not say what is cited, and blank if it says nothing is."""
    if not isinstance(item, dict):
        item = {"cited": item}
    elif "cited" not in item:
        fields = headers.match([key for key in item if isinstance(key, str)], headers.CITED_ITEM_NAMES)
        item = {name: item[key] for name, key in fields.items()}
    texts = {name: scalar_text(item.get(name)) for name in _FIELDS}
    return texts | {"cited": (texts["cited"] or "") if "cited" in item else None}
