"""Stand-ins for the four services on 127.0.0.1, with the paging, caps and errors that the services document.

Their records are invented, unless a test puts a recorded reply in `script`.
"""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from antecede.sources import SERVICES, clock
from antecede.sources.http import Connection

TODAY = date(2024, 6, 15)
KEYS = {
    "OPENALEX_API_KEY": "alex-key-7Hq2",
    "S2_API_KEY": "scholar-key-9Zt4",
    "EPO_OPS_KEY": "ops-key-5Kd8",
    "EPO_OPS_SECRET": "ops-secret-3Wm6",
    "USPTO_API_KEY": "odp-key-1Rv5",
}
OPS_BASIC = base64.b64encode(b"ops-key-5Kd8:ops-secret-3Wm6").decode()
CUT, DROPPED = "the body stops halfway", "no answer at all"
FILES = "/api/v1/datasets/products/files"


def days_ago(days):
    return str(TODAY - timedelta(days))


class Clock:
    def __init__(self):
        self.seconds, self.naps = datetime(2024, 6, 15, 6, tzinfo=UTC).timestamp(), []

    def sleep(self, seconds):
        self.naps.append(seconds)
        self.seconds += seconds

    def skip(self, days):
        self.seconds += days * 86_400


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: str
    at: float

    def __str__(self):
        return f"{self.path} {self.query} {self.headers} {self.body}"


@dataclass
class Server:
    """`script` holds replies, or functions of the request, that come before the service's own. None lets it answer."""

    clock: Clock
    records: list = field(default_factory=list)
    script: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def start(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                request = Request(
                    self.command, url.path, dict(parse_qsl(url.query)), self.headers, body, server.clock.seconds
                )
                server.requests.append(request)
                reply = server.script.pop(0) if server.script else None
                reply = (reply(request) if callable(reply) else reply) or server.answer(request)
                if reply == DROPPED:
                    return
                status, content, *headers = server.answer(request) if reply == CUT else reply
                content = content.encode() if isinstance(content, str) else content
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {**(headers[0] if headers else {}), "Content-Length": len(content)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content[: len(content) // 2] if reply == CUT else content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._http.server_address[1]
        self.address = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def stop(self):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, request):
        return 404, "<html><body>Nothing here</body></html>"

    def between(self, first, last, day):
        return sorted((one for one in self.records if first <= day(one) <= last), key=day, reverse=True)


def work(number, day, cites=()):
    return {
        "id": f"https://openalex.org/W{number}",
        "doi": f"https://doi.org/10.5555/w{number}",
        "title": f"Invented work {number}",
        "publication_date": day,
        "referenced_works": [f"https://openalex.org/W{other}" for other in cites],
    }


class OpenAlex(Server):
    reach = 10_000

    def answer(self, request):
        if request.path != "/works":
            return super().answer(request)
        asked, size = request.query, int(request.query["per_page"])
        filters = dict(part.split(":", 1) for part in asked["filter"].split(","))
        if wanted := filters.get("openalex") or filters.get("doi"):
            names = wanted.split("|")
            assert len(names) <= 100
            hits = [one for one in self.records if {one["id"][21:], one["doi"][16:]} & set(names)]
        else:
            span = filters["from_publication_date"], filters["to_publication_date"]
            hits = self.between(*span, lambda one: one["publication_date"])
        if cursor := asked.get("cursor"):
            if cursor != "*" and "Authorization" not in request.headers:
                return 403, {"error": "Cursor paging needs a key"}
            start = 0 if cursor == "*" else int(cursor.removeprefix("after"))
        elif (start := (int(asked["page"]) - 1) * size) + size > self.reach:
            return 400, {"error": "Pagination error"}
        page = hits[start : start + size]
        following = f"after{start + size}" if cursor and page else None
        return 200, {"meta": {"count": len(hits), "next_cursor": following}, "results": page}


def paper(number, day, cites=()):
    return {
        "paperId": f"{number:040x}",
        "corpusId": number,
        "externalIds": {"DOI": f"10.5555/S{number}"},
        "title": f"Invented paper {number}",
        "publicationDate": day,
        "references": [{"externalIds": {"DOI": f"10.5555/S{other}"}} for other in cites],
    }


class SemanticScholar(Server):
    page = 1000

    def answer(self, request):
        if request.path == "/graph/v1/paper/batch":
            known = {name: one for one in self.records for name in (one["paperId"], f"DOI:10.5555/s{one['corpusId']}")}
            found = [known.get(name) for name in json.loads(request.body)["ids"]]
            return (200, found) if any(found) else (400, {"error": "No valid paper ids given"})
        if request.path != "/graph/v1/paper/search/bulk":
            return super().answer(request)
        if "references" in request.query["fields"]:
            return 400, {"error": "Unrecognized or unsupported fields: [references]"}
        hits = self.between(*request.query["publicationDateOrYear"].split(":"), lambda one: one["publicationDate"])
        start = int(request.query.get("token", "T0")[1:])
        data = [{k: v for k, v in one.items() if k != "references"} for one in hits[start : start + self.page]]
        following = f"T{start + self.page}" if start + self.page < len(hits) else None
        return 200, {"total": len(hits), "token": following, "data": data}


def publication(number, day, office="EP", kind="A1"):
    parts = {"country": office, "doc-number": str(number), "kind": kind, "date": day.replace("-", "")}
    reference = {"@document-id-type": "docdb", **{name: {"$": value} for name, value in parts.items()}}
    return {
        **{f"@{name}": parts[name] for name in ("country", "doc-number", "kind")},
        "bibliographic-data": {
            "publication-reference": {"document-id": reference},
            "invention-title": {"@lang": "en", "$": f"Invented patent {number}"},
        },
    }


def ops_fault(code):
    return f'<fault xmlns="http://ops.epo.org"><code>{code}</code><message>Sorry</message></fault>'


def one_or_list(values):
    return values[0] if len(values) == 1 else values


class Ops(Server):
    token, tokens, expires = None, 0, 0
    throttle = "busy (images=green:100, inpadoc=green:45, other=green:1000, retrieval=green:100, search=green:15)"

    def answer(self, request):
        if request.path == "/auth/accesstoken":
            if (request.headers["Authorization"], request.body) != (
                f"Basic {OPS_BASIC}",
                "grant_type=client_credentials",
            ):
                return 401, f"<error><message>{request.headers['Authorization']} is invalid</message></error>"
            self.tokens += 1
            self.token, self.expires = f"ops-token-{self.tokens}", self.clock.seconds + 1199
            return 200, {"access_token": self.token, "expires_in": "1199"}
        if request.headers["Authorization"] != f"Bearer {self.token}" or self.clock.seconds > self.expires:
            return 400, "<error><code>400</code><message>invalid_access_token</message></error>"
        if request.path.endswith("/published-data/search/biblio"):
            status, content = self._search(request)
        elif form := re.fullmatch(r"/rest-services/published-data/publication/(docdb|epodoc)/biblio", request.path):
            status, content = self._biblio(form[1], request.body.split(","))
        else:
            return super().answer(request)
        return status, content, {"X-Throttling-Control": self.throttle}

    def _search(self, request):
        first, last = map(int, request.headers["X-OPS-Range"].split("-"))
        if last > 2000 or last - first >= 100:
            return 400, ops_fault("CLIENT.InvalidQuery")
        span = re.search(r'pd within "(\d{8}) (\d{8})"', request.query["q"]).groups()
        hits = self.between(
            *span, lambda one: one["bibliographic-data"]["publication-reference"]["document-id"]["date"]["$"]
        )
        if not hits:
            return 404, ops_fault("SERVER.EntityNotFound")
        page = one_or_list([{"exchange-document": one} for one in hits[first - 1 : last]])
        search = {"@total-result-count": str(min(len(hits), 10_000)), "ops:search-result": {"exchange-documents": page}}
        return 200, {"ops:world-patent-data": {"ops:biblio-search": search}}

    def _biblio(self, form, numbers):
        spelling = "{@country}.{@doc-number}.{@kind}" if form == "docdb" else "{@country}{@doc-number}"
        known = {spelling.format_map(one): one for one in self.records}
        if not known.keys() & set(numbers):
            return 404, ops_fault("SERVER.EntityNotFound")
        absent = {"@country": "EP", "@doc-number": "1", "@status": "not found", "bibliographic-data": {}}
        documents = one_or_list([known.get(number, absent) for number in numbers])
        return 200, {"ops:world-patent-data": {"exchange-documents": {"exchange-document": documents}}}


def wrapper(number, granted, link):
    return {
        "applicationNumberText": str(5_000_000 + number),
        "applicationMetaData": {"inventionTitle": "INVENTED", "patentNumber": str(number), "grantDate": granted},
        "grantDocumentMetaData": {"fileLocationURI": link},
    }


def grant_xml(number, granted):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<us-patent-grant lang="EN"><us-bibliographic-data-grant><publication-reference><document-id><country>US</country>
<doc-number>{number}</doc-number><kind>B2</kind><date>{granted.replace("-", "")}</date></document-id>
</publication-reference><invention-title>Invented valve</invention-title></us-bibliographic-data-grant>
<abstract><p>A valve, number {number}.</p></abstract>
<claims><claim num="1"><claim-text>1. A valve.</claim-text></claim></claims></us-patent-grant>"""


@dataclass
class Uspto(Server):
    files: dict = field(default_factory=dict)
    most_per_reply = 100

    def grant(self, number, granted):
        self.records.append(wrapper(number, granted, f"{self.address}{FILES}/{number}.xml"))
        self.files[f"{number}.xml"] = (200, grant_xml(number, granted))

    def answer(self, request):
        if request.headers["X-API-KEY"] != KEYS["USPTO_API_KEY"]:
            return 403, {"message": "Forbidden"}
        if request.path.startswith(FILES):
            return self.files.get(request.path.rpartition("/")[2], (404, {"message": "Not Found"}))
        if request.path != "/api/v1/patent/applications/search":
            return super().answer(request)
        asked = json.loads(request.body)
        start, size = asked["pagination"]["offset"], asked["pagination"]["limit"]
        if span := re.search(r"grantDate:\[(\S+) TO (\S+)\]", asked["q"]):
            hits = self.between(*span.groups(), lambda one: one["applicationMetaData"]["grantDate"])
        else:
            numbers = re.findall(r"patentNumber:(\w+)", asked["q"])
            hits = [one for one in self.records if one["applicationMetaData"]["patentNumber"] in numbers]
        if not (page := hits[start : start + size]):
            return 404, {"code": "404", "detailedMessage": "No matching records found, refine your search criteria"}
        if len(page) > self.most_per_reply:
            return 413, {"message": "Payload Too Large"}
        return 200, {"count": len(hits), "patentFileWrapperDataBag": page}


class World:
    def __init__(self):
        self.clock = Clock()
        kinds = (OpenAlex, SemanticScholar, Ops, Uspto, Server)
        self.servers = [kind(self.clock).start() for kind in kinds]
        self.openalex, self.scholar, self.ops, self.uspto, self.stranger = self.servers

    def sent(self):
        return "\n".join(str(request) for server in self.servers for request in server.requests)


@pytest.fixture(autouse=True)
def world(monkeypatch):
    """Every service's address is a stand-in's, and a request for any other fails the test before it is sent."""
    world = World()
    for kind, server in zip(SERVICES.values(), world.servers[:-1], strict=True):
        monkeypatch.setenv(kind.address_variable, server.address)
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1", prepend=",")
    for name in ("now", "elapsed"):
        monkeypatch.setattr(clock, name, lambda: world.clock.seconds)
    monkeypatch.setattr(clock, "sleep", world.clock.sleep)

    def only_stand_ins(request):
        if (request.url.host, request.url.port) not in [("127.0.0.1", server.port) for server in world.servers]:
            pytest.fail(f"a request for {request.url}")

    def guarded(self, connect=Connection.__init__):
        connect(self)
        self._client.event_hooks["request"].append(only_stand_ins)

    monkeypatch.setattr(Connection, "__init__", guarded)
    yield world
    for server in world.servers:
        server.stop()
