import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from antecede import Corpus, Document
from antecede.errors import CorpusError
from antecede.store import EVERYTHING, Changes, Cutoff, Where
from antecede.store.lance import nearest, resident

pytestmark = pytest.mark.both_stores

ROWS = 12_000


@pytest.fixture(scope="module")
def indexed(store, place):
    """Clustered made-up vectors, in a store whose limits are lowered so that it uses its index."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(300, 32))[random.integers(300, size=ROWS)] + random.normal(size=(ROWS, 32))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    number = pl.int_range(ROWS)
    table = pl.select(
        id=pl.format("d{}", number),
        title=pl.format(
            "item {} {}", number, pl.when(number % 10 == 0).then(pl.lit("tenth")).otherwise(pl.lit("other"))
        ),
        publication_date=pl.date(2000 + number % 2, 1, 1),
        classifications=pl.when(number % 50 == 0).then(pl.lit(["G21C1/02"])),
        organisations=pl.when(number == 7).then(pl.lit(["Acme"])),
    )
    corpus = Corpus.open(place(), create=True)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "MAX_SCANNED": 1000,
            "MAX_SCANNED_BEHIND_FILTER": 20,
            "ROWS_PER_PARTITION": 120,
        }.items():
            patch.setattr(nearest, name, value)
        corpus.add(table, defer_vectors=True)
        with corpus.store.write() as writer:
            writer.write(
                Changes(vectors=table.select("id", vector=pl.Series(vectors)).join(writer.snapshot.unencoded(), "id"))
            )
            writer.optimise()
            assert store == "cluster" or writer.snapshot.manifest.indexed_vectors == ROWS
        yield corpus, vectors


NUMBER = np.arange(ROWS)
FILTERS = [
    (EVERYTHING, NUMBER >= 0),
    (Where(before=Cutoff(date(2001, 1, 1), date(2001, 1, 1))), NUMBER % 2 == 0),
    (Where(classes=("G21C",)), NUMBER % 50 == 0),
    (Where(owners=(("acme",),)), NUMBER == 7),
    (Where(must=("tenth",)), NUMBER % 10 == 0),
    (Where(without=("tenth",)), NUMBER % 10 != 0),
]


@pytest.mark.parametrize(("where", "passes"), FILTERS)
def test_the_index_finds_what_exact_search_finds(indexed, where, passes):
    corpus, vectors = indexed
    queries = vectors[:20]
    with corpus.store.read() as snapshot:
        found = snapshot.nearest(queries, where, 50)
    rows = found["id"].str.slice(1).cast(int).to_numpy()
    assert passes[rows].all()
    np.testing.assert_allclose(found["score"], (vectors[rows] * queries[found["query"]]).sum(axis=1), atol=1e-5)
    exact = NUMBER[passes][np.argsort(-(queries @ vectors[passes].T))[:, :50]]
    recall = np.mean([np.isin(best, rows[found["query"] == n]).mean() for n, best in enumerate(exact)])
    assert recall >= 0.95


def test_the_index_follows_a_change_of_metadata_and_a_removal(indexed):
    corpus, vectors = indexed
    corpus.add(Document("d1", classifications=["G21C3/00"]), defer_vectors=True)
    corpus.remove("d2")
    with corpus.store.read() as snapshot:
        assert snapshot.nearest(vectors[1:2], Where(classes=("G21C",)), 1)["id"].to_list() == ["d1"]
        assert "d2" not in snapshot.nearest(vectors[2:3], EVERYTHING, 5)["id"]
    assert corpus.check() == []


@pytest.mark.folder_only
def test_a_newer_format_is_refused(corpus):
    corpus.add(Document("a", "Pump"), defer_vectors=True)
    manifest = Path(corpus.name, "corpus.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"antecede_format": 99}))
    with pytest.raises(CorpusError, match="format 99"):
        Corpus.open(corpus.name)


@pytest.mark.parametrize("name", ["with space", "50% #1?", "ünï'côde", "a%20b"])
def test_any_folder_name(tmp_path, name):
    corpus = Corpus.open(tmp_path / name, create=True)
    corpus.add(Document("a", "Pump"), defer_vectors=True)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    (tmp_path / name).rename(tmp_path / "moved")
    assert Corpus.open(tmp_path / "moved").search("pump")["id"].to_list() == ["a"]


def test_check_names_a_row_that_is_wrong(corpus):
    corpus.add(Document("a", "Pump"), defer_vectors=True)
    with corpus.store.write() as writer:
        row = writer.snapshot.get("id", ["a"], list(Changes().documents.columns))
        writer.write(Changes(row.with_columns(title=pl.lit("Lamp"))))
    assert corpus.check() == ["a disagrees with its own search columns"]


@pytest.mark.parametrize("part", ["documents.lance/data", "documents.lance/_indices", "vectors.lance/data"])
@pytest.mark.folder_only
def test_a_damaged_file_is_an_error_not_an_empty_result(corpus, part):
    corpus.add(Document("a", "Pump"))
    for file in Path(corpus.name, part).rglob("*.lance"):
        file.write_bytes(file.read_bytes()[:-30])
    assert part in Corpus.open(corpus.name).check()[0]
    with pytest.raises(CorpusError, match="cannot read corpus"):
        Corpus.open(corpus.name).search("pump")


@pytest.mark.folder_only
def test_resident_columns_change_no_hit_and_follow_writes(demo_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(resident, "MIN_ROWS", 1)
    monkeypatch.setattr(resident, "ROWS_PER_READ", 17)
    monkeypatch.setattr(nearest, "MAX_SCANNED", 0)
    monkeypatch.setattr(nearest, "ROWS_PER_PARTITION", 50)
    corpus = demo_folder.copy(tmp_path / "corpus")
    ids = corpus.search(kind="patent", top=12)["id"].to_list()
    for change in (lambda: None, lambda: corpus.remove(ids.pop()), lambda: corpus.add(Document(ids[0], "Gear pump"))):
        change()
        with corpus.store.read() as snapshot:
            for kept in snapshot._residents.values():
                kept.load()
                assert len(kept.rows._rows.unique()) == kept._table.count_rows()
            assert snapshot.get("id", ["unknown", None], ["id"]).is_empty()
        for name in ids[:4]:
            warm, cold = (one.report(like=name, any_date=True) for one in (corpus, Corpus.open(corpus.name)))
            assert_frame_equal(warm.hits, cold.hits)
            assert_frame_equal(warm.missing, cold.missing)
