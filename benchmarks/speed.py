"""Adding and searching, from Python and the command line: `python -m benchmarks.speed`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
import numpy as np
import polars as pl

from antecede import Corpus
from benchmarks import shared

COMMAND = [sys.executable, "-m", "antecede"]
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(f"{time.perf_counter() - start:.2f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:,.0f} MB")
"""
BM25S = """
import sys, bm25s, polars, Stemmer
fields = polars.col("^(title|abstract|claims)$")
texts = polars.read_parquet(sys.argv[1]).select(polars.concat_str(fields, separator=" ", ignore_nulls=True)).to_series()
tokens = bm25s.tokenize(texts.to_list(), stemmer=Stemmer.Stemmer("english"), show_progress=False)
index = bm25s.BM25()
index.index(tokens, show_progress=False)
index.save(sys.argv[2])
"""


def measured(*command) -> str:
    """A whole process's time and peak memory. A small process starts it, as a child inherits its parent's peak."""
    return subprocess.check_output([sys.executable, "-c", STOPWATCH, *map(str, command)], text=True).strip()


def peak_memory(process: int) -> str:
    peak = next(line for line in Path(f"/proc/{process}/status").read_text().splitlines() if "HWM" in line)
    return f"{int(peak.split()[1]) / 1024:,.0f} MB"


@contextmanager
def serving(corpus: str) -> Iterator[tuple[httpx2.Client, int]]:
    command = [*COMMAND, "serve", corpus, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            yield httpx2.Client(base_url=f"{address}/api/v1/", timeout=600, trust_env=False), server.pid
        finally:
            server.terminate()


def latency(search, inputs) -> str:
    search(inputs[-1])
    times = []
    for one in inputs[:-1]:
        start = time.perf_counter()
        search(one)
        times.append(1000 * (time.perf_counter() - start))
    return f"median {np.median(times):.0f} ms, 95th percentile {np.quantile(times, 0.95):.0f} ms"


def warm_searches(name: str, corpus: Corpus, queries: pl.DataFrame) -> None:
    texts = (queries["title"] + ". " + queries["abstract"]).to_list()[:41]
    ids = corpus.search(kind=["patent", "paper"], top=41)["id"].to_list()
    print(f"{name}, an abstract: {latency(corpus.search, texts)}")
    print(f"{name}, a title: {latency(corpus.search, queries['title'].to_list()[:41])}")
    print(f"{name}, with a cut-off: {latency(lambda text: corpus.search(text, before='2010'), texts)}")
    print(f"{name}, with a phrase: {latency(lambda text: corpus.search(text, must=text.split()[1]), texts)}")
    print(f"{name}, like a stored document: {latency(lambda name: corpus.search(like=name), ids)}")
    start = time.perf_counter()
    corpus.search_batch(queries)
    print(
        f"{name}, a batch of {len(queries)}: {1000 * (time.perf_counter() - start) / len(queries):.0f} ms a query",
        flush=True,
    )


def sample_queries() -> pl.DataFrame:
    """Abstracts that none of the searched corpora holds."""
    patents = pl.read_parquet(shared.data("pap2pat")).filter(kind="patent")
    return patents.filter(pl.col("title").str.contains(r"^\w+ \w+ ")).sample(256, seed=0)


if __name__ == "__main__":
    documents = shared.data("us_patents")
    with tempfile.TemporaryDirectory() as folder:
        print("help:", measured(*COMMAND, "--help"))
        print(
            "bm25s indexing us_patents:",
            measured(sys.executable, "-c", BM25S, documents, Path(folder, "bm25s")),
        )
        for label in ("add --defer-vectors", "the same again"):
            print(f"{label}:", measured(*COMMAND, "add", Path(folder, "new"), documents, "--defer-vectors"))
        print("cold search, no vectors:", measured(*COMMAND, "search", Path(folder, "new"), "cache eviction"))
    large = shared.corpus("us_patents")
    print("cold search:", measured(*COMMAND, "search", large.name, "cache eviction"))
    for name in ("us_patents", "nuclear_g21", "ultrasound"):
        warm_searches(name, shared.corpus(name), sample_queries())
