"""How a table of documents is to be read, settled before its first row is, so that every batch is read alike."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from antecede.documents.records import COMPUTED_COLUMNS, KINDS, TEXT_COLUMNS
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import as_ids, as_text, without_markers
from antecede.readers.tables.date_columns import DateColumns
from antecede.readers.tables.table import Table, quoted

log = logging.getLogger(__name__)

_KIND_CODE = r"^[A-Za-z][0-9]?$"
# Seven digits or more are a patent number rather than a count.
_COUNT = r"^([0-9]{1,6}|[0-9]{1,3},[0-9]{3})$"
_SAMPLED_ROWS = 200
# Mean words a cell, from which a column is taken for a title or for an abstract.
_TITLE_WORDS, _ABSTRACT_WORDS = 6, 25


@dataclass(frozen=True)
class Layout:
    """`native`, `own` and `paper_ids` give the header behind each name. `exported` is a table that a corpus wrote."""

    native: dict[str, str]
    own: dict[str, str]
    paper_ids: dict[str, str]
    more_classes: list[str]
    dates: DateColumns
    exported: bool


def layout_of(source: Table, chosen: Mapping[str, str], has_own_text: bool) -> Layout:
    """With `has_own_text`, a column of prose that is no known one is pointed out."""
    native = headers.with_chosen(source, headers.DOCUMENT_NAMES, chosen)
    exported = headers.is_exported(source.columns)
    paper_ids = {} if exported else headers.match(source.columns, headers.PAPER_ID_NAMES)
    if "id" not in native and paper_ids:
        native["id"] = next(iter(paper_ids.values()))
    if "id" not in native:
        raise headers.lacking(source, "id column", "name one with --column id=HEADER")
    if has_own_text and not exported and "abstract" not in chosen:
        _point_out_text(source, native)
    more_classes = [
        header
        for header in source.columns
        if not exported and "classifications" not in chosen and header not in native.values()
        if headers.match([header], headers.DOCUMENT_NAMES).keys() == {"classifications"}
    ]
    dates = DateColumns(source, native)
    renamed = _survey(source, native, dates)
    native = {name: header for name, header in native.items() if header not in renamed}
    own: dict[str, str] = {}
    for header in source.columns:
        if header not in (*native.values(), *more_classes, *COMPUTED_COLUMNS):
            name = renamed.get(header, header)
            is_taken = name in headers.DOCUMENT_NAMES or (name != header and name in source.columns)
            own[table.unused_name(name, [*source.columns, *own]) if is_taken else name] = header
    return Layout(native, own, paper_ids, more_classes, dates, exported)


def _survey(source: Table, native: dict[str, str], dates: DateColumns) -> dict[str, str]:
    """Settle the dates, and give new names to columns of kind codes and of counts that bear a native one."""
    kind = native.get("kind")
    surveyed = list(dict.fromkeys([*dates.needed, *(native[name] for name in ("kind", "citations") if name in native)]))
    has_kinds = has_codes = has_counts = has_citations = False
    for chunk in source.chunks(surveyed, table.CITATION_ROWS) if surveyed else ():
        dates.observe(chunk.frame)
        if kind:
            kinds = as_text(chunk.frame[kind]).unique()
            has_kinds |= kinds.str.to_lowercase().is_in(KINDS).any()
            has_codes |= kinds.str.contains(_KIND_CODE).any()
        if "citations" in native and not has_citations:
            cells = chunk.frame[native["citations"]]
            has_citations = cells.dtype.is_nested()
            if not has_citations:
                counts = without_markers(as_ids(cells)).str.contains(_COUNT)
                has_counts |= counts.any()
                has_citations = not counts.all()
    dates.settle()
    renamed = {kind: "kind_code"} if kind and has_codes and not has_kinds else {}
    return renamed | ({native["citations"]: "citation_count"} if has_counts and not has_citations else {})


def _point_out_text(source: Table, native: dict[str, str]) -> None:
    known = native.keys() & TEXT_COLUMNS
    others = [header for header in source.columns if header not in native.values()]
    if known - {"title"}:
        return
    sample = next(source.chunks(others, _SAMPLED_ROWS), None) if others else None
    texts = [column for column in (sample.frame if sample else ()) if column.dtype == pl.String and column.count()]
    words = {text.name: _mean_words(text) for text in texts}
    likeliest = max(words, key=words.__getitem__, default="HEADER")
    option = "--column " + shlex.quote(f"abstract={likeliest}")
    if len(native) == 1:
        raise headers.lacking(source, "known column besides the id, such as title or abstract", f"give {option}")
    if not known and words.get(likeliest, 0) >= _TITLE_WORDS:
        raise headers.lacking(source, "known text column", f"give {option}, or --column abstract= if it has no text")
    if words.get(likeliest, 0) >= _ABSTRACT_WORDS:
        log.warning("%s: %s is kept but not searched; to search it, give %s", source.name, quoted(likeliest), option)


def _mean_words(text: pl.Series) -> float:
    """Lists of names or keywords are no prose, so only the words within an item count."""
    items = text.str.count_matches(r";|\|") + 1
    return float((text.str.count_matches(r"\S+") / items).to_frame().mean().item())
