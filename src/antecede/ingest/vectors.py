"""Encoding whatever lacks a vector."""

from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import polars as pl

from antecede.encoder import Model, load_encoder
from antecede.encoder.devices import CPU, Workforce
from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.progress import Progress
from antecede.store import Changes, Snapshot, Store

# A few seconds of work on a laptop: little is lost in a crash, and the cost of a write is small beside it.
DOCUMENTS_PER_WRITE = 512
WRITES_PER_OPTIMISE = 100
LISTED_AT_ONCE = 2_000_000


class Encoded(NamedTuple):
    vectors: pl.DataFrame | None
    texts: int
    cut: int


def encode_missing(store: Store, model: Model, progress: Progress, workforce: Workforce = CPU) -> int:
    """Give every document with text its vector, and return how many texts that took."""
    with store.read() as snapshot:
        if (view := encoded_by(snapshot, model)) is None:
            return 0
        total = view.counts.with_text - view.counts.vectors
    batches = _waiting(store, model, total, DOCUMENTS_PER_WRITE * workforce.pace)
    return Filling("vectors", "Encoding", texts_and_known_vectors, encode_batch).run(
        store, model, batches, total, progress, workforce
    )


@dataclass(frozen=True)
class Filling[Waiting: Sized, Known]:
    """How one kind of vector is filled in. `gather` reads a batch's texts and the vectors that exist already."""

    kind: Literal["vectors", "passages"]
    task: str
    gather: Callable[[Snapshot, Waiting], tuple[pl.DataFrame, Known]]
    encode: Callable[[pl.DataFrame, Known, Model, Workforce], Encoded]

    def run(
        self,
        store: Store,
        model: Model,
        batches: Iterable[Waiting],
        total: int,
        progress: Progress,
        workforce: Workforce,
    ) -> int:
        """The corpus is locked only while a finished batch is written, so other writers get their turn.

        If one of them switches it away from `model`, this stops: a switch leaves no document without a vector.
        """
        encoded = cut = finished = 0
        for number, batch in enumerate(batches, 1):
            progress(self.task, min(finished, total), total)
            with store.read() as snapshot:
                if (view := encoded_by(snapshot, model)) is None:
                    break
                texts, known = self.gather(view, batch)
            done = self.encode(texts, known, model, workforce)
            with store.write() as writer:
                if (view := encoded_by(writer.snapshot, model)) is None:
                    break
                rows: dict[str, Any] = {self.kind if view is writer.snapshot else f"staged_{self.kind}": done.vectors}
                writer.write(Changes(**rows))
                if number % WRITES_PER_OPTIMISE == 0:
                    writer.optimise()
            encoded, cut, finished = encoded + done.texts, cut + done.cut, finished + len(batch)
        if total:
            with store.write() as writer:
                writer.optimise()
            progress(self.task, total, total)
        if cut:
            load_encoder(model).warn_of_cut(cut, encoded)
        return encoded


def _waiting(store: Store, model: Model, total: int, size: int) -> Iterator[pl.Series]:
    """Batches of ids, listed a share at a time so that memory stays flat. Equal texts come together."""
    shares = -(-total // LISTED_AT_ONCE)
    for share in range(shares):
        with store.read() as snapshot:
            if (view := encoded_by(snapshot, model)) is None:
                return
            waiting = view.unencoded((share / shares, (share + 1) / shares)).sort("digest")
        yield from (batch["id"] for batch in waiting.iter_slices(size))


def encoded_by(snapshot: Snapshot, model: Model) -> Snapshot | None:
    """The corpus with this model's vectors: its own, or those that are staged for a switch."""
    if Model.of(snapshot.settings).encodes_like(model):
        return snapshot
    staged = snapshot.staged
    return staged if staged and Model.of(staged.settings).encodes_like(model) else None


def texts_and_known_vectors(snapshot: Snapshot, ids: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Family members and reissues often share a text, which is encoded once."""
    documents = snapshot.get("id", ids, ["id", "digest", *ENCODED_COLUMNS]).drop_nulls("digest")
    return documents, snapshot.vectors("digest", documents["digest"]).unique("digest")


def encode_batch(documents: pl.DataFrame, known: pl.DataFrame, model: Model, workforce: Workforce = CPU) -> Encoded:
    texts = documents.join(known, "digest", "anti").unique("digest").select("digest", TITLE, SUMMARY)
    vectors, cut = [known] if len(known) else [], 0
    if len(texts):
        encoder = workforce.encoder(model)
        matrix, cut = encoder.encode_counting([encoder.join(title, summary) for _, title, summary in texts.iter_rows()])
        vectors.append(texts.select("digest", vector=pl.Series(matrix)))
    rows = documents.select("id", "digest").join(pl.concat(vectors), "digest") if vectors else None
    return Encoded(rows, len(texts), cut)
