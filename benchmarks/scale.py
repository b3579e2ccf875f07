"""One machine, from 10,000 documents to a million: `python -m benchmarks.scale [SIZE...]`.

The corpora are those of `benchmarks.synthetic`. Building one prints the time and memory of its `add`.
"""

import shutil
import sys
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from antecede import Corpus, encode
from antecede.store import EVERYTHING, Cutoff, Where
from benchmarks import shared, synthetic
from benchmarks.speed import COMMAND, latency, measured, peak_memory, sample_queries, serving

RECALL_QUERIES = 50
# A week of the USPTO's grants.
WEEK = 7_000
HALFWAY = date(2010, 1, 1)
FILTERS = {
    "100%": EVERYTHING,
    "50%": Where(before=Cutoff(HALFWAY, HALFWAY)),
    "2%": Where(classes=("G21C",)),
    "0.01%": Where(owners=(("rare",),)),
}


def query_texts() -> list[str]:
    return sample_queries().select(pl.col("title") + ". " + pl.col("abstract")).to_series().to_list()


def recall(corpus: Corpus, in_folder: Corpus) -> None:
    """Against NumPy on all the vectors, with the filters worked out from the documents' numbers."""
    queries = encode(sample_queries().head(RECALL_QUERIES))["vector"].to_numpy()
    with in_folder.store.read() as snapshot:
        stored = snapshot.vectors("id", pl.concat(snapshot.scan(["id"]))["id"]).sort("id")
    number, scores = np.arange(len(stored)), queries @ stored["vector"].to_numpy().T
    passing = [number >= 0, number < len(number) // 2, number % 50 == 0, number % 10_000 == 0]
    for (label, where), passes in zip(FILTERS.items(), passing, strict=True):
        exact = number[passes][np.argsort(-scores[:, passes])[:, :100]]
        with corpus.store.read() as snapshot:
            found = snapshot.nearest(queries, where, 100)
        shares = [
            stored["id"].gather(best).is_in(found.filter(query=n)["id"].implode()).mean()
            for n, best in enumerate(exact)
        ]
        print(f"vector recall@100, filter passing {label}: {np.mean(shares):.3f}", flush=True)


def served(corpus: Corpus) -> None:
    """Timed on other queries than those that warmed it up."""
    texts = query_texts()
    with serving(corpus.name) as (api, server):

        def searching(**options):
            return lambda text: api.post("search", json={"text": text, **options}).raise_for_status()

        print("the first sixty searches:", latency(searching(), texts[:61]))
        print("an abstract:", latency(searching(), texts[61:102]))
        print("a title:", latency(searching(), sample_queries()["title"].to_list()[102:143]))
        print("with a cut-off:", latency(searching(before="2010"), texts[102:143]))
        print("by vectors alone:", latency(searching(ranking="vector"), texts[143:184]))
        print("encoding alone:", latency(lambda text: encode(pl.DataFrame({"id": "a", "text": text})), texts[61:102]))
        print("the server's peak:", peak_memory(server), flush=True)


def peer() -> None:
    """Logic Mill's recipe, with its HNSW search counted as free."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(shared.SPECTER, device="cpu")
    print("SPECTER in sentence-transformers, one abstract:", latency(model.encode, query_texts()[61:102]))


def changes(location: str, folder: Path) -> None:
    """Without encoding, which costs the same in any corpus."""
    for size in (100, WEEK):
        number = pl.int_range(size)
        new = (
            sample_queries()
            .sample(size, with_replacement=True, seed=0)
            .with_columns(id=pl.format("new{}-{}", size, number))
        )
        cited = pl.concat_list(pl.format("ZZ{}A", 1_000_000 + (number * 10 + n) % 10_000) for n in range(10))
        new.with_columns(citations=cited).write_parquet(folder / "new.parquet")
        print(f"add {size:,} more:", measured(*COMMAND, "add", location, folder / "new.parquet", "--defer-vectors"))
    print("remove one:", measured(*COMMAND, "remove", location, "ZZ1005000A"), flush=True)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (10_000, 100_000, 1_000_000)):
        print(f"\n{size:,} documents")
        corpus = synthetic.sized(size)
        print("open, as info:", measured(*COMMAND, "info", corpus.name))
        print("one search from the command line:", measured(*COMMAND, "search", corpus.name, "cache eviction"))
        served(corpus)
        recall(corpus, corpus)
        with tempfile.TemporaryDirectory() as scratch:
            changes(shutil.copytree(corpus.name, Path(scratch, "corpus")), Path(scratch))
    peer()
