import math
import shutil
import signal
import subprocess
import sys
from datetime import date

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st
from placed import at_angles, placed
from polars.testing import assert_frame_equal

import antecede
from antecede import Corpus, writers
from antecede.analysis import nearest as tiles
from antecede.analysis import neighbours as job
from antecede.analysis.population import Population, population
from antecede.analysis.provenance import record_of
from antecede.errors import CorpusError, InputError

LONG = (
    "A valve has a seat of sintered bronze, a stem that runs through a gland, and a spring that holds it shut at rest."
)
RECORDS = [
    {
        "id": "EP1000001A1",
        "title": "valve",
        "abstract": LONG,
        "family_id": "1",
        "angle": 0,
        "filing_date": "2005-06-01",
    },
    {"id": "US7000001B2", "title": "valve, amended", "family_id": "1", "angle": 1, "filing_date": "2006-01-01"},
    {"id": "US7000002B2", "title": "divisional", "abstract": LONG.upper(), "angle": 2, "filing_date": "2007-01-01"},
    {"id": "EP1000001B1", "title": "valve as granted", "angle": 3, "filing_date": "2005-06-01"},
    {"id": "US7000003B2", "title": "pump", "family_id": "2", "angle": 10, "filing_date": "2005-06-01"},
    {"id": "EP1000003A1", "title": "a pump", "family_id": "2", "angle": 20, "filing_date": "2004-01-01"},
    {"id": "doi:10.1000/a", "title": "seals", "angle": 60, "year": 2005},
    {"id": "doi:10.1000/b", "title": "seals", "angle": 60, "year": 2006},
    {"id": "doi:10.1000/c", "title": "glass", "angle": 180, "year": 1999},
]
KILLED = """
import os, signal, sys
from antecede import Corpus
from antecede.analysis import neighbours

def progress(task, done, total):
    if done > 30:
        os.kill(os.getpid(), signal.SIGKILL)

neighbours.PART_DOCUMENTS = 10
neighbours.write_neighbours(Corpus.open(sys.argv[1], progress=progress), sys.argv[2], top=3)
"""


@pytest.fixture(scope="module")
def nine(tmp_path_factory):
    return at_angles(tmp_path_factory.mktemp("nine") / "corpus", RECORDS)


@pytest.fixture(scope="module")
def sixty(tmp_path_factory):
    documents = pl.select(id=pl.format("ZZ{}A1", pl.int_range(10_000, 10_060))).with_columns(title="id")
    return placed(tmp_path_factory.mktemp("sixty") / "corpus", documents, np.random.default_rng(0).normal(size=(60, 8)))


def of(found, name):
    rows = found.filter(id=name)
    assert rows["rank"].to_list() == list(range(1, len(rows) + 1))
    return [(other, round(math.degrees(math.acos(cosine)))) for other, cosine in rows["neighbour", "cosine"].rows()]


def test_relatives_are_left_out_and_others_count_once(nine):
    found = antecede.neighbours(nine)
    assert found.columns == ["id", "rank", "neighbour", "cosine"]
    assert of(found, "EP1000001A1") == [("US7000003B2", 10), ("doi:10.1000/a", 60), ("doi:10.1000/c", 180)]
    assert of(found, "doi:10.1000/b") == [("EP1000003A1", 40), ("EP1000001B1", 57), ("doi:10.1000/c", 120)]


def test_from_one_subset_to_another(nine, cli, tmp_path):
    both = antecede.neighbours(nine, office="EP")
    assert both["id", "neighbour"].rows() == [
        ("EP1000001A1", "EP1000003A1"),
        ("EP1000001B1", "EP1000003A1"),
        ("EP1000003A1", "EP1000001B1"),
    ]
    sides = ["--from", "kind=patent", "--from", "office=US", "--to", "kind=paper", "--to", "before=2001"]
    assert cli("neighbours", nine.name, *sides, "-o", tmp_path / "out.csv").returncode == 0
    found = pl.read_csv(tmp_path / "out.csv")
    assert (len(found), of(found, "US7000003B2")) == (3, [("doi:10.1000/c", 170)])
    record = record_of(tmp_path / "out.csv")
    assert (record["target"], record["date_field"]) == ({"before": "2001", "kind": ["paper"]}, "publication")


def test_earlier_means_surely_earlier(nine):
    found = antecede.neighbours(nine, earlier=True)
    # Not the pump filed on the same day, nor a paper of some time in the same year.
    assert of(found, "EP1000001A1") == [("EP1000003A1", 20), ("doi:10.1000/c", 180)]
    assert of(found, "doi:10.1000/c") == []
    assert record_of(found)["date_field"].startswith("filing")


def test_a_grant_is_no_neighbour_of_its_application(tmp_path):
    records = [
        {"id": "US20110002889A1", "title": "valve", "other_ids": ["application:US12345678"], "angle": 0},
        {"id": "US8000001B2", "title": "valve as granted", "other_ids": ["application:US12345678"], "angle": 1},
        {"id": "US8000002B2", "title": "pump", "angle": 30},
    ]
    assert of(antecede.neighbours(at_angles(tmp_path / "corpus", records)), "US8000001B2") == [("US8000002B2", 29)]


def test_common_titles_and_notices_do_not_chain_families(tmp_path):
    titles = {"a": ("1", "Battery"), "b": ("1", "Cell"), "c": ("2", "Battery"), "d": ("3", "Cell")}
    records = [
        {"id": name, "family_id": family, "title": title, "angle": 30 * len(title)}
        for name, (family, title) in titles.items()
    ]
    records += [{"id": name, "title": name, "abstract": "No abstract available", "angle": ord(name)} for name in "ef"]
    found = antecede.neighbours(at_angles(tmp_path / "corpus", records))
    pairs = set(found["id", "neighbour"].rows())
    assert ("e", "f") in pairs
    assert pairs & {("c", "d"), ("d", "c"), ("c", "b"), ("d", "a")}
    assert found["cosine"].max() < 0.99999


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 12), st.booleans(), st.booleans())
def test_tiles_agree_with_a_plain_search(seed, size, top, earlier, relatives):
    random = np.random.default_rng(seed)

    def drawn(first, count):
        years = pl.Series(random.integers(2000, 2006, count)).replace(2005, None)
        columns = {"digest": np.arange(first, first + count), "group": random.integers(size // 2 + 1, size=count)}
        frame = pl.DataFrame(columns).with_columns(id=pl.col("digest").cast(pl.String), year=years)
        # Whole numbers make ties, and sums that do not depend on their order.
        return Population(None, frame, random.integers(-3, 4, (count, 3)).astype(np.float32))

    queries, among = drawn(0, 23), drawn(100, size)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"TILE_QUERIES": 4, "TILE_CANDIDATES": 7, "PART_QUERIES": 10}.items():
            patch.setattr(tiles, name, value)
        patch.setattr(Population.blocks, "__defaults__", (16,))
        found = tiles.nearest(queries, among, top, earlier="year" if earlier else None, relatives=relatives)
    scores, expected = queries.held @ among.held.T, []
    for row, query in enumerate(queries.documents.iter_rows(named=True)):
        best = {}
        for place, other in enumerate(among.documents.iter_rows(named=True)):
            in_time = not earlier or (other["year"] or 9999) < (query["year"] or 0)
            if in_time and (relatives or other["group"] != query["group"]):
                key = place if relatives else other["group"]
                best[key] = max(best.get(key, -99), scores[row, place])
        expected += [(query["id"], rank, score) for rank, score in enumerate(sorted(best.values())[::-1][:top], 1)]
    assert found["id", "rank", "cosine"].rows() == expected
    assert (scores[found["row"], found["neighbour_row"]] == found["cosine"].to_numpy()).all()
    assert found["neighbour"].equals(among.documents["id"].gather(found["neighbour_row"]))


def test_vectors_read_in_blocks_give_the_same(sixty, monkeypatch):
    whole = antecede.neighbours(sixty)
    monkeypatch.setattr(tiles, "HELD_ROWS", 0)
    monkeypatch.setattr(Population.blocks, "__defaults__", (25,))
    assert_frame_equal(antecede.neighbours(sixty), whole)
    with sixty.store.read() as snapshot:
        vectors = population(snapshot).vectors()
    np.testing.assert_allclose(whole["cosine"], -np.sort(-vectors @ vectors.T)[:, 1:11].ravel(), atol=1e-6)


@pytest.mark.parametrize(("name", "parts"), [("set", "set"), ("one.parquet", "one.parquet.unfinished")])
def test_a_killed_run_is_finished_by_the_next(sixty, tmp_path, monkeypatch, name, parts):
    path, folder = tmp_path / name, tmp_path / parts
    assert subprocess.run([sys.executable, "-c", KILLED, sixty.name, path]).returncode == -signal.SIGKILL
    assert len(list(folder.glob("part-*"))) == 3
    for read in (
        pl.read_parquet,
        pq.read_table,
        lambda at: duckdb.read_parquet(f"{at}/*.parquet").fetchall(),
        record_of,
    ):
        with pytest.raises(Exception, match=r"(?i)parquet|unfinished"):
            read(folder)
    (folder / ".partial-0.parquet").write_bytes(b"PAR1")
    monkeypatch.setattr(job, "PART_DOCUMENTS", 10)
    with pytest.raises(InputError, match="top 3, not 4"):
        job.write_neighbours(sixty, path, top=4)
    done = []
    watched = Corpus.open(sixty.name, progress=lambda task, count, total: done.append(count))
    assert job.write_neighbours(watched, path, top=3) == 180
    assert min(done) == 30
    assert_frame_equal(pl.read_parquet(path), antecede.neighbours(sixty, top=3))
    assert (pq.read_table(path).num_rows, record_of(path)["top"]) == (180, 3)
    assert list(tmp_path.iterdir()) == [path]


def test_a_data_set_is_bound_to_what_it_read(nine, tmp_path):
    corpus, path = Corpus.open(shutil.copytree(nine.name, tmp_path / "corpus")), tmp_path / "set"
    rows = job.write_neighbours(corpus, path, kind="patent")
    before = pl.read_parquet(path)
    corpus.remove("doi:10.1000/c")
    assert job.write_neighbours(corpus, path, kind=["patent"]) == rows
    corpus.add(pl.DataFrame({"id": ["EP1000003A1"], "family_id": ["3"]}), defer_vectors=True)
    with pytest.raises(InputError, match="before this one changed"):
        job.write_neighbours(corpus, path, kind="patent")
    assert pl.read_parquet(path).equals(before)


def test_other_files_and_other_runs_are_left_alone(nine, tmp_path):
    with FileLock(tmp_path / "_lock"), pytest.raises(InputError, match="another process"):
        job.write_neighbours(nine, tmp_path)
    pl.DataFrame({"mine": [date(2020, 1, 1)]}).write_parquet(tmp_path / "part-0.parquet")
    with pytest.raises(InputError, match="something else"):
        job.write_neighbours(nine, tmp_path)
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        job.write_neighbours(nine, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"part-0.parquet", "thesis.tex"}


@pytest.mark.parametrize("name", ["out.xlsx", "out.dta", "out.parquet"])
def test_single_files_record_how_they_were_made(nine, cli, tmp_path, name):
    assert cli("neighbours", nine.name, "--top", 1, "-o", tmp_path / name).returncode == 0
    assert record_of(tmp_path / name) == record_of(antecede.neighbours(nine, top=1))


def test_what_is_lacking_or_too_large_is_said(nine, sixty, corpus, cli, tmp_path, monkeypatch):
    corpus.add(pl.DataFrame({"id": ["a", "b"], "title": ["valve", "pump"]}), defer_vectors=True)
    with pytest.raises(CorpusError, match="2 of 2 documents have no vectors"):
        antecede.neighbours(corpus)
    with pytest.raises(CorpusError, match="needs dates"):
        antecede.neighbours(sixty, earlier=True)
    monkeypatch.setattr(writers, "_EXCEL_ROWS", 5)
    wrong = {
        "from 1 to": ["--top", 0],
        "nothing to be a neighbour": ["--to", "office=JP"],
        "FILTER=VALUE": ["--from", "EP"],
        "for each side": ["--office", "EP", "--to", "office=US"],
        "earlier": ["--date", "filing"],
        "not 36": ["-o", tmp_path / "out.xlsx"],
        "names no format": ["-o", tmp_path / "out.html"],
    }
    for cause, options in wrong.items():
        done = cli("neighbours", nine.name, *options)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert "No document has a neighbour" in cli("neighbours", nine.name, "--must", "seals").stderr
