"""Corpora whose vectors the test chooses, so that every cosine can be worked by hand."""

import numpy as np
import polars as pl

from antecede import Corpus
from antecede.documents.records import Batch
from antecede.store import Changes


def placed(folder, documents, vectors):
    corpus = Corpus.open(folder, create=True)
    corpus.add(documents, defer_vectors=True)
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    with corpus.store.write() as writer:
        rows = documents.select("id", vector=pl.Series(vectors))
        writer.write(Changes(vectors=rows.join(writer.snapshot.unencoded(), "id")))
    return corpus


def at_angles(folder, records):
    """Each record has an `angle` in degrees, so the cosine of two documents is that of the difference."""
    documents = pl.DataFrame(records, infer_schema_length=None)
    angles = np.radians(documents["angle"].to_numpy())
    return placed(folder, documents.drop("angle"), np.column_stack([np.cos(angles), np.sin(angles)]))


def paired(folder, pairs):
    """From pairs of a `Document` and its vector."""
    batch = Batch.of(document for document, _ in pairs)
    corpus = placed(folder, batch.documents, np.array([vector for _, vector in pairs], float))
    if len(batch.citations):
        corpus.add(citations=batch.citations)
    return corpus
