"""Files in, batches of documents, citations and queries out."""

from pathlib import Path

from antecede.readers.reading import Reading, read_documents
from antecede.readers.tables.citations import read_citations
from antecede.readers.tables.queries import read_queries

__all__ = ["Reading", "read_citations", "read_documents", "read_draft", "read_queries"]


def read_draft(path: Path) -> str:
    """The text of a plain text, Markdown, Word or PDF file, or of a pipe."""
    from antecede.readers import drafts, formats

    with formats.rereadable(path) as (local, name), formats.blamed(name):
        return drafts.read_draft(local)
