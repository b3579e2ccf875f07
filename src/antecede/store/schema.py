"""The rows that every store holds."""

import polars as pl

from antecede.documents.passages import digest
from antecede.documents.records import BORROWED_COLUMNS, CITATION_SCHEMA, DOCUMENT_SCHEMA

# What the user gave. `extra` is their own columns as JSON; `key` and `number` are as in `documents.ids`.
GIVEN = pl.Schema({**DOCUMENT_SCHEMA, "extra": pl.String(), "key": pl.String(), "number": pl.String()})

DOCUMENTS = pl.Schema(
    {
        **GIVEN,
        **dict.fromkeys(BORROWED_COLUMNS, pl.String()),
        "text": pl.String(),  # all that keywords and phrases search; null for a record with none
        "digest": pl.Int64(),  # of the text that is encoded
        "class_paths": pl.List(pl.String),
        "owner_words": pl.String(),
        "people_words": pl.String(),
        "public_from": pl.Date(),  # not public before this day
        "public_by": pl.Date(),  # public on this day, by its publication date
        "year_end": pl.Date(),  # as `public_by`, or else the end of a `year` that must be the publication's
        "first_filed": pl.Date(),  # a patent's earliest priority or filing
        "dated": pl.Date(),  # its place in time: publication, else filing, else priority, else year
    }
)

# What a `Where` looks at, phrases aside.
FILTERED = (
    "kind",
    "office",
    "class_paths",
    "owner_words",
    "people_words",
    "public_from",
    "public_by",
    "year_end",
    "first_filed",
    "dated",
)
COPIED = ["id", "digest", *FILTERED]  # beside each vector
COPIED_TO_PASSAGES = ["id", *FILTERED]

CITATIONS = pl.Schema(
    {
        **CITATION_SCHEMA,
        **dict.fromkeys(("citing_key", "citing_number", "cited_key", "cited_number"), pl.String()),
        "source": pl.String(),  # the stored id of the citing document, while it is held
        "target": pl.String(),  # the same for the cited one
        "source_dated": pl.Date(),
    }
)

CITATION_PAIR = ["citing_key", "cited_key"]

RANKED = pl.Schema({"query": pl.Int64(), "id": pl.String(), "score": pl.Float32()})

# The setting that makes a store keep passages. They cover the fields that a document's own vector does not.
KEEPS_PASSAGES = "passages"
LONG_FIELDS = ("claims", "description")
LONG_TEXTS = pl.Schema({"id": pl.String(), "field": pl.String(), "field_digest": pl.Int64()})
# Each also has a `vector`. `place` counts from 0 within the field, and `digest` is of the passage's own text.
PASSAGES = pl.Schema({**LONG_TEXTS, "place": pl.Int32(), "location": pl.String(), "digest": pl.Int64()})


def long_texts(documents: pl.DataFrame) -> pl.DataFrame:
    """`LONG_TEXTS` and `text`, for each of the `LONG_FIELDS` that these documents have."""
    texts = (
        documents.select("id", *LONG_FIELDS).unpivot(index="id", variable_name="field", value_name="text").drop_nulls()
    )
    digests = pl.Series([digest(text) for text in texts["text"]], dtype=pl.Int64)
    return texts.select("id", "field", digests.alias("field_digest"), "text")
