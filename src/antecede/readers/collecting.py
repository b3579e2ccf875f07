"""What a reader finds, one record at a time, gathered into batches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from antecede.documents import Batch, Citation, Document, Rejection
from antecede.documents.records import CITATION_SCHEMA, TEXT_COLUMNS
from antecede.readers.tables import table

CITATION_BYTES = 200


class Link(NamedTuple):
    """A citation that comes apart from its citing document."""

    citing: str
    citation: Citation


Found = Document | Link | Rejection


def collected(records: Iterable[Found]) -> Iterator[Batch]:
    sized = ((0, _size(record), record) for record in records)
    for _, kept, rejections in table.batched(sized, table.DOCUMENT_ROWS):
        batch = Batch.of(record for record in kept if isinstance(record, Document))
        links = (record for record in kept if isinstance(record, Link))
        rows = [(citing, to.cited, to.category, to.cited_by) for citing, to in links]
        citations = pl.concat([batch.citations, pl.DataFrame(rows, CITATION_SCHEMA, orient="row")])
        yield Batch(batch.documents, citations, rejections)


def _size(record: Found) -> int:
    if not isinstance(record, Document):
        return CITATION_BYTES
    return sum(len(getattr(record, name) or "") for name in TEXT_COLUMNS) + CITATION_BYTES * len(record.citations)
