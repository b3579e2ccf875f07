"""Tables of documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from antecede.documents import Batch
from antecede.documents.records import (
    CITATION_SCHEMA,
    COMPUTED_COLUMNS,
    DOCUMENT_SCHEMA,
    EVENTS,
    KINDS,
    LIST_COLUMNS,
    TEXT_COLUMNS,
)
from antecede.readers.formats import open_table
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import as_ids, as_text, null_where, rounded_ids, without_markers
from antecede.readers.tables.citations import as_citation_lists, citation_batches, citations_from_lists
from antecede.readers.tables.dates import DayOrder, as_dates, as_years
from antecede.readers.tables.lists import as_lists
from antecede.readers.tables.table import Chunk, Table, cause_where

_KIND_CODE = r"^[A-Za-z][0-9]?$"
# Seven digits or more are a patent number rather than a count.
_COUNT = r"^([0-9]{1,6}|[0-9]{1,3},[0-9]{3})$"


@dataclass(frozen=True)
class _Layout:
    """How a table's columns are to be read. `native` and `own` give the header behind each name."""

    native: dict[str, str]
    own: dict[str, str]
    day_first: dict[str, bool]


def read_documents(source: Path | pl.DataFrame) -> Iterator[Batch]:
    """Batches from a Parquet, CSV, TSV, JSON or JSONL table. A bad row is a `Rejection` in its batch.

    A table of `citing` and `cited` gives batches of citations.
    """
    with open_table(source) as opened:
        if not opened.columns:
            return
        native = headers.match(opened.columns, headers.DOCUMENT_NAMES)
        links = headers.match(opened.columns, headers.CITATION_NAMES)
        if {"citing", "cited"} <= links.keys() and not ("id" in native and native.keys() & TEXT_COLUMNS):
            yield from citation_batches(opened)
            return
        if "id" not in native:
            raise headers.lacking(opened, "id column")
        if len(native) == 1:
            raise headers.lacking(opened, "known column besides the id, such as title or abstract")
        layout = _survey(opened, native)
        for chunk in opened.chunks([*layout.native.values(), *layout.own.values()], table.DOCUMENT_ROWS):
            yield _batch(chunk, layout)


def _survey(source: Table, native: dict[str, str]) -> _Layout:
    """Settle first what only a whole column can tell, so that every batch is read alike."""
    orders = {name: DayOrder() for name in headers.DATE_COLUMNS if name in native}
    surveyed = [native[name] for name in (*orders, "kind", "citations") if name in native]
    has_kinds = has_codes = has_counts = has_citations = False
    for chunk in source.chunks(surveyed, table.CITATION_ROWS) if surveyed else ():
        for name, order in orders.items():
            order.observe(chunk.frame[native[name]])
        if "kind" in native:
            kinds = as_text(chunk.frame[native["kind"]]).unique()
            has_kinds |= kinds.str.to_lowercase().is_in(KINDS).any()
            has_codes |= kinds.str.contains(_KIND_CODE).any()
        if "citations" in native and not has_citations:
            cells = chunk.frame[native["citations"]]
            has_citations = cells.dtype.is_nested()
            if not has_citations:
                counts = without_markers(as_ids(cells)).str.contains(_COUNT)
                has_counts |= counts.any()
                has_citations = not counts.all()

    renamed = {}
    if has_codes and not has_kinds:
        renamed[native["kind"]] = "kind_code"
    if has_counts and not has_citations:
        renamed[native["citations"]] = "citation_count"
    native = {name: header for name, header in native.items() if header not in renamed}
    own = {
        table.unused_name(renamed[header], source.columns) if header in renamed else header: header
        for header in source.columns
        if header not in native.values() and header not in COMPUTED_COLUMNS
    }
    day_first = {name: order.is_day_first(source.name, native[name]) for name, order in orders.items()}
    return _Layout(native, own, day_first)


def _batch(chunk: Chunk, layout: _Layout) -> Batch:
    given = {name: chunk.frame[header] for name, header in layout.native.items()}
    columns = {
        name: pl.repeat(None, chunk.frame.height, dtype=dtype, eager=True) for name, dtype in DOCUMENT_SCHEMA.items()
    }
    ids = columns["id"] = as_ids(given["id"])
    causes = [cause_where(ids.is_null(), "no id"), rounded_ids(ids, "the id")]
    for name, cells in given.items():
        if name in DOCUMENT_SCHEMA and name != "id" and name not in headers.DATE_COLUMNS:
            columns[name], cause = _column(name, cells)
            causes += [] if cause is None else [cause]
    for event in EVENTS:
        day, period = f"{event}_date", f"{event}_period"
        for name in [name for name in (day, period) if name in given]:
            dates = as_dates(given[name], layout.day_first[name])
            columns[day] = columns[day].fill_null(dates["date"])
            columns[period] = columns[period].fill_null(dates["period"])
            causes.append(dates["cause"])
        columns[period] = null_where(columns[period], columns[day].is_not_null())
    cited = None
    if "citations" in given:
        cited, cause = as_citation_lists(given["citations"])
        causes.append(cause)
    columns |= {name: chunk.frame[header] for name, header in layout.own.items() if header in chunk.frame}

    sound, rejections = chunk.sift(causes, ids)
    citations = CITATION_SCHEMA.to_frame()
    if cited is not None:
        citations = citations_from_lists(ids.filter(sound), cited.filter(sound))
    return Batch(pl.DataFrame(columns).filter(sound), citations, rejections)


def _column(name: str, cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """A native column in its own type, and the causes against its rows if it can have any."""
    if name in LIST_COLUMNS:
        return as_lists(cells, name)
    if name == "year":
        years = as_years(cells)
        return years["year"], years["cause"]
    if name == "family_id":
        families = without_markers(as_ids(cells))
        return families, rounded_ids(families, "the family id")
    if name in TEXT_COLUMNS:
        return as_text(cells), None
    text = without_markers(as_text(cells))
    if name != "kind":
        return text, None
    kinds = text.str.to_lowercase()
    shown = text.str.head(60).str.replace_all(r"\s", " ")
    return kinds, cause_where(~kinds.is_in(KINDS), "kind must be patent, paper or other, not '" + shown + "'")
