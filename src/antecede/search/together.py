"""A large corpus and a user's small one, read as if they had been added to one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.documents.ids import PAPER_ID, best_matches
from antecede.encoder import Model
from antecede.errors import CorpusError, ModelError
from antecede.ingest.links import HELD, resolved
from antecede.search.words import Rarity
from antecede.store import EVERYTHING, Counts, Snapshot, Store, Where, Writer, schema
from antecede.store.names import named, under_every_name
from antecede.store.protocol import Values

RESCORED = 10
SAMPLE = 1_000


class Together:
    """A store that can only be read."""

    def __init__(self, large: Store, small: Store) -> None:
        self._large, self._small = large, small
        self._latest: _Both | None = None

    def exists(self) -> bool:
        return self._large.exists() and self._small.exists()

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        with self._large.read() as large, self._small.read() as small:
            both = self._latest
            if both is None or both.large is not large or both.small is not small:
                both = self._latest = _Both(large, small)
            yield both

    def write(self) -> AbstractContextManager[Writer]:
        raise CorpusError("corpora that are read together cannot be changed together")

    def damaged_files(self) -> list[str]:
        return self._large.damaged_files() + self._small.damaged_files()


class _Both:
    """A document that both hold is taken from the large one. The small one's citations are held in memory."""

    staged = None

    def __init__(self, large: Snapshot, small: Snapshot) -> None:
        if not Model.of(large.settings).encodes_like(Model.of(small.settings)):
            raise ModelError("the corpora use different models, so they cannot be searched together")
        self.large, self.small = large, small
        columns = [*HELD, "office", "digest"]
        own = pl.concat([small.get("id", [], columns), *small.scan(columns)])
        self._repeated = _repeated(own, named(large, own["number"], columns))
        self._own = own.filter(self._is_own("id"))

    @property
    def version(self) -> str:
        return f"{self.large.version}+{self.small.version}"

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.large.settings

    @cached_property
    def counts(self) -> Counts:
        vectors = self.small.counts.vectors - len(self.small.vectors("id", self._repeated))
        own = self.small.counts._replace(
            documents=len(self._own),
            with_text=self._own["digest"].count(),
            vectors=vectors,
            citations=len(self._own_citations),
        )
        return Counts(*map(sum, zip(self.large.counts, own, strict=True)))

    @property
    def blobs(self) -> Sequence[str]:
        return self.large.blobs

    def scratch(self) -> AbstractContextManager[Store]:
        return self.small.scratch()

    def blob(self, name: str) -> bytes | None:
        return self.large.blob(name)

    def get(self, by: Any, values: Values, columns: Sequence[str], where: Where = EVERYTHING) -> pl.DataFrame:
        own = self._kept(self.small.get(by, values, _with_id(columns), where), columns)
        return pl.concat([self.large.get(by, values, columns, where), own])

    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]:
        yield from self.large.scan(columns, where)
        yield from filter(len, (self._kept(rows, columns) for rows in self.small.scan(_with_id(columns), where)))

    def sample(self, size: int, columns: Sequence[str]) -> pl.DataFrame:
        share = min(1, size / max(1, self.counts.with_text))
        own = self._kept(self.small.sample(round(share * self.small.counts.with_text), _with_id(columns)), columns)
        return pl.concat([self.large.sample(round(share * self.large.counts.with_text), columns), own])

    def vectors(self, by: Any, values: pl.Series) -> pl.DataFrame:
        own = self.small.vectors(by, values)
        return _stacked(self.large.vectors(by, values), own.filter(self._is_own("id")) if by == "id" else own)

    def unencoded(self, share: tuple[float, float] = (0, 1)) -> pl.DataFrame:
        return pl.concat([self.large.unencoded(share), self.small.unencoded(share).filter(self._is_own("id"))])

    def nearest(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        own = self.small.nearest(vectors, where, top + len(self._repeated)).filter(self._is_own("id"))
        return _best(_stacked(self.large.nearest(vectors, where, top), own), top)

    def match(self, texts: Sequence[str], where: Where, top: int) -> pl.DataFrame:
        """In a small corpus no word is rare, so its BM25 scores are brought to the large one's scale."""
        theirs = self.large.match(texts, where, top)
        own = self.small.match(texts, where, top + len(self._repeated)).filter(self._is_own("id"))
        factors = self._worth(self.small, own, texts) / self._worth(self.large, theirs, texts)
        return _best(_stacked(theirs, own.with_columns(pl.col("score") * factors[own["query"].to_numpy()])), top)

    def passages(self, by: Any, values: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
        own = self._kept(self.small.passages(by, values, _with_id(columns)), columns)
        return _stacked(self.large.passages(by, values, columns), own)

    def unencoded_passages(self) -> pl.DataFrame:
        return _stacked(self.large.unencoded_passages(), self.small.unencoded_passages().filter(self._is_own("id")))

    def nearest_passages(self, vectors: NDArray[np.float32], where: Where, top: int) -> pl.DataFrame:
        own = self.small.nearest_passages(vectors, where, top + len(self._repeated)).filter(self._is_own("id"))
        return _best(_stacked(self.large.nearest_passages(vectors, where, top), own), top)

    def citations(self, by: Any, values: Values, columns: Sequence[str]) -> pl.DataFrame:
        wanted = pl.col(by).is_in(pl.Series(values, dtype=pl.String).implode())
        if by == "target":
            theirs = pl.concat([self.large.citations(by, values, columns), self._to_own.filter(wanted).select(columns)])
        else:
            theirs = self._completed(self.large.citations(by, values, schema.CITATIONS.names())).select(columns)
        return pl.concat([theirs, self._own_citations.filter(wanted).select(columns)])

    def scan_citations(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for rows in self.large.scan_citations(schema.CITATIONS.names()):
            yield self._completed(rows).select(columns)
        yield from filter(len, [self._own_citations.select(columns)])

    def faults(self) -> Iterator[str]:
        yield from self.large.faults()
        yield from self.small.faults()

    def _is_own(self, column: str) -> pl.Expr:
        return ~pl.col(column).is_in(self._repeated.implode()).fill_null(False)

    def _kept(self, rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        return rows.filter(self._is_own("id")).select(columns)

    @cached_property
    def _own_citations(self) -> pl.DataFrame:
        names = schema.CITATIONS.names()
        rows = pl.concat([schema.CITATIONS.to_frame(), *self.small.scan_citations(names)]).filter(
            self._is_own("source")
        )
        held = pl.concat([named(self.large, rows["cited_number"], HELD), self._own.select(HELD)])
        return resolved(rows.drop("target"), under_every_name(held), "cited", "target").select(names)

    @cached_property
    def _to_own(self) -> pl.DataFrame:
        """What the large corpus cites and only the small one holds."""
        names, held = schema.CITATIONS.names(), under_every_name(self._own.select(HELD))
        rows = self.large.citations("cited_number", held["number"], names).filter(pl.col("target").is_null())
        return resolved(rows.drop("target"), held, "cited", "target").select(names).drop_nulls("target")

    def _completed(self, rows: pl.DataFrame) -> pl.DataFrame:
        targets = self._to_own.select("cited_key", "target").unique()
        return rows.update(targets, "cited_key") if len(targets) else rows

    @cached_property
    def _rarity(self) -> Rarity:
        return Rarity(self.sample(SAMPLE, ["text"])["text"].str.head(2_000).to_list())

    def _worth(self, side: Snapshot, found: pl.DataFrame, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each query, what a point of this side's BM25 is by a measure that both share."""
        best = _best(found, RESCORED)
        best = best.join(side.get("id", best["id"], ["id", "text"]), "id")
        shared = list(self._rarity.bm25((texts[query], text) for query, text in best.select("query", "text").rows()))
        sums = (np.bincount(best["query"], scores, len(texts)) + 1e-6 for scores in (shared, best["score"].to_numpy()))
        return np.asarray(np.divide(*sums), np.float32)


def _repeated(own: pl.DataFrame, theirs: pl.DataFrame) -> pl.Series:
    """The small corpus's ids for documents that the large one has too."""
    matches = best_matches(own, under_every_name(theirs)).drop_nulls("id")
    pairs = own.join(matches.rename({"id": "their_id"}), "key")
    pairs = pairs.join(theirs.select(their_id="id", their_key="key", their_digest="digest"), "their_id")
    is_public_id = pl.col("office").is_not_null() | pl.col("number").str.contains(PAPER_ID)
    if len(clashes := pairs.filter(~is_public_id & pl.col("digest").ne_missing(pl.col("their_digest")))):
        raise CorpusError(
            f"the corpora hold different documents under the id {clashes['id'].min()!r}; search them apart"
        )
    kindless = (pl.col("key") == pl.col("number")) | (pl.col("their_key") == pl.col("number"))
    return pairs.filter(pl.col("exact") | kindless)["id"]


def _with_id(columns: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(["id", *columns]))


def _stacked(theirs: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """A corpus with no vectors does not know their length."""
    return pl.concat([part for part in (theirs, own) if len(part)] or [theirs])


def _best(found: pl.DataFrame, top: int) -> pl.DataFrame:
    ranked = found.sort("query", -pl.col("score"), "id")
    return ranked.filter(pl.int_range(pl.len()).over("query") < top)
