"""Files in, batches of documents, citations and queries out."""

from antecede.readers.formats import read_draft, table_files
from antecede.readers.tables.citations import read_citations
from antecede.readers.tables.documents import read_documents
from antecede.readers.tables.queries import read_queries

__all__ = ["read_citations", "read_documents", "read_draft", "read_queries", "table_files"]
