import json
import random
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from conftest import COMMAND, can_run, require

from antecede import Corpus, Document
from antecede.errors import CorpusError
from antecede.store import table_writer

pytestmark = pytest.mark.both_stores

BATCH = 60
WORDS = [
    "pump",
    "valve",
    "rotor",
    "seal",
    "nozzle",
    "sensor",
    "lens",
    "cable",
    "gear",
    "spring",
    "filter",
    "piston",
]

# Adds batch after batch, and says when each has been acknowledged.
WRITER = """
import sys
from antecede import Corpus
from antecede.ingest import vectors
from antecede.store.opensearch import head
import antecede.store.lance.writer
head.LEASE_SECONDS = 1
vectors.DOCUMENTS_PER_WRITE = 20
corpus = Corpus.open(sys.argv[1], create=True)
print("ready", flush=True)
for path in sys.argv[2:]:
    corpus.add(path)
    print(path, flush=True)
"""


def table(batch, size=BATCH, words=3, seed=0):
    chance = random.Random(f"{batch} {seed}")
    return pl.DataFrame(
        {
            "id": [f"{batch}-{n}" for n in range(size)],
            "title": [" ".join(chance.choices(WORDS, k=words)) + f" {chance.random()}" for _ in range(size)],
            "citations": [[f"0-{n}", "outside"] for n in range(size)],
        }
    )


def files(folder, count, **options):
    for batch in range(count):
        table(batch, **options).write_parquet(folder / f"{batch}.parquet")
    return [str(folder / f"{batch}.parquet") for batch in range(count)]


def start_writer(corpus, paths):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, corpus.name, *paths], stdout=subprocess.PIPE, text=True)
    assert writer.stdout.readline() == "ready\n"
    return writer


def test_add_killed_at_random_moments(corpus, store, tmp_path, monkeypatch):
    monkeypatch.setattr("antecede.store.opensearch.head.LEASE_SECONDS", 1)
    paths, acknowledged, chance = files(tmp_path, 14), set(), random.Random(0)
    for _ in range(12 if store == "folder" else 5):
        writer = start_writer(corpus, [path for path in paths if path not in acknowledged])
        time.sleep(chance.uniform(0.05, 1.6) + 1.5 * (store == "cluster"))
        writer.kill()
        acknowledged |= set(writer.communicate()[0].split())
        if not corpus.store.exists():
            assert not acknowledged
            continue
        reopened = Corpus.open(corpus.name)
        assert reopened.check() == []
        batches = reopened.search(kind="other", top=10_000)["id"].str.split("-").list.first().value_counts()
        assert set(batches["count"]) == {BATCH}
        assert {Path(path).stem for path in acknowledged} <= set(batches["id"])
        facts = reopened.info()
        assert facts["citations"] == 2 * facts["documents"]
        assert facts["vectors"] >= BATCH * len(acknowledged)
    corpus.add(paths)
    facts = corpus.info()
    assert (facts["documents"], facts["vectors"], facts["citations"]) == (14 * BATCH, 14 * BATCH, 28 * BATCH)
    assert corpus.check() == []


def test_a_write_that_stops_between_tables_leaves_no_trace(corpus, monkeypatch):
    corpus.add(table(0), defer_vectors=True)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(table_writer.TableWriter, "_write_citations", lambda *_: 1 / 0)
        corpus.add(table(1), Document("0-0", "changed"), defer_vectors=True)
    assert corpus.info()["documents"] == BATCH
    corpus.add(table(2), defer_vectors=True)
    assert (corpus.info()["documents"], corpus.check()) == (2 * BATCH, [])


def test_two_writers_both_land_while_a_reader_goes_on(corpus, tmp_path):
    paths = files(tmp_path, 7)
    writers = [start_writer(corpus, paths[:4]), start_writer(corpus, paths[2:])]
    sizes = set()
    while any(writer.poll() is None for writer in writers):
        if corpus.store.exists():
            assert len(corpus.search("pump valve", top=5)) == 5
            sizes.add(corpus.info()["documents"])
        time.sleep(0.02)
    assert [writer.communicate() and writer.returncode for writer in writers] == [0, 0]
    assert len(sizes) > 1 and all(size % BATCH == 0 for size in sizes)
    assert (corpus.info()["documents"], corpus.info()["vectors"], corpus.check()) == (
        7 * BATCH,
        7 * BATCH,
        [],
    )


def test_a_second_writer_is_told_to_wait(corpus, monkeypatch, caplog):
    monkeypatch.setattr(table_writer, "WRITER_WAIT_SECONDS", 0.1)
    with corpus.store.write(), pytest.raises(CorpusError, match="still writing"):
        corpus.add(Document("a", "Pump"))
    assert "waiting for another process" in caplog.text


def test_a_slow_reader_keeps_its_files(corpus):
    corpus.add(table(0), defer_vectors=True)
    with Corpus.open(corpus.name).store.read() as snapshot:
        corpus.add(table(0, seed=1), defer_vectors=True)
        assert pl.concat(snapshot.scan(["title"]))["title"].sort().equals(table(0)["title"].sort())


def size(corpus):
    return sum(file.stat().st_size for file in Path(corpus.name).rglob("*") if file.is_file())


@pytest.mark.folder_only
def test_disk_use_stays_near_the_live_size(corpus):
    corpus.add(table(0, 2000, 100), defer_vectors=True)
    fresh = size(corpus)
    for seed in range(1, 13):
        corpus.add(table(0, 2000, 100, seed).sample(2000 if seed % 3 == 0 else 150, seed=seed), defer_vectors=True)
        assert size(corpus) < 1.5 * fresh


@pytest.mark.folder_only
def test_a_removed_text_leaves_the_data_files(corpus):
    corpus.add(table(0), Document("secret", "qzqzqz unfiled"), defer_vectors=True)

    def on_disk():
        return any(b"qzqzqz" in file.read_bytes() for file in Path(corpus.name, "documents.lance/data").iterdir())

    assert on_disk()
    corpus.remove("secret")
    assert not on_disk()


FULL_DISK = """
import json, pathlib, subprocess, sys
disk, small, large, *command = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "none", disk], check=True)
def run(name, *arguments):
    done = subprocess.run([*command, name, disk + "/corpus", *arguments], capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]))
run("add", small, "--defer-vectors")
ballast = pathlib.Path(disk, "ballast")
ballast.write_bytes(bytes(23 * 2**20))
run("add", large, "--defer-vectors")
subprocess.run(["sh", "-c", 'cat /dev/zero >> "$0"', ballast], capture_output=True)
run("remove", "0-0")
run("export", "-o", disk + "/out.csv")
run("search", "pump", "--format", "json")
ballast.unlink()
run("add", large, "--defer-vectors")
run("check")
run("info", "--format", "json")
"""


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    require(can_run("unshare", "-rm", "true"), "cannot mount a small disk")
    (tmp_path / "disk").mkdir()
    table(0).write_parquet(tmp_path / "small.parquet")
    table(1, 5000, 100).write_parquet(tmp_path / "large.parquet")
    paths = [tmp_path / name for name in ("disk", "small.parquet", "large.parquet")]
    printed = subprocess.check_output(["unshare", "-rm", sys.executable, "-c", FULL_DISK, *paths, *COMMAND], text=True)
    _, add, remove, export, search, again, check, info = map(json.loads, printed.splitlines())
    for status, _, errors in (add, remove, export):
        [line] = errors.splitlines()
        assert status == 1 and line.startswith("error: the disk is full")
    assert len(json.loads(search[1])) == 10
    assert (again[0], check[1], json.loads(info[1])["documents"]) == (0, "ok\n", 5000 + BATCH)
