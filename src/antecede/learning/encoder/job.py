"""From a corpus to a model folder."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from antecede.corpus import Corpus, Location
from antecede.encoder import Model, trained_until
from antecede.encoder.cache import BuiltModel
from antecede.encoder.card import RECORD_FORMAT
from antecede.errors import CorpusError, ModelError
from antecede.evaluation.graph import CitationGraph
from antecede.extras import require
from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.learning.encoder import folder
from antecede.learning.encoder.batches import schedule
from antecede.learning.encoder.citing import Citing, Rows, dated_before
from antecede.learning.encoder.recipe import DEFAULT_EPOCHS, DEFAULT_LOSS, DEFAULT_RATES, Loss, Recipe
from antecede.learning.encoder.validation import Validation, split
from antecede.progress import Progress
from antecede.search.filters import day
from antecede.store import Snapshot

IDS_PER_READ = 4_096


@dataclass(frozen=True)
class TunedEncoder:
    """The model in `folder`, and its MAP on the held-out families beside that of the model that it began as."""

    folder: Path
    untrained_map: float
    best_map: float
    examples: int
    """How many the model that was kept had learned from. 0 if nothing beat the untrained one."""
    held_out: int
    trained_until: date | None

    @property
    def improved(self) -> bool:
        return self.examples > 0

    def __str__(self) -> str:
        start = f"MAP on {self.held_out:,} held-out documents: untrained {self.untrained_map:.3f}"
        if not self.improved:
            return f"{start}. Nothing beat that, so {self.folder} holds the untrained model."
        return f"{start}, trained {self.best_map:.3f} after {self.examples:,} examples. The model is in {self.folder}."


@dataclass(frozen=True)
class _Job:
    base: Model
    recipe: Recipe
    citing: Citing
    batches: list[Rows]
    validation: Validation
    texts: pl.DataFrame
    """`id`, `dated` and `text` of every document that is encoded."""

    def fingerprint(self) -> str:
        """Of all that decides the result, so that a run is never resumed, or taken as done, on anything else."""
        digest = hashlib.sha256(json.dumps([self.base.revision, asdict(self.recipe), self.validation.ids]).encode())
        for array in (*self.batches, self.validation.relevant, self.validation.irrelevant, self.citing.family):
            digest.update(array.tobytes())
        for table in (self.citing.links, self.texts):
            for rows in table.iter_slices():
                digest.update(rows.write_csv().encode())
        return digest.hexdigest()


def train_encoder(
    corpus: Corpus,
    output_folder: Location,
    *,
    loss: Loss = DEFAULT_LOSS,
    rate: float | None = None,
    margin: float = 1.0,
    batch_size: int = 32,
    epochs: float | None = None,
    seed: int = 0,
    before: date | str | None = None,
    model: Location | None = None,
    max_tokens: int = 192,
    layers: int | None = None,
    validate_every: int = 2_000,
    devices: Sequence[str] | None = None,
) -> TunedEncoder:
    """Tune the corpus's encoder, or `model`, on the citations among its documents dated `before`, into a new folder.

    The corpus is not changed. If this is interrupted, the same call goes on from its last checkpoint.
    """
    require("train", "training an encoder", "sentence_transformers")
    rate = DEFAULT_RATES.get(loss, 1) if rate is None else rate
    epochs = DEFAULT_EPOCHS.get(loss, 1) if epochs is None else epochs
    recipe = Recipe(
        loss, float(rate), float(margin), batch_size, float(epochs), seed, max_tokens, layers, validate_every
    )
    output = Path(output_folder).expanduser().resolve()
    with corpus.store.read() as snapshot:
        base = Model.of(snapshot.settings) if model is None else Model.find(str(model))
        job = _plan(snapshot, base, recipe, None if before is None else day(before))
    fingerprint = job.fingerprint()
    if (record := folder.finished(output, fingerprint)) is None:
        record = _train(job, fingerprint, output, devices, corpus.progress)
    scores = dict(record["validation_map"])
    until = record["trained_until"] and date.fromisoformat(record["trained_until"])
    return TunedEncoder(output, scores[0], scores[record["examples"]], record["examples"], record["held_out"], until)


def _plan(snapshot: Snapshot, base: Model, recipe: Recipe, before: date | None) -> _Job:
    graph, rng = CitationGraph.of(snapshot), np.random.default_rng(recipe.seed)
    training, validation = split(graph if before is None else dated_before(graph, before), rng)
    citing = Citing(training)
    if not (batches := schedule(citing, recipe, rng)):
        raise CorpusError("no citation is left to learn from once a fifth of the citing families is held out")
    ids = pl.concat([citing.ids.gather(np.unique(np.concatenate(batches))), pl.Series(validation.ids)]).unique()
    text = pl.concat_str(
        TITLE, SUMMARY, separator=BuiltModel(base.name, base.revision).card.separator, ignore_nulls=True
    )
    texts = (
        snapshot.get("id", ids.slice(start, IDS_PER_READ), ["id", "dated", *ENCODED_COLUMNS]).select(
            "id", "dated", text=text
        )
        for start in range(0, len(ids), IDS_PER_READ)
    )
    return _Job(base, recipe, citing, batches, validation, pl.concat(texts).sort("id"))


def _train(
    job: _Job, fingerprint: str, output: Path, devices: Sequence[str] | None, progress: Progress
) -> dict[str, Any]:
    with folder.workshop(output) as work:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import torch

        from antecede.learning.encoder.loop import Run
        from antecede.learning.encoder.network import Network, usable_devices

        base, recipe = BuiltModel(job.base.name, job.base.revision), job.recipe
        texts = dict(job.texts.select("id", "text").iter_rows())
        network = Network(base, texts, recipe.max_tokens, recipe.layers, usable_devices(devices))
        run = Run(network, recipe, work / "checkpoint.safetensors", fingerprint)
        try:
            run.train(job.citing, job.batches, job.validation, progress)
        except torch.OutOfMemoryError as error:
            raise ModelError("training ran out of memory; lower the batch size, the tokens or the layers") from error
        kept = max(run.scores, key=run.scores.__getitem__)
        dates = [trained_until(job.base), job.texts.select(pl.col("dated").max()).item() if kept else None]
        record = {
            "antecede_format": RECORD_FORMAT,
            "separator": base.card.separator,
            "base": Path(base.name).name if Path(base.name).is_absolute() else base.name,
            "base_revision": base.revision,
            "trained_until": max((str(latest) for latest in dates if latest), default=None),
            "documents": len(texts),
            "citations": len(job.citing.links),
            "held_out": len(job.validation.queries),
            "recipe": {**asdict(recipe), "layers": network.layers},
            "validation_map": list(run.scores.items()),
            "examples": kept,
            "fingerprint": fingerprint,
        }
        folder.publish(work, output, network.save, record)
    return record
