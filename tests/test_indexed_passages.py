import json
import os
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import tables_of
from polars.testing import assert_frame_equal

from antecede import Corpus, Document, sync
from antecede.encoder import Encoder, remembered
from antecede.evaluation.split import corpus_before
from antecede.ingest import passages as ingest
from antecede.store import EVERYTHING, Changes, Cutoff, Where, schema
from antecede.store.lance import nearest

pytestmark = pytest.mark.both_stores

DISCLOSURE = "Honeybees are kept from freezing in winter by a warmed mat that lies beneath the hive."
QUERY = "apiary heating pad protecting a colony against frost"
FILLER = [f"The bracket of embodiment {n} is welded to the frame and then painted." for n in range(1, 8)]
DESCRIPTION = "\n".join(f"[{n:04}] {text}" for n, text in enumerate([*FILLER, DISCLOSURE, FILLER[0]], 1))
DEEP = Document(
    "US9000001B2",
    "Welded bracket",
    "A steel bracket is welded to a frame.",
    "1. A bracket welded to a frame.\n2. The bracket of claim 1, which carries a perch for a parrot.",
    DESCRIPTION,
    priority_date="2008-01-01",
    publication_date="2010-01-01",
    classifications=["F16B1/00"],
    organisations=["Acme"],
    family_id="f",
)


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(remembered, "cache_file", lambda: tmp_path / "cache" / "vectors.sqlite")


@pytest.fixture(scope="module")
def indexed(demo_folder, place):
    corpus = demo_folder.copy(place())
    corpus.add(DEEP)
    assert DEEP.id not in corpus.search(QUERY, top=5)["id"]
    corpus.add(passages=True)
    return corpus


@pytest.fixture
def small(corpus):
    corpus.add(DEEP, Document("other", "Pump", "A pump.", "1. A pump with a vane."), passages=True)
    return corpus


def locations(corpus, name):
    with corpus.store.read() as snapshot:
        rows = snapshot.passages("id", pl.Series([name]), ["field", "place", "location"])
    return rows.sort("field", "place")["location"].to_list()


def passage_reason(hit):
    return next(reason.rpartition(",")[0] for reason in hit["reasons"] if reason.startswith("closest passage"))


@pytest.mark.parametrize("ranking", ["learned", "vector"])
@pytest.mark.parametrize(("query", "location"), [(QUERY, "paragraph [0008]"), ("a roost for a pet macaw", "claim 2")])
def test_a_deep_disclosure_is_found_and_located(indexed, query, location, ranking):
    hit = indexed.search(query, ranking=ranking).row(0, named=True)
    assert (hit["id"], passage_reason(hit)) == (DEEP.id, f"closest passage: {location}")


@pytest.mark.parametrize(
    ("filters", "timing"),
    [
        ({"before": "2011"}, ["prior"]),
        ({"before": "2009"}, ["E"]),
        ({"before": "2007"}, []),
        ({"after": "2011"}, []),
        ({"kind": "paper"}, []),
        ({"office": "US", "classification": "F16B", "owner": "acme"}, [None]),
        ({"classification": "H01M"}, []),
        ({"must": "bracket"}, [None]),
        ({"without": "painted"}, []),
    ],
)
def test_filters_and_the_cut_off_hold_for_passages(indexed, filters, timing):
    assert indexed.search(QUERY, top=3, **filters).filter(id=DEEP.id)["timing"].to_list() == timing


def test_a_document_is_not_found_by_its_own_passages(indexed):
    assert DEEP.id not in indexed.search(like=DEEP.id, any_date=True)["id"]


def test_a_batch_and_a_long_draft_find_what_one_query_finds(indexed):
    long_paraphrase = "A heated mat under a hive keeps the bees from freezing in winter. " * 22
    texts = [QUERY, "cooling a battery", "A gear meshes with a rack. " * 110 + "\n\n" + long_paraphrase]
    batch = indexed.search_batch(pl.DataFrame({"id": ["a", "b", "c"], "text": texts}))
    for name, text in zip("abc", texts, strict=True):
        assert_frame_equal(batch.filter(query=name).drop("query"), indexed.search(text))
    assert DEEP.id in batch.filter(query="c")["id"]


def test_a_hit_names_the_family_member_whose_passage_it_is(small):
    small.add(Document("EP2000001A1", "Bracket", "A bracket.", publication_date="2008-06-01", family_id="f"))
    hit = small.search(QUERY, before="2009").row(0, named=True)
    assert (hit["id"], passage_reason(hit)) == ("EP2000001A1", f"closest passage: paragraph [0008] of {DEEP.id}")


def test_the_choice_is_remembered_and_only_changed_text_is_encoded(small):
    assert locations(small, DEEP.id) == ["claim 1", "claim 2", *(f"paragraph [{n:04}]" for n in range(1, 10))]
    assert small.add(Document(DEEP.id, "A new title", publication_date="2012-01-01")).encoded_passages == 0
    assert small.search(QUERY, before="2011", ranking="vector").filter(id=DEEP.id)["timing"].to_list() == ["E"]
    assert small.add(Document(DEEP.id, claims="1. (canceled)\n2. (canceled)\n3. A hinge.")).encoded_passages == 1
    assert locations(small, DEEP.id)[:2] == ["claim 3", "paragraph [0001]"]
    assert small.add(Document("copy", description=DESCRIPTION)).encoded_passages == 0
    assert small.add(Document("blank", "Blank", claims="1-3. (canceled)")).encoded_passages == 1
    assert (small.info()["passages"], small.info()["awaiting_passages"], small.check()) == (21, 0, [])


def test_deferred_passages_are_announced_and_a_bare_add_finishes_them(corpus, cli):
    corpus.add(Document("a", "Pump"))
    assert "passages" not in corpus.info()
    corpus.add(DEEP, defer_vectors=True)
    assert "2 claims or descriptions await" in cli("add", corpus.name, "--passages", "--defer-vectors").stderr
    assert "await their passages" in cli("search", corpus.name, "hive").stderr
    assert "1 texts and 10 passages encoded" in cli("add", corpus.name).stdout
    assert json.loads(cli("info", corpus.name, "--format", "json").stdout)["passages"] == 11


@pytest.mark.folder_only
def test_sync_encodes_the_passages_of_claims_that_arrive_later(corpus, tmp_path):
    corpus.add(Document("a", "Pump", "A pump."), passages=True)
    (tmp_path / "inbox").mkdir()
    file = tmp_path / "inbox" / "claims.jsonl"
    file.write_text('{"id": "a", "claims": "1. A vane."}\n')
    os.utime(file, (0, 0))
    sync(corpus, tmp_path / "inbox")
    assert locations(corpus, "a") == ["claim 1"]


def test_an_interrupted_add_keeps_what_it_finished(corpus, monkeypatch):
    monkeypatch.setattr(ingest, "TEXTS_PER_WRITE", 1)

    def stop(task, done, total):
        if (task, done) == ("Encoding passages", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Corpus.open(corpus.name, create=True, progress=stop).add(DEEP, passages=True)
    assert (corpus.info()["passages"], corpus.info()["awaiting_passages"], corpus.check()) == (2, 1, [])
    assert corpus.add().encoded_passages == 8


def test_passages_of_a_text_that_changed_meanwhile_are_not_stored(corpus, monkeypatch):
    corpus.add(Document("a", "Pump"), passages=True)
    corpus.add(Document("a", claims="1. A vane."), defer_vectors=True)
    encode = Encoder.encode

    def racing(self, texts):
        corpus.add(Document("a", claims="1. (canceled)\n2. A rotor."), defer_vectors=True)
        return encode(self, texts)

    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "encode", racing)
        corpus.add()
    assert (locations(corpus, "a"), corpus.check()) == ([], [])
    corpus.add()
    assert locations(corpus, "a") == ["claim 2"]


@pytest.mark.folder_only
def test_remove_erases_the_passages(small):
    def on_disk():
        return any(b"[0008]" in file.read_bytes() for file in Path(small.name, "passages.lance/data").iterdir())

    assert on_disk()
    small.remove(DEEP.id)
    assert (on_disk(), small.info()["passages"], small.check()) == (False, 1, [])
    assert small.search(QUERY)["id"].to_list() == ["other"]


def test_a_switch_encodes_the_passages_again(small):
    def vectors():
        with small.store.read() as snapshot:
            return (
                snapshot.passages("id", pl.Series([DEEP.id]), ["digest", "vector"]).sort("digest")["vector"].to_numpy()
            )

    before = vectors()
    assert small.switch_model(precision="fp32").encoded == 2 + 11
    agreement = (before * vectors()).sum(axis=1)
    assert ((agreement > 0.97) & (agreement < 0.99999)).all()
    assert (small.info()["awaiting_passages"], small.check()) == (0, [])
    assert len(tables_of(small, "passages")) == 1
    assert passage_reason(small.search(QUERY).row(0, named=True)) == "closest passage: paragraph [0008]"


def test_a_copy_for_evaluation_has_the_earlier_passages(indexed):
    with indexed.store.read() as whole, corpus_before(whole, date(2011, 1, 1)) as earlier:
        assert len(earlier.passages("id", pl.Series([DEEP.id]), ["id"])) == 11
        assert earlier.counts.awaiting_passages == 0


@pytest.mark.folder_only
def test_check_names_damaged_passages(corpus):
    corpus.add(Document("a", "Pump", claims="1. A vane."), passages=True, defer_vectors=True)
    with corpus.store.write() as writer:
        rows, _ = ingest.passages_and_known_vectors(writer.snapshot, writer.snapshot.unencoded_passages())
        rows = pl.concat([rows, rows]).with_columns(vector=pl.Series(np.ones((2, 4), np.float32)))
        writer.write(Changes(passages=rows))
    assert corpus.check() == [
        "a passage of a has a damaged vector",
        "passages of the claims of a are missing or repeated",
    ]


DOCUMENTS = 600
NUMBER = np.arange(DOCUMENTS)
# The first document is so long that it fills any list of near passages.
OWNERS = np.concatenate([np.zeros(1_000, int), np.repeat(NUMBER, 10)])


@pytest.fixture(scope="module", params=["scanned", "indexed"])
def made_up(request, store, place):
    random = np.random.default_rng(0)
    centres = random.normal(size=(200, 32))
    vectors = centres[random.integers(200, size=len(OWNERS)) * (OWNERS > 0)] + random.normal(size=(len(OWNERS), 32))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    number = pl.int_range(DOCUMENTS)
    table = pl.select(
        id=number.cast(pl.String),
        description=pl.when(number % 10 == 0).then(pl.lit("tenth")).otherwise(pl.lit("other")),
        publication_date=pl.date(2000 + number % 2, 1, 1),
        organisations=pl.when(number == 7).then(pl.lit(["Acme"])),
    )
    rows = pl.DataFrame({"id": OWNERS.astype(str), "vector": vectors}).with_row_index("digest")
    rows = rows.with_columns(place=pl.int_range(pl.len()).over("id"), location="digest")
    corpus = Corpus.open(place(), create=True)
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "indexed":
            for name, value in {"MAX_SCANNED": 1000, "MAX_SCANNED_BEHIND_FILTER": 20, "ROWS_PER_PARTITION": 80}.items():
                patch.setattr(nearest, name, value)
        corpus.add(table, passages=True, defer_vectors=True)
        with corpus.store.write() as writer:
            writer.write(
                Changes(passages=rows.join(writer.snapshot.unencoded_passages(), "id").cast(dict(schema.PASSAGES)))
            )
            writer.optimise()
            assert writer.snapshot.manifest.indexed_passages == len(OWNERS) * (
                request.param == "indexed" and store == "folder"
            )
        yield corpus, vectors


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        (EVERYTHING, NUMBER >= 0),
        (Where(before=Cutoff(date(2001, 1, 1), date(2001, 1, 1))), NUMBER % 2 == 0),
        (Where(owners=(("acme",),)), NUMBER == 7),
        (Where(must=("tenth",)), NUMBER % 10 == 0),
        (Where(without=("tenth",)), NUMBER % 10 != 0),
    ],
)
def test_documents_are_ranked_by_their_best_passage_as_exact_search_does(made_up, where, passes):
    corpus, vectors = made_up
    queries = vectors[[2_000, 0, 3_000, 1, 4_000, 5_000]]
    with corpus.store.read() as snapshot:
        found = snapshot.nearest_passages(queries, where, 20)
    rows, documents = found["location"].cast(int).to_numpy(), found["id"].cast(int).to_numpy()
    assert passes[documents].all() and (OWNERS[rows] == documents).all()
    np.testing.assert_array_equal(found["vector"].to_numpy(), vectors[rows])
    np.testing.assert_allclose(found["score"], (vectors[rows] * queries[found["query"]]).sum(axis=1), atol=1e-5)
    best = np.maximum.reduceat(queries @ vectors.T, np.searchsorted(OWNERS, NUMBER), axis=1)
    exact = NUMBER[passes][np.argsort(-best[:, passes])[:, :20]]
    assert len(found) == exact.size
    assert np.mean([np.isin(top, documents[found["query"] == n]).mean() for n, top in enumerate(exact)]) >= 0.95
