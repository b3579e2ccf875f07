"""Every job, as a command, a Python call and a request, on the inputs that `workplace` lays out."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import antecede
from antecede import Corpus, Document
from antecede.server.tokens import Tokens

TEXT = "A battery pack whose cells sit in a dielectric liquid that boils on them and condenses on a cooled lid."
CLAIM = "1. A battery pack comprising: cells; a dielectric liquid that boils on the cells; and a condenser above them."
# Both corpora hold these.
LIKE, OTHER, OWNER = "ZZ1000120A1", "ZZ1000101A1", "Example Wind Energy"


class Job(NamedTuple):
    command: str
    call: Callable[[Corpus], object] | None = None
    request: tuple[str, dict] | None = None
    """A path under /api/v1 and its body."""
    writes: bool = False
    """Such a job changes what a second run would do, so each gets a fresh copy."""
    limit: str = ""


def _analysis(name: str, options: str = "", **arguments) -> Job:
    return Job(
        f"{name} corpus {options}", lambda c: getattr(antecede, name)(c, **arguments), (f"jobs/{name}", arguments)
    )


QUERIES = [{"id": str(n), "text": f"{TEXT} Variant {n}."} for n in range(64)]
JOBS = {
    "help": Job("--help", limit="0.2 s"),
    "demo": Job("demo new"),
    "add, text only": Job(
        "add new documents.parquet --defer-vectors",
        lambda _: Corpus.open("new", create=True).add("documents.parquet", defer_vectors=True),
        limit="2,000 MB",
    ),
    "add 100 more": Job("add corpus more/new.csv", lambda c: c.add("more/new.csv"), writes=True, limit="2,000 MB"),
    "sync a folder": Job("sync corpus more", lambda c: antecede.sync(c, "more"), writes=True),
    "remove": Job(f"remove corpus {OTHER}", lambda c: c.remove(OTHER), writes=True),
    "search": Job(f"search corpus '{TEXT}'", lambda c: c.search(TEXT), ("search", {"text": TEXT}), limit="3 s cold"),
    "search --like": Job(f"search corpus --like {LIKE}", lambda c: c.search(like=LIKE), ("search", {"like": LIKE})),
    "search, a phrase": Job(
        f"search corpus '{TEXT}' --must liquid",
        lambda c: c.search(TEXT, must="liquid"),
        ("search", {"text": TEXT, "must": ["liquid"]}),
    ),
    "search, 64 texts": Job(
        "search corpus --batch queries.csv -o hits.csv",
        lambda c: c.search_batch("queries.csv"),
        ("search/batch", {"queries": QUERIES}),
    ),
    "show": Job(f"show corpus {LIKE}", lambda c: c.show(LIKE), ("documents", {"ids": [LIKE]})),
    "info": Job("info corpus", Corpus.info),
    "check": Job("check corpus", Corpus.check),
    "export": Job("export corpus --vectors -o all.parquet", lambda c: c.export("all.parquet", vectors=True)),
    "copy": Job("copy corpus new", lambda c: c.copy("new")),
    "encode 64 texts": Job(
        "encode queries.csv -o vectors.parquet",
        lambda _: antecede.encode("queries.csv"),
        ("encode", {"texts": QUERIES}),
    ),
    "compare": Job(
        "compare corpus pairs.parquet -o scores.parquet", lambda c: antecede.compare(c, "pairs.parquet"), limit="5 s"
    ),
    "chart": _analysis("chart", "--file claim.md -o chart.html", text=CLAIM),
    "overlap": _analysis("overlap", "--file product.md -o overlap.html", text=TEXT),
    "neighbours": _analysis("neighbours", "-o nearest.parquet"),
    "novelty": _analysis("novelty", "-o novelty.dta"),
    "twins": _analysis("twins", "-o twins.csv"),
    "map": _analysis("map", "-o map.html"),
    "portfolio": _analysis("portfolio", f"--owner '{OWNER}' -o portfolio.html", owner=OWNER),
    "flows": _analysis("flows", "-o flows.html"),
    "evaluate": Job("evaluate corpus --protocol cutoff", lambda c: antecede.evaluate(c, "cutoff")),
    "train ranker": Job("train corpus --minutes 0.5", lambda c: antecede.train_ranker(c, minutes=0.5), writes=True),
    "train topics": Job("train corpus topics", antecede.train_topics, writes=True),
    "train metric": Job(
        "train corpus metric --on vectors", lambda c: antecede.train_metric(c, on="vectors"), writes=True
    ),
    "token": Job("token corpus create lab", lambda c: Tokens(c.name).create("lab"), writes=True),
}
# These encode the whole corpus, so `benchmarks.encoding` says what they cost on a large one.
SMALL_ONLY = {
    "add --passages": Job("add corpus --passages", lambda c: c.add(passages=True), writes=True),
    "switch": Job("switch corpus --precision fp32", lambda c: c.switch_model(precision="fp32"), writes=True),
    "train encoder": Job(
        "train corpus encoder -o new --epochs 1", lambda c: antecede.train_encoder(c, "new", epochs=1), writes=True
    ),
}


def small_corpus(folder: Path) -> Corpus:
    """The demo's invented records, and enough that cite them to train on."""
    demo, corpus = Path(antecede.__file__).parent / "demo", Corpus.open(folder, create=True)
    ids = (
        pl.read_ndjson(demo / "documents.jsonl").filter(pl.col("abstract").is_not_null()).rows_by_key("id", named=True)
    )
    later = (
        Document(
            f"later-{n}",
            row["title"],
            publication_date=f"{2024 + n % 2}-{1 + n % 12}-1",
            citations=[antecede.Citation(name)],
        )
        for n, (name, [row]) in enumerate(list(ids.items())[:40])
    )
    corpus.add(demo / "documents.jsonl", later, citations=demo / "citations.csv")
    return corpus


def workplace(folder: Path, source: Corpus, pairs: int) -> None:
    """Make `folder` the working folder, and write the files that the jobs name."""
    os.chdir(folder)
    source.export("exported.parquet")
    documents = pl.read_parquet("exported.parquet").drop("citations").sort("id")
    documents.write_parquet("documents.parquet")
    left, right = np.random.default_rng(0).integers(len(documents), size=(2, pairs))
    pl.DataFrame({"a": documents["id"].gather(left), "b": documents["id"].gather(right)}).write_parquet("pairs.parquet")
    Path("more").mkdir()
    more = documents.drop_nulls("abstract").sample(100, with_replacement=True, seed=0).with_row_index("n")
    more.select("abstract", id=pl.format("new-{}", "n"), title=pl.format("New {}", "n")).write_csv("more/new.csv")
    os.utime("more/new.csv", (0, 0))  # or sync would wait for it to be finished
    pl.DataFrame(QUERIES).write_csv("queries.csv")
    Path("claim.md").write_text(CLAIM)
    Path("product.md").write_text(TEXT)
    reset(source)


def reset(source: Corpus, writes: bool = True) -> None:
    for name in ("new", *["corpus"] * writes):
        shutil.rmtree(name, ignore_errors=True)
    Path("nearest.parquet").unlink(missing_ok=True)
    if writes:
        shutil.copytree(source.name, "corpus")
