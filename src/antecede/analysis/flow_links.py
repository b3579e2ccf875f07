"""Links from earlier work (`source_id`) to the documents that draw on it (`target_id`), one for two families."""

import polars as pl

from antecede.analysis.nearest import nearest
from antecede.analysis.population import Population
from antecede.documents.ids import PAPER_ID, office_of
from antecede.progress import Progress
from antecede.store import Snapshot, schema

LINKS = pl.Schema({"source_id": pl.String(), "target_id": pl.String(), "cosine": pl.Float32()})
_CITATION = ["source", "target", "cited_number"]
# A family's earliest member speaks for it.
EARLIEST = ("last_day", "id")


def cited(snapshot: Snapshot, sources: pl.DataFrame, targets: pl.DataFrame, unheld: bool) -> pl.DataFrame:
    """`LINKS` between two frames of `id`, `group` and `last_day`. With `unheld`, from documents not held as well."""

    def ranked(documents: pl.DataFrame, side: str) -> pl.DataFrame:
        ordered = documents.sort(EARLIEST, nulls_last=True).select("id", "group").with_row_index("rank")
        return ordered.rename(lambda name: f"{side}_{name}")

    citations = pl.concat([schema.CITATIONS.to_frame().select(_CITATION), *snapshot.scan_citations(_CITATION)])
    links = citations.select(
        target_id="source",
        source_id="target",
        outside=pl.when(pl.col("target").is_null() & unheld).then("cited_number"),
    )
    links = links.join(ranked(targets, "target"), "target_id").join(ranked(sources, "source"), "source_id", "left")
    links = links.filter((pl.col("source_group") != pl.col("target_group")) | pl.col("outside").is_not_null())
    links = links.sort("target_rank", "source_rank").unique(["target_group", "source_group", "outside"], keep="first")
    return links.select(source_id=pl.coalesce("source_id", "outside"), target_id="target_id", cosine=None).cast(LINKS)


def similar(sources: Population, targets: Population, count: int, progress: Progress) -> pl.DataFrame:
    """`LINKS` to each family from the `count` nearest that are earlier. Both sides need `first_day` and `last_day`."""
    order = targets.documents.select(pl.arg_sort_by(EARLIEST, nulls_last=True)).to_series()
    firsts = targets.take(order).filter(pl.col("group").is_first_distinct()).with_columns(day=pl.col("first_day"))
    found = nearest(firsts, sources.with_columns(day=pl.col("last_day")), count, earlier="day", progress=progress)
    return found.select(source_id="neighbour", target_id="id", cosine="cosine")


def kind_of(number: pl.Expr) -> pl.Expr:
    """What a cited document is, by its id alone. A reference in free text could be anything."""
    patent = pl.when(office_of(number).is_not_null()).then(pl.lit("patent"))
    return pl.when(number.str.contains(PAPER_ID)).then(pl.lit("paper")).otherwise(patent)
