"""Encoding whatever lacks a vector."""

import polars as pl

from antecede.encoder import Model, load_encoder
from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.progress import Progress
from antecede.store import Changes, Snapshot, Store

# A few seconds of work on a laptop: little is lost in a crash, and the cost of a write is small beside it.
DOCUMENTS_PER_WRITE = 512
WRITES_PER_OPTIMISE = 100


def encode_missing(store: Store, model: Model, progress: Progress) -> int:
    """Give every document with text its vector, and return how many texts that took.

    The corpus is locked only while a finished batch is written, so other writers get their turn.
    """
    with store.read() as snapshot:
        waiting = snapshot.unencoded().sort("digest")
    encoded = cut = 0
    for number, batch in enumerate(waiting.iter_slices(DOCUMENTS_PER_WRITE), 1):
        progress("Encoding", (number - 1) * DOCUMENTS_PER_WRITE, len(waiting))
        with store.read() as snapshot:
            documents = snapshot.get("id", batch["id"], ["id", "digest", *ENCODED_COLUMNS]).drop_nulls("digest")
            known = _known_vectors(snapshot, documents)
        texts = documents.join(known, "digest", "anti").unique("digest").select("digest", TITLE, SUMMARY)
        vectors = [known] if len(known) else []
        if len(texts):
            encoder = load_encoder(model)
            matrix, newly_cut = encoder.encode_counting(
                [encoder.join(title, summary) for _, title, summary in texts.iter_rows()]
            )
            vectors.append(texts.select("digest", vector=pl.Series(matrix)))
            encoded, cut = encoded + len(texts), cut + newly_cut
        with store.write() as writer:
            if vectors:
                writer.write(Changes(vectors=documents.select("id", "digest").join(pl.concat(vectors), "digest")))
            if number % WRITES_PER_OPTIMISE == 0 or number * DOCUMENTS_PER_WRITE >= len(waiting):
                writer.optimise()
    if len(waiting):
        progress("Encoding", len(waiting), len(waiting))
    if cut:
        load_encoder(model).warn_of_cut(cut, encoded)
    return encoded


def _known_vectors(snapshot: Snapshot, documents: pl.DataFrame) -> pl.DataFrame:
    """Family members and reissues often share a text, which is encoded once."""
    return snapshot.vectors("digest", documents["digest"]).unique("digest")
