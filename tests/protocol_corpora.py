"""Invented records and made-up vectors, for the protocols' tests."""

from datetime import date

import ir_measures
import numpy as np
import polars as pl

from antecede import Citation, Corpus, Document
from antecede.store import Changes


def built(folder, documents, vectors=None):
    corpus = Corpus.open(folder, create=True)
    corpus.add(documents, defer_vectors=True)
    if vectors:
        values = np.array(list(vectors.values()), np.float32)
        rows = pl.DataFrame({"id": list(vectors), "vector": values / np.linalg.norm(values, axis=1, keepdims=True)})
        with corpus.store.write() as writer:
            writer.write(Changes(vectors=writer.snapshot.unencoded().join(rows, "id")))
    return corpus


def prose(topic, random):
    return f"The topic{topic} " + " ".join(f"topic{topic}word{word}" for word in random.integers(40, size=12))


def patent(name, topic, random, published, filed=None, cites=(), **fields):
    fields = {"abstract": prose(topic, random), "kind": "patent", **fields}
    dates = {"publication_date": published, "filing_date": filed or date(published.year - 1, 1, 1)}
    return Document(name, citations=[Citation(cited) for cited in cites], **dates, **fields)


def by_method(table):
    return {row["method"]: row for row in table.to_dicts()}


def exported(path):
    """A run or its answers, as ir-measures reads them: each query's documents, in the file's order."""
    read = ir_measures.read_trec_run if path.suffix == ".run" else ir_measures.read_trec_qrels
    found = {}
    for line in read(str(path)):
        found.setdefault(line.query_id, {})[line.doc_id] = line[2]
    return found


def rescored(folder, stem, method, measure):
    answers, run = exported(folder / f"{stem}-answers.qrels"), exported(folder / f"{stem}-{method}.run")
    return ir_measures.calc_aggregate([measure], answers, run)[measure]
