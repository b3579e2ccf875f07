"""Stored documents as passages to quote, and the vectors of those that a job chooses."""

import numpy as np
import polars as pl

from antecede.documents.quotes import passages_of
from antecede.documents.records import TEXT_COLUMNS
from antecede.encoder import Model, load_encoder, remembered
from antecede.encoder.runtime import PROBES, Vectors
from antecede.ingest.passages import known_vectors
from antecede.progress import Progress, unwatched
from antecede.store import Snapshot
from antecede.store.protocol import Values

TEXTS_PER_WRITE = 256


def own_passages(snapshot: Snapshot, ids: Values) -> pl.DataFrame:
    """`id`, `place`, `field`, `location` and `text` for these stored ids, in their order. Nothing is encoded.

    Text that is borrowed from a family member is left out, so a record without its own has no row.
    """
    wanted = pl.DataFrame({"id": ids}, {"id": pl.String}).unique(maintain_order=True)
    return passages_of(
        wanted.join(snapshot.get("id", wanted["id"], ["id", *TEXT_COLUMNS]), "id", maintain_order="left")
    )


def passage_vectors(snapshot: Snapshot, passages: pl.DataFrame, progress: Progress = unwatched) -> Vectors:
    """A unit vector for each row of `id` and `text`, encoded only if it is neither indexed nor cached.

    `text` may be any piece of the stored document `id`, such as an element of its claims. A row whose id is null or
    not held, as a draft's is, gets its vector and leaves no trace.
    """
    model = Model.of(snapshot.settings)
    if not len(passages):
        return load_encoder(model).encode(PROBES[:1])[:0]
    passages = passages.select(pl.col("id").cast(pl.String), "text")
    held = snapshot.get("id", passages["id"], ["id"])
    stored = passages.join(held, "id", "semi").unique()
    known = known_vectors(snapshot, stored["text"])
    waiting = passages["text"].unique(maintain_order=True)
    waiting = waiting.filter([text not in known for text in waiting])
    for start in range(0, len(waiting), TEXTS_PER_WRITE):
        texts = waiting.slice(start, TEXTS_PER_WRITE)
        known.update(zip(texts, load_encoder(model).encode(texts.to_list()), strict=True))
        remembered.remember(model, stored.filter(pl.col("text").is_in(texts.implode())).iter_rows(), known)
        progress("Encoding passages", start + len(texts), len(waiting))
    return np.stack([known[text] for text in passages["text"]])
