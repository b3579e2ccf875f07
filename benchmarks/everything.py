"""Time and peak memory of every job, through every interface: `python -m benchmarks.everything [small|large] [JOB...]`.

A command is cold: a new process, with an empty cache of passages. Python and HTTP are warm: the same call has run
before, unless it is slow or changes the corpus. HTTP's memory is the server's, without a job's child process.
`--peers` then runs the benchmarks of the encoder, XML and OASIS.
"""

import logging
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import httpx2
import numpy as np
import polars as pl

from antecede import Corpus
from antecede.encoder import remembered
from antecede.encoder.cache import built_models
from benchmarks import jobs, shared, synthetic
from benchmarks.pairs import best_time, loaded
from benchmarks.speed import BM25S, COMMAND, measured, peak_memory, serving

SLOW_SECONDS = 3
WARM_RUNS = 3
SPECTER = """
import sys, timeit, sentence_transformers
model = sentence_transformers.SentenceTransformer(sys.argv[1])
print(min(timeit.repeat(lambda: model.encode(sys.argv[2]), number=1)))
"""


def warm(work: Callable[[], object], process: int, prepare: Callable[[], None], once: bool) -> str:
    times: list[float] = []
    while not times or (not once and len(times) < WARM_RUNS and times[-1] < SLOW_SECONDS):
        prepare()
        Path(f"/proc/{process}/clear_refs").write_text("5")  # starts the peak anew
        times.append(best_time(work))
    return f"{min(times):.{3 if min(times) < 1 else 1}f} s, {peak_memory(process)}"


def ask(api: httpx2.Client, path: str, body: dict) -> None:
    reply = api.post(path, json=body).raise_for_status().json()
    while path.startswith("jobs") and reply["state"] != "done":
        assert reply["state"] != "failed", reply["error"]
        time.sleep(0.05)
        reply = api.get(f"results/{reply['id']}").json()


def peer(name: str, source: Corpus) -> str:
    if name == "add, text only":
        return f"bm25s: {measured(sys.executable, '-c', BM25S, 'documents.parquet', 'bm25s')}"
    if name == "compare":
        ids, vectors = loaded(source)
        left, right = np.random.default_rng(0).integers(len(ids), size=(2, len(pl.read_parquet("pairs.parquet"))))
        return f"NumPy: {best_time(lambda: np.einsum('ij,ij->i', vectors[left], vectors[right]), 2):.2f} s"
    if name == "search":
        command = [sys.executable, "-c", SPECTER, shared.SPECTER, jobs.TEXT]
        seconds = float(subprocess.check_output(command, stderr=subprocess.DEVNULL))
        return f"SPECTER's encoding alone: {seconds:.3f} s warm"
    return ""


def called(name: str, source: str) -> str:
    """Runs in a process of its own, whose memory is then this call's."""
    logging.getLogger("antecede").setLevel(logging.ERROR)
    job, corpus, original = (jobs.JOBS | jobs.SMALL_ONLY)[name], Corpus.open("corpus"), Corpus.open(source)
    corpus.search("a pump")
    return warm(lambda: job.call(corpus), os.getpid(), lambda: jobs.reset(original, False), job.writes)


def row(name: str, job: jobs.Job, source: Corpus, api: httpx2.Client, server: int) -> str:
    def cold() -> None:
        remembered.cache_file().unlink(missing_ok=True)
        jobs.reset(source, job.writes)

    is_job = bool(job.request) and job.request[0].startswith("jobs")  # a person takes a moment between two
    cold()
    cells = [name, measured(*COMMAND, *shlex.split(job.command))]
    cold()
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        cells += [apart.submit(called, name, source.name).result() if job.call else ""]
    cold()
    cells += [
        warm(lambda: ask(api, *job.request), server, lambda: time.sleep(2 * is_job), False) if job.request else ""
    ]
    return f"| {' | '.join([*cells, '; '.join(filter(None, [peer(name, source), job.limit]))])} |"


def table(size: str, names: list[str], scratch: Path) -> None:
    source = jobs.small_corpus(scratch / "source") if size == "small" else synthetic.varied()
    jobs.workplace(scratch, source, pairs=1_000 if size == "small" else 1_000_000)
    print(f"\n| {source.info()['documents']:,} documents | Command | Python | HTTP | Peer or limit |\n{'| --- ' * 5}|")
    with serving(source.name) as (api, server):
        ask(api, *jobs.JOBS["overlap"].request)
        for name, job in (jobs.JOBS | (jobs.SMALL_ONLY if size == "small" else {})).items():
            if name in (names or [name]):
                print(row(name, job, source, api, server), flush=True)


if __name__ == "__main__":
    logging.getLogger("antecede").setLevel(logging.ERROR)
    words = [word for word in sys.argv[1:] if word != "--peers"]
    with tempfile.TemporaryDirectory() as cache:
        built_models().mkdir(parents=True, exist_ok=True)
        Path(cache, built_models().name).symlink_to(built_models())
        os.environ["ANTECEDE_CACHE"] = cache
        for size in words[:1] or ("small", "large"):
            with tempfile.TemporaryDirectory() as scratch:
                table(size, words[1:], Path(scratch))
                os.chdir(shared.ROOT)
        for module in ("encoding", "bulk_xml", "oasis") if "--peers" in sys.argv else ():
            subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)
