"""Syncing real corpora from the stand-ins."""

import json
import logging
import os
import subprocess
import threading
import time
from itertools import islice
from pathlib import Path

import pytest
from conftest import COMMAND
from filelock import FileLock
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sync_servers import DROPPED, KEYS, OPS_BASIC, days_ago, paper, publication, work
from sync_servers import world as world

import antecede
from antecede import Citation, Corpus, Document
from antecede.errors import CorpusError
from antecede.sources import SERVICES, clock
from antecede.sources.service import Selection
from antecede.store import Changes
from antecede.syncing import cited, intake, rounds, subscriptions
from antecede.syncing.memory import BLOB, Subscription
from antecede.syncing.searches import Search


def sync(corpus, source=None, **options):
    outcomes = antecede.sync(corpus, source, defer_vectors=True, **options)
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    return outcomes


def added(corpus, source=None, **options):
    return sum(outcome.summary.added for outcome in sync(corpus, source, **options))


def held(corpus):
    with corpus.store.read() as snapshot:
        return {name for rows in snapshot.scan(["id"]) for name in rows["id"]}


def test_from_nothing_to_a_search_without_a_key(world, corpus, cli, monkeypatch, shared):
    monkeypatch.delenv("OPENALEX_API_KEY")
    world.openalex.records = json.loads((shared / "formats/samples/openalex/api_page_1.json").read_text())["results"]
    done = cli("sync", corpus.name, "openalex", "--query", "science mapping")
    assert (done.returncode, done.stdout) == (
        0,
        "openalex (science mapping): 2 added, 0 updated, 0 unchanged, 0 rejected\n",
    )
    assert corpus.info()["vectors"] == 2
    assert corpus.search("an R package for bibliometrics")["id"][0] == "openalex:W2755950973"


def test_a_later_sync_fetches_the_new_and_in_the_end_the_late(world, corpus):
    server = world.openalex
    server.records = [work(1, "2001-01-01"), work(2, days_ago(3)), work(3, "1999-12-31")]
    assert added(corpus, "openalex", query="valve", since="2000") == 2
    world.clock.skip(10)
    server.records += [work(4, days_ago(-5)), work(5, days_ago(20)), work(6, "2005-05-05")]
    server.requests.clear()
    [outcome] = sync(corpus)
    assert (outcome.summary.added, outcome.summary.unchanged) == (2, 1)
    assert {request.query["filter"] for request in server.requests} == {
        "from_publication_date:2024-05-16,to_publication_date:2024-06-25"
    }
    world.clock.skip(20)
    assert added(corpus) == 1
    assert held(corpus) == {f"openalex:W{n}" for n in (1, 2, 4, 5, 6)}
    assert added(corpus, "openalex", query="valve", since="1999") == 1
    assert subscriptions(corpus).select("number", "since", "up_to_date").rows() == [(1, "1999-01-01", True)]


def test_the_limit_is_remembered_and_what_is_new_comes_first(world, corpus):
    world.openalex.records = [work(n, days_ago(n)) for n in range(1, 151)]
    [outcome] = sync(corpus, "openalex", query="valve", limit=20)
    assert outcome.stopped_at == 20
    assert held(corpus) == {f"openalex:W{n}" for n in range(1, 21)}
    world.clock.skip(1)
    world.openalex.records.append(work(999, days_ago(-1)))
    assert added(corpus) == 20
    assert "openalex:W999" in held(corpus)
    [outcome] = sync(corpus, limit=500)
    assert (len(held(corpus)), outcome.stopped_at) == (151, None)


def test_a_first_try_stops_at_a_thousand(world, corpus):
    world.scholar.records = [paper(n, "2020-01-01") for n in range(1, 1202)]
    assert added(corpus, "semantic-scholar", classes=["Physics"]) == 1000
    world.scholar.script = [None, (400, {"error": "Invalid token"})]  # so it starts that window again
    assert added(corpus, limit=5000) == 201


class Basket:
    """An intake that needs no corpus."""

    def __init__(self):
        self.found = []

    def take(self, found):
        self.found += found

    def held(self, ids, having="id"):
        return set(ids) & self.ids()

    def ids(self):
        return {one.id for one in self.found if isinstance(one, Document)}


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    ages=st.dictionaries(st.integers(-3, 60) | st.integers(0, 20_000), st.integers(1, 90), max_size=8),
    limit=st.integers(60, 400),
)
def test_every_record_arrives_whatever_the_cap_and_the_limit(world, monkeypatch, ages, limit):
    monkeypatch.delenv("OPENALEX_API_KEY", raising=False)
    world.clock.__init__()
    days = [days_ago(age) for age, count in ages.items() for _ in range(count)]
    world.openalex.records, world.openalex.reach = [work(n, day) for n, day in enumerate(days, 1)], 200
    service, subscription, basket = SERVICES["openalex"](), Subscription("openalex", Selection("valve")), Basket()
    service.cap = 200
    for _ in range(len(days) // limit + 5):
        before = len(basket.ids())
        done = Search(service, subscription, basket, limit).follow()
        assert len(basket.ids()) - before <= limit
        world.clock.skip(1)
    assert done and len(basket.ids()) == len(days)


def test_a_search_goes_on_when_its_key_has_come_or_gone(world, monkeypatch):
    world.openalex.records = [work(n, "2020-01-01") for n in range(1, 351)]
    subscription, basket = Subscription("openalex", Selection("valve")), Basket()
    for key, limit, count in [("a-key", 150, 150), ("", 250, 250), ("a-key", 1000, 350)]:
        monkeypatch.setenv("OPENALEX_API_KEY", key)
        Search(SERVICES["openalex"](), subscription, basket, limit).follow()
        assert len(basket.ids()) == count


def test_ops_splits_by_date_past_2000_hits_and_names_a_day_that_has_more(world):
    days = [days_ago(100 + 7 * (n % 300)) for n in range(2300)] + ["2001-02-03"] * 2001
    world.ops.records = [publication(1_000_000 + n, day) for n, day in enumerate(days)]
    basket = Basket()
    assert Search(SERVICES["ops"](), Subscription("ops", Selection("valve")), basket, 10_000).follow()
    assert len(basket.ids()) == 4300
    [missed] = [one for one in basket.found if not isinstance(one, Document)]
    assert missed.record == "2001-02-03 to 2001-02-03" and "2,001 hits" in missed.cause


def test_uspto_fetches_a_full_text_once_and_one_that_was_late(world, corpus):
    for number in (11_000_001, 11_000_002):
        world.uspto.grant(number, days_ago(4))
    late = world.uspto.files.pop("11000002.xml")
    assert added(corpus, "uspto", classes=["F16K"]) == 2
    world.uspto.files["11000002.xml"] = late
    world.uspto.requests.clear()
    sync(corpus)
    assert [Path(request.path).name for request in world.uspto.requests] == ["search", "11000002.xml"]
    assert corpus.show("US11000002B2")["abstract"].to_list() == ["A valve, number 11000002."]


def test_a_failure_keeps_what_came_and_the_corpus_is_not_locked_meanwhile(world, corpus, monkeypatch):
    monkeypatch.setattr(intake, "RECORDS_PER_ADD", 100)
    world.openalex.records = [work(n, "2020-01-01") for n in range(1, 251)]
    free = []

    def try_the_lock(request):
        with FileLock(Path(corpus.name, "locks", "writer"), timeout=0):
            free.append(True)

    world.openalex.script = [None, None, try_the_lock, (403, "")]
    [outcome] = antecede.sync(corpus, "openalex", query="valve", defer_vectors=True)
    assert "403" in outcome.error and free == [True] and len(held(corpus)) == 200
    [outcome] = sync(corpus)
    assert (outcome.summary.added, outcome.summary.unchanged) == (50, 0)


def test_the_position_waits_for_the_documents(world, corpus, monkeypatch):
    sync(corpus, "openalex", query="valve")
    world.clock.skip(200)
    world.openalex.records = [work(1, days_ago(-10))]
    with corpus.store.read() as snapshot:
        before = snapshot.blob(BLOB)

    def full_disk(*sources, **options):
        raise CorpusError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(corpus, "add", full_disk)
        assert antecede.sync(corpus)[0].error == "the disk is full"
    with corpus.store.read() as snapshot:
        assert snapshot.blob(BLOB) == before
    assert added(corpus) == 1


def test_a_killed_sync_resumes_near_where_it_was(world, corpus):
    world.openalex.records = [work(n, "2020-01-01") for n in range(1, 2251)]
    arrived, killed = threading.Event(), threading.Event()

    def hang(request):
        arrived.set()
        killed.wait(60)
        return DROPPED

    world.openalex.script = [None] * 22 + [hang]
    arguments = ["sync", corpus.name, "openalex", "--query", "valve", "--limit", "5000", "--defer-vectors"]
    no_pace = "import antecede.sources.clock as c, antecede.cli as cli; c.sleep = lambda s: None; cli.main()"
    with subprocess.Popen([COMMAND[0], "-c", no_pace, *arguments]) as process:
        while process.poll() is None and not arrived.wait(0.1):
            pass
        process.kill()
    killed.set()
    assert len(held(corpus)) == 2000
    world.clock.seconds = time.time()  # as the killed process saw it
    [outcome] = sync(corpus)
    assert (outcome.summary.added, outcome.summary.unchanged) == (250, 0)


def test_one_failing_source_stops_no_other_and_no_key_is_shown_or_stored(world, corpus, cli, caplog):
    caplog.set_level(logging.DEBUG)
    runs = [cli("sync", corpus.name, name, "--query", "valve", "--defer-vectors") for name in SERVICES]
    assert [done.returncode for done in runs] == [0] * 4
    world.uspto.grant(11_000_001, days_ago(4))

    def quoting(request):
        return 403, f"refused: {request.headers['Authorization'] or request.headers['x-api-key']}"

    world.openalex.script, world.scholar.script, world.ops.script = [quoting], [quoting], [None, quoting]
    runs.append(done := cli("sync", corpus.name, "--defer-vectors"))
    assert done.returncode == 1 and done.stdout.startswith("uspto (valve): 1 added")
    assert [line.split()[:2] for line in done.stderr.splitlines()] == [["error:", name] for name in list(SERVICES)[:3]]
    assert done.stderr.count("[key]") == 3
    world.ops.script, world.uspto.script = [quoting], [quoting]
    runs += [cli("sync", corpus.name, "--defer-vectors"), cli("sync", corpus.name, "--list")]
    shown = (caplog.text + "".join(done.stdout + done.stderr for done in runs)).encode()
    stored = b"".join(path.read_bytes() for path in Path(corpus.name).rglob("*") if path.is_file())
    assert b"/works" in shown and b"valve" in stored
    for secret in (*KEYS.values(), OPS_BASIC, "ops-token-"):
        assert secret in world.sent() or secret.startswith(("ops-key", "ops-secret"))
        assert secret.encode() not in shown and secret.encode() not in stored


def test_every_outlives_a_failed_round(world, corpus, cli, monkeypatch):
    world.openalex.records = [work(1, days_ago(1))]
    world.openalex.script = [(503, "down")] * 7
    started, days = world.clock.seconds, []

    def sleep(seconds):
        world.clock.sleep(seconds)
        if seconds > 3600:
            days.append(world.clock.seconds - started)
            if len(days) == 2:
                raise KeyboardInterrupt

    monkeypatch.setattr(clock, "sleep", sleep)
    done = cli("sync", corpus.name, "openalex", "--query", "valve", "--every", "24h", "--defer-vectors")
    assert done.returncode == 130 and "503" in done.stderr and "1 added" in done.stdout
    assert days == pytest.approx([86_400, 172_800])


def test_listing_and_forgetting(world, corpus, cli):
    world.openalex.records = [work(1, days_ago(1))]
    for _ in range(2):
        sync(corpus, "openalex", query="valve \x1b[2J")
    sync(corpus, "ops", classes=["F16K"], since="2020-05", limit=7)
    assert cli("sync", corpus.name, "--list").stdout.splitlines() == [
        "1  openalex  valve  [2J  (synced 2024-06-15, up to date)",
        "2  ops  F16K  (since 2020-05-01, 7 a round, synced 2024-06-15, up to date)",
    ]
    assert cli("sync", corpus.name, "--forget", 1, "--forget", 3).returncode == 1
    listed = json.loads(cli("sync", corpus.name, "--forget", 1, "--list", "--format", "json").stdout)
    assert [(row["number"], row["source"]) for row in listed] == [(2, "ops")]
    assert held(corpus) == {"openalex:W1"}

    world.ops.script = [lambda request: antecede.syncing.unsubscribe(Corpus.open(corpus.name), 2)]
    sync(corpus)
    assert subscriptions(corpus).is_empty()


def test_a_newer_format_is_refused(corpus, cli):
    corpus.add(Document("a", "Pump"), defer_vectors=True)
    with corpus.store.write() as writer:
        writer.write(Changes(blobs={BLOB: b'{"format": 2}'}))
    assert "upgrade" in cli("sync", corpus.name).stderr


def test_a_list_of_ids_is_fetched_once_and_its_gaps_again_a_week_later(world, corpus, cli, tmp_path):
    world.openalex.records = [work(1, "2020-01-01"), work(2, "2020-01-01")]
    (tmp_path / "ids.csv").write_text('DOI\r\n"https://doi.org/10.5555/W2"\r\n\r\n10.5555/w3\r\n', "utf-16")
    done = cli("sync", corpus.name, "openalex", "--ids", tmp_path / "ids.csv", "--id", "W1", "--defer-vectors")
    assert done.returncode == 0 and "2 added" in done.stdout and "1 not found: doi:10.5555/w3" in done.stderr
    world.openalex.records.append(work(3, "2020-01-01"))
    world.openalex.requests.clear()
    assert added(corpus) == 0
    world.clock.skip(7)
    assert added(corpus) == 1
    assert [request.query["filter"] for request in world.openalex.requests] == ["doi:10.5555/w3"]


def test_each_mistake_is_one_line_and_sends_and_creates_nothing(world, corpus, cli, monkeypatch, tmp_path):
    monkeypatch.delenv("USPTO_API_KEY")
    mistakes = [
        ([], "no corpus at"),
        (["--list"], "no corpus at"),
        (["openalex"], "no corpus at"),
        (["opanalex"], "neither a folder nor"),
        (["--query", "valve"], "name the service"),
        (["openalex", "--query", " "], "query is empty"),
        (["openalex", "--query", "my draft " * 500], "up to 4,000"),
        (["openalex", "--class", "G21C"], "id of a topic"),
        (["ops", "--class", "pumps"], "not a CPC class"),
        (["ops", "--filter", "a:b"], "only OpenAlex"),
        (["ops", "--id", "EP1000000", "--id", "our-docket-17"], "nothing was sent"),
        (["ops", "--id", "US-17"], "nothing was sent"),
        (["ops", "--id", "EP1000000", "--query", "valve"], "either"),
        (["ops", "--ids", tmp_path / "absent.txt"], "absent.txt"),
        (["ops", "--query", "valve", "--since", "5/6/2020"], "not a date"),
        (["ops", "--query", "valve", "--since", "2030"], "future"),
        (["ops", "--query", "valve", "--limit", "0"], "1 or more"),
        (["ops", "--query", "valve", "--every", "daily"], "length of time"),
        (["uspto", "--query", "valve", "--every", "1h"], "set USPTO_API_KEY"),
    ]
    for arguments, cause in mistakes:
        done = cli("sync", corpus.name, *arguments)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done
        assert cause in done.stderr
    assert not world.sent()
    world.openalex.script = [(400, {"error": "Invalid query"})]
    assert "Invalid query" in cli("sync", corpus.name, "openalex", "--query", "((").stderr
    assert not Path(corpus.name).exists()


def citing(*lists):
    return [Document(f"mine-{n}", "Secret pump", citations=list(map(Citation, one))) for n, one in enumerate(lists)]


def test_cited_goes_by_count_to_whoever_has_it_and_asks_only_once(world, corpus, monkeypatch):
    monkeypatch.setattr(cited, "ROWS_PER_FOLD", 1)
    world.openalex.records = [work(1, "2020-01-01"), work(2, "2020-01-01")]
    world.scholar.records = [paper(3, "2020-01-01")]
    world.ops.records = [publication(1_000_000, "2000-05-17")]
    world.uspto.grant(11_000_001, "2021-05-11")
    private = ["docket-17", "npl:Our lab notes, 2021", "ZZ1000001A1", "application:US17123456", "mine-1"]
    rare = ["openalex:W2", "10.5555/s3", "US 11,000,001 B2", "10.5555/nowhere"]
    documents = citing([*private, *rare, "EP1000000", "10.5555/w1"], [*private, "EP1000000A1", "10.5555/w1"], private)
    corpus.add(documents, defer_vectors=True)
    own = held(corpus)
    assert sync(corpus, cited=True, limit=2)[-1].stopped_at == 2
    assert held(corpus) - own == {"EP1000000A1", "openalex:W1"}
    sync(corpus, cited=True)
    assert held(corpus) - own == {"EP1000000A1", "openalex:W1", "openalex:W2", "doi:10.5555/s3", "US11000001B2"}
    assert not [word for word in ("docket", "lab notes", "ZZ", "17123456", "mine", "Secret") if word in world.sent()]
    assert world.sent().count("nowhere") == 2
    sent = world.sent()
    world.clock.skip(89)
    assert (added(corpus, cited=True), world.sent()) == (0, sent)
    world.clock.skip(1)
    sync(corpus, "openalex", cited=True)
    assert world.sent().count("nowhere") == 3


def test_cited_ids_are_not_written_off_when_a_service_fails_or_has_no_key(world, corpus, monkeypatch, caplog):
    world.openalex.records, world.ops.records = [work(1, "2020-01-01")], [publication(1_000_000, "2000-05-17")]
    corpus.add(citing(["openalex:W1", "EP1000000A1"]), defer_vectors=True)
    world.openalex.script = [(404, "")]
    with monkeypatch.context() as patch:
        patch.delenv("EPO_OPS_KEY")
        [outcome] = antecede.sync(corpus, cited=True, defer_vectors=True)
    assert "404" in outcome.error and not world.ops.requests and "left out 1 cited" in caplog.text
    assert added(corpus, cited=True) == 2


def test_a_watched_folder(world, tmp_path, monkeypatch):
    folder = tmp_path / "inbox"
    (folder / "deep").mkdir(parents=True)
    corpus, read = Corpus.open(folder / "corpus", create=True), []
    add = corpus.add
    monkeypatch.setattr(corpus, "add", lambda *paths, **how: read.extend(paths) or add(*paths, **how))
    each_round = rounds(corpus, folder, every=60, defer_vectors=True)

    def next_round():
        read.clear()
        [[outcome]] = islice(each_round, 1)
        assert outcome.error is None
        return outcome.summary, {path.name for path in read if isinstance(path, Path)}

    assert next_round()[1] == set()
    for name in ("a.csv", "deep/b.csv", "c.csv.crdownload", "growing.csv"):
        (folder / name).write_text(f"id,title\n{name},Pump\n")

    def still_writing(seconds):
        world.clock.sleep(seconds)
        with (folder / "growing.csv").open("a") as file:
            file.write("more,Half a ti")

    with monkeypatch.context() as patch:
        patch.setattr(clock, "sleep", still_writing)
        assert next_round()[1] == {"a.csv", "b.csv"}
    (folder / "growing.csv").write_text("id,title\ng,Whole\n")
    assert next_round()[1] == {"growing.csv"}
    assert next_round()[1] == set()

    before = (folder / "a.csv").stat()
    (folder / "a.csv").write_text("id,title\na.csv,Lamp\n")
    os.utime(folder / "a.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert next_round()[0].updated == 1
    (folder / "bad.csv").write_text("colour,size\nred,1\n")
    assert len(next_round()[0].rejections) == 1
    assert next_round()[1] == set()
    assert held(corpus) == {"a.csv", "deep/b.csv", "g"}
