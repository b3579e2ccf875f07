"""Tables of texts to search for or to encode."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from antecede.errors import InputError
from antecede.readers.formats import open_table
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import as_ids, as_text
from antecede.readers.tables.table import cause_where


def read_queries(source: Path | pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Frames of `id`, `title` and `abstract`, row for row. A row that cannot be used is an `InputError`."""
    with open_table(source) as opened:
        if not opened.columns:
            return
        matched = headers.match(opened.columns, headers.QUERY_NAMES)
        if "id" not in matched:
            raise headers.lacking(opened, "id column")
        if len(matched) == 1:
            raise headers.lacking(opened, "title, abstract or text column")
        absent = {name: pl.lit(None, pl.String) for name in headers.QUERY_NAMES if name not in matched}
        for chunk in opened.chunks(list(matched.values()), table.DOCUMENT_ROWS):
            queries = (
                pl.DataFrame({name: as_text(chunk.frame[header]) for name, header in matched.items()})
                .with_columns(id=as_ids(chunk.frame[matched["id"]]), **absent)
                .select("id", "title", pl.coalesce("abstract", "text"))
            )
            textless = queries["title"].is_null() & queries["abstract"].is_null()
            causes = [cause_where(queries["id"].is_null(), "no id"), cause_where(textless, "no text")]
            _, rejections = chunk.sift(causes, queries["id"])
            if rejections:
                raise InputError(str(rejections[0]))
            yield queries
