"""`Document` and `Citation`, and the columns that hold many of them at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

import polars as pl

from antecede.documents.dates import PartialDate
from antecede.errors import InputError

Kind = Literal["patent", "paper", "other"]
KINDS = ("patent", "paper", "other")
EVENTS = ("priority", "filing", "publication")
TEXT_COLUMNS = ("title", "abstract", "claims", "description")
LIST_COLUMNS = ("classifications", "organisations", "inventors", "authors", "other_ids")

# An event has a `_date` when its day is known, else a `_period` (`2019` or `2019-05`), else neither.
DOCUMENT_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "kind": pl.String(),
        **{name: pl.String() for name in TEXT_COLUMNS},
        **{f"{event}_date": pl.Date() for event in EVENTS},
        **{f"{event}_period": pl.String() for event in EVENTS},
        "year": pl.Int32(),
        "family_id": pl.String(),
        **{name: pl.List(pl.String) for name in LIST_COLUMNS},
        "office": pl.String(),
        "language": pl.String(),
        "url": pl.String(),
    }
)
CITATION_SCHEMA = pl.Schema({name: pl.String() for name in ("citing", "cited", "category", "cited_by")})

# Columns that a corpus works out and exports. They are not taken back in.
BORROWED_COLUMNS = ("borrowed_from", "english_title", "english_abstract")
COMPUTED_COLUMNS = (*BORROWED_COLUMNS, "vector")


@dataclass(frozen=True)
class Citation:
    """A reference to `cited`, held or not. `category` is the examiner's letters, such as `X` or `PY`."""

    cited: str
    category: str | None = None
    cited_by: str | None = None


@dataclass(frozen=True)
class Document:
    """A patent, a paper or another text. Only the id is required; `extra` holds the user's own columns."""

    id: str
    title: str | None = None
    abstract: str | None = None
    claims: str | None = None
    description: str | None = None
    kind: Kind | None = None
    priority_date: PartialDate | date | str | None = None
    filing_date: PartialDate | date | str | None = None
    publication_date: PartialDate | date | str | None = None
    year: int | None = None
    family_id: str | None = None
    classifications: Sequence[str] = ()
    organisations: Sequence[str] = ()
    inventors: Sequence[str] = ()
    authors: Sequence[str] = ()
    office: str | None = None
    language: str | None = None
    url: str | None = None
    other_ids: Sequence[str] = ()
    """A paper's ids in other databases, or a patent's application number as `application:US15123456`."""
    citations: Sequence[Citation] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rejection:
    """A record that could not be taken, and why."""

    source: str
    record: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}, {self.record}: {self.cause}"


@dataclass(frozen=True)
class Batch:
    """What a reader yields, and a corpus stores whole or not at all.

    `documents` has every column of `DOCUMENT_SCHEMA`, then the user's own. What is unknown is null.
    """

    documents: pl.DataFrame = field(default_factory=DOCUMENT_SCHEMA.to_frame)
    citations: pl.DataFrame = field(default_factory=CITATION_SCHEMA.to_frame)
    rejections: Sequence[Rejection] = ()

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Batch:
        documents = list(documents)
        frame = pl.DataFrame([_row(document) for document in documents], DOCUMENT_SCHEMA)
        names = dict.fromkeys(name for document in documents for name in document.extra)
        if taken := [name for name in names if name in (*DOCUMENT_SCHEMA, *COMPUTED_COLUMNS, "citations")]:
            raise InputError(f"{taken[0]!r} cannot be an extra column: a corpus has its own of that name")
        extras = [pl.Series(name, [d.extra.get(name) for d in documents], strict=False) for name in names]
        citations = [(d.id, c.cited, c.category, c.cited_by) for d in documents for c in d.citations if c.cited.strip()]
        return cls(frame.with_columns(extras), pl.DataFrame(citations, CITATION_SCHEMA, orient="row"))


def _row(document: Document) -> dict[str, Any]:
    if document.id is None or not str(document.id).strip():
        raise InputError(f"a document has no id (its title is {document.title!r})")
    if document.kind not in (None, *KINDS):
        raise InputError(f"{document.id}: kind must be patent, paper or other, not {document.kind!r}")
    row = {name: getattr(document, name, None) for name in DOCUMENT_SCHEMA}
    for name in ("id", "family_id"):
        row[name] = None if row[name] is None else str(row[name])
    if document.year is not None:
        row["year"] = PartialDate.parse(document.year).year
    for name in LIST_COLUMNS:
        row[name] = [row[name]] if isinstance(row[name], str) else list(row[name] or ())
    for event in EVENTS:
        if given := row[f"{event}_date"]:
            when = PartialDate.parse(given)
            row[f"{event}_date"], row[f"{event}_period"] = (when.first_day, None) if when.day else (None, str(when))
        else:
            row[f"{event}_date"] = None
    return row


def event_date(row: Mapping[str, Any], event: str) -> PartialDate | None:
    """When a stored document's priority, filing or publication was, as far as it is known."""
    known = row[f"{event}_date"] or row[f"{event}_period"]
    return PartialDate.parse(known) if known else None
