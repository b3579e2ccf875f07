import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from antecede import Document
from antecede.analysis.passage_vectors import own_passages, passage_vectors
from antecede.documents.quotes import MAX_CHARACTERS, located, quotable
from antecede.encoder import Encoder, Model, load_encoder, remembered
from antecede.readers import read_documents

MODEL = Model.find()
PUMP = Document("US9000001", "Pump", "A quiet pump.", "1. A vane.\n2. (canceled)\n3. A rotor.", family_id="f")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    path = tmp_path / "passages-v1" / "vectors.sqlite"
    monkeypatch.setattr(remembered, "cache_file", lambda: path)
    return path


@pytest.fixture
def encoded(monkeypatch):
    texts, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, some: texts.extend(some) or encode(self, some))
    return texts


def paragraphs(description):
    return [(passage.location, passage.text) for passage in located(None, None, None, description)]


@pytest.mark.parametrize("gap", ["\n", " ", "\r\n\r\n"])
@pytest.mark.parametrize("mark", ["[{:04}] ", "【{:04}】"])
def test_numbered_paragraphs_are_cited_by_their_numbers(gap, mark):
    texts = ["It grows on the [0001] plane.", "See paragraph [0041] and [12].", "It ends as in [0044] below.", "Done."]
    description = gap.join(["FIELD", *(mark.format(41 + n) + text for n, text in enumerate(texts))])
    assert paragraphs(description) == [
        ("description, before paragraph [0041]", "FIELD"),
        *((f"paragraph [{41 + n:04}]", text) for n, text in enumerate(texts)),
    ]


@pytest.mark.parametrize(
    "description",
    [
        "FIELD\nA pump grown on the [0001] plane is shown in [2019] RPC.\nSummary\nIt has a vane that turns.",
        "FIELD\r\n\r\nA pump grown\r\non the\r\n[0001] plane is\r\nshown in [2019] RPC.\r\n\r\nSummary\r\n\r\nIt has\r\na vane\r\nthat turns.",  # noqa: E501
    ],
)
def test_other_paragraphs_are_counted_without_their_headings(description):
    assert paragraphs(description) == [
        ("description, paragraph 1", "FIELD A pump grown on the [0001] plane is shown in [2019] RPC."),
        ("description, paragraph 2", "Summary It has a vane that turns."),
    ]


def test_an_endless_paragraph_is_cited_by_part():
    found = paragraphs("A vane turns in the housing, as FIG. 2 shows. " * 200)
    assert found[3][0] == "description, paragraph 1, part 4"
    assert all(text.startswith("A vane") and text.endswith("shows.") for _, text in found)


@given(st.lists(st.sampled_from(["a", "Word ", "x" * 90, ". ", "; ", ", ", "\n", "。", "FIG. ", "7"]), max_size=300))
def test_quotes_are_word_for_word_and_lose_nothing(pieces):
    text = "".join(pieces)
    quotes = quotable(text)
    assert all(len(quote) <= MAX_CHARACTERS and quote in " ".join(text.split()) for quote in quotes)
    assert re.sub(r"\W", "", "".join(quotes)) == re.sub(r"\W", "", text)


@pytest.mark.parametrize(
    "file",
    ["uspto-grant-xml/US08930553.xml", "uspto-application-xml/US20050004437A1.xml", "ep-fulltext/grant-v1-5-1-B1.xml"],
)
def test_locations_agree_with_the_numbers_that_the_office_gave(shared, file):
    path = shared / "formats" / "samples" / file
    [row] = pl.concat(batch.documents for batch in read_documents(path)).rows(named=True)
    tree = etree.parse(path, etree.XMLParser(resolve_entities=False))
    official = {}
    for element in [*tree.iterfind("description//p"), *tree.find("claims").iterfind("claim")]:
        number = int(element.get("num"))
        name = f"claim {number}" if element.tag == "claim" else f"description, paragraph {number}"
        official[name] = re.sub(r"\W", "", "".join(element.itertext()))
    found = list(located(None, None, row["claims"], row["description"]))
    assert len(found) > 30
    # A heading may precede the quote.
    wrong = [one for one in found if re.sub(r"\W", "", one.text)[-25:] not in official.get(one.location, "")]
    assert wrong == []


def test_only_a_documents_own_text_is_quoted(corpus):
    corpus.add(PUMP, Document("EP1000001", family_id="f"), defer_vectors=True)
    assert corpus.show("EP1000001")["abstract"].item() == "A quiet pump."
    with corpus.store.read() as snapshot:
        found = own_passages(snapshot, ["EP1000001", PUMP.id, PUMP.id])
    assert found.rows() == [
        (PUMP.id, 0, "title", "title", "Pump"),
        (PUMP.id, 1, "abstract", "abstract", "A quiet pump."),
        (PUMP.id, 2, "claims", "claim 1", "A vane."),
        (PUMP.id, 3, "claims", "claim 3", "A rotor."),
    ]


def test_stored_text_is_encoded_once_and_a_draft_leaves_no_trace(corpus, cache, encoded):
    corpus.add(PUMP, defer_vectors=True)
    asked = pl.DataFrame({"id": [PUMP.id, None, PUMP.id, "draft"], "text": ["A vane.", "secret", "A vane.", "unfiled"]})
    with corpus.store.write() as writer:  # which a job must not wait for
        first, again = (passage_vectors(writer.snapshot, asked) for _ in range(2))
        assert passage_vectors(writer.snapshot, asked.clear()).shape == (0, 384)
    assert encoded[:5] == ["A vane.", "secret", "unfiled", "secret", "unfiled"]
    np.testing.assert_array_equal(first, load_encoder(MODEL).encode(asked["text"].to_list()))
    np.testing.assert_array_equal(first, again)
    assert [vector[:64].tobytes() in cache.read_bytes() for vector in first] == [True, False, True, False]
    assert b"vane" not in cache.read_bytes()


def test_remove_erases_cached_vectors_of_every_earlier_text(corpus, cache):
    corpus.add(PUMP, Document("other", "Lamp"), defer_vectors=True)
    with corpus.store.read() as snapshot:
        passages = own_passages(snapshot, [PUMP.id, "other"])
        vectors = passage_vectors(snapshot, passages)
    corpus.add(Document("US9000001B2", claims="1. A seal."), defer_vectors=True)
    corpus.remove(PUMP.id)
    # As a job does that began before the removal.
    remembered.remember(MODEL, passages.select("id", "text").rows(), dict(zip(passages["text"], vectors, strict=True)))
    kept = b"".join(file.read_bytes() for file in cache.parent.iterdir())
    assert [vector[:64].tobytes() in kept for vector in vectors] == [False] * 4 + [True]
    corpus.add(PUMP, defer_vectors=True)
    with corpus.store.read() as snapshot:
        passage_vectors(snapshot, passages)
    assert len(remembered.recall(MODEL, passages["text"])) == 5


def put(texts, model=MODEL):
    remembered.remember(model, [("a", text) for text in texts], dict.fromkeys(texts, np.ones(384, np.float32)))


def test_vectors_of_two_models_never_meet():
    put(["text"])
    models = [MODEL, replace(MODEL, precision="fp32"), replace(MODEL, revision="other")]
    assert [list(remembered.recall(model, ["text"])) for model in models] == [["text"], [], []]


def test_the_cache_is_bounded_and_keeps_what_is_used(cache, monkeypatch):
    monkeypatch.setattr(remembered, "MAX_BYTES", 400_000)
    monkeypatch.setattr(remembered, "SECONDS_PER_DAY", 0)
    put(["used", "unused"])
    for batch in range(30):
        put([f"{batch} {n}" for n in range(20)])
        remembered.recall(MODEL, ["used"])
    assert cache.stat().st_size < 460_000
    assert set(remembered.recall(MODEL, ["used", "unused", "0 0", "29 0"])) == {"used", "29 0"}


def test_a_damaged_or_unwritable_cache_stops_nothing(cache, monkeypatch):
    put(["text"])
    cache.write_bytes(b"rubbish" * 1000)
    assert remembered.recall(MODEL, ["text"]) == {}
    put(["text"])
    assert list(remembered.recall(MODEL, ["text"])) == ["text"]
    monkeypatch.setattr(remembered, "cache_file", lambda: cache / "below a file")
    put(["text"])
    remembered.forget(["a"])
    assert remembered.recall(MODEL, ["text"]) == {}


WRITER = """
import itertools, os, sys
import numpy as np
from antecede.encoder import Model, remembered
os.environ["ANTECEDE_CACHE"] = sys.argv[1]
for batch in itertools.count():
    vectors = {str(n): np.full(384, n, np.float32) for n in range(batch * 50, batch * 50 + 50)}
    remembered.remember(Model.find(), [(sys.argv[2], text) for text in vectors], vectors)
    print(batch, flush=True)
"""


def test_writers_that_are_killed_leave_a_sound_cache_for_other_processes(cache, tmp_path):
    commands = [[sys.executable, "-c", WRITER, tmp_path, name] for name in "ab"]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    for writer in writers:
        with writer:
            assert [writer.stdout.readline() for _ in range(3)] == ["0\n", "1\n", "2\n"]
            writer.kill()
    found = remembered.recall(MODEL, map(str, range(150)))
    assert [vector[-1] for vector in found.values()] == list(range(150))
    with closing(sqlite3.connect(cache)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
