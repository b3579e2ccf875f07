"""Changing a corpus's model, with no moment at which vectors of two models meet."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from antecede.encoder import Model, load_encoder
from antecede.encoder.devices import Workforce
from antecede.errors import CorpusError
from antecede.ingest import passages, vectors
from antecede.progress import Progress
from antecede.store import Changes, Store


@dataclass(frozen=True)
class Switch:
    previous: Model
    model: Model
    encoded: int = 0
    """The texts and passages that this call encoded."""
    dropped: tuple[str, ...] = ()
    """What had been trained on the old vectors, and went with them."""


def switch_model(
    store: Store, model: Model, dependent_blobs: Sequence[str], progress: Progress, workforce: Workforce
) -> Switch:
    """Encode everything beside the vectors in use, then commit the new model and its vectors together."""
    load_encoder(model)  # one that cannot run must change nothing
    settings = {"model": asdict(model)}
    with store.write() as writer:
        previous = Model.of(writer.snapshot.settings)
        if previous.encodes_like(model):  # its folder may have moved, or an unfinished switch is being given up
            writer.stage(None)
            writer.write(Changes(settings=settings))
            writer.optimise()
            return Switch(previous, model)
        if vectors.encoded_by(writer.snapshot, model) is None:
            writer.stage(settings)
    encoded = 0
    while True:
        encoded += vectors.encode_missing(store, model, progress, workforce)
        encoded += passages.encode_missing_passages(store, model, progress, workforce)
        with store.write() as writer:
            staged = vectors.encoded_by(writer.snapshot, model)
            if staged is None:
                raise CorpusError(f"another switch of model began meanwhile, so that to {model.name} was given up")
            if staged is writer.snapshot:  # the same switch, run twice at once
                return Switch(previous, model, encoded)
            waiting, long_texts = staged.unencoded()["id"], staged.unencoded_passages()
            if len(waiting) > vectors.DOCUMENTS_PER_WRITE or len(long_texts) > passages.TEXTS_PER_WRITE:
                continue
            # The last few are encoded under the lock, or a steady trickle of documents could put this off for ever.
            last = vectors.encode_batch(*vectors.texts_and_known_vectors(staged, waiting), model)
            cut = passages.encode_passages(*passages.passages_and_known_vectors(staged, long_texts), model)
            writer.write(Changes(staged_vectors=last.vectors, staged_passages=cut.vectors))
            dropped = tuple(name for name in dependent_blobs if writer.snapshot.blob(name) is not None)
            writer.switch(dropped)
            writer.write(Changes(settings=settings))  # the folder may have moved since the switch began
            writer.optimise()
            return Switch(previous, model, encoded + last.texts + cut.texts, dropped)
