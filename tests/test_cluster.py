"""What only a cluster has. The tests marked `both_stores` hold it to all that a folder does."""

import json
import os
import random
import shutil
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2 as httpx
import numpy as np
import polars as pl
import pytest
from clusters import call, free_ports
from conftest import run
from polars.testing import assert_frame_equal
from serving import finished_job, finished_upload, served, until

import antecede
from antecede import Corpus, Document
from antecede.encoder.card import DEFAULT_MODEL, find_model
from antecede.errors import CorpusError, InputError, UnavailableError
from antecede.server.tokens import Tokens
from antecede.store import EVERYTHING, Changes, Where, copying
from antecede.store.opensearch import client, head, nearest, table, writer

pytestmark = pytest.mark.parametrize("store", ["cluster"], indirect=True)

QUERY = "cooling a battery in a dielectric liquid"
PUMP = Document("a", "Gear pump")


def rows_in(node, corpus, name):
    return call(node, "GET", f"{corpus.store.address.index(name)}/_count")["count"]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("opensearch://me:secret@127.0.0.1/a", "OPENSEARCH_PASSWORD"),
        ("opensearch://127.0.0.1:9200", "must end in a name"),
        ("opensearch://127.0.0.1/a*", "must end in a name"),
        ("opensearch://127.0.0.1/_all", "must end in a name"),
        ("opensearch://127.0.0.1/a/../b", "must end in a name"),
        ("opensearch://127.0.0.1:99999/a", "not of the form"),
        ("opensearch:///a", "not of the form"),
        ("opensearch://127.0.0.1/a?shard=2", "takes the options"),
        ("opensearch://127.0.0.1/a?shards=0", "takes the options"),
        ("opensearch:/127.0.0.1/a", "a corpus is a folder"),
    ],
)
def test_a_bad_address_is_explained(store, cli, address, cause):
    done = cli("info", address)
    assert (done.returncode, cause in done.stderr, "secret" in done.stderr) == (1, True, False)


def test_with_the_cluster_down_a_command_says_so_without_trying_again(store, cli, monkeypatch):
    monkeypatch.setattr(client.time, "sleep", pytest.fail)
    nodes = ",".join(f"127.0.0.1:{port}" for port in free_ports(2))
    for command in (["search", "pump"], ["add"], ["serve"], ["token", "list"]):
        done = cli(command[0], f"opensearch://{nodes}/a", *command[1:])
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert f"the cluster at {nodes} is not available" in done.stderr


@contextmanager
def in_front_of(node, answer, certificate=None):
    """A proxy. `answer` gets the request and a function that passes it on; if it gives None, the line is cut."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {"content-type": "application/json"}
            response = answer(self, lambda: behind.request(self.command, self.path, content=content, headers=headers))
            if response is not None:
                self.send_response(response.status_code)
                self.send_header("content-type", response.headers.get("content-type", "text/plain"))
                self.end_headers()
                self.wfile.write(response.content)

        do_GET = do_POST = do_PUT = do_DELETE = relay

        def log_message(self, *_):
            pass

    with (
        httpx.Client(base_url=f"http://{node}", trust_env=False, timeout=100) as behind,
        ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy,
    ):
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def test_a_password_goes_only_over_verified_tls(demo, node, tmp_path, monkeypatch):
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", tmp_path / "key", "-out", tmp_path / "authority"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files], check=True)
    (tmp_path / "both").write_text((tmp_path / "key").read_text() + (tmp_path / "authority").read_text())
    seen = []

    def guarded(request, pass_on):
        seen.append(request.headers["authorization"])
        return pass_on() if seen[-1] == "Basic bWU6cmlnaHQ=" else httpx.Response(401)

    monkeypatch.setenv("OPENSEARCH_USERNAME", "me")
    monkeypatch.setenv("OPENSEARCH_PASSWORD", "wrong")
    with pytest.raises(UnavailableError, match="tls=off"):
        Corpus.open(demo.name)
    with in_front_of(node, guarded, tmp_path / "both") as proxy:
        address = demo.name.replace(node, proxy)
        with pytest.raises(UnavailableError, match="OPENSEARCH_CA_FILE"):
            Corpus.open(address)
        assert seen == []
        monkeypatch.setenv("OPENSEARCH_CA_FILE", str(tmp_path / "authority"))
        with pytest.raises(CorpusError, match="check OPENSEARCH_USERNAME"):
            Corpus.open(address)
        monkeypatch.setenv("OPENSEARCH_PASSWORD", "right")
        assert Corpus.open(address).info() == demo.info()


def test_lost_answers_double_nothing(place, node):
    chance = random.Random(0)

    def lossy(request, pass_on):
        response = pass_on()
        return None if chance.random() < 0.25 else response

    location = place()
    with in_front_of(node, lossy) as proxy:
        corpus = Corpus.open(location.replace(node, proxy), create=True)
        for title in ("Pump", "Valve", "Lens"):
            corpus.add(pl.DataFrame({"id": ["a", "b", title], "title": title, "citations": [["a", "z"]] * 3}))
    corpus = Corpus.open(location)
    assert corpus.show("a", "b", "Pump")["title"].to_list() == ["Lens", "Lens", "Pump"]
    assert [corpus.info()[count] for count in ("documents", "vectors", "citations")] == [5, 5, 10]
    assert corpus.check() == []


@pytest.mark.parametrize("flaw", [{"timed_out": True}, {"_shards": {"failed": 1}}])
def test_part_of_an_answer_is_an_error(demo, node, monkeypatch, flaw):
    def partial(request, pass_on):
        response = pass_on()
        return httpx.Response(200, json=response.json() | flaw) if "_search" in request.path else response

    monkeypatch.setattr(client, "READ_PATIENCE", 0.1)
    with in_front_of(node, partial) as proxy, pytest.raises(UnavailableError, match="only part"):
        Corpus.open(demo.name.replace(node, proxy)).search(QUERY)


def test_writes_back_off_while_the_cluster_refuses_them(corpus, node, monkeypatch):
    """With this block, which a full disk sets, the request succeeds and each of its items gets a 429."""
    corpus.add(PUMP, defer_vectors=True)

    def block(value):
        settings = {"index.blocks.read_only_allow_delete": value}
        assert call(node, "PUT", f"{corpus.store.address.index('documents')}/_settings", settings)["acknowledged"]

    block(True)
    with monkeypatch.context() as patch, pytest.raises(UnavailableError, match="disk usage"):
        patch.setattr(client, "WRITE_PATIENCE", 0.3)
        corpus.add(Document("b", "Valve"), defer_vectors=True)
    threading.Timer(1, block, [None]).start()
    assert corpus.add(Document("c", "Lens"), defer_vectors=True).added == 1
    assert sorted(corpus.search(kind="other")["id"]) == ["a", "c"]


def test_one_refused_item_fails_its_batch(corpus):
    corpus.add(PUMP, defer_vectors=True)
    with pytest.raises(CorpusError, match="refused"):
        corpus.add(Document("b", "Valve"), Document("c", "Lens", family_id="9" * 40_000), defer_vectors=True)
    assert corpus.info()["documents"] == 1


def test_a_writer_that_was_taken_for_dead_can_change_nothing(corpus, node, monkeypatch):
    corpus.add(PUMP, Document("b", "Valve"), defer_vectors=True)
    monkeypatch.setattr(head, "LEASE_SECONDS", 0.5)
    monkeypatch.setattr(head.Lease, "_keep", lambda *_: None)
    with corpus.store.write() as cut_off:
        old = cut_off.snapshot.get("id", ["a", "b"], Changes().documents.columns)
        Corpus.open(corpus.name).add(Document("a", "Vane pump"), defer_vectors=True)
        with pytest.raises(CorpusError, match="took over"):
            cut_off.write(Changes(old.with_columns(title=pl.lit("Ghost"))))
    assert corpus.show("a", "b")["title"].to_list() == ["Vane pump", "Valve"]
    assert (corpus.info()["documents"], corpus.check()) == (2, [])


def test_old_rows_go_after_a_day_and_a_reader_that_needed_them_is_told(corpus, node, monkeypatch):
    corpus.add(PUMP, defer_vectors=True)
    with pytest.raises(CorpusError, match="while this read it"), corpus.store.read():
        corpus.add(Document("a", "Vane pump"), defer_vectors=True)
        assert rows_in(node, corpus, "documents") == 2
        monkeypatch.setattr(writer, "KEEP_DEAD_SECONDS", 0)
        corpus.add(defer_vectors=True)
        corpus.add(defer_vectors=True)
    assert rows_in(node, corpus, "documents") == 1
    corpus.remove("a")
    assert rows_in(node, corpus, "documents") == 0


def test_anothers_index_is_left_alone(corpus, node):
    call(node, "PUT", f"{corpus.store.address.index('documents')}/_doc/1?refresh=true", {"theirs": 1})
    with pytest.raises(CorpusError, match="not this corpus's"):
        corpus.add(PUMP)
    assert rows_in(node, corpus, "documents") == 1


def test_a_newer_format_is_refused(corpus, node):
    corpus.add(PUMP, defer_vectors=True)
    call(
        node,
        "POST",
        f"{corpus.store.address.index('corpus')}/_update/head",
        {"doc": {"manifest": {"antecede_format": 9}}},
    )
    with pytest.raises(CorpusError, match="format 9"):
        Corpus.open(corpus.name)


def test_filters_pass_what_they_pass_in_a_folder(demo, demo_folder):
    chance = random.Random(0)
    with demo.store.read() as cluster, demo_folder.store.read() as folder:
        rows = pl.concat(folder.scan(["text", "owner_words"])).drop_nulls()
        for text, owners in rows.sample(60, seed=0, with_replacement=True).rows():
            words, names = text.split(), owners.replace("|", "").split()
            start = chance.randrange(len(words))
            phrase = " ".join(words[start : start + chance.randint(1, 3)]).upper()
            phrase = chance.choice([phrase, phrase.replace(" ", "-"), f"{phrase[: 1 + len(phrase) * 3 // 4]}*"])
            name = tuple(chance.choice([word, f"{word[:2]}*"]) for word in chance.sample(names, min(2, len(names))))
            for where in (Where(must=(phrase,)), Where(without=(phrase,)), Where(owners=(name,))):
                found = [{name for some in one.scan(["id"], where) for name in some["id"]} for one in (cluster, folder)]
                assert found[0] == found[1], where


def test_a_prefix_with_too_many_completions_is_refused_not_cut_short(corpus):
    corpus.add(
        pl.select(id=pl.int_range(1_200).cast(str), title=pl.format("type x{}", pl.int_range(1_200))),
        defer_vectors=True,
    )
    assert len(corpus.search(must="x*", top=2_000)) == 1_200
    assert len(corpus.search(must="type x1*", top=2_000)) == 311
    with pytest.raises(InputError, match="more letters"):
        corpus.search(must="type x*")


@pytest.mark.parametrize("where", [EVERYTHING, Where(must=("battery",)), Where(without=("the",))])
@pytest.mark.parametrize("most", [8, 10_000])
def test_every_way_to_the_nearest_vectors_is_exact(demo, demo_folder, monkeypatch, where, most):
    for module, limit, value in [(nearest, "MAX_NAMED", 0), (nearest, "MAX_K", most), (table, "ROWS_PER_PAGE", 7)]:
        monkeypatch.setattr(module, limit, value)
    queries = antecede.encode(pl.DataFrame({"id": ["1", "2"], "text": [QUERY, "wind turbine"]}))["vector"].to_numpy()
    with demo.store.read() as cluster, demo_folder.store.read() as folder:
        found, exact = (one.nearest(queries, where, 5) for one in (cluster, folder))
    np.testing.assert_allclose(found["score"], exact["score"], atol=1e-6)


def test_a_copy_there_and_back_is_equal_however_it_is_interrupted(demo_folder, place, tmp_path, cli, monkeypatch):
    source, large = demo_folder.copy(tmp_path / "source"), random.Random(0).randbytes(2_500_000)
    with source.store.write() as changing:
        changing.write(Changes(blobs={"model": large}))
    monkeypatch.setattr("antecede.ingest.vectors.encode_batch", pytest.fail)
    monkeypatch.setattr("antecede.store.lance.tables.ROWS_PER_SCAN", 60)
    monkeypatch.setattr(copying, "ROWS_PER_WRITE", 60)
    there = f"{place()}?shards=2"
    for task in ("Copying documents", "Copying citations"):
        with pytest.raises(ZeroDivisionError):
            Corpus.open(source.name, progress=lambda now, done, _, task=task: now == task and done and 1 / 0).copy(
                there
            )
        assert "unfinished copy" in cli("search", there, QUERY).stderr
    assert cli("copy", source.name, there).returncode == cli("copy", there, tmp_path / "back").returncode == 0
    assert "already" in cli("copy", source.name, there).stderr
    assert "other shards" in cli("add", there.replace("=2", "=3")).stderr
    for name in ("source", "back"):
        Corpus.open(tmp_path / name).export(tmp_path / f"{name}.parquet", vectors=True)
    assert_frame_equal(*(pl.read_parquet(tmp_path / f"{name}.parquet").sort("id") for name in ("source", "back")))
    with Corpus.open(tmp_path / "back").store.read() as snapshot:
        assert snapshot.blob("model") == large


def test_it_ranks_as_well_as_a_folder_and_leaves_no_scratch(demo, demo_folder, node):
    on_cluster, in_folder = (antecede.evaluate(corpus, "cutoff") for corpus in (demo, demo_folder))
    np.testing.assert_allclose(on_cluster["map@100"], in_folder["map@100"], rtol=0.03)
    assert call(node, "GET", "*--scratch-*/_alias") == {}


@pytest.mark.parametrize(
    "command",
    [
        "neighbours",
        "novelty",
        "flows",
        "compare PAIRS",
        "twins",
        "map",
        "portfolio --owner OWNER",
        "chart --like CLAIMED",
        "overlap --like CLAIMED",
    ],
)
def test_a_job_gives_what_it_gives_in_a_folder(demo, demo_folder, cli, tmp_path, command):
    with demo_folder.store.read() as snapshot:
        known = pl.concat(snapshot.scan(["id", "claims", "organisations"])).drop_nulls().sort("id")
    known.select("id", other=pl.col("id").reverse()).write_csv(tmp_path / "pairs.csv")
    values = {"PAIRS": tmp_path / "pairs.csv", "OWNER": known["organisations"][-1][0], "CLAIMED": known["id"][-1]}
    name, *options = (values.get(word, word) for word in command.split())
    tables = []
    for number, corpus in enumerate((demo, demo_folder)):
        done = cli(name, corpus.name, *options, "-o", tmp_path / f"{number}.parquet")
        assert done.returncode == 0, done.stderr
        tables.append(pl.read_parquet(tmp_path / f"{number}.parquet"))
    assert len(tables[0])
    assert_frame_equal(*tables, abs_tol=0.02)


def test_a_model_in_a_folder_reaches_a_machine_that_lacks_it(corpus, tmp_path, monkeypatch):
    model = shutil.copytree(find_model("sentence-transformers/all-MiniLM-L6-v2").folder, tmp_path / "tuned")
    corpus.add(PUMP, Document("b", "Contact lens"))
    corpus.switch_model(model)
    expected = corpus.search("eye", ranking="vector")["score"].to_list()
    shutil.rmtree(model)
    elsewhere = os.environ | {"ANTECEDE_CACHE": str(tmp_path / "cache")}
    done = run("search", corpus.name, "eye", "--ranking", "vector", "--format", "json", env=elsewhere)
    assert [hit["score"] for hit in json.loads(done.stdout)] == pytest.approx(expected)
    corpus.switch_model(DEFAULT_MODEL)
    with corpus.store.read() as snapshot:
        assert snapshot.blobs == []


def test_sync_remembers_its_folder(corpus, cli, tmp_path):
    (tmp_path / "inbox").mkdir()
    for name, arguments in (("a", [tmp_path / "inbox"]), ("b", [])):
        (tmp_path / "inbox" / f"{name}.jsonl").write_text(json.dumps({"id": name, "title": "Pump"}))
        assert cli("sync", corpus.name, *arguments).returncode == 0
    assert corpus.info()["vectors"] == 2


def test_two_servers_share_documents_tokens_and_trained_models(demo_folder, place, tmp_path, monkeypatch, cli):
    corpus = demo_folder.copy(place())
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    tokens = Tokens(corpus.name)
    with served(corpus.name, log=tmp_path / "1.log") as one, served(corpus.name, log=tmp_path / "2.log") as other:
        token = tokens.create("ada", "write")
        corpus.add(Document("new", "Zeppelin mooring mast"))
        assert cli("train", corpus.name, "topics", "--topics", 5).returncode == 0
        for server in (one, other):
            with server.client() as stranger, server.client(token) as ada:
                assert stranger.post("search", json={"text": QUERY}).status_code == 401
                assert ada.post("search", json={"text": "zeppelin"}).json()["hits"][0]["id"] == "new"
        with one.client(token) as ada:
            assert finished_job(ada, "map", measure="topic-cosine")["state"] == "done"
            ada.post("corpora/own", files={"files": ("own.csv", "id,title\nmine,Airship hangar")}).raise_for_status()
            assert finished_upload(ada, "own")["state"] == "done"
            hits = ada.post(
                "search", json={"text": "airship hangar, zeppelin mooring mast", "corpora": ["public", "own"]}
            ).json()["hits"]
            assert {hit["id"] for hit in hits[:2]} == {"mine", "new"}
        assert until(lambda: tokens.list()["requests"].item() >= 2)
        assert tokens.revoke("ada") == 1
        for server in (one, other):
            with server.client(token) as ada:
                assert ada.post("search", json={"text": QUERY}).status_code == 401


def test_a_server_outlives_its_cluster_and_lets_nobody_in_meanwhile(demo, node, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with ExitStack() as behind:
        proxy = behind.enter_context(in_front_of(node, lambda _, pass_on: pass_on()))
        with served(demo.name.replace(node, proxy), log=tmp_path / "log") as server, server.client() as api:
            assert api.post("search", json={"text": QUERY}).status_code == 200
            behind.close()
            refused = api.post("search", json={"text": QUERY})
            assert (refused.status_code, refused.headers["retry-after"], proxy in refused.text) == (503, "10", False)
            assert [api.get(f"{server.url}/health{path}").status_code for path in ("", "/ready")] == [200, 503]
