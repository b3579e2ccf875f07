"""Fitted models, and their bytes: safetensors, with what is not an array as JSON."""

import hashlib
import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
import polars as pl
import safetensors.numpy

from antecede.errors import ModelError, first_line
from antecede.measures.protocol import Floats
from antecede.measures.rows import Rows, sparse_rows, unit
from antecede.measures.words import terms

FORMAT = 1
TOPICS_BLOB, LSA_BLOB = "topics", "lsa"
METRIC_BLOBS = {"topics": "metric-topics", "vectors": "metric-vectors"}
On = Literal["topics", "vectors"]


@dataclass(frozen=True, eq=False)
class Stored:
    NAME: ClassVar[str]

    def to_bytes(self) -> bytes:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: np.ascontiguousarray(value) for name, value in values.items() if isinstance(value, np.ndarray)}
        described = {"format": FORMAT} | {name: value for name, value in values.items() if name not in arrays}
        return safetensors.numpy.save(arrays | {"json": np.frombuffer(json.dumps(described).encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        try:
            arrays = safetensors.numpy.load(stored)
            described = json.loads(arrays.pop("json").tobytes())
            if (found := described.pop("format")) > FORMAT:
                raise ModelError(f"the {cls.NAME} has format {found}, but this Antecede knows up to {FORMAT}")
            return cls(**arrays, **described)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"the {cls.NAME} is damaged; train it again ({first_line(error)})") from error


def term_counts(documents: pl.DataFrame, vocabulary: pl.Series) -> Rows:
    """How often each English document has each term of a vocabulary."""
    found = terms(documents.select(pl.when("english").then("text")).to_series())
    cells = found.join(vocabulary.to_frame("term").with_row_index("column"), "term").with_columns(value=1)
    return sparse_rows(cells, len(documents), len(vocabulary))


@dataclass(frozen=True, eq=False)
class TermModel(Stored):
    vocabulary: list[str]

    def counts(self, documents: pl.DataFrame) -> Rows:
        return term_counts(documents, pl.Series(self.vocabulary))


@dataclass(frozen=True, eq=False)
class Topics(TermModel):
    NAME = "topic model"

    word_given_topic: Floats
    """A row for each term, and a column for each topic, the largest topic first."""
    prior: Floats
    words: list[list[str]]
    """The most telling words of each topic, as the corpus most often spells them."""

    @property
    def labels(self) -> list[str]:
        return [", ".join(words[:3]) or "(unused)" for words in self.words]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def embed(self, documents: pl.DataFrame) -> Floats:
        """Each document's share of each topic."""
        from antecede.measures.inference import infer

        counts, mixtures = self.counts(documents), np.empty((len(documents), len(self.prior)), np.float32)
        starts, words = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
        infer(starts, words, counts.data, self.word_given_topic, self.prior, mixtures)
        return mixtures


@dataclass(frozen=True, eq=False)
class Lsa(TermModel):
    NAME = "LSA model"

    projection: Floats
    """A row for each term: its inverse document frequency times its place in the latent space."""

    def embed(self, documents: pl.DataFrame) -> Rows:
        return unit(self.counts(documents) @ self.projection)


@dataclass(frozen=True, eq=False)
class Metric(Stored):
    NAME = "learned metric"

    weights: Floats
    centre: Floats
    """W applies to what is left of a row after this is subtracted, at length 1."""
    basis: str
    """The topic model or the encoder that it was learned on. It means nothing with another."""
    psd: bool
