"""The text that measures compare: the title and abstract that a document's vector covers too."""

from collections.abc import Iterator

import polars as pl

from antecede.ingest.derive import SUMMARY, TITLE
from antecede.ingest.families import is_english
from antecede.store import Snapshot

DOCUMENTS_PER_READ = 10_000
_SHORT = ("id", "title", "abstract", "english_title", "english_abstract", "language", "owner_words")
_LACKS_ABSTRACT = pl.coalesce("english_abstract", "abstract").is_null()


def prose(texts: pl.DataFrame) -> pl.DataFrame:
    """Add `text` and `english` to `title`, `abstract` and, if it is there, `language`."""
    if "language" not in texts.columns:
        texts = texts.with_columns(language=pl.lit(None, pl.String))
    text = pl.concat_str("title", "abstract", separator=". ", ignore_nulls=True)
    return texts.with_columns(text=text, english=is_english())


def stored_prose(snapshot: Snapshot, ids: pl.Series) -> Iterator[pl.DataFrame]:
    """`id`, `text`, `english`, `has_abstract` and `owner_words` for each id, in order and in pieces."""
    for part in ids.to_frame("id").iter_slices(DOCUMENTS_PER_READ):
        found = snapshot.get("id", part["id"], _SHORT)
        # Full text is large, so it is read only where it has to stand in for an abstract.
        long = snapshot.get("id", found.filter(_LACKS_ABSTRACT)["id"], ["id", "claims", "description"])
        rows = part.join(found.join(long, "id", "left"), "id", "left", maintain_order="left")
        borrowed = pl.coalesce("english_abstract", pl.when(SUMMARY.is_null()).then("english_title")).is_not_null()
        rows = rows.with_columns(
            title=TITLE,
            abstract=SUMMARY,
            has_abstract=~_LACKS_ABSTRACT,
            language=pl.when(borrowed).then(pl.lit("en")).otherwise("language"),
        )
        yield prose(rows).select("id", "text", "english", "has_abstract", "owner_words")
