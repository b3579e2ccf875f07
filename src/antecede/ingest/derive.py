"""The columns that search needs, worked out from what the user gave."""

from collections.abc import Callable
from typing import Any

import polars as pl

from antecede.documents.ids import PAPER_ID, office_of
from antecede.documents.passages import PASSAGE_CHARACTERS, digest
from antecede.documents.records import TEXT_COLUMNS
from antecede.documents.terms import class_path, name_words
from antecede.store import schema

ENCODED_COLUMNS = (*TEXT_COLUMNS, "english_title", "english_abstract")
TITLE = pl.coalesce("english_title", "title")
# Without an abstract, the opening of the claims or the description stands for the document.
SUMMARY = pl.coalesce("english_abstract", "abstract", pl.coalesce("claims", "description").str.head(PASSAGE_CHARACTERS))
# No phrase runs across this.
FIELD_BREAK = "\n¶\n"


def first_day(event: str) -> pl.Expr:
    period = (pl.col(f"{event}_period") + "-01-01").str.head(10).str.to_date("%Y-%m-%d")
    return pl.coalesce(f"{event}_date", period)


def last_day(event: str) -> pl.Expr:
    period = (pl.col(f"{event}_period") + "-12").str.head(7) + "-01"
    return pl.coalesce(f"{event}_date", period.str.to_date("%Y-%m-%d").dt.month_end())


def completed(documents: pl.DataFrame) -> pl.DataFrame:
    """Fill in `kind`, `office` and `year` where the id or the dates tell them."""
    filed = pl.coalesce(first_day("filing"), first_day("priority"))
    office = pl.coalesce(office_of(pl.col("key")), office_of(pl.col("id")))  # a key has no leading zeros
    kind = (
        pl.when(pl.col("number").str.contains(PAPER_ID))
        .then(pl.lit("paper"))
        .when(pl.any_horizontal(pl.col("office", "claims").is_not_null(), office.is_not_null(), filed.is_not_null()))
        .then(pl.lit("patent"))
        .otherwise(pl.lit("other"))
    )
    documents = documents.with_columns(kind=pl.coalesce("kind", kind))
    return documents.with_columns(
        office=pl.coalesce("office", pl.when(pl.col("kind") == "patent").then(office)),
        year=pl.coalesce(first_day("publication").dt.year(), "year", filed.dt.year()),
    )


def derived(documents: pl.DataFrame) -> pl.DataFrame:
    """Whole stored rows, from the given and the borrowed columns."""
    filed = pl.min_horizontal(first_day("priority"), first_day("filing"))
    year = pl.col("year")
    # A patent's `year` may be only that of its filing, which sets no end to when it was published.
    year_is_filing = (pl.col("kind") == "patent") & pl.any_horizontal(
        year.eq_missing(first_day(event).dt.year()) for event in ("priority", "filing")
    )
    text = pl.concat_str(ENCODED_COLUMNS, separator=FIELD_BREAK, ignore_nulls=True)
    encoded = documents.select(pl.concat_str(TITLE, SUMMARY, separator="\x1f", ignore_nulls=True)).to_series()
    return documents.with_columns(
        text=pl.when(text != "").then(text),
        digest=pl.Series([digest(text) if text else None for text in encoded], dtype=pl.Int64),
        class_paths=_mapped(documents["classifications"], _class_paths, pl.List(pl.String)),
        owner_words=_mapped(documents["organisations"], _names, pl.String()),
        people_words=_mapped(
            documents["inventors"].fill_null([]).list.concat(documents["authors"].fill_null([])),
            _names,
            pl.String(),
        ),
        public_from=pl.coalesce(first_day("publication"), pl.max_horizontal(filed, pl.date(year, 1, 1))),
        public_by=last_day("publication"),
        year_end=pl.coalesce(last_day("publication"), pl.when(~year_is_filing).then(pl.date(year, 12, 31))),
        first_filed=pl.when(pl.col("kind") == "patent").then(filed),
        dated=pl.coalesce(first_day("publication"), first_day("filing"), first_day("priority"), pl.date(year, 1, 1)),
    ).select(schema.DOCUMENTS.names())


def _class_paths(codes: list[str]) -> list[str]:
    return sorted({ancestor for code in codes for ancestor in class_path(code)})


def _names(names: list[str]) -> str:
    return "|".join(f" {' '.join(name_words(name.replace('*', ' ')))} " for name in names)


def _mapped(lists: pl.Series, convert: Callable[[list[str]], Any], dtype: pl.DataType) -> pl.Series:
    """Convert each distinct list once: owners and classes repeat a great deal."""
    joined = lists.list.join("\x1f").replace("", None).to_frame("joined")
    distinct = joined.drop_nulls().unique()
    converted = pl.Series([convert(items.split("\x1f")) for items in distinct["joined"]], dtype=dtype)
    return joined.join(distinct.with_columns(converted=converted), "joined", "left", maintain_order="left")["converted"]
