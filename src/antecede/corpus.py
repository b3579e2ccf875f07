"""The front door: open, add, get, remove, search."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import polars as pl
from numpy.typing import ArrayLike

from antecede import integrity, presenting, readers, writers
from antecede.documents import Batch
from antecede.encoder import Model, Precision, remembered
from antecede.encoder.devices import Device, check_device, workforce_for
from antecede.errors import CorpusError, InputError, ModelError
from antecede.ingest import on_ray
from antecede.ingest.changes import Summary, adding, removing
from antecede.ingest.inputs import Added, Inputs, Source
from antecede.ingest.passages import encode_missing_passages
from antecede.ingest.switching import Switch, switch_model
from antecede.ingest.vectors import encode_missing
from antecede.progress import Progress, unwatched
from antecede.search import lookup, ranker
from antecede.search.engine import Engine, Ranking
from antecede.search.filters import Filters
from antecede.search.jobs import Marks, Report, search_batch, search_many, search_one, search_vector
from antecede.store import Changes, Counts, Snapshot, Store, is_cluster, schema, store_at
from antecede.store.copying import copy_store

log = logging.getLogger(__name__)

Location = str | os.PathLike[str]


class Corpus:
    """Documents, their citations and their vectors. Safe to share between threads; always sees the latest write."""

    def __init__(self, store: Store, name: str, progress: Progress = unwatched) -> None:
        self.store, self.name, self.progress = store, name, progress
        self._engine: Engine | None = None

    @classmethod
    def open(cls, location: Location, *, create: bool = False, progress: Progress = unwatched) -> Corpus:
        """Open a corpus. With `create` it need not exist: its first `add` makes it."""
        store = store_at(location)
        if not store.exists() and not create:
            raise CorpusError(f"there is no corpus at {location}; adding documents creates one")
        return cls(store, str(location), progress)

    @property
    def short_name(self) -> str:
        """For what others read: with no path and no host."""
        return Path(self.name.partition("?")[0] if is_cluster(self.name) else self.name).resolve().name

    def add(
        self,
        *sources: Source,
        citations: Source | None = None,
        columns: Mapping[str, str] | None = None,
        classification: str | Sequence[str] | None = None,
        model: Location | None = None,
        precision: Precision | None = None,
        defer_vectors: bool = False,
        passages: bool = False,
        device: Device = "auto",
        ray: str | None = None,
    ) -> Added:
        """Store files, folders, Polars frames or `Document`s, then encode whatever lacks a vector.

        A document that is held already is merged. With no source, finish what an earlier `add` left.
        `columns` names a table's headers, as `{"abstract": "Summary"}`; `classification` keeps only some classes.
        `passages` also encodes all claims and descriptions piece by piece, in this `add` and in every later one.
        `ray` is the address of a Ray cluster that reads the files and encodes.
        """
        check_device(device)
        with on_ray.connected(ray) if ray else nullcontext() as cluster:
            # A device that is not there must fail before hours of reading.
            workforce = cluster.workforce(device) if cluster else workforce_for(device, 0)
            inputs = Inputs(columns, classification, cluster.spread if cluster else None)
            summary, chosen, counts = self._store(inputs.batches(sources, citations), model, precision, passages)
            if not defer_vectors and (waiting := counts.with_text - counts.vectors + counts.awaiting_passages):
                workforce = workforce if cluster else workforce_for(device, waiting)
                try:
                    summary.encoded = encode_missing(self.store, chosen, self.progress, workforce)
                    summary.encoded_passages = encode_missing_passages(self.store, chosen, self.progress, workforce)
                except ModelError as error:
                    raise ModelError(f"{error} (the text is stored and searchable; add again to encode it)") from error
        return inputs.completed(summary)

    def _store(
        self, incoming: Iterator[Batch], model: Location | None, precision: Precision | None, passages: bool
    ) -> tuple[Summary, Model, Counts]:
        chosen = self._model_for(model, precision)
        first = next(incoming, None)  # a file that cannot be read must not leave an empty corpus behind
        if first is None and not self.store.exists():
            raise CorpusError(f"there is no corpus at {self.name}, and no documents were given to create one")
        summary = Summary()
        with self.store.write() as writer:
            # Another process may have created the corpus, or switched its model, meanwhile.
            if model is None and precision is None and "model" in writer.snapshot.settings:
                chosen = Model.of(writer.snapshot.settings)
            self._check_model(writer.snapshot, chosen)
            kept = {schema.KEEPS_PASSAGES: True} if passages else {}
            writer.write(Changes(settings={"model": asdict(chosen), **kept}))
            for batch in chain([first] if first else [], incoming):
                changes, done = adding(writer.snapshot, batch)
                writer.write(changes)
                remembered.readmit(changes.documents["number"])
                summary += done
                self.progress("Storing", summary.added + summary.updated + summary.unchanged, None)
            self.progress("Indexing", 0, None)
            writer.optimise()
            self.progress("Indexing", 1, 1)
            counts = writer.snapshot.counts
        summary.without_text = counts.documents - counts.with_text
        return summary, chosen, counts

    def switch_model(
        self, model: Location | None = None, *, precision: Precision | None = None, device: Device = "auto"
    ) -> Switch:
        """Encode every document with another model or precision. Searches use the old one until that is done."""
        from antecede.measures.models import METRIC_BLOBS

        if model is None and precision is None:
            raise InputError("name the model or the precision to switch to")
        with self.store.read() as snapshot:
            own, workforce = Model.of(snapshot.settings), workforce_for(device, snapshot.counts.with_text)
        chosen = Model.find(own.name if model is None else str(model), precision or own.precision)
        if model is None:
            chosen = replace(own, precision=chosen.precision)
        return switch_model(self.store, chosen, [ranker.BLOB, METRIC_BLOBS["vectors"]], self.progress, workforce)

    def remove(self, *ids: str) -> list[str]:
        """Delete documents and the citations they make, and return their stored ids. If one is unknown, none goes."""
        if not self.store.exists():
            raise CorpusError(f"there is no corpus at {self.name}")
        with self.store.write() as writer:
            stored = list(dict.fromkeys(lookup.resolve(writer.snapshot, ids, strict=True)))
            other_ids = writer.snapshot.get("id", stored, ["other_ids"])["other_ids"].explode().drop_nulls()
            remembered.forget([*stored, *other_ids])  # first, so that a crash cannot leave it undone
            writer.write(removing(writer.snapshot, stored))
            writer.optimise(erase=True)
        return stored

    def show(self, *ids: str) -> pl.DataFrame:
        """A row for each id, with its `citations`. Borrowed text fills an empty title or abstract."""
        with self.store.read() as snapshot:
            wanted = pl.DataFrame({"id": lookup.resolve(snapshot, ids)}, {"id": pl.String})
            stored = wanted.join(snapshot.get("id", wanted["id"], presenting.SHOWN), "id", maintain_order="left")
            return presenting.presented(snapshot, stored).with_columns(
                title=pl.coalesce("title", "english_title"),
                abstract=pl.coalesce("abstract", "english_abstract"),
            )

    def info(self) -> dict[str, Any]:
        with self.store.read() as snapshot:
            counts, model = snapshot.counts, Model.of(snapshot.settings)
            passages = {"passages": counts.passages, "awaiting_passages": counts.awaiting_passages}
            return {
                "documents": counts.documents,
                "citations": counts.citations,
                "vectors": counts.vectors,
                "awaiting_vectors": counts.with_text - counts.vectors,
                **(passages if snapshot.settings.get(schema.KEEPS_PASSAGES) else {}),
                "without_text": counts.documents - counts.with_text,
                "model": model.name,
                "revision": model.revision,
                "precision": model.precision,
                "ranker": "trained on this corpus" if snapshot.blob(ranker.BLOB) else "default",
            }

    def check(self) -> list[str]:
        """Read everything and list the faults; a sound corpus has none."""
        if self.store.exists() and (damaged := self.store.damaged_files()):
            return damaged
        with self.store.read() as snapshot:
            return list(integrity.faults(snapshot, self.progress))

    def export(self, path: Location, *, vectors: bool = False, citations: Location | None = None) -> int:
        """Write every document to a file that `add` takes back, and return how many.

        Citations go in a column of it or, given `citations`, in a table of their own.
        """
        for target in (path, citations):
            if target is not None:
                writers.check_output(Path(target))
        count = writers.write_table(
            presenting.exported(self.store, vectors, citations is None, self.progress), Path(path)
        )
        if citations is not None:
            writers.write_table(presenting.exported_citations(self.store), Path(citations))
        return count

    def copy(self, location: Location) -> Corpus:
        """Copy all but tokens and uploads to a new corpus, in a folder or on a cluster, with no encoding."""
        target = store_at(location)
        with self.store.read() as snapshot:
            copy_store(snapshot, target, str(location), self.progress)
        return Corpus(target, str(location), self.progress)

    def search(
        self,
        text: str | None = None,
        *,
        like: str | None = None,
        file: Location | None = None,
        top: int = 10,
        ranking: Ranking = "learned",
        every_member: bool = False,
        any_date: bool = False,
        relevant: Marks = None,
        not_relevant: Marks = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Prior art for a text, a stored document (`like`) or a draft (`file`); with none, what passes the filters."""
        options: dict[str, Any] = {
            "top": top,
            "ranking": ranking,
            "every_member": every_member,
            "any_date": any_date,
            "relevant": relevant,
            "not_relevant": not_relevant,
        }
        return self.report(text, like=like, file=file, **options, **filters).hits

    def report(
        self,
        text: str | None = None,
        *,
        like: str | None = None,
        file: Location | None = None,
        **options: Any,
    ) -> Report:
        """As `search`, with the cut-off that was used and the cited documents that the corpus lacks."""
        if sum(given is not None for given in (text, like, file)) > 1:
            raise InputError("give one query: a text, a stored document, or a file")
        if file is not None:
            text = readers.read_draft(Path(file))
        with self.engine() as engine:
            return search_one(engine, text, like, **options)

    def reports(self, texts: Sequence[str], **options: Any) -> list[Report]:
        """`report` for each text, at the cost of a batch."""
        with self.engine() as engine:
            return search_many(engine, texts, **options)

    def nearest(self, vector: ArrayLike, **options: Any) -> Report:
        """As `report` with the vector ranking, for a vector of the corpus's model."""
        with self.engine() as engine:
            return search_vector(engine, vector, **options)

    def search_batch(self, queries: Location | pl.DataFrame, **options: Any) -> pl.DataFrame:
        """Hits for a table of `id` and `title`/`abstract` or `text`, with a `query` column. Options are `search`'s."""
        return pl.concat(self.stream_batch(queries, **options))

    def stream_batch(self, queries: Location | pl.DataFrame, **options: Any) -> Iterator[pl.DataFrame]:
        """As `search_batch`, in pieces, for results too many to hold."""
        table = pl.concat(readers.read_queries(queries if isinstance(queries, pl.DataFrame) else Path(queries)))
        with self.engine() as engine:
            yield from search_batch(engine, table, self.progress, **options)

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        """The corpus as it is now, ready to rank, and unchanging until the block ends."""
        with self.store.read() as snapshot:
            if not snapshot.counts.documents:
                raise CorpusError(f"the corpus {self.name} is empty; add documents first")
            engine = self._engine
            if engine is None or engine.snapshot is not snapshot:
                engine = self._engine = Engine(snapshot)
            yield engine

    def _model_for(self, name: Location | None, precision: Precision | None) -> Model:
        if not self.store.exists():
            return Model.find(None if name is None else str(name), precision)
        with self.store.read() as snapshot:
            own = Model.of(snapshot.settings)
            asked = replace(own, precision=precision or own.precision)
            if name is not None and str(name) != own.name:
                # Only a folder can be the same model under another name, so nothing is downloaded to find out.
                asked = (
                    Model.find(str(name), asked.precision)
                    if Path(name).is_dir()
                    else replace(asked, name=str(name), revision="")
                )
            self._check_model(snapshot, asked)
            return asked

    def _check_model(self, snapshot: Snapshot, asked: Model) -> None:
        if "model" in snapshot.settings:
            own = Model.of(snapshot.settings)
            if not own.encodes_like(asked):
                raise ModelError(
                    f"{self.name} uses the model {own.name} in {own.precision}, not {asked.name} in {asked.precision}; "
                    "vectors of two models cannot be mixed, so add to a new corpus, or switch this one"
                )
