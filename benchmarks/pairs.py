"""`compare` and `neighbours` on `us_patents` and at ten times its size: `python -m benchmarks.pairs`.

The large corpus is that of `benchmarks.synthetic`. There, neighbours are found for a fiftieth of the documents, among
all.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from antecede import Corpus
from antecede.analysis.population import population
from benchmarks import shared, synthetic
from benchmarks.speed import COMMAND, measured

PAIRS = 1_000_000
BLOCK = 1_024


def best_time(work, runs=1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def loaded(corpus: Corpus) -> tuple[pl.Series, np.ndarray]:
    with corpus.store.read() as snapshot:
        everything = population(snapshot)
        return everything.documents["id"], everything.vectors()


def compare(corpus: Corpus, ids: pl.Series, vectors: np.ndarray, folder: Path, extras: bool) -> None:
    left, right = np.random.default_rng(0).integers(len(ids), size=(2, PAIRS))
    pairs = pl.DataFrame({"a": ids.gather(left), "b": ids.gather(right)})
    pairs.write_csv(folder / "pairs.csv")
    pairs.write_parquet(folder / "pairs.parquet")
    pairs.select(pl.all().str.replace(r"^(..)", "$1 ")).write_csv(folder / "spaced.csv")

    def in_steps():
        steps = (slice(start, start + 4_096) for start in range(0, PAIRS, 4_096))
        return np.concatenate([np.einsum("ij,ij->i", vectors[left[step]], vectors[right[step]]) for step in steps])

    at_once = best_time(lambda: np.einsum("ij,ij->i", vectors[left], vectors[right]), 2)
    print(f"NumPy on vectors in memory: {at_once:.2f} s at once, {best_time(in_steps, 2):.2f} s in steps")
    runs = [("pairs.parquet",), ("pairs.csv",)]
    if extras:
        runs += [("spaced.csv",), ("pairs.csv", "--percentile"), ("pairs.csv", "--measure", "tfidf")]
    for name, *options in runs:
        taken = measured(*COMMAND, "compare", corpus.name, folder / name, *options, "-o", folder / f"out-{name}")
        print(f"compare {' '.join([name, *options])}: {taken}", flush=True)
    np.testing.assert_allclose(pl.read_parquet(folder / "out-pairs.parquet")["cosine"], in_steps(), atol=1e-5)


def neighbours(corpus: Corpus, queries: np.ndarray, vectors: np.ndarray, output: Path, *options: str) -> None:
    def product():
        for start in range(0, len(queries), BLOCK):
            for first in range(0, len(vectors), 4 * BLOCK):
                queries[start : start + BLOCK] @ vectors[first : first + 4 * BLOCK].T

    print(f"bare blocked product, {len(queries):,} by {len(vectors):,}: {best_time(product):.2f} s")
    taken = measured(*COMMAND, "neighbours", corpus.name, *options, "-o", output)
    print(f"neighbours {' '.join(options)}: {taken}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch), shared.corpus("us_patents")
        ids, vectors = loaded(corpus)
        print(f"{len(ids):,} documents")
        compare(corpus, ids, vectors, folder, extras=True)
        for top in ("10", "100"):
            neighbours(corpus, vectors, vectors, folder / f"top-{top}", "--top", top)
        ids.head(10_000).to_frame().write_csv(folder / "ids.csv")
        matrix = [*COMMAND, "compare", corpus.name, folder / "ids.csv", "--matrix", "-o", folder / "matrix.parquet"]
        print("a matrix of 10,000:", measured(*matrix), flush=True)

        corpus = synthetic.tenfold()
        ids, vectors = loaded(corpus)
        print(f"{len(ids):,} documents")
        compare(corpus, ids, vectors, folder, extras=False)
        neighbours(corpus, vectors[::50].copy(), vectors, folder / "subset", "--from", "class=G21C")
