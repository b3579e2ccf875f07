"""Tables of documents."""

from collections.abc import Iterator, Mapping

import polars as pl

from antecede.documents import Batch
from antecede.documents.ids import identify
from antecede.documents.records import CITATION_SCHEMA, DOCUMENT_SCHEMA, EVENTS, KINDS, LIST_COLUMNS, TEXT_COLUMNS
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import as_codes, as_ids, as_text, null_where, rounded_ids, without_markers
from antecede.readers.tables.citations import as_citation_lists, citation_batches, citations_from_lists
from antecede.readers.tables.dates import as_years
from antecede.readers.tables.layout import Layout, layout_of
from antecede.readers.tables.lists import TEXTS, as_classes, as_lists, united
from antecede.readers.tables.table import Chunk, Table, cause_where


def document_batches(source: Table, chosen: Mapping[str, str]) -> Iterator[Batch]:
    """`chosen` gives the user's own header for a native name. A table of `citing` and `cited` gives citations."""
    from antecede.readers.tables.sites import as_native

    native = headers.match(source.columns, headers.DOCUMENT_NAMES)
    links = set(headers.match(source.columns, headers.CITATION_NAMES))
    links |= {name for name, header in chosen.items() if headers.find(source.columns, header)}
    if {"citing", "cited"} <= links and not ("id" in native and native.keys() & TEXT_COLUMNS):
        yield from citation_batches(source, chosen)
        return
    rewritten = source if headers.is_exported(source.columns) else as_native(source, chosen)
    layout = layout_of(rewritten, chosen, has_own_text=rewritten is source)
    wanted = [*layout.native.values(), *layout.own.values(), *layout.more_classes]
    for chunk in rewritten.chunks(list(dict.fromkeys(wanted)), table.DOCUMENT_ROWS):
        yield _batch(chunk, layout)


def _batch(chunk: Chunk, layout: Layout) -> Batch:
    given = {name: chunk.frame[header] for name, header in layout.native.items()}
    columns = {
        name: pl.repeat(None, chunk.frame.height, dtype=dtype, eager=True) for name, dtype in DOCUMENT_SCHEMA.items()
    }
    causes = []
    for name, cells in given.items():
        if name in DOCUMENT_SCHEMA and name != "id" and name not in headers.DATE_COLUMNS:
            columns[name], cause = _column(name, cells, layout.exported)
            causes += [] if cause is None else [cause]
    for header in layout.more_classes:
        classes, cause = as_classes(chunk.frame[header])
        columns["classifications"] = united(columns["classifications"], classes)
        causes.append(cause)
    ids = as_ids(given["id"])
    if layout.paper_ids:
        ids, others = _with_paper_ids(ids, chunk.frame, layout)
        columns["other_ids"] = united(columns["other_ids"], others)
    columns["id"] = ids
    causes = [cause_where(ids.is_null(), "no id"), rounded_ids(ids, "the id"), *causes]
    read = layout.dates.read(chunk.frame)
    for event in EVENTS:
        day, period = f"{event}_date", f"{event}_period"
        for dates in [read[name] for name in (day, period) if name in read]:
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


def _with_paper_ids(ids: pl.Series, frame: pl.DataFrame, layout: Layout) -> tuple[pl.Series, pl.Series]:
    """Each row's id and its other ones. A DOI beside a publication number is some other document's."""
    from antecede.readers.papers.identifiers import paper_id

    if is_borrowed := layout.native["id"] in layout.paper_ids.values():
        ids = without_markers(ids)
    cells = zip(*(as_ids(frame[header]) for header in layout.paper_ids.values()), strict=True)
    firsts, others = [], []
    for given, row in zip(ids, cells, strict=True):
        known = [name for name in map(paper_id, layout.paper_ids, row, strict=False) if name]
        first = known[0] if known and (is_borrowed or not given) else given
        key, _, office = identify(first or "")
        firsts.append(first)
        others.append(None if office else [name for name in known if name != key])
    return pl.Series("id", firsts, pl.String), pl.Series(others, dtype=TEXTS)


def _column(name: str, cells: pl.Series, exported: bool) -> tuple[pl.Series, pl.Series | None]:
    """A native column in its own type, and the causes against its rows if it can have any."""
    if not exported and name == "classifications":
        return as_classes(cells)
    if not exported and name in ("family_id", "office"):
        cells = as_codes(cells)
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
