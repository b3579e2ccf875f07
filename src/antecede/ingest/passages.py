"""Encoding the passages of whatever claims and descriptions lack them."""

import numpy as np
import polars as pl

from antecede.documents.passages import digest
from antecede.documents.quotes import indexed_passages
from antecede.encoder import Model, remembered
from antecede.encoder.devices import CPU, Workforce
from antecede.encoder.runtime import Vectors
from antecede.ingest.vectors import Encoded, Filling, encoded_by
from antecede.progress import Progress
from antecede.store import Snapshot, Store, schema

# About 500 passages of claims, or 2,500 of descriptions.
TEXTS_PER_WRITE = 20


def encode_missing_passages(store: Store, model: Model, progress: Progress, workforce: Workforce = CPU) -> int:
    """As `encode_missing`, and return how many passages had to be encoded."""
    with store.read() as snapshot:
        if (view := encoded_by(snapshot, model)) is None:
            return 0
        waiting = view.unencoded_passages().sort("id", "field")
    batches = waiting.iter_slices(TEXTS_PER_WRITE * workforce.pace)
    filling = Filling("passages", "Encoding passages", passages_and_known_vectors, encode_passages)
    return filling.run(store, model, batches, len(waiting), progress, workforce)


def passages_and_known_vectors(snapshot: Snapshot, waiting: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, Vectors]]:
    texts = schema.long_texts(snapshot.get("id", waiting["id"], ["id", *schema.LONG_FIELDS]))
    rows = [
        (name, field, text_digest, place, passage.location, digest(passage.text), passage.text)
        for name, field, text_digest, text in texts.join(waiting, ["id", "field"], "semi").iter_rows()
        for place, passage in enumerate(indexed_passages(field, text))
    ]
    passages = pl.DataFrame(rows, {**schema.PASSAGES, "text": pl.String()}, orient="row")
    return passages, known_vectors(snapshot, passages["text"])


def known_vectors(snapshot: Snapshot, texts: pl.Series) -> dict[str, Vectors]:
    """What the corpus or the cache has already: a family shares most of a description, and charts encode passages."""
    wanted = {digest(text): text for text in texts.unique()}
    held = snapshot.passages("digest", pl.Series(list(wanted), dtype=pl.Int64), ["digest", "vector"]).unique("digest")
    known = dict(zip(map(wanted.__getitem__, held["digest"]), held["vector"].to_numpy(), strict=True))
    return known | remembered.recall(Model.of(snapshot.settings), set(wanted.values()) - known.keys())


def encode_passages(
    passages: pl.DataFrame, known: dict[str, Vectors], model: Model, workforce: Workforce = CPU
) -> Encoded:
    if not len(passages):
        return Encoded(None, 0, 0)
    if texts := [text for text in passages["text"].unique() if text not in known]:
        known = known | dict(zip(texts, workforce.encoder(model).encode(texts), strict=True))
    vectors = np.stack([known[text] for text in passages["text"]])
    return Encoded(passages.drop("text").with_columns(vector=pl.Series(vectors)), len(texts), 0)
