"""The searcher's claim chart: which references show which elements of a claim."""

import logging
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Unpack

import numpy as np
import polars as pl

from antecede.analysis import provenance
from antecede.analysis.claims import drafts, reports
from antecede.analysis.claims.matching import MATCHED, PARTLY, QUOTE, Matcher, Sought, described
from antecede.analysis.claims.references import judged_references
from antecede.corpus import Corpus, Location
from antecede.documents.claim_elements import elements
from antecede.documents.claims import Claim, lineage, parse_claims
from antecede.errors import InputError
from antecede.search import lookup
from antecede.search.filters import Filters
from antecede.search.jobs import _request, around_document
from antecede.search.timing import IS_LATE
from antecede.store import Snapshot, schema

log = logging.getLogger(__name__)

MAX_TOP = 100
MAX_ELEMENTS = 200
PAIRS_SHOWN = 5
PAIRS = pl.Schema({"first": pl.String(), "second": pl.String(), "weakest": pl.Float64(), "score": pl.Float64()})
_CELL = ("element", "element_text", "match", "score", *QUOTE)


@dataclass(frozen=True)
class Chart(reports.ClaimReport):
    TABLES = ("chart", "elements", "references", "cells", "pairs")

    source: str
    title: str | None
    claims: list[Claim]
    """The claim that is charted, last, after those that it depends on."""
    elements: pl.DataFrame
    """A row for each element, with the best passage in all the prior art that was read, and whether it is `covered`."""
    references: pl.DataFrame
    """Prior art by how many elements it covers, and then E and P documents. `category` is X, Y or empty."""
    cells: pl.DataFrame
    """A row for each reference and element."""
    pairs: pl.DataFrame
    """References that cover every element together, and neither alone."""
    about: dict[str, Any]

    @property
    def singles(self) -> list[str]:
        """The prior art that covers every element alone."""
        return self.references.filter(~IS_LATE, category="X")["id"].to_list()

    @property
    def uncovered(self) -> list[str]:
        return self.elements.filter(~pl.col("covered"))["element"].to_list()

    @property
    def chart(self) -> pl.DataFrame:
        named = self.references.select(
            "rank", "id", "title", "publication_date", "timing", "category", "covered", "url"
        )
        return named.join(self.cells, "id", maintain_order="left_right").select(pl.exclude("url"), "url")

    def html(self) -> str:
        cells = self.cells.rows_by_key("id", named=True)
        references = [row | {"cells": cells[row["id"]]} for row in self.references.iter_rows(named=True)]
        shown = self.cells.join(self.references.filter(~IS_LATE), "id", "semi").filter(match="matched")
        elsewhere = self.elements.filter("covered").join(shown, "element", "anti", maintain_order="left")
        elsewhere = elsewhere.with_columns(match=pl.lit("matched"), location=pl.format("{}, {}", "id", "location"))
        return self._render(
            "chart.html",
            elsewhere=elsewhere.to_dicts(),
            prior=[row for row in references if row["timing"] not in ("E", "P")],
            late=[row for row in references if row["timing"] in ("E", "P")],
            by_id={row["id"]: row for row in references},
            elements=self.elements.to_dicts(),
        )


def chart(
    corpus: Corpus,
    text: str | None = None,
    *,
    like: str | None = None,
    file: Location | None = None,
    claim: int | None = None,
    top: int = 10,
    any_date: bool = False,
    **filters: Unpack[Filters],
) -> Chart:
    """Chart a claim of a text, a stored patent (`like`) or a draft (`file`) against the `top` references.

    `claim` is its number; the default is the first independent one. The cut-off and filters are those of `search`.
    """
    if sum(given is not None for given in (text, like, file)) != 1:
        raise InputError("give one source of claims: a stored patent (--like) or a draft (--file)")
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"top must be between 1 and {MAX_TOP}, not {top}")
    request = _request(top, **filters)
    cutoff = str(request.cutoff.first) if request.cutoff else None
    with corpus.engine() as engine:
        snapshot, stored = engine.snapshot, None
        if like is not None:
            row = snapshot.get("id", lookup.resolve(snapshot, [like]), schema.DOCUMENTS.names()).row(0, named=True)
            request, cutoff = around_document(snapshot, row, request, any_date)
            source = stored = row["id"]
            title, claims = row["title"], parse_claims(row["claims"] or "")
            if not claims:
                raise InputError(f"{source} has no claims to chart, or only cancelled ones; add its full text")
        else:
            source, title, claims = drafts.drafted(text, file)
        line = lineage(claims, drafts.chosen(claims, claim, source))
        matcher = Matcher(engine, corpus.progress)
        sought = matcher.sought(elements(claims, line[-1]), stored)
        _check(line, sought, source)
        cells = judged_references(matcher, sought, request)
        references, pairs = ranked(cells, top)
        about = provenance.about(
            snapshot,
            "chart",
            corpus=corpus.short_name,
            source=source,
            claim=line[-1].number,
            cutoff=cutoff,
            filters=reports.stated(filters),
            references_read=cells["id"].n_unique(),
            date_field="publication_date" if cutoff else None,
        )
        shown = references.select("id").join(cells, "id", maintain_order="left_right").select("id", *_CELL)
        return Chart(source, title, line, _best(sought, cells), _named(snapshot, references), shown, pairs, about)


def ranked(cells: pl.DataFrame, top: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The references to show, and the pairs among them. Later publications are never combined."""
    score, covered = pl.col("score"), pl.col("covered")
    everything = covered == cells["place"].n_unique()
    references = (
        cells.group_by("id", "timing", "date_note", "family_key")
        .agg(
            covered=(score >= MATCHED).sum().cast(pl.Int64), score=score.mean().round(3), scores=score.sort_by("place")
        )
        .filter(pl.col("scores").list.max() >= PARTLY)
        .sort(-covered, -score, "id")
    )
    prior = references.filter(~IS_LATE)
    pairs = _pairs(prior.filter(~everything))
    # A pair's second reference may show only the one element that the first lacks.
    needed = list(dict.fromkeys([*prior.filter(everything)["id"], *pairs.select("first", "second").to_numpy().flat]))
    kept = list(dict.fromkeys([*needed, *prior["id"]]))[:top]
    pairs = pairs.filter(pl.col("first").is_in(kept), pl.col("second").is_in(kept))
    # A late member of a family matters only if it shows more than the member that was public in time.
    to_beat = pl.when(~IS_LATE).then(covered).max().over("family_key").fill_null(-1)
    late = references.filter(IS_LATE & (covered > to_beat)).head(top)
    in_pair = pl.col("id").is_in([*pairs["first"], *pairs["second"]])
    shown = pl.concat([prior.filter(pl.col("id").is_in(kept)), late]).with_columns(
        rank=pl.int_range(1, pl.len() + 1),
        category=pl.when(everything).then(pl.lit("X")).when(in_pair).then(pl.lit("Y")),
    )
    return shown.select("rank", "id", "category", "covered", "score", "timing", "date_note"), pairs


def _pairs(references: pl.DataFrame) -> pl.DataFrame:
    scores = dict(zip(references["id"], map(np.array, references["scores"].to_list()), strict=True))
    together = ((first, second, np.maximum(scores[first], scores[second])) for first, second in combinations(scores, 2))
    rows = [(*names, best.min(), best.mean().round(3)) for *names, best in together if best.min() >= MATCHED]
    pairs = pl.DataFrame(rows, PAIRS, orient="row")
    return pairs.sort("weakest", "score", descending=True, maintain_order=True).head(PAIRS_SHOWN)


def _check(line: list[Claim], sought: list[Sought], source: str) -> None:
    name = f"claim {line[-1].number} of {source}"
    if not sought:
        raise InputError(f"{name} has no words to search for")
    if len(sought) > MAX_ELEMENTS:
        raise InputError(f"{name} has {len(sought):,} elements; the limit is {MAX_ELEMENTS}")
    if not line[0].independent:
        log.warning("%s depends on a claim that is cancelled or not there, whose elements are not charted", name)


def _best(sought: list[Sought], cells: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    prior = cells.filter(~IS_LATE).with_columns(references=(score >= MATCHED).sum().over("place").cast(pl.Int64))
    best = prior.sort(-score, "id").unique("element", keep="first")
    best = best.select("element", "references", pl.when(pl.col("match") != "none").then("id"), "score", *QUOTE)
    found = described(sought).join(best, "element", "left", maintain_order="left")
    return found.with_columns(pl.col("references").fill_null(0), covered=(score >= MATCHED).fill_null(False))


def _named(snapshot: Snapshot, references: pl.DataFrame) -> pl.DataFrame:
    pages = reports.front_pages(snapshot, references["id"], "kind", "publication_date", "priority_date", "year")
    return references.join(pages, "id", maintain_order="left")
