"""Each service's paging, caps and errors, without a corpus."""

import gzip
import json
from datetime import date
from itertools import pairwise

import pytest
from sync_servers import CUT, DROPPED, FILES, KEYS, OPS_BASIC, TODAY, grant_xml, paper, publication, work, wrapper
from sync_servers import world as world

from antecede.documents import Rejection
from antecede.sources import SERVICES, http
from antecede.sources.http import ServiceError
from antecede.sources.service import Selection, ids_in


def search(name, selection=Selection("valve"), service=None):  # noqa: B008
    service, cursor, found = service or SERVICES[name](), None, []
    while True:
        with service.understanding():
            page = service.page(selection, date(1990, 1, 1), TODAY, cursor)
            found += service.read(page.records, lambda ids: set())
        if not (cursor := page.next):
            return found


def ids(found):
    return [own for own, _ in ids_in(found)]


def gaps(server):
    return [later.at - earlier.at for earlier, later in pairwise(server.requests)]


def test_openalex_follows_the_recorded_cursor(world, shared):
    pages = [(shared / "formats/samples/openalex" / f"api_page_{n}.json").read_bytes() for n in ("1", "2_last")]
    world.openalex.script = [(200, page) for page in pages]
    found = search("openalex", Selection("a, b", ("T1", "T2"), "is_oa:true"))
    assert ids(found) == ["openalex:W2755950973", "openalex:W2741809807"]
    first, second = world.openalex.requests
    assert (first.query["cursor"], second.query["cursor"]) == ("*", json.loads(pages[0])["meta"]["next_cursor"])
    assert first.query["search.title_and_abstract"] == "a, b"
    assert first.query["filter"].endswith("to_publication_date:2024-06-15,topics.id:T1|T2,is_oa:true")
    assert first.headers["Authorization"] == "Bearer " + KEYS["OPENALEX_API_KEY"]


def test_openalex_without_a_key_pages_by_number(world, monkeypatch):
    monkeypatch.delenv("OPENALEX_API_KEY")
    world.openalex.records = [work(n, "2020-01-01") for n in range(1, 201)]
    assert len(set(ids(search("openalex")))) == 200
    assert [request.query["page"] for request in world.openalex.requests] == ["1", "2"]


def test_passing_faults_are_outwaited(world):
    world.openalex.records = [work(1, "2020-01-01")]
    later = {"Retry-After": "Sat, 15 Jun 2024 06:10:00 GMT"}
    world.openalex.script = [(429, "", {"Retry-After": "45"}), (500, ""), CUT, DROPPED, (503, "", later)]
    assert ids(search("openalex")) == ["openalex:W1"]
    waits = gaps(world.openalex)
    assert waits[0] == pytest.approx(45) and 4 <= waits[1] < waits[2] < waits[3]
    assert sum(waits[:5]) == pytest.approx(600)


def test_a_lasting_fault_is_an_error(world):
    world.scholar.script = [(429, {"message": "Too Many Requests"})] * 20
    with pytest.raises(ServiceError, match=r"429.*Too Many Requests.*tried 7 times"):
        search("semantic-scholar")
    assert len(world.scholar.requests) == 7


def test_a_spent_budget_is_not_asked_again_before_it_resets(world):
    world.openalex.script = [(429, {}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "7200"})]
    service = SERVICES["openalex"]()
    for cause in ("budget is spent", "no more requests for 2.0 hours"):
        with pytest.raises(ServiceError, match=cause):
            search("openalex", service=service)
    assert len(world.openalex.requests) == 1
    world.clock.skip(1)
    assert search("openalex", service=service) == []


@pytest.mark.parametrize("name", SERVICES)
def test_no_hits_is_empty_but_a_wrong_address_or_shape_is_an_error(world, monkeypatch, name):
    assert search(name) == []
    kind, server = SERVICES[name], world.servers[list(SERVICES).index(name)]
    key = {"openalex": "openalex:W1", "semantic-scholar": "corpusid:1"}.get(name, "US10000001B2")
    assert kind().look_up([key]) == []
    token = [None] if name == "ops" else []
    for reply, cause in [((404, "<h1>Gone</h1>"), "404"), ((200, "<html>Log in"), "JSON"), ((200, {"a": 1}), "shape")]:
        for ask in (lambda: search(name), lambda: kind().look_up([key])):
            server.script = [*token, reply]
            with pytest.raises(ServiceError, match=f"{cause}.*{kind.address_variable}"):
                ask()


def test_a_reply_past_the_limit_is_refused(world, monkeypatch):
    monkeypatch.setattr(http, "REPLY_LIMIT", 2**20)
    world.openalex.script = [(200, gzip.compress(b" " * 2**24), {"Content-Encoding": "gzip"})]
    with pytest.raises(ServiceError, match="larger than 1 MB"):
        search("openalex")


def test_recorded_refusals(world, shared):
    errors = shared / "formats/samples/service-errors"
    world.openalex.script = [(401, (errors / "openalex-401.json").read_bytes())]
    with pytest.raises(ServiceError, match=r"API key not found.*check OPENALEX_API_KEY"):
        search("openalex")
    fair_use = (errors / "ops-403-fair-use.xml").read_bytes()
    world.ops.script = [None, (403, fair_use, {"X-Rejection-Reason": "RegisteredQuotaPerWeek"})]
    with pytest.raises(ServiceError, match="quota for this week"):
        search("ops")
    assert (len(world.openalex.requests), len(world.ops.requests)) == (1, 2)


def test_semantic_scholar_pages_by_token_and_fetches_references(world):
    world.scholar.page = 2
    world.scholar.records = [paper(n, f"2020-01-0{n}", cites=[n + 10]) for n in (1, 2, 3)]
    cited = {one.id: one.citations[0].cited for one in search("semantic-scholar")}
    assert cited == {f"doi:10.5555/s{n}": f"doi:10.5555/s{n + 10}" for n in (1, 2, 3)}
    assert min(gaps(world.scholar)) >= 1
    assert {request.headers["x-api-key"] for request in world.scholar.requests} == {KEYS["S2_API_KEY"]}


def test_semantic_scholar_keeps_a_hit_that_its_batch_does_not_know_yet(world):
    world.scholar.records = [paper(1, "2020-01-01")]
    world.scholar.script = [None, (200, [None])]
    assert ids(search("semantic-scholar")) == ["doi:10.5555/s1"]


def test_semantic_scholar_recorded_batch_and_its_spelling_of_ids(world, shared):
    recorded = (shared / "formats/samples/semantic-scholar/api_batch.json").read_bytes()
    world.scholar.script = [(200, recorded)]
    keys = ["pmcid:PMC2323736", "corpusid:470667", "arxiv:2106.15928", "doi:10.1/a"][: len(json.loads(recorded))]
    assert "doi:10.2139/ssrn.288970" in ids(SERVICES["semantic-scholar"]().look_up(keys))
    assert json.loads(world.scholar.requests[0].body)["ids"][:2] == ["PMCID:2323736", "CorpusId:470667"]


def test_a_refused_id_costs_only_itself_but_a_refused_request_is_an_error(world):
    world.scholar.records = [paper(n, "2020-01-01") for n in range(1, 9)]
    keys = [f"doi:10.5555/s{n}" for n in range(1, 9)]
    world.scholar.script = [lambda request: "s3" in request.body and (400, {"error": "bad id"})] * 7
    found = SERVICES["semantic-scholar"]().look_up(keys)
    assert ids(found) == keys[:2] + keys[3:]
    assert [one.record for one in found if isinstance(one, Rejection)] == [keys[2]]
    world.scholar.script = [(400, {"error": "Unrecognized or unsupported fields"})] * 20
    with pytest.raises(ServiceError, match="unsupported fields"):
        SERVICES["semantic-scholar"]().look_up(keys)


def test_ops_keeps_to_its_throttle_and_renews_its_token(world):
    world.ops.records = [publication(3_000_000 + n, "2020-01-01") for n in range(201)]
    black = {"X-Throttling-Control": "overloaded (retrieval=green:50, search=black:0)", "Retry-After": "120000"}

    def revoke(request):
        world.ops.token = "another"

    world.ops.script = [None, None, (403, "", black), None, revoke]
    service = SERVICES["ops"]()
    assert len(set(ids(search("ops", service=service)))) == 201
    assert gaps(world.ops)[1:4] == pytest.approx([4, 120, 4])
    assert world.ops.tokens == 2
    world.clock.skip(1)
    service.look_up(["EP3000000A1"])
    assert [request.path for request in world.ops.requests[-3:-1]] == [world.ops.requests[1].path, "/auth/accesstoken"]


@pytest.mark.parametrize(
    ("selection", "cql"),
    [
        (Selection("heat pump"), '(ta all "heat pump")'),
        (Selection("pa=Siemens or ti=pump"), "(pa=Siemens or ti=pump)"),
        (Selection("", ("g21c 19", "G21C19/28", "Y02")), "(cpc=/low G21C19/00 or cpc=/low G21C19/28 or cpc=/low Y02)"),
    ],
)
def test_ops_query(world, selection, cql):
    search("ops", selection)
    assert world.ops.requests[1].query["q"] == cql + ' and pd within "19900101 20240615"'


def test_ops_is_asked_in_its_own_spelling_and_then_without_the_kind_code(world):
    world.ops.records = [
        publication("2010123456", "2010-05-20", "US"),
        publication("9913800", "1999-03-25", "WO"),
        publication("02054790", "2002-07-11", "WO", "A2"),
        publication("0600083", "1994-06-08"),
        publication("1234567", "2001-01-01", "CN", "U"),
    ]
    keys = ["US20100123456A1", "WO1999013800A1", "WO2002054790A1", "EP0600083", "CN1234567A", "EP9999999A1"]
    found = SERVICES["ops"]().look_up(keys)
    assert [one.title.split()[-1] for one in found] == ["2010123456", "9913800", "02054790", "0600083"]
    assert world.ops.requests[-1].body == "WO02054790,EP0600083,EP9999999"


def test_ops_recorded_reply(world, shared):
    world.ops.script = [None, (200, (shared / "formats/samples/epo-ops-json/EP3732452_A1_B1.json").read_bytes())]
    assert ids(SERVICES["ops"]().look_up(["EP3732452"])) == ["EP3732452A1", "EP3732452B1"]


def test_uspto_follows_the_recorded_link_to_the_real_xml(world, shared):
    samples = shared / "formats/samples"
    world.uspto.script = [
        (200, (samples / "uspto-odp/get_patent.json").read_text().replace("https://api.uspto.gov", world.uspto.address))
    ]
    world.uspto.files["17248024_11646472.xml"] = (200, (samples / "uspto-grant-xml/US11646472.xml").read_bytes())
    [batch] = SERVICES["uspto"]().look_up(["US11646472B2"])
    [grant] = batch.documents.to_dicts()
    assert grant["id"] == "US11646472B2" and "lithium" in grant["claims"] and len(batch.citations) > 100


def test_uspto_links_to_the_original_address_go_to_the_mirror(world, monkeypatch):
    monkeypatch.setattr(SERVICES["uspto"], "default_address", world.stranger.address)
    world.uspto.grant(11_000_001, "2020-01-07")
    world.uspto.records = [wrapper(11_000_001, "2020-01-07", f"{world.stranger.address}{FILES}/11000001.xml")]
    assert ids(search("uspto")) == ["US11000001B2"]
    assert not world.stranger.requests


def test_uspto_asks_for_fewer_after_a_413(world):
    world.uspto.most_per_reply = 4
    for n in range(11):
        world.uspto.grant(11_000_000 + n, "2020-01-07")
    found = search("uspto", Selection("", ("G06N3/08", "H01M")))
    assert ids(found) == [f"US{11_000_000 + n}B2" for n in range(11)]
    bag = "applicationMetaData.cpcClassificationBag"
    assert json.loads(world.uspto.requests[0].body)["q"].startswith(rf"({bag}:G06N\ \ \ 3\/08* OR {bag}:H01M*) AND (")


def test_uspto_keeps_the_record_of_a_missing_or_broken_file(world):
    for n in (1, 2, 3):
        world.uspto.grant(11_000_000 + n, "2020-01-07")
    world.uspto.files = {"11000002.xml": (403, ""), "11000003.xml": (200, grant_xml(11_000_003, "2020-01-07")[:200])}
    found = search("uspto")
    assert ids(found) == ["US11000001", "US11000002", "US11000003"]
    assert "403" in found[2].cause
    assert [one.source for one in found[-1].rejections] == ["the XML of US11000003"]


def test_a_key_goes_to_no_other_host_by_link_or_redirect(world):
    elsewhere = world.stranger.address
    world.uspto.grant(11_000_001, "2020-01-07")
    world.uspto.files["11000001.xml"] = (302, "", {"Location": f"{elsewhere}/signed?Signature=abc"})
    world.uspto.records.append(wrapper(11_000_002, "2020-01-07", f"{elsewhere}/linked.xml"))
    world.stranger.script = [(200, grant_xml(11_000_000 + n, "2020-01-07")) for n in (1, 2)]
    assert ids(search("uspto")) == ["US11000001B2", "US11000002B2"]
    for name, server in zip(SERVICES, world.servers, strict=False):
        server.script = [(307, "", {"Location": f"{elsewhere}/moved"})]
        with pytest.raises(ServiceError, match="404"):
            search(name)
    heard = "\n".join(map(str, world.stranger.requests))
    assert len(world.stranger.requests) == 6
    assert not [key for key in (*KEYS.values(), OPS_BASIC) if key in heard]


@pytest.mark.parametrize(
    ("variable", "value"),
    [("USPTO_API_KEY", ""), ("USPTO_API_KEY", "hunter2\nx"), ("ANTECEDE_USPTO_URL", "http://me:hunter2@127.0.0.1")],
)
def test_an_unusable_setting_is_named_but_not_quoted(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ServiceError, match=variable) as refusal:
        SERVICES["uspto"]()
    assert "hunter2" not in str(refusal.value)
