"""Fetching what the corpus cites but lacks, most cited first."""

import io
import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any

import polars as pl

from antecede.corpus import Corpus
from antecede.documents.ids import KIND_MATTERS
from antecede.sources import SERVICES, clock
from antecede.sources.service import Service
from antecede.store import Changes, Snapshot
from antecede.syncing.id_lists import looked_up
from antecede.syncing.intake import Intake, Outcome
from antecede.syncing.memory import FORMAT, check_format

log = logging.getLogger(__name__)

BLOB = "cited-asked"
ASKED = pl.Schema({"key": pl.String(), "service": pl.String(), "day": pl.Date()})
COUNTED = pl.Schema({"document": pl.String(), "key": pl.String(), "times": pl.UInt32()})
PUBLIC = "|".join(kind.takes for kind in SERVICES.values())
ASK_AGAIN_DAYS = 90
ROWS_PER_FOLD = 500_000


def fetch_cited(
    corpus: Corpus, names: Sequence[str], connect: Callable[[str], Service], limit: int, options: Mapping[str, Any]
) -> list[Outcome]:
    """Ask the services in turn, so that an id which one lacks goes to the next."""
    with corpus.store.read() as snapshot:
        lacking, asked = most_cited(snapshot), _asked(snapshot)
    takes = "|".join(SERVICES[name].takes for name in names)
    if elsewhere := len(lacking.filter(~pl.col("key").str.contains(takes))):
        log.warning("left out %s cited documents that need a service other than %s", f"{elsewhere:,}", ", ".join(names))
    can_ask = [
        pl.col("key").str.contains(SERVICES[name].takes)
        & ~pl.col("key").is_in(asked.filter(service=name)["key"].implode())
        for name in names
    ]
    wanted = lacking.with_columns(can.alias(name) for name, can in zip(names, can_ask, strict=True))
    wanted = wanted.filter(pl.any_horizontal(names))
    more, wanted = len(wanted) > limit, wanted.head(limit)
    outcomes = []
    for name in names:
        if keys := wanted.filter(name)["key"].to_list():
            outcomes.append(outcome := Outcome(f"cited, from {name}"))
            answered: list[str] = []
            with outcome.catching():
                _fetch(corpus, connect(name), keys, answered, outcome, options)
            wanted = wanted.filter(~pl.col("key").is_in(answered))
    if more:
        outcomes[-1].stopped_at = limit
    return outcomes or [Outcome("cited")]


def most_cited(snapshot: Snapshot) -> pl.DataFrame:
    """`key` and `times` of the documents that are cited, not held, and named by a public id."""
    key, number = pl.col("cited_key"), pl.col("cited_number")
    document = pl.when(number.str.head(2).is_in(KIND_MATTERS)).then(key).otherwise(number)
    counted, rows = COUNTED.to_frame(), 0
    parts: list[pl.DataFrame] = []
    for batch in snapshot.scan_citations(["cited_key", "cited_number", "target"]):
        parts.append(batch.filter(pl.col("target").is_null()))
        rows += len(parts[-1])
        if rows >= max(ROWS_PER_FOLD, len(counted)):  # so memory follows the distinct ids, not the citations
            counted, parts, rows = _folded(counted, parts, document), [], 0
    return _folded(counted, parts, document).sort("times", "key", descending=[True, False])


def _folded(counted: pl.DataFrame, parts: list[pl.DataFrame], document: pl.Expr) -> pl.DataFrame:
    if not parts:
        return counted
    public = pl.concat(parts, rechunk=True).filter(pl.col("cited_key").str.contains(PUBLIC))
    new = public.select(document=document, key="cited_key", times=pl.lit(1, pl.UInt32))
    # The greatest key has a kind code, if any citation gave one.
    return pl.concat([counted, new]).group_by("document").agg(pl.col("key").max(), pl.col("times").sum())


def _fetch(
    corpus: Corpus, service: Service, keys: list[str], answered: list[str], outcome: Outcome, options: Mapping[str, Any]
) -> None:
    unsaved: list[str] = []

    def save() -> None:
        """Notes every id that is still not held, also one that was answered with a document of another name."""
        held = intake.held(unsaved)
        rows = [(key, service.name, clock.today()) for key in unsaved if key not in held]
        if rows:
            with corpus.store.write() as writer:
                file = io.BytesIO()
                asked = pl.concat([_asked(writer.snapshot), pl.DataFrame(rows, ASKED, orient="row")])
                asked.write_parquet(file, metadata={"format": str(FORMAT)})
                writer.write(Changes(blobs={BLOB: file.getvalue()}))
        answered.extend(held)
        unsaved.clear()

    intake = Intake(corpus, options, outcome, save)
    with intake.storing():
        for part, found, missing in looked_up(service, keys):
            unsaved += part
            outcome.not_found += missing
            intake.take(found)


def _asked(snapshot: Snapshot) -> pl.DataFrame:
    if (blob := snapshot.blob(BLOB)) is None:
        return ASKED.to_frame()
    check_format(int(pl.read_parquet_metadata(io.BytesIO(blob))["format"]))
    return pl.read_parquet(blob).filter(pl.col("day") > clock.today() - timedelta(ASK_AGAIN_DAYS))
