"""Finding the documents to chart a claim against."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from antecede.analysis.claims import terms
from antecede.analysis.claims.matching import Matcher, Sought
from antecede.analysis.passage_vectors import own_passages
from antecede.search import timing
from antecede.search.engine import Engine
from antecede.search.families import FAMILY, MEMBER_COLUMNS
from antecede.search.jobs import _encoder
from antecede.search.query import make_queries
from antecede.search.request import Request, answer
from antecede.search.timing import IS_LATE

FOR_THE_WHOLE = 30
FOR_ALL_ELEMENTS = 48
MEMBERS_READ = 4
PASSAGES_TRIED = 2


def judged_references(matcher: Matcher, sought: Sequence[Sought], request: Request) -> pl.DataFrame:
    """`Matcher.judge` of all that a search for the claim, or for one of its elements, finds.

    Adds `timing`, `date_note` and `family_key`. A family is judged by the member whose own text has most of the words.
    """
    members = _members(matcher.engine, _found(matcher.engine, sought, request), request)
    passages = own_passages(matcher.engine.snapshot, members["id"])
    shares = matcher.shares(sought, passages)
    documents = passages.with_row_index().group_by("id", maintain_order=True).agg("index")
    worded = [float(shares[:, rows.to_numpy()].max(axis=1).sum()) for rows in documents["index"]]
    chosen = (
        members.join(documents.select("id", worded=pl.Series(worded, dtype=pl.Float64).round(3)), "id")
        .sort("standing", -pl.col("worded"), "id")
        .filter(pl.int_range(pl.len()).over("family_key", IS_LATE) == 0)
    )
    rows = passages["id"].is_in(chosen["id"].implode()).arg_true().to_numpy()
    cells = matcher.judge(sought, passages[rows], shares[:, rows], PASSAGES_TRIED)
    return cells.join(chosen.select("id", "timing", "date_note", "family_key"), "id", maintain_order="left")


def _found(engine: Engine, sought: Sequence[Sought], request: Request) -> pl.DataFrame:
    texts = [terms.wording(one.element.text) for one in sought]
    whole, *parts = make_queries(
        [(None, text) for text in ["; ".join(texts), *texts]], _encoder(engine.snapshot, request.ranking)
    )
    for_whole = replace(request, top=max(FOR_THE_WHOLE, 2 * request.top))
    for_parts = replace(request, top=max(2, min(10, FOR_ALL_ELEMENTS // len(parts))))
    answers = [*answer(engine, [whole], for_whole), *answer(engine, parts, for_parts)]
    return pl.concat(found.hits.select("id", "family_id") for found in answers).unique()


def _members(engine: Engine, found: pl.DataFrame, request: Request) -> pl.DataFrame:
    """A hit may have only borrowed text, or less than another member of its family, so those are read too."""
    columns = [*MEMBER_COLUMNS, "kind"]
    held = [engine.snapshot.get("id", found["id"], columns)]
    for tier in request.scope.tiers:
        held.append(engine.snapshot.get("family_id", found["family_id"], columns, replace(tier, with_text=True)))
    return (
        pl.concat(held)
        .unique("id")
        .filter(~pl.col("id").is_in(request.hidden))
        .with_columns(FAMILY, timing=timing.timing(request.cutoff))
        .with_columns(
            date_note=timing.explanation(request.cutoff, request.where),
            standing=pl.col("timing").replace_strict(timing.TIMINGS, range(len(timing.TIMINGS)), default=0),
        )
        .sort("standing", pl.col("borrowed_from").is_not_null(), ~pl.col("id").is_in(found["id"].implode()), "id")
        .filter(pl.int_range(pl.len()).over("family_key", IS_LATE) < MEMBERS_READ)
    )
