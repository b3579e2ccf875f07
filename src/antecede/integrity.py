"""Reading a whole corpus to see whether it is sound."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from antecede.errors import ModelError
from antecede.ingest.changes import STORED
from antecede.ingest.derive import derived
from antecede.progress import Progress
from antecede.search.ranker import BLOB, Ranker
from antecede.store import EVERYTHING, Snapshot, schema

DOCUMENTS_PER_READ_OF_PASSAGES = 200


def faults(snapshot: Snapshot, progress: Progress) -> Iterator[str]:
    """A line for each fault. A file that cannot be read at all raises."""
    names = [schema.DOCUMENTS.to_frame().select("id", "key")]
    done = 0
    for rows in snapshot.scan(schema.DOCUMENTS.names()):
        yield from _document_faults(snapshot, rows)
        yield from _passage_faults(snapshot, rows["id"]) if snapshot.counts.passages else ()
        names.append(rows.select("id", "key"))
        done += len(rows)
        progress("Checking", done, snapshot.counts.documents)
    held = pl.concat(names)
    yield from (
        f"{name} is stored more than once" for name in held.filter(pl.col("key").is_duplicated())["id"].unique()
    )
    for citations in snapshot.scan_citations(schema.CITATIONS.names()):
        ends = pl.concat([citations["source"], citations["target"]]).drop_nulls().unique()
        lost = ends.filter(~ends.is_in(snapshot.get("id", ends, ["id"])["id"].implode()))
        yield from (f"a citation points at {name}, which is not held" for name in lost)
        yield from _unindexed(snapshot, citations)
    yield from snapshot.faults()
    if ranker := snapshot.blob(BLOB):
        try:
            Ranker.read(ranker)
        except ModelError as error:
            yield str(error)


def _document_faults(snapshot: Snapshot, rows: pl.DataFrame) -> Iterator[str]:
    altered = rows.join(derived(rows.select(STORED)), rows.columns, "anti", nulls_equal=True)
    yield from (f"{name} disagrees with its own search columns" for name in altered["id"])
    for column in ("id", "number", "family_id"):
        # With `key`, which no store keeps in memory, so that it is the index that answers.
        indexed = snapshot.get(column, rows[column], ["id", "key"])
        lost = rows.drop_nulls(column).join(indexed, "id", "anti")
        yield from (f"{name} cannot be found by its {column}" for name in lost["id"])
    others = rows.select("id", "other_ids").explode("other_ids").drop_nulls()
    lost = others.join(snapshot.get("other_ids", others["other_ids"], ["id"]), "id", "anti")
    yield from (f"{name} cannot be found as {other}" for name, other in lost.iter_rows())
    vectors = snapshot.vectors("id", rows["id"])
    yield from (f"the vector of {name} is damaged" for name in _damaged(vectors))
    # Asking the text and vector indexes a question makes them read their files.
    snapshot.match(rows["text"].drop_nulls().head(1).str.head(500).to_list(), EVERYTHING, 1)
    if len(vectors):
        snapshot.nearest(np.nan_to_num(vectors["vector"].head(1).to_numpy()), EVERYTHING, 1)


def _passage_faults(snapshot: Snapshot, ids: pl.Series) -> Iterator[str]:
    for start in range(0, len(ids), DOCUMENTS_PER_READ_OF_PASSAGES):
        rows = snapshot.passages(
            "id", ids.slice(start, DOCUMENTS_PER_READ_OF_PASSAGES), ["id", "field", "place", "vector"]
        )
        yield from (f"a passage of {name} has a damaged vector" for name in _damaged(rows))
        counted = pl.col("place").sort() == pl.int_range(pl.len())
        broken = rows.group_by("id", "field").agg(whole=counted.all()).filter(~pl.col("whole")).sort("id", "field")
        yield from (f"passages of the {field} of {name} are missing or repeated" for name, field, _ in broken.rows())
        if len(rows) and not start:
            snapshot.nearest_passages(np.nan_to_num(rows["vector"].head(1).to_numpy()), EVERYTHING, 1)


def _damaged(vectors: pl.DataFrame) -> pl.Series:
    sound = np.abs(np.linalg.norm(vectors["vector"].to_numpy(), axis=1) - 1) < 1e-3
    return vectors["id"].filter(~sound).unique(maintain_order=True)


def _unindexed(snapshot: Snapshot, citations: pl.DataFrame) -> Iterator[str]:
    pair = schema.CITATION_PAIR
    for column in ("source", "target", "citing_number", "cited_number"):
        indexed = snapshot.citations(column, citations[column].head(1), pair)
        lost = citations.head(1).drop_nulls(column).join(indexed, pair, "anti")
        yield from (f"a citation of {name} cannot be found by its {column}" for name in lost["cited"])
