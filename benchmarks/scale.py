"""Ten times `us_patents`, past the size at which vectors are indexed: `python -m benchmarks.scale`.

The text is recombined from real abstracts. The vectors are made up, as blends of the real ones of a text's parts, and
so are the citations, ten a document.
"""

import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from antecede import Corpus, encode
from antecede.search.vectors import unit
from antecede.store import EVERYTHING, Changes, Cutoff, Where
from benchmarks import shared
from benchmarks.speed import COMMAND, latency, measured, sample_queries

TIMES = 10
RECALL_QUERIES = 50
OWNERS = 20_000


def made_up(folder: Path) -> tuple[pl.DataFrame, np.ndarray]:
    shared.corpus("us_patents").export(folder / "real.parquet", vectors=True)
    real = pl.read_parquet(folder / "real.parquet").sort("id")
    size, random = TIMES * len(real), np.random.default_rng(0)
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
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            documents, vectors = made_up(folder := Path(scratch))
            owners = pl.Series((OWNERS * np.random.default_rng(0).random(len(documents)) ** 4).astype(int))
            documents = documents.with_columns(organisations=pl.concat_list(pl.format("Owner {} Inc.", owners)))
            corpus = Corpus.open(folder / "corpus", create=True)
            corpus.add(documents, citations=folder / "citations.parquet", defer_vectors=True)
            store_vectors(corpus, documents, vectors)
            (folder / "corpus").rename(kept)
    return Corpus.open(kept)


def recall(corpus: Corpus, documents: pl.DataFrame, vectors: np.ndarray) -> None:
    queries = encode(sample_queries().head(RECALL_QUERIES))["vector"].to_numpy()
    number, halfway = np.arange(len(documents)), date(2010, 1, 1)
    filters = {
        "100%": (EVERYTHING, number >= 0),
        "50%": (Where(before=Cutoff(halfway, halfway)), (documents["publication_date"] < halfway).to_numpy()),
        "2%": (Where(classes=("G21C",)), number % 50 == 0),
        "0.01%": (Where(owners=(("rare",),)), number % 10_000 == 0),
    }
    scores = queries @ vectors.T
    for label, (where, passes) in filters.items():
        exact = number[passes][np.argsort(-scores[:, passes])[:, :100]]
        with corpus.store.read() as snapshot:
            found = snapshot.nearest(queries, where, 100)
        shares = [
            documents["id"].gather(best).is_in(found.filter(query=n)["id"].implode()).mean()
            for n, best in enumerate(exact)
        ]
        print(f"vector recall@100, filter passing {label}: {np.mean(shares):.3f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        documents, vectors = made_up(folder)
        add = [*COMMAND, "add", folder / "corpus", "--defer-vectors"]
        print(f"add {len(documents):,} documents:", measured(*add, folder / "documents.parquet"), flush=True)
        print("add ten citations each:", measured(*add, "--citations", folder / "citations.parquet"), flush=True)
        corpus, start = Corpus.open(folder / "corpus"), time.perf_counter()
        store_vectors(corpus, documents, vectors)
        print(f"store and index the vectors: {time.perf_counter() - start:.0f} s", flush=True)
        recall(corpus, documents, vectors)
        texts = sample_queries()["abstract"].to_list()[:41]
        print("warm search:", latency(corpus.search, texts))
        print("with a cut-off:", latency(lambda text: corpus.search(text, before="2010"), texts))
        print("cold search:", measured(*COMMAND, "search", corpus.name, "cache eviction"))
        sample_queries().head(100).write_parquet(folder / "more.parquet")
        print("add 100 more:", measured(*add, folder / "more.parquet"))
