"""Adding and removing, each as one write."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import polars as pl

from antecede.documents import Batch, Rejection
from antecede.documents.records import BORROWED_COLUMNS, CITATION_SCHEMA
from antecede.ingest import extras
from antecede.ingest.derive import derived
from antecede.ingest.families import with_application_families, with_borrowed_text
from antecede.ingest.links import HELD, citation_changes
from antecede.ingest.merge import merged, tidied
from antecede.ingest.same_papers import paper_names
from antecede.store import Changes, Snapshot, schema
from antecede.store.names import named

STORED = [*schema.GIVEN.names(), *BORROWED_COLUMNS]


@dataclass
class Summary:
    """What an `add` did. `without_text` counts records that have none, not even borrowed."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    without_text: int = 0
    citations: int = 0
    encoded: int = 0
    encoded_passages: int = 0
    rejections: list[Rejection] = field(default_factory=list)

    def __iadd__(self, other: Summary) -> Summary:
        for part in fields(self):
            setattr(self, part.name, getattr(self, part.name) + getattr(other, part.name))
        return self


def adding(snapshot: Snapshot, batch: Batch) -> tuple[Changes, Summary]:
    incoming, settings = extras.pack(batch.documents, snapshot.settings)
    incoming = tidied(incoming)
    columns = [*STORED, "dated"]
    same_number = snapshot.get("number", incoming["number"], columns)
    held = pl.concat([same_number, named(snapshot, paper_names(incoming), columns)]).unique("id")
    records, absorbed = merged(held, incoming)
    records, siblings = with_application_families(snapshot, records)
    fresh = (
        records.join(held, schema.GIVEN.names(), "anti", nulls_equal=True, maintain_order="left")
        if len(held)
        else records
    )
    replaced = held.join(fresh, "id", "semi")
    outgoing = [replaced, held.filter(pl.col("id").is_in(absorbed)), siblings]
    documents = _with_families(
        snapshot, pl.concat([fresh, siblings]), pl.concat(rows.select("id", "family_id") for rows in outgoing)
    )
    moved = documents.select(HELD).join(held, HELD, "anti", nulls_equal=True).join(fresh, "id", "semi")
    citations, dropped = citation_changes(snapshot, batch.citations, moved, [], absorbed)
    summary = Summary(
        added=len(fresh) - len(replaced),
        updated=len(replaced),
        unchanged=len(records) - len(fresh),
        citations=len(citations) - len(dropped),
        rejections=list(batch.rejections),
    )
    return Changes(documents, absorbed, citations, dropped, settings=settings), summary


def removing(snapshot: Snapshot, ids: Sequence[str]) -> Changes:
    gone = snapshot.get("id", ids, [*HELD, "family_id"])
    citations, dropped = citation_changes(snapshot, CITATION_SCHEMA.to_frame(), gone, ids, [])
    return Changes(_with_families(snapshot, schema.GIVEN.to_frame(), gone), ids, citations, dropped)


def _with_families(snapshot: Snapshot, fresh: pl.DataFrame, outgoing: pl.DataFrame) -> pl.DataFrame:
    """Whole rows for `fresh`, and for the relatives whose borrowed text changes as `outgoing` leaves."""
    relatives = snapshot.get("family_id", pl.concat([fresh["family_id"], outgoing["family_id"]]), STORED)
    relatives = relatives.join(outgoing, "id", "anti")
    members = with_borrowed_text(pl.concat([fresh, relatives.select(fresh.columns)]))
    return derived(members.join(relatives, ["id", *BORROWED_COLUMNS], "anti", nulls_equal=True, maintain_order="left"))
