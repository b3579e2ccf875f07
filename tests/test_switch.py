"""Changing the model of invented records. Both models have 384 dimensions, so a mix would raise nothing."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import SPECTER, tables_of

import antecede
from antecede import Corpus, Document
from antecede.encoder import DEFAULT_MODEL, Model
from antecede.encoder.card import find_model
from antecede.errors import CorpusError
from antecede.ingest import vectors
from antecede.measures.models import METRIC_BLOBS
from antecede.search import ranker
from antecede.store import Changes, is_cluster
from antecede.store.lance import nearest

pytestmark = pytest.mark.both_stores

OTHER = "sentence-transformers/all-MiniLM-L6-v2"
THINGS = ["pump", "valve", "rotor", "seal", "nozzle", "sensor", "lens", "cable", "gear", "spring", "filter", "piston"]

KILLED_SWITCH = """
import os, signal, sys
from antecede import Corpus
from antecede.ingest import vectors
from antecede.store.table_writer import TableWriter
vectors.DOCUMENTS_PER_WRITE = 4
commit, commits = TableWriter._commit, []
def commit_or_die(self, **changed):
    commits.append(self)
    if len(commits) == 3:  # the second batch is in its table, and not yet committed
        os.kill(os.getpid(), signal.SIGKILL)
    return commit(self, **changed)
TableWriter._commit = commit_or_die
Corpus.open(sys.argv[1]).switch_model(sys.argv[2])
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    corpus = Corpus.open(tmp_path_factory.mktemp("switch") / "corpus", create=True)
    corpus.add(*(Document(thing, f"A {thing}", f"This {thing} is light.") for thing in THINGS), Document("no-text"))
    return corpus.name


@pytest.fixture
def corpus(original, place, monkeypatch):
    monkeypatch.setattr(vectors, "DOCUMENTS_PER_WRITE", 4)
    return Corpus.open(original).copy(place())


def whole_model(corpus):
    """The corpus's model, having proved that at one moment every stored vector is what that model gives."""
    with corpus.store.read() as snapshot:
        model = Model.of(snapshot.settings)
        documents = pl.concat(snapshot.scan(["id", "title", "abstract"]))
        stored = documents.join(snapshot.vectors("id", documents["id"]), "id")
        assert len(stored) == snapshot.counts.with_text
    fresh = antecede.encode(stored.drop("vector"), model=model.name, precision=model.precision)
    np.testing.assert_array_equal(stored["vector"].to_numpy(), fresh["vector"].to_numpy())
    return model.name


def once_at(corpus, done, action):
    """The corpus, opened so that `action` runs when it has encoded `done` documents."""
    waiting = [action]
    return Corpus.open(corpus.name, progress=lambda *now: now[:2] == ("Encoding", done) and waiting and waiting.pop()())


def vector_tables(corpus):
    return len(tables_of(corpus, "vectors"))


def test_the_command_switches_and_drops_only_what_was_trained_on_the_old_vectors(corpus, cli):
    with corpus.store.write() as writer:
        writer.write(Changes(blobs={ranker.BLOB: b"old", METRIC_BLOBS["vectors"]: b"old", "notes": b"kept"}))
    done = cli("switch", corpus.name, "--model", SPECTER)
    assert "12 texts were encoded" in done.stdout
    assert "dropped, so train it again: ranker, metric-vectors" in done.stdout
    assert (whole_model(corpus), corpus.info()["ranker"], vector_tables(corpus)) == (SPECTER, "default", 1)
    with corpus.store.read() as snapshot:
        assert (snapshot.blob("notes"), snapshot.blob(METRIC_BLOBS["vectors"])) == (b"kept", None)
    corpus.add(Document("lamp", "A lamp"))
    assert (corpus.search("lamp", ranking="vector")["id"][0], corpus.check()) == ("lamp", [])


@pytest.mark.folder_only
def test_precision_alone_can_change_and_then_stays(corpus):
    assert corpus.switch_model(precision="fp32").encoded == 12
    assert (whole_model(corpus), corpus.switch_model(OTHER).model.precision) == (DEFAULT_MODEL, "fp32")


def test_a_reader_sees_one_model_or_the_other(corpus):
    seen, reader = [], Corpus.open(corpus.name)
    with reader.store.read() as early, ThreadPoolExecutor(1) as pool:
        switching = pool.submit(once_at(corpus, 8, lambda: seen.append(whole_model(reader))).switch_model, OTHER)
        while not switching.done():
            whole_model(reader)
            assert reader.search("A lens", ranking="vector")["id"][0] == "lens"
        assert switching.result().encoded == 12
        if is_cluster(corpus.name):
            with pytest.raises(CorpusError, match="switched meanwhile"):
                early.vectors("id", pl.Series(THINGS))
        else:
            assert len(early.vectors("id", pl.Series(THINGS))) == 12  # its files outlive the switch
    assert [*seen, whole_model(reader)] == [DEFAULT_MODEL, OTHER]
    corpus.add()
    assert vector_tables(corpus) == 1


@pytest.mark.folder_only
def test_a_killed_switch_goes_on_where_it_was(corpus):
    assert subprocess.run([sys.executable, "-c", KILLED_SWITCH, corpus.name, OTHER]).returncode == -signal.SIGKILL
    assert (whole_model(corpus), corpus.check()) == (DEFAULT_MODEL, [])
    assert corpus.switch_model(OTHER).encoded == 8
    assert (whole_model(corpus), corpus.check()) == (OTHER, [])


@pytest.mark.parametrize("newcomers", [1, 9])
def test_changes_made_meanwhile_are_taken_in(corpus, newcomers):
    def change():
        corpus.add(*(Document(f"new-{n}", f"Lamp {n}") for n in range(newcomers)))
        corpus.add(*(Document(thing, f"A better {thing}") for thing in THINGS[:3]))
        corpus.add(*(Document(thing, organisations=["Acme"]) for thing in THINGS[3:]))
        corpus.remove(*THINGS[6:])
        assert whole_model(corpus) == DEFAULT_MODEL

    once_at(corpus, 8, change).switch_model(OTHER)
    assert (whole_model(corpus), corpus.info()["vectors"], corpus.check()) == (OTHER, 6 + newcomers, [])


@pytest.mark.folder_only
def test_an_add_still_encoding_with_the_old_model_leaves_no_old_vector(corpus, monkeypatch):
    encode = vectors.encode_batch

    def overtaken(*arguments):
        monkeypatch.setattr(vectors, "encode_batch", encode)
        old = encode(*arguments)
        corpus.switch_model(OTHER)
        # The text goes and comes back, so that the store would take a vector for it.
        corpus.remove("lamp")
        corpus.add(Document("lamp", "A lamp"), defer_vectors=True)
        return old

    monkeypatch.setattr(vectors, "encode_batch", overtaken)
    corpus.add(Document("lamp", "A lamp"))
    assert corpus.add().encoded == 1
    assert whole_model(corpus) == OTHER


@pytest.mark.folder_only
def test_an_add_that_began_before_the_switch_takes_the_new_model(corpus):
    def slow_source():
        corpus.switch_model(OTHER)
        yield Document("lamp", "A lamp")

    corpus.add(slow_source())
    assert (whole_model(corpus), corpus.info()["vectors"]) == (OTHER, 13)


@pytest.mark.parametrize("later", [DEFAULT_MODEL, SPECTER])
@pytest.mark.folder_only
def test_a_later_switch_ends_an_earlier_one(corpus, later):
    with pytest.raises(CorpusError, match="another switch"):
        once_at(corpus, 4, lambda: corpus.switch_model(later)).switch_model(OTHER)
    assert (whole_model(corpus), vector_tables(corpus)) == (later, 1)


@pytest.mark.folder_only
def test_the_new_vectors_have_their_index_before_they_take_over(corpus, monkeypatch):
    monkeypatch.setattr(nearest, "MAX_SCANNED", 300)
    corpus.add(pl.DataFrame({"id": [f"copy-{n}" for n in range(300)], "title": "A lamp"}), defer_vectors=True)
    monkeypatch.setattr(vectors, "DOCUMENTS_PER_WRITE", 512)
    with corpus.store.write() as writer:
        writer.stage({"model": asdict(Model.find(OTHER))})
    vectors.encode_missing(corpus.store, Model.find(OTHER), corpus.progress)
    with corpus.store.read() as snapshot:
        assert (snapshot.manifest.indexed_vectors, snapshot.staged.manifest.indexed_vectors) == (0, 312)
    assert corpus.switch_model(OTHER).encoded == 0
    assert corpus.search("A lens", ranking="vector")["id"][0] == "lens"


@pytest.mark.folder_only
def test_a_corpus_moved_with_its_model_says_how_to_find_it(corpus, tmp_path, cli):
    folder = shutil.copytree(find_model(OTHER).folder, tmp_path / "model")
    corpus.switch_model(folder)
    moved = folder.rename(tmp_path / "elsewhere")
    with pytest.MonkeyPatch.context() as another_machine:
        another_machine.setenv("ANTECEDE_CACHE", str(tmp_path / "cache"))
        antecede.encoder.load_encoder.cache_clear()
        assert "antecede switch CORPUS --model FOLDER" in cli("search", corpus.name, "lens").stderr
        assert "vectors are that model's already" in cli("switch", corpus.name, "--model", moved).stdout
        assert whole_model(corpus) == str(moved)


@pytest.mark.parametrize("options", [[], ["--model", "./missing"], ["--precision", "int4"]])
@pytest.mark.folder_only
def test_a_switch_that_cannot_work_changes_nothing(corpus, cli, options):
    manifest = Path(corpus.name, "corpus.json")
    before, done = manifest.read_bytes(), cli("switch", corpus.name, *options)
    assert (done.returncode, len(done.stderr.splitlines()), manifest.read_bytes()) == (1, 1, before)
