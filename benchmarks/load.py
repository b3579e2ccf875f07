"""The server under load, beside a plain service: `python -m benchmarks.load [MINUTES]`. Linux only.

The clients share the machine with the server. Each sends its next abstract as soon as the last is answered.
"""

import itertools
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2 as httpx
import numpy as np
import polars as pl

from antecede import Corpus
from antecede.encoder import DEFAULT_MODEL
from benchmarks import shared

CLIENTS = 32
COMPARED_SECONDS = 30


@contextmanager
def running(*command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, *map(str, command), str(port)], stderr=subprocess.DEVNULL) as process:
        limits = httpx.Limits(max_keepalive_connections=CLIENTS, keepalive_expiry=2)
        api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1/", timeout=120, limits=limits, trust_env=False)
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    api.post("search", json={"text": "pump"})
                    break
                time.sleep(0.2)
            yield api, process.pid
        finally:
            process.terminate()


def loaded(label: str, api: httpx.Client, texts, seconds: float, **options) -> float:
    began, statuses, times = time.perf_counter(), Counter(), []

    def client(_) -> None:
        while (start := time.perf_counter()) < began + seconds:
            statuses[api.post("search", json={"text": next(texts), **options}).status_code] += 1
            times.append(time.perf_counter() - start)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    rate = statuses[200] / (time.perf_counter() - began)
    spread = ", ".join(f"{1000 * value:,.0f}" for value in np.quantile(times, [0.5, 0.99, 1]))
    print(f"{label}: {rate:.1f} a second; median, 99th and longest {spread} ms; statuses {dict(statuses)}", flush=True)
    return rate


def overhead(api: httpx.Client, corpus: Corpus, texts) -> None:
    """Each text both ways, taking turns at going first."""
    ways = {"Python": corpus.report, "HTTP": lambda text: api.post("search", json={"text": text}).json()}
    times = {name: [] for name in ways}
    for turn, text in enumerate(itertools.islice(texts, 100)):
        for name in sorted(ways, reverse=turn % 2):
            start = time.perf_counter()
            ways[name](text)
            times[name].append(1000 * (time.perf_counter() - start))
    added = np.median(np.subtract(times["HTTP"], times["Python"]))
    print(f"one client: Python {np.median(times['Python']):.0f} ms, and HTTP adds {added:.1f} ms (medians)", flush=True)


def megabytes(pid: int) -> int:
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


if __name__ == "__main__":
    papers = pl.read_parquet(shared.data("pap2pat")).sample(fraction=1, shuffle=True, seed=0)
    texts = itertools.cycle((papers["title"] + ". " + papers["abstract"]).to_list())
    corpus = shared.corpus("us_patents")
    with tempfile.TemporaryDirectory() as folder:
        corpus.export(exported := Path(folder, "vectors.parquet"), vectors=True)
        with running("-m", "benchmarks.plain_service", exported, DEFAULT_MODEL) as (api, _):
            plain = loaded("plain service", api, texts, COMPARED_SECONDS)
        copy = shutil.copytree(corpus.name, Path(folder, "served"))
        with running("-m", "antecede", "serve", copy, "--port") as (api, pid):
            overhead(api, corpus, texts)
            for ranking in ("vector", "learned"):
                rate = loaded(f"Antecede, {ranking}", api, texts, COMPARED_SECONDS, ranking=ranking)
                print(f"  {rate / plain:.2f} times the plain service")
            api.post("corpora/own", files={"files": shared.data("nuclear_g21").open("rb")}).raise_for_status()
            for minute in range(1, int(sys.argv[1] if len(sys.argv) > 1 else 5) + 1):
                loaded(f"during an upload, minute {minute}", api, texts, 60)
                upload = api.get("corpora/own").json()["uploads"][0]
                print(f"  {megabytes(pid):,} MB; the upload is {upload['state']}: {upload['progress']}", flush=True)
