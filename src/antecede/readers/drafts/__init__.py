"""A user's own drafts: plain text, Markdown, Word and PDF."""

from antecede.readers.drafts.files import draft_document, read_draft

__all__ = ["draft_document", "read_draft"]
