"""The attorney's screen: whose independent claims a product shows every element of."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from antecede import readers
from antecede.analysis import provenance
from antecede.analysis.claims import reports, standing
from antecede.analysis.claims.matching import MATCHED, QUOTE, Matcher, Sought, verdict
from antecede.analysis.claims.products import finely_cut, written_passages
from antecede.analysis.claims.screening import screen
from antecede.analysis.passage_vectors import own_passages
from antecede.corpus import Corpus, Location
from antecede.documents.claim_elements import own_elements
from antecede.documents.claims import parse_claims
from antecede.documents.records import EVENTS
from antecede.errors import CorpusError, InputError
from antecede.search import lookup
from antecede.search.filters import Filters, parse_filters, valid_text
from antecede.search.jobs import _encoder
from antecede.search.query import check_text, make_queries
from antecede.store import Snapshot, Where

MAX_TOP = 200
SCREENED = 200
NEAREST = 40
SPARE_DOCUMENTS = 15
PASSAGES_TRIED = 3
NOTICE = (
    "This is a screen of wording, with no legal status behind it: it does not know whether a patent is in force, "
    "where it applies, or how a court would read its claims."
)
_DATES = (*(f"{event}_{part}" for event in EVENTS for part in ("date", "period")), "year")


@dataclass(frozen=True)
class Overlap(reports.ClaimReport):
    TABLES = ("documents", "claims", "cells")

    source: str
    title: str | None
    documents: pl.DataFrame
    """Grants, then applications, each by the claim whose weakest element is shown best. That is its `score`."""
    claims: pl.DataFrame
    """Every independent claim of those documents."""
    cells: pl.DataFrame
    """A row for each element of those claims, with the product's best passage."""
    without_claims: int
    """How many documents pass the filters and have no claims to judge."""
    about: dict[str, Any]

    def html(self) -> str:
        cells, claims = self.cells.rows_by_key(["id", "claim"], named=True), self.claims.rows_by_key("id", named=True)
        documents = [
            row | {"cells": cells[row["id"], row["claim"]], "others": claims[row["id"]][1:]}
            for row in self.documents.iter_rows(named=True)
        ]
        groups = {status: [row for row in documents if row["status"] == status] for status in standing.STATUSES}
        return self._render(
            "overlap.html", groups=groups, headings=standing.HEADINGS, documents=documents, notice=NOTICE
        )


def overlap(
    corpus: Corpus,
    text: str | None = None,
    *,
    like: str | None = None,
    file: Location | None = None,
    top: int = 10,
    **filters: Unpack[Filters],
) -> Overlap:
    """Hold a product, as a text, a `file` or a stored document (`like`), against others' independent claims.

    Gives the `top` grants and the `top` applications. Filters are those of `search`, but no cut-off applies.
    """
    if sum(given is not None for given in (text, like, file)) != 1:
        raise InputError("give one product: a description of it (--file) or a stored document (--like)")
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"top must be between 1 and {MAX_TOP}, not {top}")
    if filters.get("before"):
        raise InputError("no cut-off applies to an overlap: a patent matters whenever it was published")
    where = parse_filters(filters)
    with corpus.engine() as engine:
        snapshot, matcher = engine.snapshot, Matcher(engine, corpus.progress)
        source, title, whole, hidden = _product(snapshot, text, like, file)
        screened = screen(engine, whole["text"].to_list(), where, hidden, max(SCREENED, 6 * top), corpus.progress)
        if not screened.with_claims:
            raise CorpusError(
                f"there are no claims to judge: none of the {screened.without_claims:,} documents that could be "
                "compared has any; add full texts"
            )
        passages = finely_cut(whole)
        claims = _claims(matcher, sorted({*screened.ids, *_nearest(snapshot, whole, where)} - {*hidden}))
        unreadable = len({*screened.ids} - {name for name, *_ in claims})
        cells = _judged(matcher, claims, passages, top)
        judged = by_claim(cells)
        documents = _documents(snapshot, judged, top)
        about = provenance.about(
            snapshot,
            "overlap",
            corpus=corpus.short_name,
            source=source,
            filters=reports.stated(filters),
            with_claims=screened.with_claims - unreadable,
            without_claims=screened.without_claims + unreadable,
            documents_judged=judged["id"].n_unique(),
            date_field="filing_date",
            notice=NOTICE,
        )
    listed = documents.select("id").join(judged, "id", maintain_order="left_right")
    cells = listed.select("id", "claim").join(cells.drop("place"), ["id", "claim"], maintain_order="left_right")
    return Overlap(source, title, documents, listed, cells, about["without_claims"], about)


def by_claim(cells: pl.DataFrame) -> pl.DataFrame:
    """Claims by their weakest element, since a claim with one element missing is not infringed."""
    score = pl.col("score")
    return (
        cells.group_by("id", "claim")
        .agg(
            score=score.min(),
            mean_score=score.mean().round(3),
            covered=(score >= MATCHED).sum().cast(pl.Int64),
            elements=pl.len().cast(pl.Int64),
            weakest_element=pl.col("element").get(score.arg_min()),
            weakest_text=pl.col("element_text").get(score.arg_min()),
        )
        .with_columns(match=verdict("score"))
        .sort(-score, -pl.col("mean_score"), "id", "claim")
    )


def _product(
    snapshot: Snapshot, text: str | None, like: str | None, file: Location | None
) -> tuple[str, str | None, pl.DataFrame, tuple[str, ...]]:
    """Its name, title and passages, and the documents that are its own."""
    if like is not None:
        row = snapshot.get("id", lookup.resolve(snapshot, [like]), ["id", "title", "number", "family_id"])
        document = row.row(0, named=True)
        if not len(passages := own_passages(snapshot, row["id"])):
            raise InputError(f"{document['id']} has no text of its own to compare with claims")
        return document["id"], document["title"], passages, lookup.own_family(snapshot, document)
    source = "the product" if file is None else Path(file).name
    text = valid_text(text or "") if file is None else readers.read_draft(Path(file))
    check_text(text, source)
    return source, None, written_passages(text), ()


def _nearest(snapshot: Snapshot, passages: pl.DataFrame, where: Where) -> list[str]:
    """A product described in other words than the claims' is found by its meaning."""
    opening = passages["text"].head(10).str.join(" ").str.head(2_000).item()
    [query] = make_queries([(None, opening)], _encoder(snapshot, "learned"))
    if query.vectors is None:
        return []
    return snapshot.nearest(query.vectors[:1], replace(where, kinds=where.kinds or ("patent",)), NEAREST)[
        "id"
    ].to_list()


def _claims(matcher: Matcher, ids: list[str]) -> list[tuple[str, int, Sought]]:
    """The elements of these documents' independent claims, each with its document and its claim's number."""
    found = []
    for name, listing in matcher.engine.snapshot.get("id", ids, ["id", "claims"]).drop_nulls().sort("id").iter_rows():
        # Where amended claims follow the original ones, the later stand.
        claims = {claim.number: claim for claim in parse_claims(listing)}.values()
        found += [
            (name, claim.number, one)
            for claim in claims
            if claim.independent
            for one in matcher.sought(own_elements(claim), name)
        ]
    if not found:
        raise CorpusError("there are no claims to judge: those that the corpus has are cancelled or dependent")
    return found


def _judged(matcher: Matcher, claims: list[tuple[str, int, Sought]], passages: pl.DataFrame, top: int) -> pl.DataFrame:
    """Elements are encoded only for the documents whose words come closest."""
    sought = [one for *_, one in claims]
    shares = matcher.shares(sought, passages)
    words = pl.col("words")
    rows = pl.DataFrame(
        {"id": [name for name, *_ in claims], "claim": [number for _, number, _ in claims]}
    ).with_columns(words=np.ravel(shares.max(axis=1).toarray()))
    promise = rows.group_by("id", "claim").agg(words=(words.min() + words.mean()).round(4))
    closest = _with_status(promise.sort(-words, "id").unique("id", keep="first", maintain_order=True))
    closest = closest.filter(pl.int_range(pl.len()).over("status") < top + max(SPARE_DOCUMENTS, top // 2))
    kept = rows["id"].is_in(closest["id"].implode()).arg_true().to_numpy()
    cells = matcher.judge([sought[row] for row in kept], passages, shares[kept], PASSAGES_TRIED).drop("id")
    cells = pl.concat([rows[kept].drop("words"), cells], how="horizontal")
    return cells.select("id", "claim", "place", "element", "element_text", "match", "score", *QUOTE)


def _with_status(documents: pl.DataFrame) -> pl.DataFrame:
    return documents.with_columns(status=pl.Series(map(standing.status, documents["id"]), dtype=pl.String))


def _documents(snapshot: Snapshot, claims: pl.DataFrame, top: int) -> pl.DataFrame:
    best = _with_status(claims.unique("id", keep="first", maintain_order=True))
    best = best.with_columns(rank=pl.int_range(1, pl.len() + 1).over("status")).filter(pl.col("rank") <= top)
    best = best.sort(pl.col("status").cast(pl.Enum(standing.STATUSES)), "rank")
    named = best.join(reports.front_pages(snapshot, best["id"], "office", *_DATES), "id", maintain_order="left")
    old = [standing.over_term(row, date.today()) for row in named.iter_rows(named=True)]
    front = ("status", "rank", "id", "claim", "score", "match", "title", "office", "over_20_years")
    return named.with_columns(over_20_years=pl.Series(old, dtype=pl.Boolean)).select(
        *front, pl.exclude(*front, "year", "^.*_period$")
    )
