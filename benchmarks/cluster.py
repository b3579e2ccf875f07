"""The cluster store: `python -m benchmarks.cluster HOST:PORT [SIZE]`, with a node from `scripts/opensearch`.

The large corpus is one of `benchmarks.synthetic`. Its copy, `benchmark-SIZE`, is deleted at the end.
"""

import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import polars as pl

from antecede import Corpus, encode, evaluate
from antecede.store import store_at
from antecede.store.opensearch.rows import quantised
from benchmarks import scale, shared, synthetic
from benchmarks.speed import latency, sample_queries


def quality(node: str) -> None:
    for name in ("ultrasound", "ieee_vis"):
        folder = shared.corpus(name)
        cluster = folder.copy(f"opensearch://{node}/benchmark-{name}?shards=3")
        try:
            one, other = (evaluate(corpus, "cutoff").select("method", "map@100") for corpus in (folder, cluster))
            sizes(cluster, ["documents"])
        finally:
            cluster.store.client.call("DELETE", cluster.store.address.index("*"))
        both = one.join(other, "method", suffix=" on the cluster")
        print(f"{name}\n{both.with_columns(ratio=pl.col('map@100 on the cluster') / pl.col('map@100'))}", flush=True)


def copied(folder: Corpus, location: str) -> Corpus:
    if not store_at(location).exists():
        times, spent = defaultdict(list), time.process_time()
        Corpus.open(folder.name, progress=lambda task, done, _: times[task].append((time.time(), done))).copy(location)
        for task in ("Copying documents", "Copying citations"):
            (began, _), (ended, done) = times[task][0], times[task][-1]
            print(f"{task}: {done:,} in {ended - began:.0f} s, {done / (ended - began):,.0f} a second", flush=True)
        print(f"the writer's CPU time: {time.process_time() - spent:.0f} s")
    return Corpus.open(location)


def sizes(cluster: Corpus, tables=("documents", "vectors", "citations")) -> None:
    call, index = cluster.store.client.call, cluster.store.address.index
    for table in tables:
        while call("GET", f"{index(table)}/_stats/merge")["_all"]["total"]["merges"]["current"]:
            time.sleep(1)
        call("POST", f"{index(table)}/_refresh")
        call("POST", f"{index(table)}/_flush", force=True)
        facts = call("GET", f"{index(table)}/_stats", include_segment_file_sizes=True)["_all"]["primaries"]
        rows, files = facts["docs"]["count"], facts["segments"]["file_sizes"]
        parts = {kind: round(about["size_in_bytes"] / rows) for kind, about in files.items()}
        print(
            f"{table}: {facts['store']['size_in_bytes'] / rows:,.0f} bytes a row, {facts['segments']['count']} segments"
        )
        print("   ", {kind: size for kind, size in parts.items() if size})


def searches(cluster: Corpus) -> None:
    texts, store = scale.query_texts(), cluster.store
    vectors = encode(sample_queries().head(122))["vector"].to_numpy()

    ids = {"stored_fields": "_none_", "docvalue_fields": ["id"]}

    def plain(vector):
        query = {"knn": {"code": {"vector": quantised(vector[None])[0], "k": 100}}}
        return store.client.call(
            "GET", f"{store.address.index('vectors')}/_search", {"size": 100, **ids, "query": query}
        )

    latency(cluster.search, texts[:61])
    latency(plain, vectors[:61])
    print("plain k-NN, 100 ids for a given vector:", latency(plain, vectors[61:]))
    with store.read() as snapshot:
        for label, where in scale.FILTERS.items():
            print(
                f"nearest 100, filter passing {label}:",
                latency(lambda one, where=where: snapshot.nearest(one[None], where, 100), vectors[61:]),
            )
    print("a whole search for an abstract:", latency(cluster.search, texts[61:102]))
    print("with a cut-off:", latency(lambda text: cluster.search(text, before="2010"), texts[102:143]))
    print("by vectors alone:", latency(lambda text: cluster.search(text, ranking="vector"), texts[143:184]), flush=True)


def adding(cluster: Corpus, size: int = 50_000) -> None:
    """The writer's own CPU time bounds `add` on a cluster of any size."""
    number, held = pl.int_range(size), cluster.info()["documents"]
    new = pl.read_parquet(shared.data("us_patents")).sample(size, with_replacement=True, seed=0)
    cited = pl.concat_list(pl.format("ZZ{}A", 1_000_000 + (number * 10 + n).hash(0) % held) for n in range(10))
    new = new.select("title", "abstract", id=pl.format("ZZ{}A", 9_000_000 + number), citations=cited)
    began, spent = time.perf_counter(), time.process_time()
    cluster.add(new, defer_vectors=True)
    seconds, spent = time.perf_counter() - began, time.process_time() - spent
    print(f"add with ten citations each: {size / seconds:,.0f} a second, {1000 * spent / size:.2f} CPU ms each")


if __name__ == "__main__":
    node, size = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 500_000
    folder = synthetic.sized(size)
    cluster = copied(folder, f"opensearch://{node}/benchmark-{size}?replicas=0")
    sizes(cluster)
    searches(cluster)
    scale.recall(cluster, folder)
    with tempfile.TemporaryDirectory() as scratch:
        scale.changes(cluster.name, Path(scratch))
    adding(cluster)
    cluster.store.client.call("DELETE", cluster.store.address.index("*"))
    quality(node)
