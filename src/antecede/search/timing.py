"""The cut-off, and where a document stands to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from antecede.documents import PartialDate
from antecede.documents.records import event_date
from antecede.store import Cutoff, Where

COLUMNS = ("public_from", "public_by", "first_filed")
TIMINGS = ("prior", "unverified", "P", "E")
IS_LATE = pl.col("timing").is_in(["E", "P"]).fill_null(False)


def own_cutoff(document: Mapping[str, Any]) -> tuple[Cutoff, str] | None:
    """A document's cut-off and its description; None if it has no date at all."""
    priority, filing, publication = (event_date(document, event) for event in ("priority", "filing", "publication"))
    if priority and filing and filing.last_day < priority.first_day:
        priority = None
    year = PartialDate(document["year"]) if document["year"] else None
    known = {"priority date": priority, "filing date": filing, "publication date": publication, "year": year}
    order = ["publication date", "year", *known] if document["kind"] == "paper" else list(known)
    for name in order:
        if when := known[name]:
            cutoff = Cutoff(when.first_day, when.last_day, filing.last_day if filing and when is priority else None)
            return cutoff, f"{when}, the {name} of {document['id']}"
    return None


def tiers(where: Where, cutoff: Cutoff | None) -> tuple[Where, ...]:
    """Prior art and later publications are fetched apart, so that neither can crowd out the other."""
    return (replace(where, before=cutoff), replace(where, despite=cutoff)) if cutoff else (where,)


def timing(cutoff: Cutoff | None) -> pl.Expr:
    """One of `TIMINGS`, for documents that pass one of the `tiers`."""
    if cutoff is None:
        return pl.lit(None, pl.String)
    public_from, public_by = pl.col("public_from"), pl.col("public_by")
    return (
        pl.when(public_by < cutoff.first)
        .then(pl.lit("prior"))
        .when(public_from.is_null() | (public_from < cutoff.last))
        .then(pl.lit("unverified"))
        .when(public_by.is_not_null() & (public_from < pl.lit(cutoff.filing, pl.Date)))
        .then(pl.lit("P"))
        .otherwise(pl.lit("E"))
    )


def explanation(cutoff: Cutoff | None, where: Where) -> pl.Expr:
    """A reason to read for a hit that is not plainly prior art. Needs `timing`, `kind` and `COLUMNS`."""
    undated = pl.col("public_by").is_null()
    if cutoff is None:
        return pl.when(undated & (where.after is not None)).then(pl.lit("publication date unknown"))
    doubt = pl.when(undated).then(pl.lit("publication date unknown")).otherwise(pl.lit("dates too vague to order"))
    # Applications are published 18 months after their priority date.
    latest_start = pl.coalesce("first_filed", pl.col("public_from").dt.offset_by("1y"))
    maybe_secret = (pl.col("kind") == "patent") & (latest_start.dt.offset_by("18mo") >= cutoff.first)
    filed_earlier = pl.col("first_filed") < cutoff.last
    return (
        pl.when((pl.col("timing") == "unverified") & maybe_secret)
        .then(doubt + ": possibly E")
        .when(pl.col("timing") == "unverified")
        .then(doubt)
        .when((pl.col("timing") == "P") & filed_earlier)
        .then(pl.lit("published between the priority and filing dates, and filed before the cut-off, as an E is"))
        .when(pl.col("timing") == "P")
        .then(pl.lit("published between the priority and filing dates"))
        .when(pl.col("timing") == "E")
        .then(pl.lit("filed before the cut-off but published later"))
    )
