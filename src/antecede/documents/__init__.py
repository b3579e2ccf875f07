"""The vocabulary: documents, citations, ids, dates and passages."""

from antecede.documents.dates import PartialDate
from antecede.documents.records import Batch, Citation, Document, Rejection

__all__ = ["Batch", "Citation", "Document", "PartialDate", "Rejection"]
