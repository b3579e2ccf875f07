"""Corpora of any size, built once under `build/`.

The text is recombined from real abstracts. The vectors are made up, as blends of the real ones of a text's parts, and
so are the citations, ten a document.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import antecede
from antecede import Corpus
from antecede.search.vectors import unit
from antecede.store import Changes
from benchmarks import shared
from benchmarks.speed import COMMAND, measured

TIMES = 10
PARTS = 16_000
OWNERS = 20_000


def made_up(folder: Path, source: Corpus, size: int) -> tuple[pl.DataFrame, np.ndarray]:
    source.export(folder / "real.parquet", vectors=True)
    real, random = pl.read_parquet(folder / "real.parquet").sort("id"), np.random.default_rng(0)
    first, second = (
        real.select("title", "abstract", "vector")[random.integers(len(real), size=size)] for _ in range(2)
    )
    number = pl.int_range(size)
    documents = pl.select(
        id=pl.format("ZZ{}A", number + 1_000_000),
        title=first["title"],
        abstract=first["abstract"].str.head(500) + " " + second["abstract"].str.tail(220),
        publication_date=pl.date(2000 + number * 20 // size, 1, 1),
        classifications=pl.when(number % 50 == 0).then(pl.lit(["G21C1/02"])),
        organisations=pl.when(number % 10_000 == 0).then(pl.lit(["Rare"])),
    )
    documents.write_parquet(folder / "documents.parquet")
    citing = np.repeat(np.arange(size), 10)
    cited = (citing * random.random(len(citing))).astype(int)
    citations = pl.DataFrame({"citing": documents["id"].gather(citing), "cited": documents["id"].gather(cited)})
    citations.write_parquet(folder / "citations.parquet")
    return documents, unit(0.7 * first["vector"].to_numpy() + 0.3 * second["vector"].to_numpy())


def store_vectors(corpus: Corpus, documents: pl.DataFrame, vectors: np.ndarray) -> None:
    with corpus.store.write() as writer:
        waiting = writer.snapshot.unencoded()
        for part in documents.select("id", vector=pl.Series(vectors)).iter_slices(50_000):
            writer.write(Changes(vectors=part.join(waiting, "id")))
        writer.optimise()


def tenfold() -> Corpus:
    """With made-up owners too, built once under `build/`."""
    kept = shared.ROOT / "build" / "corpora" / "tenfold"
    if not kept.exists():
        real = shared.corpus("us_patents")
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            documents, vectors = made_up(folder := Path(scratch), real, TIMES * real.info()["documents"])
            owners = pl.Series((OWNERS * np.random.default_rng(0).random(len(documents)) ** 4).astype(int))
            documents = documents.with_columns(organisations=pl.concat_list(pl.format("Owner {} Inc.", owners)))
            corpus = Corpus.open(folder / "corpus", create=True)
            corpus.add(documents, citations=folder / "citations.parquet", defer_vectors=True)
            store_vectors(corpus, documents, vectors)
            (folder / "corpus").rename(kept)
    return Corpus.open(kept)


def parts() -> Corpus:
    real = Corpus.open(shared.ROOT / "build" / "corpora" / "synthetic-parts", create=True)
    real.add(pl.read_parquet(shared.data("us_patents")).sort("id").sample(PARTS, seed=0))
    return real


def varied(size: int = 50_000) -> Corpus:
    """With all that any job needs: owners, inventors, papers, real claims on one in five, and the demo's records."""
    kept = shared.ROOT / "build" / "corpora" / f"varied-{size}"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            documents, vectors = made_up(folder := Path(scratch), parts(), size)
            random, number = np.random.default_rng(1), pl.int_range(size)
            claims = (
                pl.read_parquet(shared.data("pap2pat"))["claims"]
                .drop_nulls()
                .sample(size, with_replacement=True, seed=1)
            )
            documents = documents.with_columns(
                kind=pl.when(number % 5 == 3).then(pl.lit("paper")).otherwise(pl.lit("patent")),
                claims=pl.when(number % 5 == 1).then(claims),
                organisations=pl.concat_list(
                    pl.format("Owner {} Inc.", pl.Series((2_000 * random.random(size) ** 4).astype(int)))
                ),
                inventors=pl.concat_list(pl.format("Person {}", pl.Series(random.integers(size, size=size)))),
            )
            corpus = Corpus.open(folder / "corpus", create=True)
            corpus.add(documents, citations=folder / "citations.parquet", defer_vectors=True)
            store_vectors(corpus, documents, vectors)
            corpus.add(Path(antecede.__file__).parent / "demo" / "documents.jsonl")
            (folder / "corpus").rename(kept)
    return Corpus.open(kept)


def sized(size: int) -> Corpus:
    """Built by the command line, which is timed."""
    kept = shared.ROOT / "build" / "corpora" / f"synthetic-{size}"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            documents, vectors = made_up(folder := Path(scratch), parts(), size)
            add = [*COMMAND, "add", folder / "corpus", "--defer-vectors"]
            print(f"add {size:,} documents:", measured(*add, folder / "documents.parquet"), flush=True)
            print("add ten citations each:", measured(*add, "--citations", folder / "citations.parquet"), flush=True)
            start = time.perf_counter()
            store_vectors(Corpus.open(folder / "corpus"), documents, vectors)
            print(f"store and index the vectors: {time.perf_counter() - start:.0f} s", flush=True)
            (folder / "corpus").rename(kept)
    return Corpus.open(kept)
