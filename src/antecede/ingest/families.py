"""What a record takes from its relatives: a family, and English text."""

import polars as pl

from antecede.documents.empty_words import FOREIGN_SIGN
from antecede.documents.ids import APPLICATION
from antecede.documents.records import BORROWED_COLUMNS
from antecede.ingest.same_papers import NAMES
from antecede.store import Snapshot, schema

OFFICE_ORDER = ("WO", "US", "GB", "CA", "AU", "DE", "CN", "TW", "KR", "FR", "JP")


def with_application_families(snapshot: Snapshot, records: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The publications of one application are one family: a real one if any has it, else the application's id.

    Gives `records` with theirs, and the other stored publications whose family changes by this.
    """
    application = NAMES.list.filter(pl.element().str.starts_with(APPLICATION)).list.first()
    stored = snapshot.get("other_ids", records.select(application).to_series(), schema.GIVEN.names())
    stored = stored.join(records, "id", "anti")
    real = pl.when(pl.col("family_id").ne_missing(application)).then("family_id")
    shared = pl.when(application.is_not_null()).then(real.min().over(application))
    settled = pl.concat([records, stored]).with_columns(family_id=pl.coalesce(real, shared, application))
    return settled.head(len(records)), settled.slice(len(records)).join(stored, ["id", "family_id"], "anti")


def with_borrowed_text(members: pl.DataFrame) -> pl.DataFrame:
    """Set `BORROWED_COLUMNS` afresh. `members` must hold every member of each family in it."""
    members = members.drop(BORROWED_COLUMNS, strict=False)
    english = (
        members.filter(pl.col("family_id").is_not_null() & pl.col("family_id").is_duplicated())
        .select("id", "family_id", "office", "title", "abstract", english=is_english())
        .with_columns(
            title=pl.when("english").then("title"),
            abstract=pl.when("english").then("abstract"),
            order=pl.col("office").replace_strict(OFFICE_ORDER, range(len(OFFICE_ORDER)), default=len(OFFICE_ORDER)),
        )
        .with_columns(wealth=2 * pl.col("abstract").is_not_null() + pl.col("title").is_not_null())
    )
    lenders = english.sort(pl.col("abstract").is_null(), pl.col("title").is_null(), "order", "id")
    loans = (
        english.filter(pl.col("abstract").is_null())
        .join(lenders.unique("family_id", keep="first"), "family_id", suffix="_lent")
        .filter(pl.col("wealth_lent") > pl.col("wealth"))
        .select(
            "id",
            borrowed_from="id_lent",
            english_title=pl.when(pl.col("title").is_null()).then("title_lent"),
            english_abstract="abstract_lent",
        )
    )
    return members.join(loans, "id", "left", maintain_order="left")


def is_english() -> pl.Expr:
    """By the record's language. Without one: Latin letters, and English's commonest words or, if short, no others."""
    text = pl.coalesce("abstract", "title")
    latin = text.str.count_matches("[A-Za-z]") * 2 > text.str.count_matches(r"\p{L}")
    reads_so = text.str.contains(r"(?i)\b(the|and|with|for|that|which|from|by|to|are|having|comprising)\b")
    is_foreign = text.str.replace_all(r"(?i)\b(de (novo|facto)|et al)", "").str.contains(FOREIGN_SIGN)
    guess = latin & (reads_so | ((text.str.len_chars() < 120) & ~is_foreign))
    return pl.coalesce(pl.col("language").str.contains("(?i)^en"), guess, False)
