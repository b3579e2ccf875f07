"""Adding again merges: which records are one document, and what they say together."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import polars as pl

from antecede.documents.ids import APPLICATION, fuller_key, identities
from antecede.documents.records import DOCUMENT_SCHEMA, EVENTS, LIST_COLUMNS, TEXT_COLUMNS, event_date
from antecede.ingest import extras
from antecede.ingest.derive import completed
from antecede.ingest.same_papers import NAMES, leading_keys
from antecede.store import schema

Row = dict[str, Any]
OWN_NAMES = ("id", "key", "number")


def tidied(documents: pl.DataFrame) -> pl.DataFrame:
    """Incoming records as `schema.GIVEN`, in which all that says nothing is null."""
    texts = pl.col([name for name, dtype in DOCUMENT_SCHEMA.items() if dtype == pl.String]).str.strip_chars()
    documents = documents.with_columns(
        texts.replace("", None),
        *(pl.when(pl.col(name).list.len() > 0).then(name) for name in LIST_COLUMNS),
    ).with_columns(pl.col("office").str.to_uppercase())
    documents = documents.with_columns(*identities(documents["id"]), *_composed(documents))
    # An exported family that only stood in for an unknown one must not replace a real one.
    stand_in = pl.col("family_id").is_in(NAMES) & pl.col("family_id").str.starts_with(APPLICATION)
    documents = documents.with_columns(pl.when(~stand_in.fill_null(False)).then("family_id"), _other_keys(documents))
    return documents.select(schema.GIVEN.names())


def _composed(documents: pl.DataFrame) -> Iterator[pl.Series]:
    """Text that macOS has written with its accents apart, as everybody else writes it."""
    for name in (*TEXT_COLUMNS, "organisations", "inventors", "authors"):
        column, is_text = documents[name], name in TEXT_COLUMNS
        if (column if is_text else column.list.join("")).str.contains(r"[\u0300-\u036f\u3099\u309a]").any():
            yield column.str.normalize("NFC") if is_text else column.list.eval(pl.element().str.normalize("NFC"))


def _other_keys(documents: pl.DataFrame) -> pl.Series:
    given = documents.select("other_ids", own="key").with_row_index().explode("other_ids").drop_nulls()
    keys = given.with_columns(identities(given["other_ids"])).filter(
        pl.col("key") != pl.col("own"), pl.col("key") != ""
    )
    keys = keys.group_by("index").agg(other_ids=pl.col("key").unique().sort())
    return documents.with_row_index().select("index").join(keys, "index", "left", maintain_order="left")["other_ids"]


def merged(held: pl.DataFrame, incoming: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """One row for each document that `incoming` speaks of, and the stored ids that proved to be another's.

    `held` is all stored documents of the same numbers, and all papers of the same ids.
    """
    rows = pl.concat(
        [held.select(schema.GIVEN.names()).sort("id").with_columns(held=True), incoming.with_columns(held=False)]
    ).with_columns(key=pl.col("key").first().over("id"))
    # A record without kind code joins the only one with, unless both are stored apart already.
    stored_apart = pl.col("held").sum().over("number") > 1
    rows = rows.with_columns(key=pl.when(stored_apart).then("key").otherwise(fuller_key("key", "number", ["number"])))
    rows = rows.with_columns(group=pl.col("key").replace(leading_keys(rows)))
    rows = rows.filter(~pl.col("held").all().over("group"))
    absorbed = rows.filter("held", pl.col("key") != pl.col("group"))["id"].to_list()
    repeated = pl.col("group").is_duplicated()
    groups: dict[str, list[Row]] = {}
    for row in rows.filter(repeated).drop("held").iter_rows(named=True):
        groups.setdefault(row.pop("group"), []).append(row)
    joined = pl.DataFrame([reduce(_updated, group) for group in groups.values()], schema.GIVEN)
    return completed(pl.concat([rows.filter(~repeated).drop("held", "group"), joined])), absorbed


def _updated(old: Row, new: Row) -> Row:
    """The later record wins wherever it says something, unless it only says less."""
    row = old | {name: value for name, value in new.items() if value is not None and name not in OWN_NAMES}
    row["other_ids"] = sorted({*(old["other_ids"] or ()), *(new["other_ids"] or ()), new["key"]} - {old["key"]}) or None
    if row == old:
        return old
    for name in LIST_COLUMNS:
        if old[name] and set(row[name]) < set(old[name]):
            row[name] = old[name]
    if old["family_id"] and old["family_id"].isdigit() and row["family_id"].startswith("lens:"):
        row["family_id"] = old["family_id"]  # DOCDB's, which more sources share
    for event in EVENTS:
        period = f"{event}_period"
        if row[f"{event}_date"]:
            row[period] = None
        elif old[period] and old[period].startswith(row[period]):
            row[period] = old[period]
    if new["year"] is None and old["year"] == _filing_year(old):
        row["year"] = _filing_year(row)  # it came from a date, so it follows that date
    if old["extra"] and new["extra"]:
        row["extra"] = extras.merged(old["extra"], new["extra"])
    return row


def _filing_year(row: Row) -> int | None:
    filed = event_date(row, "filing") or event_date(row, "priority")
    return filed.year if filed else None
