"""Storing what is fetched, and only then the position that it led to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from antecede.corpus import Corpus
from antecede.documents import Batch
from antecede.documents.ids import identities
from antecede.errors import AntecedeError, first_line
from antecede.ingest.changes import Summary
from antecede.ingest.inputs import Source
from antecede.readers.collecting import collected
from antecede.sources import clock
from antecede.sources.http import ServiceError
from antecede.sources.service import Fetched, ids_in
from antecede.store.names import named

# An add also brings the indexes up to date, which is too dear to do for every page.
RECORDS_PER_ADD = 2_000
SECONDS_PER_ADD = 60


@dataclass
class Outcome:
    """What one subscription, or one service asked for cited documents, gave in one round."""

    name: str
    summary: Summary = field(default_factory=Summary)
    not_found: list[str] = field(default_factory=list)
    stopped_at: int | None = None
    """The limit, if it was reached with more to fetch."""
    error: str | None = None

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except AntecedeError as error:
            self.error = str(error)
        except OSError as error:
            self.error = first_line(error)


class Intake:
    """Holds records in memory between adds, so that the corpus is never locked while a service is awaited."""

    def __init__(self, corpus: Corpus, options: Mapping[str, Any], outcome: Outcome, save: Callable[[], None]) -> None:
        self.corpus, self.outcome = corpus, outcome
        self._options, self._save = options, save
        self._waiting: list[Fetched] = []
        self._taken = 0
        self._unsaved = False
        self._stored_at = clock.elapsed()

    def take(self, found: Sequence[Fetched]) -> None:
        """Call it when the position that `save` writes has just moved past `found`."""
        self._waiting += found
        self._taken += len(found)
        self._unsaved = True
        self.corpus.progress("Fetching", self._taken, None)
        if len(self._waiting) >= RECORDS_PER_ADD or clock.elapsed() - self._stored_at >= SECONDS_PER_ADD:
            self._store()

    def add(self, *sources: Source) -> None:
        """With the empty batch, no hits still create the corpus, and a lone bad file is a rejection like any other."""
        self.outcome.summary += self.corpus.add(Batch(), *sources, defer_vectors=True, **self._options)

    @contextmanager
    def storing(self) -> Iterator[None]:
        """If the service fails, what it gave until then is kept; a first request that fails leaves no trace."""
        try:
            yield
        except ServiceError:
            if self._unsaved:
                self._store()
            raise
        self._store()

    def held(self, ids: Sequence[str], having: str = "id") -> set[str]:
        """Those of `ids` that wait to be stored, or that the corpus has with a value in the column `having`."""
        waiting = {own for own, _ in ids_in(self._waiting)}.intersection(ids)
        if not ids or not self.corpus.store.exists():
            return waiting
        wanted = identities(pl.Series(ids, dtype=pl.String)).with_columns(id=pl.Series(ids))
        with self.corpus.store.read() as snapshot:
            held = named(snapshot, wanted["number"], list({"id", "key", "number", "other_ids", having}))
        held = held.drop_nulls(having)
        names = pl.concat([held["key"], held["number"], held["other_ids"].explode()])
        return waiting.union(wanted.filter(pl.col("key").is_in(names.implode()))["id"])

    def _store(self) -> None:
        if self._waiting or not self.corpus.store.exists():
            records = collected(one for one in self._waiting if not isinstance(one, Batch))
            self.add(*records, *(one for one in self._waiting if isinstance(one, Batch)))
        self._save()
        self._waiting, self._unsaved, self._stored_at = [], False, clock.elapsed()
