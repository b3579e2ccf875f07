"""What search and ingest need of a store. Every call takes a batch, so a remote store pays few round trips."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.store.schema import CITATIONS, DOCUMENTS
from antecede.store.where import EVERYTHING, Where

Values = pl.Series | Sequence[str]


class Counts(NamedTuple):
    documents: int
    with_text: int
    vectors: int
    citations: int
    passages: int
    awaiting_passages: int
    """Claims and descriptions, each counted once. These two are 0 without the setting `KEEPS_PASSAGES`."""


@dataclass(frozen=True)
class Changes:
    """One write. A document's vector is dropped with it, and when its `digest` changes.

    The passages of its claims or description are dropped with it too, and when that text changes.
    """

    documents: pl.DataFrame = field(default_factory=DOCUMENTS.to_frame)
    """Whole rows, which replace those of the same id."""
    removed: Sequence[str] = ()
    citations: pl.DataFrame = field(default_factory=CITATIONS.to_frame)
    dropped_citations: pl.DataFrame = field(default_factory=CITATIONS.to_frame)
    """Stored rows to delete before `citations` are added."""
    vectors: pl.DataFrame | None = None
    """`id`, `digest` and `vector`. A row is ignored if its document has changed, gone or got one meanwhile."""
    staged_vectors: pl.DataFrame | None = None
    """The same, for the set that `Writer.stage` began."""
    passages: pl.DataFrame | None = None
    """`PASSAGES` and `vector`: all of a field's at once. They are ignored in the same cases as a vector."""
    staged_passages: pl.DataFrame | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    blobs: Mapping[str, bytes] = field(default_factory=dict)


class Snapshot(Protocol):
    """The corpus at one moment. Columns are those of `store.schema`."""

    @property
    def version(self) -> str:
        """Differs whenever anything else does, so it can key a cache."""

    @property
    def settings(self) -> Mapping[str, Any]: ...

    @property
    def counts(self) -> Counts: ...

    @property
    def staged(self) -> Snapshot | None:
        """The same documents with the staged settings and vectors, while there are any."""

    @property
    def blobs(self) -> Sequence[str]: ...

    def blob(self, name: str) -> bytes | None: ...

    def scratch(self) -> AbstractContextManager[Store]:
        """An empty store of the same kind, which is deleted when the block ends."""

    def get(
        self,
        by: Literal["id", "number", "family_id", "other_ids"],
        values: Values,
        columns: Sequence[str],
        where: Where = EVERYTHING,
    ) -> pl.DataFrame:
        """The documents whose `by`, or one of whose `other_ids`, is among `values`, in any order."""

    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]: ...

    def sample(self, size: int, columns: Sequence[str]) -> pl.DataFrame:
        """About `size` documents with text, chosen by `digest` so that the order of adding does not matter."""

    def vectors(self, by: Literal["id", "digest"], values: pl.Series) -> pl.DataFrame:
        """`by` and `vector`, for those that have one."""

    def unencoded(self, share: tuple[float, float] = (0, 1)) -> pl.DataFrame:
        """`id` and `digest` of the documents that have text but no vector, in a share of all possible digests."""

    def nearest(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        """For each vector, the `top` documents by cosine among those that pass, best first, as `RANKED`."""

    def match(self, texts: Sequence[str], where: Where, top: int) -> pl.DataFrame:
        """The same by BM25. A text is only words: it has no query syntax."""

    def passages(self, by: Literal["id", "digest"], values: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        """The indexed passages of these documents, or with these texts."""

    def unencoded_passages(self) -> pl.DataFrame:
        """`LONG_TEXTS` of the claims and descriptions that await their passages."""

    def nearest_passages(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        """As `nearest`, with each document scored by its best passage, and that passage's `location` and `vector`."""

    def citations(
        self,
        by: Literal["source", "target", "citing_number", "cited_number"],
        values: Values,
        columns: Sequence[str],
    ) -> pl.DataFrame: ...

    def scan_citations(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]: ...

    def faults(self) -> Iterator[str]:
        """What is wrong with the store's own structures."""


class Writer(Protocol):
    """The sole right to change a corpus."""

    @property
    def snapshot(self) -> Snapshot:
        """The corpus after the latest write."""

    def write(self, changes: Changes) -> None:
        """Durable once it returns; whole or absent if it does not."""

    def stage(self, settings: Mapping[str, Any] | None) -> None:
        """Begin a second, empty set of vectors and passages for these settings, in place of any that is staged.

        None only drops it. Changes to documents reach it as they do the first.
        """

    def switch(self, dropped_blobs: Sequence[str] = ()) -> None:
        """In one commit, make the staged settings and vectors the corpus's own."""

    def optimise(self, erase: bool = False) -> None:
        """Bring indexes up to date and give back space. `erase` also rewrites files that hold deleted rows."""


class Store(Protocol):
    def exists(self) -> bool:
        """False if the place is free for a new corpus. Raises if something else is there."""

    def read(self) -> AbstractContextManager[Snapshot]:
        """Never waits for a writer."""

    def write(self) -> AbstractContextManager[Writer]:
        """Waits for another writer. The corpus comes into being with its first write."""

    def damaged_files(self) -> list[str]:
        """A line for each file that is no longer as it was written."""
