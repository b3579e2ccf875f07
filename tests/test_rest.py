import io
import json
import os
import re
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import DEMO
from serving import copied, finished_job, finished_upload, served, until

import antecede
from antecede import Corpus, Document
from antecede.encoder import remembered

QUERY = "A pack whose cells sit in a boiling dielectric liquid."
SECRET = "zxqvunfiled"
OWN = "id,title,abstract,publication_date\nmine-1,Kettle pack,Cells sit in a boiling dielectric liquid.,2001-02-03\n"


@pytest.fixture(scope="module")
def server(demo, tmp_path_factory):
    with served(copied(demo, tmp_path_factory.mktemp("rest"))) as running:
        yield running


@pytest.fixture
def api(server):
    with server.client() as client:
        yield client


def records(frame):
    return json.loads(json.dumps(frame.to_dicts(), default=str))


@pytest.mark.parametrize(
    "options",
    [
        {"text": QUERY},
        {"text": QUERY, "before": "2015", "kind": "patent", "top": 5},
        {"text": QUERY, "ranking": "vector", "every_member": True},
        {"text": QUERY * 90},
        {"text": QUERY, "relevant": ["ZZ1000102A1"], "not_relevant": ["ZZ1000120A1"]},
        {"like": "zz 1000120 a1"},
        {"classification": ["H01M"]},
    ],
)
def test_rest_gives_the_hits_that_python_does(api, demo, options):
    found, report = api.post("search", json=options).json(), demo.report(**options)
    assert found["hits"] == records(report.hits) != []
    assert (found["cutoff"], found["missing"]) == (report.cutoff, records(report.missing))


def test_one_text_has_one_vector_and_one_list_of_hits_in_every_interface(api, demo, cli, tmp_path):
    table = pl.DataFrame({"id": ["q"], "title": ["Kettle pack"], "abstract": [QUERY]})
    table.write_csv(tmp_path / "q.csv")
    cli("encode", tmp_path / "q.csv", "-o", tmp_path / "v.parquet")
    vector = api.post("encode", json={"texts": table.to_dicts()}).json()["vectors"][0]["vector"]
    assert (
        [vector]
        == antecede.encode(table)["vector"].to_list()
        == pl.read_parquet(tmp_path / "v.parquet")["vector"].to_list()
    )
    printed = json.loads(cli("search", demo.name, QUERY, "--format", "json").stdout)
    assert api.post("search", json={"text": QUERY}).json()["hits"] == printed
    assert api.post("search/batch", json={"queries": table.to_dicts()}).json()["hits"] == records(
        demo.search_batch(table)
    )


def test_searches_that_arrive_together_each_get_their_own_answer(api, demo):
    titles = pl.read_ndjson(DEMO / "documents.jsonl")["title"].drop_nulls().head(24).to_list()
    with ThreadPoolExecutor(25) as pool:
        *found, empty = pool.map(lambda text: api.post("search", json={"text": text, "top": 3}), [*titles, "?"])
    assert empty.status_code == 400
    for title, reply in zip(titles, found, strict=True):
        report = demo.report(title, top=3)
        assert reply.json()["missing"] == records(report.missing)
        assert [(hit["id"], hit["reasons"]) for hit in reply.json()["hits"]] == report.hits.select(
            "id", "reasons"
        ).rows()


def test_vectors_search_by_vector_and_similarity_agree_with_numpy(api):
    ids = pl.read_ndjson(DEMO / "documents.jsonl")["id"].to_list()
    stored = {
        row["id"]: row["vector"] for row in api.post("vectors", json={"ids": ids}).json()["vectors"] if row["vector"]
    }
    names, matrix = list(stored), np.array(list(stored.values()))
    hits = api.post("search", json={"vector": (7e200 * matrix[0]).tolist(), "every_member": True, "top": 5}).json()[
        "hits"
    ]
    assert [hit["score"] for hit in hits] == pytest.approx(np.sort(matrix @ matrix[0])[::-1][:5], abs=1e-5)
    scored = api.post("similarity/pairs", json={"pairs": [names[:2], [names[0], "absent"]]}).json()
    assert [row["cosine"] for row in scored["scores"]] == [pytest.approx(matrix[0] @ matrix[1], abs=1e-5), None]
    assert "1 of 2 pairs" in " ".join(scored["notes"])
    texts = api.post("documents", json={"ids": names[:2]}).json()["documents"]
    asked = {"texts": [{"title": text["title"], "abstract": text["abstract"]} for text in texts]}
    assert np.allclose(api.post("similarity/texts", json=asked).json()["cosines"], matrix[:2] @ matrix[:2].T, atol=1e-5)


def test_citations_both_ways_are_those_of_the_table(api):
    table, name = pl.read_csv(DEMO / "citations.csv"), "ZZ1000120A1"
    links = api.get("citations", params={"id": name}).json()
    assert {link["id"] for link in links["cites"]} == set(table.filter(citing=name)["cited"])
    assert {link["id"] for link in links["cited_by"]} == set(table.filter(cited=name)["citing"])
    assert [link["id"] for link in links["family"]] == ["XX2000120A1"]
    assert "ZZ0900001A1" in [link["id"] for link in links["cites"] if not link["held"]]


def test_an_excerpt_is_the_documents_own_words_with_the_querys_marked(api, demo):
    [hit] = api.post("search", json={"text": "tapered plenums, blowers", "top": 1, "excerpts": True}).json()["hits"]
    pieces = hit["excerpt"]["pieces"]
    assert "".join(piece["text"] for piece in pieces) in demo.show(hit["id"])["abstract"][0]
    assert {piece["text"] for piece in pieces if piece["shared"]} == {"plenum", "blower"}


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("search", {}, 400, "the query is empty"),
        ("search", {"like": "absent"}, 404, "unknown id"),
        ("search", {"text": "pump", "befor": "2010"}, 422, "befor"),
        ("search", {"text": "pump", "before": "soon"}, 400, "soon"),
        ("search", {"text": "pump", "top": 1001}, 422, "1000"),
        ("search", {"text": "a" * 500_001}, 422, "500000"),
        ("search", {"vector": [1.0]}, 400, "384"),
        ("search", {"vector": [0.0] * 384}, 400, "zeros"),
        ("search", {"file": "/etc/hostname"}, 422, "file"),
        ("search", {"text": "pump", "corpora": ["../served"]}, 422, "pattern"),
        ("encode", {"texts": [{"text": "pump"}], "model": "other"}, 422, "model"),
        ("encode", {"texts": [{"text": "pump"}] * 1001}, 422, "1000"),
        ("encode", {"texts": [{"text": "pump"}, {}]}, 400, "text 2 is empty"),
        ("similarity/pairs", {"pairs": [["a", "b"]], "measures": ["oasis"]}, 409, "train"),
        ("jobs/chart", {"file": "/etc/hostname"}, 422, "file"),
    ],
)
def test_bad_input_gets_its_cause(api, route, body, status, cause):
    reply = api.post(route, json=body)
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text
    assert len(reply.text) < 500


def test_broken_and_oversized_bodies_are_refused(api):
    def status(content):
        return api.post("search", content=content, headers={"content-type": "application/json"}).status_code

    assert status(b"[" * 200_000) == 400
    assert {status(body) for body in (b'{"text": "\\ud800"}', b'{"vector": [NaN]}', b"\xff", b"")} <= {400, 422}
    assert status(b" " * 16_000_001) == status(iter([b" " * 1_000_000] * 17)) == 413


def test_a_draft_is_read_and_is_in_no_log(api, server):
    assert api.post("drafts", files={"file": ("draft.md", f"# Pump\n\n{SECRET}")}).json()["text"].endswith(SECRET)
    assert api.post("drafts", files={"file": ("../a.rtf", rb"{\rtf1 x}")}).json()["error"].startswith("a.rtf is an RTF")
    api.post("search", json={"text": SECRET})
    api.post("search", json={"like": SECRET})
    api.get(f"{SECRET}/x")
    api.post("graphql", params={"query": f"{{{SECRET}}}"})
    until(lambda: "graphql 400" in server.log.read_text())
    assert SECRET not in server.log.read_text() + api.get(f"{server.url}/metrics").text
    assert re.search(
        r'antecede_requests_total\{route="[^"]*/search",status="404"\}', api.get(f"{server.url}/metrics").text
    )


def cached_passages(name):
    with closing(sqlite3.connect(remembered.cache_file())) as database:
        return database.execute("SELECT key FROM vectors WHERE document = ?", [remembered._document(name)]).fetchall()


def test_an_upload_is_searched_with_the_public_corpus_and_then_deleted(api, server):
    files = [
        ("files", ("C:\\x\\..\\own.csv", OWN + ",No id,Text.,\n")),
        ("citations", ("c.csv", "citing,cited\nmine-1,ZZ1000101A1\n")),
    ]
    assert api.post("corpora/mine", files=files).status_code == 202
    upload = finished_upload(api, "mine")
    assert (upload["added"], upload["rejected"], upload["rejections"][0]["source"]) == (1, 1, "own.csv")
    both = {"corpora": ["mine", "public"]}
    hits = api.post("search", json={"text": QUERY, **both}).json()["hits"]
    assert (hits[0]["id"], len(hits)) == ("mine-1", 10)
    assert "mine-1" in api.get("citations", params={"id": "ZZ1000101A1", **both}).text
    assert "mine-1" not in api.post("search", json={"text": QUERY}).text
    chart = finished_job(api, "chart", text="1. A pack comprising: cells; and a boiling dielectric liquid.", **both)
    report = api.get(f"results/{chart['id']}/report")
    assert "mine-1" in report.text and str(server.folder.parent) not in report.text
    assert chart["tables"] == ["chart", "elements", "references", "cells", "pairs"]
    assert cached_passages("mine-1")
    assert api.delete("corpora/mine").status_code == 204
    assert not cached_passages("mine-1")
    assert (
        api.post("search", json={"text": QUERY, **both}).status_code
        == api.get(f"results/{chart['id']}").status_code
        == 404
    )
    assert not [
        file for file in (server.folder / "server").rglob("*") if file.is_file() and b"mine" in file.read_bytes()
    ]


def test_a_job_gives_pythons_table_and_a_failed_one_its_cause(api, demo):
    job = finished_job(api, "neighbours", top=2, source={"kind": "paper"})
    table = api.get(f"results/{job['id']}/tables/{job['tables'][0]}", params={"format": "parquet"})
    assert pl.read_parquet(io.BytesIO(table.content)).equals(antecede.neighbours(demo, top=2, source={"kind": "paper"}))
    assert api.get(f"results/{job['id']}/report").status_code == 404
    failed = finished_job(api, "overlap", like="absent")
    assert "unknown id 'absent'" in failed["error"]
    assert api.get(f"results/{failed['id']}/report").status_code == 409


def test_overload_is_refused_with_a_time_to_come_back(api):
    started = [api.post("jobs/novelty", json={}) for _ in range(5)]
    assert [reply.status_code for reply in started] == [202] * 4 + [429]
    assert int(started[-1].headers["retry-after"]) > 0
    assert {api.delete(f"results/{reply.json()['id']}").status_code for reply in started[:4]} == {204}
    with ThreadPoolExecutor(60) as pool:
        replies = list(pool.map(lambda _: api.post("encode", json={"texts": [{"text": QUERY}] * 16}), range(60)))
    assert {(reply.status_code, "retry-after" in reply.headers) for reply in replies} == {(200, False), (429, True)}


def test_an_accepted_upload_survives_a_kill_and_other_writers_need_no_restart(demo, tmp_path):
    folder = copied(demo, tmp_path)
    with served(folder) as first, first.client() as api:
        assert api.post("corpora/mine", files={"files": ("own.csv", OWN)}).status_code == 202
        first.process.kill()
    with served(folder) as second, second.client() as api:
        assert finished_upload(api, "mine")["state"] == "done"
        assert api.get("corpora/mine").json()["vectors"] == 1
        assert api.post("search", json={"like": "late"}).status_code == 404
        Corpus.open(folder).add(Document("late", "Marmalade press"))
        assert api.post("search", json={"text": "marmalade press"}).json()["hits"][0]["id"] == "late"
    assert Corpus.open(folder).check() == []


def children_of(parent):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            found += [int(status.parent.name)] * (f"\nPPid:\t{parent}\n".encode() in status.read_bytes())
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_child_waits_at_a_low_priority_and_may_die_meanwhile(demo, tmp_path):
    with served(copied(demo, tmp_path)) as server, server.client() as api:
        parent = server.process.pid
        finished_job(api, "neighbours", top=1)
        [child] = until(lambda: children_of(parent))
        until(lambda: os.getpriority(os.PRIO_PROCESS, child) > os.getpriority(os.PRIO_PROCESS, parent))
        # Linux compares priorities only within one session.
        assert (os.getsid(child), os.getpgid(child)) == (os.getsid(parent), child)
        os.kill(child, signal.SIGKILL)
        until(lambda: not children_of(parent))
        api.get("jobs")  # by which time the server has seen it go
        assert finished_job(api, "neighbours", top=1)["state"] == "done"
        [child] = until(lambda: children_of(parent))
    until(lambda: not Path(f"/proc/{child}/fd/0").exists())


def test_the_example_in_the_docs_runs(server, monkeypatch, capsys):
    monkeypatch.setenv("ANTECEDE_URL", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    exec(re.search(r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/rest.md").read_text(), re.S)[1], {})
    assert [line[:2] for line in capsys.readouterr().out.splitlines()][:3] == ["1 ", "2 ", "3 "]
