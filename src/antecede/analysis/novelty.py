"""How new each document was in its day, and how much followed it: a row for each, for a regression."""

import logging
from collections.abc import Sequence
from typing import Unpack

import numpy as np
import polars as pl

from antecede.analysis import provenance
from antecede.analysis.dating import Dating, check_field
from antecede.analysis.nearest import nearest, shifted
from antecede.analysis.new_words import new_words
from antecede.analysis.population import BLOCK_ROWS, passing, population, where_of
from antecede.analysis.similarity_sums import similarity_sums, term_rows, vector_rows
from antecede.analysis.timeline import Timeline
from antecede.analysis.wording import Wording
from antecede.corpus import Corpus
from antecede.errors import InputError
from antecede.measures.rows import sizes
from antecede.progress import Progress
from antecede.search.filters import Filters
from antecede.store import EVERYTHING

log = logging.getLogger(__name__)

PARTS = ("nearest", "similarity", "words")
MEASURES = ("tfidf", "cosine")
MAX_YEARS = 500
_NEAREST = pl.Schema({"nearest_id": pl.String(), "nearest_distance": pl.Float32(), "earlier_families": pl.Int32()})


def novelty(
    corpus: Corpus,
    *,
    date: str | None = None,
    back: int = 5,
    forward: int = 5,
    measure: str = "tfidf",
    only: str | Sequence[str] | None = None,
    within: bool = False,
    **filters: Unpack[Filters],
) -> pl.DataFrame:
    """A row for each document that passes the filters, compared with the whole corpus or, `within`, with those alone.

    `date` is the field that dates patents. `back` and `forward` are years, and `measure` is what is summed over them.
    `only` keeps some of `PARTS`. What cannot be known is null.
    """
    parts = _checked(date, back, forward, measure, only)
    where = where_of(filters)
    with corpus.store.read() as snapshot:
        needs_vectors = parts == ["nearest"] or (measure == "cosine" and "similarity" in parts)
        compared = population(snapshot, where if within else EVERYTHING, ["language"], encoded=needs_vectors)
        # Those with no text or no date too, so that a merge with the user's own table loses no row.
        reported = passing(snapshot, where, ["kind", "family_id"])
        dating = Dating.of(snapshot, compared.documents["id"], date)
        timeline = Timeline(compared, dating)
        ids = timeline.population.documents["id"]
        columns = [pl.DataFrame({"id": ids, "family": ids.gather(timeline.families)})]
        if "nearest" in parts:
            columns.append(_nearest_earlier(timeline, ids.is_in(reported["id"].implode()), corpus.progress))
        if "words" in parts or ("similarity" in parts and measure == "tfidf"):
            wording = Wording.of(timeline.population, corpus.progress)
            columns.append(_lengths(wording))
        if "similarity" in parts:
            if measure == "tfidf":
                rows, known = term_rows(timeline, wording.counts), sizes(wording.counts) > 0
            else:
                rows, known = vector_rows(timeline, max(back, forward) + 2), np.ones(len(timeline), bool)
            columns.append(similarity_sums(timeline, rows, known, back, forward, corpus.progress))
        if "words" in parts:
            columns.append(new_words(timeline, wording, back, forward, corpus.progress))
        first, last = int(timeline.years[0]), int(timeline.years[-1])
        record = provenance.about(
            snapshot,
            "novelty",
            date_field=dating.field,
            first_year=first,
            last_year=last,
            back=back,
            forward=forward,
            measure=measure,
            filters={name: value for name, value in filters.items() if value},
            within=within,
        )
    if parts != ["nearest"] and last - first < back + forward:
        log.warning(
            "no year from %d to %d has %d before it and %d after, so some columns are empty; choose shorter windows",
            *(first, last, back, forward),
        )
    day = pl.when(pl.col("first_day") == pl.col("last_day")).then("first_day")
    table = reported.join(dating.documents.select("id", "date_field", date=day, year="year"), "id")
    measured = pl.DataFrame([column for part in columns for column in part])
    table = table.join(measured, "id", "left")
    return provenance.recorded(
        table.select("id", "kind", "family_id", pl.exclude("id", "kind", "family_id")).sort("id"), record
    )


def _checked(date: str | None, back: int, forward: int, measure: str, only: str | Sequence[str] | None) -> list[str]:
    check_field(date)
    for name, years in (("back", back), ("forward", forward)):
        if not isinstance(years, int | np.integer) or not 1 <= years <= MAX_YEARS:
            raise InputError(f"{name} must be a whole number of years from 1 to {MAX_YEARS}, not {years!r}")
    if measure not in MEASURES:
        raise InputError(f"the measure must be tfidf or cosine, not {measure!r}")
    asked = [only] if isinstance(only, str) else only or PARTS
    if unknown := [part for part in asked if part not in PARTS]:
        raise InputError(f"the parts are nearest, similarity and words, not {unknown[0]!r}")
    return [part for part in PARTS if part in asked]


def _lengths(wording: Wording) -> pl.DataFrame:
    lengths = pl.Series("terms", sizes(wording.counts), pl.Int32).replace(0, None)
    if lacking := lengths.null_count():
        log.warning("%s documents have no English words, so their measures of words are missing", f"{lacking:,}")
    return lengths.to_frame()


def _nearest_earlier(timeline: Timeline, wanted: pl.Series, progress: Progress) -> pl.DataFrame:
    documents = timeline.population.with_columns(wanted=wanted)
    found = [_NEAREST.to_frame().with_columns(place=pl.Series(dtype=pl.Int64))]
    if waiting := documents.documents.join(documents.snapshot.unencoded(), "id", "semi").height:
        log.warning(
            "%s documents have no vectors yet, so the nearest work is missing; `antecede add CORPUS` encodes them",
            f"{waiting:,}",
        )
        return _NEAREST.to_frame().clear(len(timeline))
    if len(documents) <= BLOCK_ROWS:
        documents = documents.holding(documents.vectors())
    for year, rows in timeline.by_year():
        families = timeline.families_in(year)
        among = documents.take(slice(rows.stop)).with_columns(group=pl.Series(families), day=pl.col("last_day"))
        queries = among.take(rows).filter(pl.col("wanted")).with_columns(day=pl.col("first_day"))
        if len(queries):
            done = int(wanted.head(rows.start).sum())
            hits = nearest(queries, among, 1, earlier="day", progress=shifted(progress, done, int(wanted.sum())))
            places = queries.documents["place"].gather(hits["row"]).to_numpy()
            days, firsts = timeline.first_days[places], np.flatnonzero(families == np.arange(rows.stop))
            earlier = np.searchsorted(timeline.last_days[firsts], days) - (timeline.last_days[families[places]] < days)
            columns = [hits["neighbour"], 1 - hits["cosine"].clip(-1, 1), earlier, places]
            found.append(pl.DataFrame(dict(zip(found[0].columns, columns, strict=True)), found[0].schema))
    return documents.documents.join(pl.concat(found), "place", "left", maintain_order="left").select(_NEAREST.names())
