"""Corpora of invented records whose vectors are set by the test, so that the right answer is known."""

import numpy as np
import polars as pl

from antecede import Corpus, Document
from antecede.store import Changes

SUBJECTS = ["wind turbine blade", "insulin pump", "drip irrigation", "battery cooling plate"]
MARKUP = '</script><img src=x onerror="document.title=1">'


def planted(folder, rows, vectors=None):
    """Each row is a `Document`'s fields and a `subject`, whose axis its vector lies near unless `vectors` are given."""
    random, corpus = np.random.default_rng(0), Corpus.open(folder / "planted", create=True)
    documents = []
    for number, row in enumerate(rows):
        subject = SUBJECTS[row["subject"]]
        text = {
            "id": f"ZZ{1000 + number}A",
            "title": f"Method and apparatus for an improved {subject}",
            "abstract": f"The present invention relates to a {subject}, and the use thereof in claim {number}.",
        }
        documents.append(Document(**text | {name: value for name, value in row.items() if name != "subject"}))
    corpus.add(*documents, defer_vectors=True)
    if vectors is None:
        vectors = np.eye(384)[[row["subject"] for row in rows]] + random.normal(0, 0.02, (len(rows), 384))
    vectors = np.pad(vectors, [(0, 0), (0, 384 - np.shape(vectors)[1])]).astype(np.float32)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    given = pl.DataFrame({"id": [document.id for document in documents], "vector": unit})
    with corpus.store.write() as writer:
        writer.write(Changes(vectors=given.join(writer.snapshot.unencoded(), "id")))
    return corpus


def many(count, subject, **fields):
    return [{"subject": subject, **fields}] * count
